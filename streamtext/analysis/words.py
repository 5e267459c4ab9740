"""Which tokens are words, and how a run of them is written for people."""

import unicodedata
from itertools import pairwise

from streamtext.text.tokenize import characters
from streamtext.text.tokenize.stop_words import ENGLISH

FUNCTION_WORDS = ENGLISH | frozenset("的了是我也都就和在这那啊吧呢吗")
"""These and numbers count like any word, but are not content words, which carry the subject."""

_PLACEHOLDERS = ("<link>", "<user>")


def is_word(token: str) -> bool:
    """False for punctuation, links and mentions. Emoji, emoticons and hashtags are words."""
    if len(token) > 2:
        return token not in _PLACEHOLDERS
    if unicodedata.category(token[0])[0] not in "PS" or len(set(token)) > 1:
        return True
    return bool(characters.classify(ord(token[0]), True, True) & characters.SOLO)


def written(name: str) -> str:
    """A feature's name, without the spaces that scripts such as Chinese do not have."""
    if name.isascii():
        return name
    tokens = name.split(" ")
    return tokens[0] + "".join(
        token if is_unspaced(last) and is_unspaced(token) else f" {token}"
        for last, token in pairwise(tokens)
    )


def is_unspaced(token: str) -> bool:
    """Whether the token is a character of a script that is written without spaces."""
    return token[0].isalpha() and bool(
        characters.classify(ord(token[0]), True, True) & characters.SOLO
    )
