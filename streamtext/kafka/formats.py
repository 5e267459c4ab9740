"""Chooses how a topic's values are read, and how replies are written."""

from streamtext.errors import ConfigError, needs_extra
from streamtext.kafka.settings import Cluster
from streamtext.models.algorithms import MultiLabel
from streamtext.models.model import Model
from streamtext.records import Layout, codecs
from streamtext.records.codecs import Codec, ReplyFormat


def codec_for(layout: Layout, cluster: Cluster) -> Codec:
    """A layout's own decoder goes before the cluster's registry."""
    if cluster.schema_registry is None or layout.decoder is not None:
        return codecs.codec_for(layout)
    with needs_extra("registry"):
        from streamtext.kafka.registry.client import Registry
        from streamtext.kafka.registry.codec import RegistryCodec
    return RegistryCodec(Registry(cluster), layout)


def reply_format_for(layout: Layout, codec: Codec, topic: str, model: Model) -> ReplyFormat:
    """`codec` is the requests'."""
    if layout.reply_format == "json":
        return ReplyFormat()
    with needs_extra("registry"):
        from streamtext.kafka.registry.codec import RegistryCodec
        from streamtext.kafka.registry.replies import AvroReplies, EnrichedAvro
    if not isinstance(codec, RegistryCodec):
        raise ConfigError("Avro replies need --schema-registry, and no decoder for the requests")
    multi = model.algorithm == MultiLabel.algorithm
    if layout.enrich is None:
        return AvroReplies(codec, topic, multi)
    return EnrichedAvro(codec, topic, multi, layout.enrich)
