"""HTML tags, entities and left-over JSON escapes, and the text that each stands for."""

import html
import re

# Inline tags may sit inside a word, as in Mastodon's #<span>tag</span>; the others end one.
_INLINE = "a|abbr|b|code|del|em|font|i|ins|mark|s|small|span|strike|strong|sub|sup|u|wbr"
_BLOCK = (
    "article|blockquote|body|br|center|dd|div|dl|dt|figure|footer|h[1-6]|head|header|hr|html|img"
    "|li|ol|p|pre|section|table|tbody|td|th|thead|title|tr|ul"
)
# A tag has a known name, and a value for some attribute, so "a<b and c>d" stays text.
_PIECE = re.compile(
    r"</?(?=\w{1,10}+[\s/>])"  # rules out most non-tags before each name is tried
    rf"(?i:(?P<inline>{_INLINE})|{_BLOCK})(?:\s[^<>=]*+=[^<>]*+|\s?/?)>"
    r"|(?P<coded>&(?:amp;)?(?:[A-Za-z][A-Za-z0-9]{1,30}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});"
    r"|\\u[dD][89abAB][0-9A-Fa-f]{2}\\u[0-9A-Fa-f]{4}|\\u[0-9A-Fa-f]{4})"
)


_SHORT: dict[str, str] = {}  # the short pieces met so far: a feed uses the same few over and over


def read(text: str, start: int) -> tuple[str, int]:
    """What the markup at `start` stands for, and where it ends. Never longer than the markup."""
    if start + 2 >= len(text):
        return text[start], start + 1
    first, second = text[start], text[start + 1]
    if second == " " or (first == "\\" and second != "u"):
        return first, start + 1
    size = 6 if first == "\\" or second == "q" else 5 if second == "a" else 4
    meant = _SHORT.get(text[start : start + size])
    # "&amp;" may open a twice-escaped entity, and half a surrogate pair is never remembered.
    if meant is not None and (size != 5 or text[start + 5 : start + 6] in " "):
        return meant, start + size
    piece = _PIECE.match(text, start)
    if piece is None:
        return text[start], start + 1
    meant = "" if piece.lastgroup == "inline" else " "
    if piece.lastgroup == "coded":
        meant = _decoded(piece.group())
    if piece.end() == start + size and meant != "\ufffd" and len(_SHORT) < 4096:
        _SHORT[piece.group()] = meant
    return meant, piece.end()


def _decoded(coded: str) -> str:
    if coded[0] == "&":
        return html.unescape(html.unescape(coded))  # feeds often escape twice
    return bytes.fromhex(coded.replace("\\u", "")).decode("utf-16-be", "replace")
