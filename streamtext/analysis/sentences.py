"""Splits a text into sentences by its punctuation, in one pass."""

from streamtext.text.tokenize import markup

# A full stop after one of these, or after a single letter, does not end a sentence.
_ABBREVIATIONS = frozenset(
    "mr mrs ms dr prof sr jr st mt gen gov sen rep rev lt col sgt capt vs cf fig vol approx "  # noqa: SIM905
    "jan feb aug sept oct nov dec inc ltd corp co".split()
)
_LONGEST_ABBREVIATION = 6
_UNSPACED_FROM = 0x2E80
_LONGEST = 2000  # characters; past it a sentence ends at a space, and past twice it anywhere


def sentences(text: str) -> list[str]:
    """The sentences of `text`, without the space around them."""
    return [piece.strip() for piece in pieces(text) if piece.strip()]


def pieces(text: str) -> list[str]:
    """`text` cut between its sentences. Signs and emoji after the last one stay with it."""
    found = []
    start = i = 0
    cut = -1  # where the sentence ends, if a word follows
    worded = ended = trailing = broken = False
    while i < len(text):
        character = text[i]
        after = i + 1
        if i - start >= _LONGEST and (character.isspace() or i - start >= 2 * _LONGEST):
            found.append(text[start:i])
            start, cut = i, -1
        if character == "<":
            after = markup.read(text, i)[1]
            if after > i + 1:
                character = " "
        if character.isalnum():
            if ended and cut < 0 and ord(character) >= _UNSPACED_FROM:
                cut = i
            if cut >= 0 and not (trailing and character.islower()):
                found.append(text[start:cut])
                start = cut
            cut = -1
            worded = True
            ended = trailing = broken = False
        elif character.isspace():
            if character == "\n":
                if broken and worded:  # an empty line
                    ended, trailing = True, False
                broken = True
            if ended and cut < 0:
                cut = i
        elif worded and cut < 0:
            broken = False
            if character in "。！？｡":
                ended = True
                while after < len(text) and text[after] in "。！？｡!?”’」』）)":
                    after += 1
                cut = after
            elif character in "!?؟।":
                ended, trailing = True, False
            elif character == "…" or (character == "." and text[i - 1] == "."):
                ended = trailing = True
            elif character == ".":
                ended = not _abbreviates(text, i)
            elif character in ",;:":
                ended = False
        i = after
    found.append(text[start:])
    return found


def _abbreviates(text: str, stop: int) -> bool:
    start = stop
    while start > 0 and stop - start <= _LONGEST_ABBREVIATION and text[start - 1].isalpha():
        start -= 1
    if stop - start == 1:  # an initial, or the end of "e.g."; but not "I", "can't" or "5k"
        before = text[start - 1] if start else " "
        return before == "." or (before.isspace() and text[start].isupper() and text[start] != "I")
    return stop - start <= _LONGEST_ABBREVIATION and text[start:stop].lower() in _ABBREVIATIONS
