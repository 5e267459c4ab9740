"""Shares out an answer's explanation among the words of its text.

Features are found by scanning runs of words alone, so this holds for any feature settings.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice

from streamtext.text.features import Features
from streamtext.text.scanner import Scanner

_MOST_WORDS = 400  # those after it stay plain
_LONGEST_WORD = 200
_SIGNS = re.compile(r"\W+")
_SCRATCH_BYTES = 1 << 26


def coloured(
    text: str, features: Features, explanation: Sequence[tuple[str, float]]
) -> list[tuple[str, float]]:
    """The whole text in pieces, each with what it adds to the answer."""
    words = list(islice(_words(text, Scanner(features, _SCRATCH_BYTES)), _MOST_WORDS))
    owners = _owners(text, words, features)
    amounts = [0.0] * len(words)
    for feature, contribution in explanation:
        for word in owners[feature]:
            amounts[word] += contribution / len(owners[feature])
    pieces: list[tuple[str, float]] = []
    done = 0
    for (start, end), amount in zip(words, amounts, strict=True):
        pieces += [(text[done:start], 0.0), (text[start:end], amount)]
        done = end
    return [piece for piece in [*pieces, (text[done:], 0.0)] if piece[0]]


def _words(text: str, scanner: Scanner) -> Iterator[tuple[int, int]]:
    """Where the tokens are. A run without spaces stays whole if its tokens are spelled anew."""
    for run in re.finditer(rf"\S{{1,{_LONGEST_WORD}}}", text):
        if not (tokens := scanner.words(run[0])):
            continue
        lowered, places, at = "".join(map(_folded, run[0])), [], 0
        for token in tokens:
            start, at = _find("".join(map(_folded, token)), lowered, at)
            if start < 0:
                break
            places.append((run.start() + start, run.start() + at))
        # A stem or a shortened word is found too, but leaves letters over.
        whole = len(places) < len(tokens) or _letters(run[0]) > _letters("".join(tokens))
        yield from [run.span()] if whole else places


def _find(token: str, run: str, start: int) -> tuple[int, int]:
    """A sign that the scanner spells anew, such as the ideographic full stop, is the next sign."""
    signs = _SIGNS.search(run, start)
    if signs is None or not _SIGNS.fullmatch(token):
        return (at := run.find(token, start)), at + len(token)
    at = signs.start() + max(0, signs[0].find(token))
    return at, min(at + len(token), signs.end())


def _folded(character: str) -> str:
    """As the scanner reads it, where that is one character too: a full-width comma is a comma."""
    folded = unicodedata.normalize("NFKC", character).casefold()
    return folded if len(folded) == 1 else character


def _letters(text: str) -> int:
    return sum(map(str.isalnum, text))


def _owners(text: str, words: list[tuple[int, int]], features: Features) -> dict[str, list[int]]:
    """For each feature, the first and last words of each shortest run that has it."""

    @cache
    def found(first: int, last: int) -> frozenset[str]:
        if first > last:
            return frozenset()
        scanner = Scanner(features, _SCRATCH_BYTES)
        scanner.scan(text[words[first][0] : words[last][1]], True)
        return frozenset(map(scanner.vocabulary.name, range(scanner.vocabulary.size)))

    reach = features.ngrams - 1 + features.negation
    owners: dict[str, list[int]] = defaultdict(list)
    for last in range(len(words)):
        for first in range(max(0, last - reach), last + 1):
            for feature in found(first, last) - found(first + 1, last) - found(first, last - 1):
                owners[feature] += [first, last]
    return owners
