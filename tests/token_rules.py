"""The token rules, stated plainly and slowly: the oracle that the scanner is fuzzed against.

It shares with the scanner only normalisation, two lists of characters, and the grammar of markup.
tests/text/test_tokenizer.py checks those by themselves.
"""

import re
import unicodedata

from streamtext.text.tokenize import characters, markup

NEGATIONS = """no not nor never nothing nobody noone none nowhere neither without cannot cant dont
didnt doesnt isnt wasnt wont aint arent werent hasnt havent hadnt couldnt wouldnt shouldnt"""

# A text is matched as a string of classes, in which ASCII signs stand for themselves:
# a letter, 0 digit, m mark, u unspaced letter, k lone Korean letter, e emoji, f half a flag,
# j joiner, s other sign.
WORD = r"[a0](?:[a0mj]|'(?=a))*"
SOLO = r"(?:ff|[uef])(?:m|j[ef])*"
SIGN = r"[!-/:-@\[-`{-~s]"
EMOTICON = r"([:;=])[-']?([)(\][|*]|[dDpPoOsS/\\](?P<alone>))"


def class_of(character):
    point, category = ord(character), unicodedata.category(character)
    if point == 0x200D:
        return "j"
    if 0x3131 <= point <= 0x318E:
        return "k"
    if 0x1F1E6 <= point <= 0x1F1FF:
        return "f"
    if category[0] == "M" or 0x1160 <= point <= 0x11FF or 0xE0020 <= point <= 0xE007F:
        return "m"
    if category == "So" or character in characters._OTHER_EMOJI:
        return "e"
    if category[0] == "L":
        return "u" if any(low <= point <= high for low, high in characters._UNSPACED) else "a"
    if category[0] == "N":
        return "0"
    if 0x1F000 <= point <= 0x1FAFF:
        return "e"
    if category[0] in "PS":
        return character if character.isascii() else "s"
    return " "


def without_markup(text):
    read, at = "", 0
    while at < len(text):
        meant, at = markup.parse(text, at) if text[at] in markup.OPENERS else (text[at], at + 1)
        read += meant
    return read


def cleaned(text, features):
    """The folded text, and its classes."""
    text = without_markup(text) if features.markup else text
    kept, classes = "", ""
    for character in characters.normalised(text, features.case == "keep"):
        kind = class_of(character)
        if character == "\u20e3":
            if not kept or kept[-1] not in "0123456789#*":
                continue
            classes = classes[:-1] + "e"
        elif kind == "j" or "\U000e0020" <= character <= "\U000e007f":
            if classes[-1:] not in ("e", "f") and not "\U000e0020" <= kept[-1:] <= "\U000e007f":
                continue
        elif features.social and kind == "a" and kept[-2:] == 2 * character:
            continue
        kept, classes = kept + character, classes + kind
    return kept, classes


def tokens(text, features):
    text, classes = cleaned(text, features)
    found, at = [], 0
    while at < len(text):
        token, size = first_token(text[at:], classes[at:], classes[at - 1 : at], features.social)
        found += [token] if token else []
        at += size
    return found


def first_token(text, classes, before, social):
    """The token that `text` starts with, if any, and how many characters to pass over."""
    if word := re.match(WORD, classes):
        word = text[: word.end()]
        rest = classes[len(word) :]
        if social and re.match(
            {"http": ":/", "https": ":/", "ww": r"\.[a0]"}.get(word, "$^x"), rest
        ):
            return "<link>", re.match(f"(?:[a0mj]|{SIGN})*", classes).end()
        return word, len(word)
    if solo := re.match(SOLO, classes):
        return text[: solo.end()], solo.end()
    text = "".join("\0" if kind == "e" else c for c, kind in zip(text, classes, strict=True))
    run = len(text) - len(text.lstrip(text[0]))
    if classes[0] == "k":
        return text[: min(run, 2)], run
    if not social or not re.match(SIGN, classes):
        return None, 1
    name = re.match(r"(@[a0mj_]+|#[a0mjuk_]+)(?:'a[a0mj_]*)?", classes)
    if name and before not in ("a", "0"):
        unspaced = re.search("[uk]", name[1])
        return "<user>" if text[0] == "@" else text[: name.end(1)], 1 if unspaced else name.end()
    face = re.match(EMOTICON, text)
    if face:
        glued = face["alone"] is not None and classes[face.end() :][:1] in ("a", "0")
        if not glued:
            return face[1] + face[2], len(text) - len(text[face.end() :].lstrip(face[2]))
    if other := re.match(r"<[/\\]?3|[-^>]_[-^<]", text):
        return other[0], other.end()
    return text[: min(run, 2)] if text[0] in "!?$%.,:;-()/&*+=#@_£€" else None, run


def is_word(token):
    return (
        unicodedata.category(token[0])[0] in "LN"
        and class_of(token[0]) in "a0"
        and "\u20e3" not in token
    )


def features_of(text, features):
    """The set of features, for settings with no more than negation, prefixes and n-grams."""
    sequence, derived, scope = [], [], 0
    for token in tokens(text, features):
        body = token
        if features.social and re.match("#..", token) and token[1] != "\u20e3":
            body = token[1:]
            if re.search("[uk]", "".join(map(class_of, body))):
                body = token
            else:
                derived.append(body)
        word = body != token or is_word(token)
        if word and 0 < features.prefix <= len(body):
            derived.append(body[: features.prefix] + "*")
        scope *= word
        if word and (token.lower() in NEGATIONS.split() or token[-2:] in ("'t", "'T")):
            scope = features.negation
        elif scope:
            token, scope = "!" + body, scope - 1
        sequence.append(token)
    return set(derived) | {
        " ".join(sequence[at : at + size])
        for size in range(1, features.ngrams + 1)
        for at in range(len(sequence) - size + 1)
    }
