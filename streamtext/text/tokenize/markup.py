"""HTML, terminal codes and left-over JSON escapes, and the text that each stands for."""

import html
import re

OPENERS = "<&\\\x1b"

# Inline tags may sit inside a word, as in Mastodon's #<span>tag</span>; the others end one.
_INLINE = "a|abbr|b|big|cite|code|del|em|font|i|ins|kbd|mark|s|small|span|strike|strong|sub|sup"
_INLINE += "|tt|u|wbr"
_BLOCK = (
    "article|aside|blockquote|body|br|button|caption|center|dd|div|dl|dt|figcaption|figure|footer"
    "|form|h[1-6]|head|header|hr|html|iframe|img|li|main|nav|noscript|ol|p|pre|script|section"
    "|style|svg|table|tbody|td|tfoot|th|thead|title|tr|ul"
)
# Only these go without quotes, so that "x<a and y=2 then z>3" stays text.
_UNQUOTED = (
    "align|allowfullscreen|alt|async|autoplay|bgcolor|border|cellpadding|cellspacing|charset"
    "|checked|class|clear|color|colspan|controls|crossorigin|defer|dir|disabled|download|face"
    "|height|hidden|href|id|itemscope|lang|loop|muted|name|nowrap|readonly|rel|required|rowspan"
    r"|selected|size|src|style|target|title|type|valign|value|width|(?:data|aria)-[\w-]++"
)
_QUOTED = r"""\s++[\w:.@-]++\s*+=\s*+(?:\\?"[^"]*+"|'[^']*+')"""
_REST = rf"""(?:{_QUOTED}|\s++(?:{_UNQUOTED})(?:=[^\s<>]*+)?){{0,64}}+\s*+/?>"""
_TAG = re.compile(
    r"<(?=/?[a-z][\w:-]*+[\s/>]|[!?])"  # rules out most non-tags before each name is tried
    rf"(?:(?P<hidden>style|script){_REST}(?:(?!</?(?P=hidden)).)*+</(?P=hidden)\s*+>"
    rf"|/?(?P<inline>{_INLINE}){_REST}|/?(?:{_BLOCK}){_REST}"
    rf"|[a-z][\w:-]*+(?={_QUOTED}){_REST}|/[a-z][\w:-]*+>"
    r"|!--(?:(?!<!--|-->).)*+-->|(?:!doctype|\?xml)\s[^<>]*+>)",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)
_ENTITY = re.compile(r"&(?:amp;)?(?:[A-Za-z][A-Za-z0-9]{1,30}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});")
_TERMINAL = re.compile(
    r"(?:\x1b|\\(?:x1[bB]|u001[bB]|033|e(?=\[)))"
    r"(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\\]*+(?:\x07|\x1b\\)|\(B)"
)
_ESCAPE = re.compile(r"\\(?:[nrt]|u[dD][89abAB][0-9A-Fa-f]{2}\\u[0-9A-Fa-f]{4}|u[0-9A-Fa-f]{4})")
# A Windows path follows a drive, or has a backslash before a letter that starts no escape.
# A folder's name may go on in capitalised words, as "Program Files" does.
_PATH = re.compile(
    r"(?:(?<=\b[C-Zc-z]:)|(?=\S{0,80}?\\(?![nrt]|u[0-9A-Fa-f]{4}|x1[bB]|e\[)[A-Za-z]))"
    r"(?:\\[^\\\s<&\x1b]*+(?:(?: [A-Z(][^\\\s<&\x1b]*+){1,4}+(?=\\))?)++"
)

_SHORT: dict[str, str] = {}  # the short pieces met so far: a feed uses the same few over and over


def read(text: str, start: int) -> tuple[str, int]:
    """What the markup at `start` stands for, and where it ends. Never longer than the markup."""
    first = text[start]
    if start + 1 == len(text) or text[start + 1] == " ":
        return first, start + 1
    second = text[start + 1]
    size = 6 if first == "\\" or second == "q" else 5 if second == "a" else 4
    after = text[start + size] if start + size < len(text) else " "
    # What follows can make "&amp;" a twice-escaped entity, and an escape part of a path.
    alone = first == "<" or (first == "&" and (size != 5 or after == " "))
    if first == "\\":
        alone = second == "u" and _is_last_backslash(text, start)
    if alone and (meant := _SHORT.get(text[start : start + size])) is not None:
        return meant, start + size
    meant, end = parse(text, start)
    if alone and end == start + size and len(_SHORT) < 4096:
        _SHORT[text[start:end]] = meant
    return meant, end


def _is_last_backslash(text: str, start: int) -> bool:
    """Of its word, which has no drive before it."""
    for i in range(start + 1, min(start + 82, len(text))):
        if text[i] == "\\":
            return False
        if text[i] == " ":
            break
    return start == 0 or text[start - 1] != ":"


def parse(text: str, start: int) -> tuple[str, int]:
    if text[start] == "<":
        if piece := _TAG.match(text, start):
            return "" if piece["inline"] else " ", piece.end()
    elif text[start] == "&":
        if piece := _ENTITY.match(text, start):
            return html.unescape(html.unescape(piece[0])), piece.end()  # feeds often escape twice
    elif text.startswith('"', start + 1):  # common, and no path or code starts so
        pass
    elif piece := _TERMINAL.match(text, start):
        return "", piece.end()
    elif piece := _PATH.match(text, start):
        return piece[0], piece.end()
    elif piece := _ESCAPE.match(text, start):
        if len(piece[0]) == 2:
            return " ", piece.end()
        units = bytes.fromhex(piece[0].replace("\\u", ""))
        return units.decode("utf-16-be", "replace"), piece.end()
    return text[start], start + 1


def removed(text: str) -> str:
    """`text` with all its markup read."""
    parts, done = [], 0
    for i in range(len(text)):
        if i >= done and text[i] in OPENERS:
            parts.append(text[done:i])
            meant, done = read(text, i)
            parts.append(meant)
    return "".join(parts) + text[done:]
