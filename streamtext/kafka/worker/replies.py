"""Gives each reply its request's key and headers, and a partition."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from streamtext.errors import BadRecord, SourceError
from streamtext.kafka.client import TopicPartition
from streamtext.kafka.messages import origin_of
from streamtext.kafka.topics import Topic
from streamtext.kafka.writer import Headers, Message, OutgoingMessages
from streamtext.records import Requests
from streamtext.records.codecs import ReplyFormat

# Those of Schema Registry, Spring, Apicurio, Cloudera, CloudEvents and HTTP.
_ABOUT_THE_VALUE = re.compile(
    r"__value_schema_id|__(Content|Key)?TypeId__|apicurio\.value\..*|value\.schema\..*"
    r"|ce_data(schema|contenttype)|content[-_]?(type|encoding|length)",
    re.IGNORECASE,
)


@lru_cache(256)
def _describes_value(header: str) -> bool:
    return _ABOUT_THE_VALUE.fullmatch(header) is not None


def _kept(headers: Headers) -> Headers:
    """A reply's value is not its request's, so a reader would be misled by what describes that."""
    return [header for header in headers if not _describes_value(header[0])]


def pack(
    outgoing: OutgoingMessages,
    topic: Topic,
    part: TopicPartition,
    asked: Sequence[Any],
    requests: Requests,
    replies: Sequence[bytes | None],
    reply_format: ReplyFormat,
) -> None:
    """Add the replies to the records that were `asked` in one partition of the request `topic`.

    One that is too large joins the requests' errors.
    """
    due = [at for at, reply in enumerate(replies) if reply is not None]
    if len(due) < len(asked):
        asked, replies = [asked[at] for at in due], [replies[at] for at in due]
    if not asked:
        return
    count = len(outgoing.topic.partitions)
    partition = part.partition % count
    messages = [
        (record.key, reply, record.headers and _kept(record.headers))
        for record, reply in zip(asked, replies, strict=True)
    ]
    # An enriched post stands for the original, also in a query by time.
    times = [record.timestamp for record in asked] if requests.enricher else None
    if count in (1, len(topic.partitions)):
        # A key's partition is then the same in both topics, and hashing it is slow.
        too_large = outgoing.add(partition, messages, times)
    else:
        too_large = []
        for index, message in enumerate(messages):
            place = partition if message[0] is None else outgoing.partition_for(message[0])
            too_large += [index] if outgoing.add(place, [message], times and [times[index]]) else []
    for index in too_large:
        error = f"the reply is over the {outgoing.room:,} bytes that {outgoing.topic.name} takes"
        requests.errors[due[index]] = BadRecord(error, "too_large")
        origin = origin_of(part, asked[index])
        ids = requests.ids[due[index]], origin
        if errors := [*filter(None, (reply_format.error_reply(requests, i, error) for i in ids))]:
            _add_error(outgoing, partition, origin, messages[index], errors)


def _add_error(
    outgoing: OutgoingMessages, partition: int, origin: str, reply: Message, errors: list[bytes]
) -> None:
    """One of `errors` in place of a reply that is too large, with as much of it as fits."""
    key, _, headers = reply
    for error in errors:
        for choice in (key, error, headers), (origin.encode(), error, ()):
            if not outgoing.add(partition, [choice]):
                return
    raise SourceError(f"topic {outgoing.topic.name} takes too few bytes for any reply")
