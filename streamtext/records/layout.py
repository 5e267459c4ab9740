"""Where a record keeps its text, label and id, and how a file keeps its records."""

import codecs
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from streamtext.errors import ConfigError
from streamtext.models.settings import MAX_WEIGHT, require_number

FORMATS = ("jsonl", "json", "csv", "tsv", "xlsx", "parquet", "arrow", "fasttext", "text")
SOURCES = ("x", "bluesky", "mastodon")
REPLY_FORMATS = ("json", "avro")
_EVENT_FORMATS = (None, "jsonl", "json")
MAX_RECORD = 16 << 20
"""The largest record, in bytes."""
MOST_MISFITS = 1000
"""So many records that lack a field, and none that fits, mean that its name is wrong."""
MAX_DEPTH = 1024
"""The deepest nesting of JSON, which is orjson's."""


@dataclass(frozen=True, kw_only=True)
class Layout:
    """A field is a name, a dotted path, a column's number, `@key[.PATH]` or `@header:NAME`."""

    text_field: str = "text"
    label_field: str = "label"
    id_field: str = "id"
    by_id: bool = False
    """Whether examples' ids count: the last label of an id wins, and a repeat changes nothing."""
    weight_field: str | None = None
    """This and the next two: None is the usual name in JSON and none in a table; "" is none."""
    features_field: str | None = None
    action_field: str | None = None
    max_weight: float = 10.0
    """An example with a greater weight is set aside: one record must not outweigh the rest."""
    copy_fields: Sequence[str] = ()
    """A request's fields that its reply repeats."""
    enrich: str | None = None
    """Reply with the request's whole message, and the answer under this field."""
    model_name: str | None = None
    """What each answer has as its `model`."""
    top: int | None = None
    """Give only so many of the likeliest labels, unless a request has its own `top`."""
    reply_format: str = "json"
    """Or `avro`, for replies on Kafka."""
    source: str | None = None
    """The service whose events the records are. It says where their text and id are."""
    decoder: Callable[[bytes], Any] | None = None
    """Turns a Kafka message's value into a dict or a text. If it raises, the record is bad."""
    labels: Sequence[Any] | None = None
    """The only labels to learn, after `label_map`. Examples with others are set aside."""
    label_map: Mapping[Any, Any] | None = None
    """New names for labels. Examples whose label maps to None are skipped."""
    label_separator: str | None = None
    """What a label is split at, for the multi-label model."""
    skip_missing: bool = False
    """Skip records that lack the text or label field, rather than set them aside."""
    format: str | None = None
    """A file's, where its name and content do not say. `text` also applies to messages."""
    encoding: str = "utf-8"
    delimiter: str | None = None
    header: bool | None = None
    """Whether a table has a header. By default it has, unless its columns go by number."""
    sheet: str | None = None

    def __post_init__(self) -> None:
        if self.format not in (None, *FORMATS):
            raise ConfigError(f"format is {self.format!r}; expected one of {', '.join(FORMATS)}")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise ConfigError(f"delimiter is {self.delimiter!r}; expected one character")
        if not (self.text_field and self.label_field):
            raise ConfigError("the text and label fields need names")
        if self.text_field == self.label_field:
            raise ConfigError(f"{self.text_field!r} cannot be both the text and the label field")
        require_number("max_weight", self.max_weight, 1, MAX_WEIGHT)
        self._check_requests()
        if self.label_separator == "":
            raise ConfigError("the label separator is empty")
        try:
            "".encode(self.encoding)
        except LookupError:
            raise ConfigError(
                f"encoding is {self.encoding!r}; expected one such as cp1252 or utf-16"
            ) from None

    def _check_requests(self) -> None:
        if self.top is not None:
            require_number("top", self.top, 1, 1_000_000_000, whole=True)
        if self.reply_format not in REPLY_FORMATS:
            raise ConfigError(f"reply_format is {self.reply_format!r}; expected json or avro")
        if self.reply_format == "avro" and self.copy_fields:
            raise ConfigError("an Avro reply has fixed fields; use --enrich for --copy-fields")
        if self.source not in (None, *SOURCES):
            raise ConfigError(f"source is {self.source!r}; expected one of {', '.join(SOURCES)}")
        if self.source and (self.text_field != "text" or self.format not in _EVENT_FORMATS):
            raise ConfigError(f"{self.source}'s events are JSON, and say where their text is")
        if self.enrich is None:
            return
        if not self.enrich or "." in self.enrich:
            raise ConfigError(f"enrich is {self.enrich!r}; expected a field's name, with no dot")
        if self.enrich in (self.text_field.split(".")[0], self.id_field.split(".")[0]):
            raise ConfigError(f"the answer would replace the field {self.enrich!r}; name another")
        if self.copy_fields:
            raise ConfigError("an enriched message keeps all its fields; leave --copy-fields out")

    def for_requests(self, **changes: Any) -> "Layout":
        """These examples' layout with the changes. A `source` brings its own text and id."""
        usual: dict[str, Any] = {"label_field": "label"} if "text_field" in changes else {}
        if changes.get("source"):
            usual = {"text_field": "text", "id_field": "id", "label_field": "label", "format": None}
        return replace(self, **usual | changes)

    def compose(self, text: str, label: Any = None) -> dict[str, Any]:
        """A record with this text and label. A dotted path also reads a name with dots in it."""
        record = {self.text_field: text}
        return record if label is None else record | {self.label_field: label}

    @property
    def fields(self) -> list[str]:
        """All that it names."""
        named = [self.text_field, self.label_field, self.id_field, *self.copy_fields]
        return [*named, *filter(None, [self.weight_field, self.features_field, self.action_field])]

    @property
    def is_utf8(self) -> bool:
        return codecs.lookup(self.encoding).name in ("utf-8", "utf-8-sig")
