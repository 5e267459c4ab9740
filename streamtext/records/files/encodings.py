"""Tells a file with a few damaged records from one that is in another encoding."""

from collections import Counter
from collections.abc import Iterable

from streamtext.errors import BadRecord, SourceError
from streamtext.records.decoding import text_or_error
from streamtext.records.layout import Layout
from streamtext.records.messages import Messages

_MANY = 10


def wrong_encoding(place: str, layout: Layout, detail: str = "") -> SourceError:
    if layout.is_utf8:
        advice = "the bytes are not UTF-8{}; name the encoding with --encoding, such as cp1252"
        return SourceError(f"{place}: {advice.format(detail)}")
    return SourceError(f"{place}: the bytes are not {layout.encoding}{detail}; check --encoding")


def require_few_undecodable(place: str, layout: Layout, chunks: Iterable[Messages]) -> None:
    """`place` is that of the first record which does not decode."""
    if share := many_undecodable(chunks):
        raise wrong_encoding(place, layout, f" in {share} records")


def many_undecodable(chunks: Iterable[Messages]) -> str | None:
    """How many of how many records do not decode, if that is too many to be damage."""
    kinds = Counter(_kind(value) for chunk in chunks for value in chunk.values)
    bad, total = kinds["undecodable"], kinds.total()
    # In the wrong encoding, hardly any record with letters beyond ASCII decodes.
    mostly = bad >= kinds["decodable"] and (bad >= _MANY or 100 * bad > total)
    return f"{bad:,} of {total:,}" if mostly or (bad >= _MANY and 10 * bad > total) else None


def _kind(value: object) -> str:
    if isinstance(value, bytes):
        value = text_or_error(value)
    if isinstance(value, BadRecord) and value.reason == "encoding":
        return "undecodable"
    return "ASCII" if str(value).isascii() else "decodable"
