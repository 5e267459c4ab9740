"""Counts a corpus's words, n-grams and neighbours in one vocabulary, under one memory cap.

Everything counted is a feature of the vocabulary, so one pruning serves them all:

    word                      a word, in the whole corpus (scope 0)
    (label's mark, word)      that word, in one label's texts (scopes from 1)
    (either, word), ...       an n-gram, in the scope of its first word
    (either, (near, word))    two words that occur near each other

A row is the count, then a tag: the scope times KINDS, plus the kind.
"""

from collections.abc import Collection
from dataclasses import replace

from streamtext.analysis import sentences
from streamtext.analysis.cap import Ranking
from streamtext.analysis.words import is_word
from streamtext.base.buffers import zeros
from streamtext.text.features import Features
from streamtext.text.scanner import Scanner
from streamtext.text.vocabulary.table import Table
from streamtext.text.vocabulary.vector import Vector

# The kinds. Those from 2 to 16 are n-grams of that order, and 0 is a mark or not a word.
WORD = 1
FUNCTION = 17
NEAR = 18
_BREAK = 19
KINDS = 20

MAX_WINDOW = 50
_REACH = MAX_WINDOW
_WORD_WORTH = 8.0  # a word is kept over an n-gram that is up to so many times as frequent
MARK = "\x01scope"


def plain(features: Features) -> Features:
    """The same words, with nothing derived from them and every occurrence counted."""
    return replace(
        features,
        ngrams=1, once=False, negation=0, prefix=0, suffix=0, char_ngrams=None,
        case="keep" if features.case == "keep" else "lower",
        min_df=1, tf="raw", idf=None, norm=None,
    )  # fmt: skip


class CorpusCounts:
    """`window` is how many words apart neighbours may be: 0 for none, -1 for a whole sentence."""

    def __init__(
        self,
        features: Features,
        ngrams: int,
        window: int,
        function_words: Collection[str],
        scopes: int,
        max_bytes: int,
    ) -> None:
        self.scanner = Scanner(plain(features), max_bytes)
        self.vocabulary = self.scanner.vocabulary
        self.table = Table(2)
        self.vocabulary.attach(self.table)
        self.ngrams = ngrams
        self.window = window
        self.max_bytes = max_bytes - max_bytes // 5  # the rest is for pruning and look-ups
        self.function_words = set(function_words)
        for word in function_words:
            if len(tokens := self.scanner.words(word)) == 1:
                self.function_words.add(tokens[0])
        self.texts = zeros("q", scopes)
        self.sentences = zeros("q", scopes)
        self.words = zeros("q", scopes)
        self.marks = zeros("i", scopes)  # each label's mark; in scope 0, the mark for "near"
        self.pinned: list[str] = []  # names that are never pruned
        self.scopes = 0
        self.word_error = self.phrase_error = 0.0  # the most that a count can be too low by
        self.work = Vector()
        self.add_scope()

    def add_scope(self) -> int:
        self.marks[self.scopes] = self.vocabulary.id_of(f"{MARK}{self.scopes}", True)
        self.scopes += 1
        return self.scopes - 1

    def add(self, text: str, scopes: tuple[int, ...]) -> None:
        """Count a text in the whole corpus, and in the scopes of its labels."""
        found = words = 0
        for piece in sentences.pieces(text):
            count = self._add_sentence(self.scanner.scan(piece, True), scopes)
            words += count
            found += count > 0
            while self.vocabulary.bytes_used() > self.max_bytes:
                self._prune()
        self._total(0, found, words)
        for scope in scopes:
            self._total(scope, found, words)

    def _total(self, scope: int, found: int, words: int) -> None:
        self.texts[scope] += 1
        self.sentences[scope] += found
        self.words[scope] += words

    def _add_sentence(self, sentence: Vector, scopes: tuple[int, ...]) -> int:
        """Returns how many words it has. Its other tokens become -1, which no n-gram crosses."""
        words = 0
        sentence.size = sentence.length
        for i in range(sentence.size):
            word = sentence.ids[i]
            if not self.table.cells[2 * word + 1]:
                name = self.vocabulary.name(word)
                empty = name.isdecimal() or name.lower() in self.function_words
                kind = FUNCTION if empty else WORD
                self.table.cells[2 * word + 1] = kind if is_word(name) else _BREAK
            if self.table.cells[2 * word + 1] == _BREAK:
                sentence.ids[i] = -1
            else:
                self.table.cells[2 * word] += 1
                words += 1
        if words:
            self._add_phrases(sentence, 0)
            for scope in scopes:
                self._add_phrases(sentence, scope)
        return words

    def _add_phrases(self, sentence: Vector, scope: int) -> None:
        size = sentence.size
        self._load(sentence, scope)
        if scope:
            for i in range(size):
                if sentence.ids[i] >= 0:
                    kind = int(self.table.cells[2 * sentence.ids[i] + 1])
                    self._count(self.work.ids[size + i], scope, kind)
        firsts = size
        for order in range(2, min(self.ngrams, size) + 1):
            firsts = self._pair(firsts, order - 1, size - order + 1)
            for i in range(firsts, self.work.size):
                self._count(self.work.ids[i], scope, order)
        if self.window:
            self._add_neighbours(sentence, scope)

    def _load(self, sentence: Vector, scope: int) -> None:
        """Start `work` with the sentence's words, then the same words within `scope`."""
        size = sentence.size
        work = self.work
        work.reserve(size * (self.ngrams + 4) + 4 * _REACH)
        for i in range(size):
            work.ids[i] = sentence.ids[i]
            work.ids[size + i] = self.marks[scope] if scope else sentence.ids[i]
        work.size = 2 * size
        if scope:
            self._pair_in_place(size, 0, size)

    def _add_neighbours(self, sentence: Vector, scope: int) -> None:
        """Pair each word with those after it, the smaller id first. Function words hold a place."""
        work = self.work
        size = 0
        for i in range(sentence.size):
            word = sentence.ids[i]
            if word >= 0:
                content = self.table.cells[2 * word + 1] == WORD
                work.ids[size] = word if content else -1
                size += content or self.window > 0
        work.size = size
        if self.window < 0:
            work.make_distinct(False)
            size = work.size
        for i in range(size):
            work.ids[size + i] = self.marks[scope] if scope else work.ids[i]
            work.ids[2 * size + i] = self.marks[0]
        work.size = 3 * size
        if scope:
            self._pair_in_place(size, 0, size)
        self._pair_in_place(2 * size, 0, size)
        reach = self.window if self.window > 0 else _REACH
        for i in range(size):
            if work.ids[i] < 0:
                continue
            count = 0
            for j in range(i + 1, min(size, i + reach + 1)):
                if work.ids[j] >= 0 and work.ids[j] != work.ids[i]:
                    low = i if work.ids[i] < work.ids[j] else j
                    work.ids[3 * size + count] = work.ids[size + low]
                    work.ids[3 * size + reach + count] = work.ids[2 * size + i + j - low]
                    count += 1
            work.size = 3 * size + 2 * reach
            start = self._pair(3 * size, 3 * size + reach, count)
            for j in range(start, work.size):
                self._count(work.ids[j], scope, NEAR)

    def _pair(self, firsts: int, seconds: int, count: int) -> int:
        """Append the pairs of two runs of `work`. Returns where they start."""
        self.vocabulary.reserve(count, 0)
        self.vocabulary.look_up_pairs(self.work, firsts, seconds, count, True)
        return self.work.size - count

    def _pair_in_place(self, firsts: int, seconds: int, count: int) -> None:
        start = self._pair(firsts, seconds, count)
        for i in range(count):
            self.work.ids[firsts + i] = self.work.ids[start + i]
        self.work.size = start

    def _count(self, feature: int, scope: int, kind: int) -> None:
        if feature >= 0:
            self.table.cells[2 * feature] += 1
            self.table.cells[2 * feature + 1] = scope * KINDS + kind

    def _prune(self) -> None:
        size = self.vocabulary.size
        ranking = Ranking(self.vocabulary)
        words = zeros("B", size)
        for feature in range(size):
            kind = int(self.table.cells[2 * feature + 1]) % KINDS
            words[feature] = kind in (WORD, FUNCTION)
            ranking.of[feature] = self.table.cells[2 * feature] * (
                _WORD_WORTH if words[feature] else 1.0
            )
        for scope in range(self.scopes):
            ranking.of[self.marks[scope]] = 1e30
        for name in self.pinned:
            if (feature := self.vocabulary.id_of(name)) >= 0:
                ranking.of[feature] = max(ranking.of[feature], 1e6)
        ranking.prune(self.scopes)
        for scope in range(self.scopes):
            self.marks[scope] = ranking.targets[self.marks[scope]]
        word_loss = phrase_loss = 0.0
        for feature in range(size):
            if ranking.targets[feature] < 0:
                if words[feature]:
                    word_loss = max(word_loss, ranking.of[feature] / _WORD_WORTH)
                else:
                    phrase_loss = max(phrase_loss, ranking.of[feature])
        self.word_error += word_loss
        self.phrase_error += phrase_loss

    def find_pair(self, first: int, second: int) -> int:
        """The id of a pair, or -1."""
        self.work.ids[0], self.work.ids[1] = first, second
        self.work.size = 2
        self.vocabulary.look_up_pairs(self.work, 0, 1, 1, False)
        return self.work.ids[2]  # type: ignore[no-any-return]

    def totals(self, scope: int) -> tuple[int, int, int]:
        """The scope's texts, sentences and words."""
        return self.texts[scope], self.sentences[scope], self.words[scope]

    def count(self, name: str, scope: int) -> int:
        """How often a word or an n-gram has occurred."""
        feature = self.vocabulary.id_of(f"{MARK}{scope} {name}" if scope else name)
        return 0 if feature < 0 else int(self.table.cells[2 * feature])
