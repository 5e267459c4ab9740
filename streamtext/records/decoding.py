"""Bytes to JSON values and back: orjson, and the standard library for what orjson refuses."""

import base64
import codecs
import json
import re
from typing import Any

import orjson

from streamtext.errors import BadRecord
from streamtext.records.layout import MAX_DEPTH, MAX_RECORD

_FRAME = 5  # Schema Registry puts a zero byte and the schema's id before a value
_MAX, _loads, _dumps = MAX_RECORD, orjson.loads, orjson.dumps  # found at once when compiled
_LINE, _ANY_KEYS = orjson.OPT_APPEND_NEWLINE, orjson.OPT_APPEND_NEWLINE | orjson.OPT_NON_STR_KEYS
_BINARY = "streamtext reads JSON, plain text and, with --schema-registry, that registry's formats"
_UNDECODED = re.compile("[\udc80-\udcff]")

lenient = json.JSONDecoder(strict=False)
"""Takes what real writers emit: half a surrogate pair, NaN, a raw tab, an integer of any size."""


def too_large() -> BadRecord:
    return BadRecord(f"the record is over the limit of {MAX_RECORD >> 20} MiB", "too_large")


def too_deep() -> BadRecord:
    return BadRecord(f"the JSON is nested too deeply; the limit is {MAX_DEPTH:,}", "too_deep")


def as_text(raw: bytes) -> str:
    try:
        return raw.decode()
    except UnicodeDecodeError:
        raise undecodable() from None


def text_or_error(raw: bytes) -> str | BadRecord:
    try:
        return as_text(raw)
    except BadRecord as error:
        return error


def undecodable() -> BadRecord:
    return BadRecord(
        "the record has bytes that are not UTF-8, or not in the file's encoding", "encoding"
    )


def is_undecoded(text: str) -> bool:
    """Whether decoding with "surrogateescape" has left bytes in it."""
    return not text.isascii() and _UNDECODED.search(text) is not None


def decode(raw: bytes) -> Any:
    """The JSON in a message. An integer past 64 bits may come back as a float."""
    if len(raw) > _MAX:
        raise too_large()
    try:
        return _loads(raw[_FRAME:] if len(raw) > _FRAME and raw[0] == 0 else raw)
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg:  # the standard library's limit depends on its version
            raise too_deep() from None
        return decode_exactly(raw)


def decode_exactly(raw: bytes) -> Any:
    """As `decode`, but slower, and exact for integers of any size."""
    if len(raw) > MAX_RECORD:
        raise too_large()
    framed = raw.startswith(b"\0") and len(raw) > _FRAME
    body = raw[_FRAME:] if framed else raw.removeprefix(codecs.BOM_UTF8)
    text = body.decode(errors="replace")
    try:
        value = lenient.decode(text.rstrip().removesuffix(","))  # as in lines cut from an array
    except RecursionError:
        raise too_deep() from None
    except json.JSONDecodeError as error:
        raise _not_json(raw, framed, text, error) from None
    except ValueError:
        raise BadRecord("a number has too many digits", "json") from None
    as_text(body)
    return value


def _not_json(raw: bytes, framed: bool, text: str, error: json.JSONDecodeError) -> BadRecord:
    if not text.lstrip().startswith('{"'):
        if framed:
            schema = int.from_bytes(raw[1:_FRAME])
            what = f"Avro or Protobuf from Schema Registry (schema {schema})"
            return BadRecord(f"the value is {what}; {_BINARY}", "binary")
        if raw.startswith((b"Obj\x01", b"\xc3\x01")):
            return BadRecord(f"the value is Avro; {_BINARY}", "binary")
        if not " ".join(text[:200].split()).replace("\ufffd", "\0").isprintable():
            return BadRecord(f"the value is binary, perhaps Avro or Protobuf; {_BINARY}", "binary")
    if not text.strip():
        return BadRecord("the value is empty", "json")
    hint = "" if text.lstrip().startswith(("{", "[")) else "; for plain text use --format text"
    return BadRecord(f"not valid JSON at character {error.pos + 1:,}: {error.msg}{hint}", "json")


def _tight(line: bytes) -> bytes:
    """A copy without the line feed. orjson's own bytes keep kilobytes of spare room each."""
    return line[: len(line) - 1]


def _as_string(value: Any) -> str:
    """For what a decoder may give and JSON lacks, such as Avro's bytes and decimals."""
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)


def encode(value: Any, text_keys: bool = False) -> bytes:
    """JSON on one line, for any value that was decoded here. It is faster with only `text_keys`."""
    try:
        return _tight(_dumps(value, _as_string, _LINE if text_keys else _ANY_KEYS))
    except orjson.JSONEncodeError:
        pass
    try:
        return json.dumps(
            value, separators=(",", ":"), allow_nan=False, default=_as_string
        ).encode()
    except (RecursionError, TypeError, ValueError):
        raise BadRecord("a field cannot be written back as JSON", "json") from None
