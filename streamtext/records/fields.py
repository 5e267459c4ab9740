"""Finds a field in a record, and the record in a message."""

import re
from contextlib import suppress
from typing import Any

from streamtext.errors import BadRecord
from streamtext.records import decoding, posts
from streamtext.records.layout import Layout
from streamtext.records.messages import Messages
from streamtext.text.documents import kind_of

ABSENT: Any = object()
_ABSENT = ABSENT  # found at once when compiled
_HEADER = "@header:"
_SHOWN = 20
# A key or header as a JSON serialiser writes it, perhaps after Schema Registry's five bytes.
_JSON = re.compile(rb'(?s)(\0.{4})?["{]')


def folded(name: str) -> str:
    """What two spellings of a field's name have in common."""
    return " ".join(name.replace("\ufeff", "").replace("_", " ").casefold().split())


class Field:
    """A name, a dotted path, `@key[.PATH]` or `@header:NAME`. An empty name finds nothing."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.steps = name.split(".")
        self.head = self.steps[0]
        self.folded = [folded(step) for step in self.steps]
        self.outside = self.head == "@key" or name.startswith(_HEADER)
        self.simple = bool(name) and len(self.steps) == 1 and not self.outside

    def get(self, record: dict[str, Any], messages: Messages, index: int) -> Any:
        """The value, or `ABSENT`."""
        if self.simple:
            return record.get(self.name, _ABSENT)
        if self.outside:
            return self._from_outside(messages, index)
        if not self.name:
            return _ABSENT
        if self.name in record:
            return record[self.name]
        value: Any = record
        for step in self.steps:
            value = value.get(step, _ABSENT) if type(value) is dict else _inside(value, step)
        return value

    def search(self, record: dict[str, Any], messages: Messages, index: int) -> Any:
        """As `get`, but names may differ in case."""
        value = self.get(record, messages, index)
        if value is not _ABSENT or self.outside or not self.name:
            return value
        value = record
        for step in self.folded:
            names = value if type(value) is dict else ()
            found = [name for name in names if folded(name) == step]
            value = value[found[0]] if len(found) == 1 else _ABSENT
        return value

    def _from_outside(self, messages: Messages, index: int) -> Any:
        if self.head == "@key":
            raw = messages.key(index)
        else:
            raw = dict(messages.headers(index) or ()).get(self.name[len(_HEADER) :])
        if raw is None:
            return _ABSENT
        if self.head == "@key" and len(self.steps) > 1:
            return self._inside_key(raw)
        if _JSON.match(raw):
            with suppress(BadRecord):  # it only looks like JSON
                value = decoding.decode_exactly(raw)
                if type(value) is str:
                    return value
                if _is_envelope(value):
                    return value["payload"]
        try:
            return raw.decode()
        except UnicodeDecodeError:
            raise BadRecord(f"{self.name} is not UTF-8 text", "encoding") from None

    def _inside_key(self, raw: bytes) -> Any:
        try:
            value = decoding.decode_exactly(raw)
        except BadRecord as error:
            raise BadRecord(f"the key has no fields: {error}", error.reason) from None
        if type(value) is dict and _is_envelope(value):
            value = value["payload"]
        for step in self.steps[1:]:
            value = value.get(step, _ABSENT) if type(value) is dict else _inside(value, step)
        return value

    def missing(self, role: str, record: dict[str, Any]) -> BadRecord:
        names = _paths(record, "", 3)
        found = ", ".join(names[:_SHOWN]) + (", ..." if len(names) > _SHOWN else "")
        option = f" (see --{role}-field)" if self.name != "old_label" else ""
        return BadRecord(
            f"no {role} field {self.name!r}{option}; found: {found or 'none'}", "missing"
        )


def _is_envelope(value: dict[str, Any]) -> bool:
    """Whether it is Kafka Connect's."""
    return "payload" in value and "schema" in value


def _inside(value: Any, step: str) -> Any:
    """A list's item, or a field of the JSON in a string, as in Mastodon's streaming events."""
    if type(value) is list and step.isdecimal() and int(step) < len(value):
        return value[int(step)]
    if type(value) is str and value.startswith('{"'):
        return decoding.decode_exactly(value.encode(errors="replace")).get(step, _ABSENT)
    return _ABSENT


def _paths(record: dict[str, Any], prefix: str, depth: int) -> list[str]:
    paths: list[str] = []
    for name, value in record.items():
        if len(paths) > _SHOWN:
            break
        path = prefix + (name[:40] if name[:40].isprintable() else ascii(name[:40]))
        nested = depth > 1 and type(value) is dict and bool(value)
        paths += _paths(value, f"{path}.", depth - 1) if nested else [path]
    return paths


def optional(name: str | None, usual: str, layout: Layout) -> Field:
    """The field that was named, or else the usual one, unless that has another role."""
    taken = usual in (layout.text_field, layout.label_field, layout.id_field)
    return Field(name if name is not None else "" if taken else usual)


class RecordReader:
    """What examples and requests share: from a message's value to a record and its text."""

    def __init__(self, layout: Layout) -> None:
        self.text = Field(layout.text_field)
        self.label = Field(layout.label_field)
        self.features = optional(layout.features_field, "features", layout)
        self.bare_feature = bool(layout.features_field)
        self.skip_missing = layout.skip_missing
        self.find_post = posts.FINDERS[layout.source] if layout.source else None

    def record(self, value: Any, in_file: bool, exact: bool) -> dict[str, Any] | None:
        """The object in a value, out of any envelope, with any post's id and text.

        None for a file's blank line, a keep-alive, and an event that has no post.
        """
        if self.find_post is None:
            return self._object(value, in_file, exact)
        if type(value) is bytes and posts.is_keep_alive(value):
            return None
        event = self._object(value, in_file, exact)
        post = None if event is None else self.find_post(event)
        return None if event is None or post is None else event | post

    def _object(self, value: Any, in_file: bool, exact: bool) -> dict[str, Any] | None:
        if type(value) is bytes:
            if in_file and not value.startswith(b"{") and value.isspace():
                return None
            value = decoding.decode_exactly(value) if exact else decoding.decode(value)
        elif value is None and not in_file:
            raise BadRecord("the message has no value", "tombstone")
        if type(value) is dict:
            record: dict[str, Any] = value
            if self.text.head in record:
                return record
            if _is_envelope(record):
                payload = record["payload"]
                if payload is None:
                    raise BadRecord("the envelope has no payload", "tombstone")
                return payload if type(payload) is dict else {self.text.name: payload}
            if self.text.name == "text" and type(record.get("x")) is str:  # goml's datapoint
                return {"text": record["x"], "label": record.get("y")} | record
            return record
        if type(value) is str:
            return {self.text.name: value}
        if isinstance(value, BadRecord):
            raise value
        raise BadRecord(f"the record is {kind_of(value)}; expected an object", "json")

    def has_label(self, record: dict[str, Any], messages: Messages, index: int) -> bool:
        """Whether it has one in the label's field, or under the usual name."""
        label = self.label.search(record, messages, index)
        if label is _ABSENT:
            label = record.get("label")
        return label is not None

    def document(self, record: dict[str, Any], messages: Messages, index: int) -> Any:
        """The text, with the features if there are any. `ABSENT` for a record to skip."""
        text = self.text.search(record, messages, index)
        if text is _ABSENT:
            # Most of Bluesky's Jetstream is likes, follows and deletions.
            if "did" in record and "kind" in record and _postless(record):
                return _ABSENT
            # A label, or a text under the usual name, shows that the sender meant it for us.
            meant = "text" in record or self.has_label(record, messages, index)
            if self.skip_missing and not meant:
                return _ABSENT
            raise self.text.missing("text", record)
        if type(text) is not str:
            raise BadRecord(f"the text must be a string, not {kind_of(text)}", "text")
        features = self.features.get(record, messages, index)
        if features is _ABSENT or features is None:
            return text
        if self.bare_feature and type(features) is not dict:
            features = {self.features.name: features}
        return text, features


def _postless(event: dict[str, Any]) -> bool:
    return _POST.get(event, _NO_MESSAGES, 0) is _ABSENT


_POST = Field("commit.record.text")
_NO_MESSAGES = Messages([])
