"""HTML tags, entities and left-over JSON escapes, and the text that each stands for."""

import html
import re
from functools import lru_cache

# Inline tags may sit inside a word, as in Mastodon's #<span>tag</span>; the others end one.
_INLINE = "a|abbr|b|code|del|em|font|i|ins|mark|s|small|span|strike|strong|sub|sup|u|wbr"
_BLOCK = (
    "article|blockquote|body|br|center|dd|div|dl|dt|figure|footer|h[1-6]|head|header|hr|html|img"
    "|li|ol|p|pre|section|table|tbody|td|th|thead|title|tr|ul"
)
# A tag has a known name, and a value for some attribute, so "a<b and c>d" stays text.
_PIECE = re.compile(
    rf"</?(?i:(?P<inline>{_INLINE})|{_BLOCK})(?:\s[^<>=]*+=[^<>]*+|\s?/?)>"
    r"|(?P<coded>&(?:amp;)?(?:[A-Za-z][A-Za-z0-9]{1,30}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});"
    r"|\\u[dD][89abAB][0-9A-Fa-f]{2}\\u[0-9A-Fa-f]{4}|\\u[0-9A-Fa-f]{4})"
)


def read(text: str, start: int) -> tuple[str, int]:
    """What the markup at `start` stands for, and where it ends. Never longer than the markup."""
    piece = _PIECE.match(text, start)
    if piece is None:
        return text[start], start + 1
    if piece.lastgroup == "coded":
        return _decoded(piece.group()), piece.end()
    return "" if piece.lastgroup == "inline" else " ", piece.end()


@lru_cache(maxsize=1024)
def _decoded(coded: str) -> str:
    if coded[0] == "&":
        return html.unescape(html.unescape(coded))  # feeds often escape twice
    return bytes.fromhex(coded.replace("\\u", "")).decode("utf-16-be", "replace")
