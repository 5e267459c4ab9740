"""Turns a document into a vector of feature ids: the one path that every model reads text by."""

from typing import Any

from streamtext.base import hashing, machine
from streamtext.errors import BadRecord, ReentrantCall
from streamtext.text import documents
from streamtext.text.features import Features
from streamtext.text.reading import Reading
from streamtext.text.tokenize.derived import DerivedFeatures
from streamtext.text.tokenize.token_filter import TokenFilter
from streamtext.text.tokenize.tokenizer import Tokenizer
from streamtext.text.vocabulary.vector import Vector
from streamtext.text.vocabulary.vocabulary import Vocabulary
from streamtext.text.vocabulary.weighting import Weighting

_MAX_TEXT = documents.MAX_TEXT
_LONGEST_AHEAD = 4000  # characters; a longer text keeps the memory busy by itself


class Scanner:
    """Owns a vocabulary. Not safe to share between threads; each vector overwrites the last."""

    def __init__(
        self,
        features: Features,
        max_bytes: int,
        *,
        allow_negative: bool = True,
        frequencies: bool = False,
    ) -> None:
        self.features = features
        self.allow_negative = allow_negative
        self.ngrams = features.ngrams
        self.once = features.once
        self.vocabulary = Vocabulary(max_bytes)
        self.tokenizer = Tokenizer(features)
        self.derived_features = DerivedFeatures(features)
        self.token_filter = None
        if features.stop_words or features.stemmer or features.vocabulary is not None:
            self.token_filter = TokenFilter(features, self.tokenizer)
        self.weighting = None
        if frequencies or features.weighted:
            self.weighting = Weighting(features)
            self.vocabulary.attach(self.weighting.frequencies)
        self.current, self.next, self.last = Reading(), Reading(), Reading()
        self.tokens, self.vector = self.current.tokens, self.current.vector
        self.plugins = features.tokenizer is not None or features.stemmer is not None
        self.sequence = 0  # how many of the tokens are the text's own, in its order
        self.values: list[float] | None = None  # of the named features, which are the last tokens
        self.reading = False
        self.hashed = 0  # the tokens' hash, once it has been asked for

    def scan(self, document: object, learning: bool) -> Vector:
        """The document's vector. Only `learning` adds features and counts the document."""
        self.read(document)
        return self.encode(learning)

    def encode(self, learning: bool) -> Vector:
        """The vector of what `read` found."""
        self.look_up(learning)
        if self.weighting is not None:
            if learning:
                self.weighting.count(self.vector, 1.0)
            self.weighting.weigh(self.vector, learning)
        return self.vector

    def read(self, document: object) -> None:
        """Fill `tokens`. Whatever is wrong with a document shows here, before any change."""
        self.require_idle()
        self.values, self.hashed = None, 0
        current = self.current
        if current.text is not document or document is None:
            current.text, current.found_at = None, -1
            self.values = self._read(document, current)
        current.text = None
        self.tokens, self.vector, self.sequence = current.tokens, current.vector, current.sequence

    def check(self, document: object) -> None:
        """Raise what `read` would."""
        if not self._is_safe(document, _MAX_TEXT):
            self.read(document)

    def _is_safe(self, document: object, longest: int) -> bool:
        """Whether it is a text that cannot be refused, of up to `longest` characters."""
        return type(document) is str and len(document) <= longest and not self.plugins

    def read_ahead(self, documents: list[Any], index: int) -> None:
        """In a batch, call this before reading the document at `index`. No result depends on it.

        The next one's rows are fetched, the slots of the one after that, and a later one's text.
        """
        self.require_idle()
        for offset in range(0, 192, 64):
            machine.prefetch_item(documents, index + 4, offset)
        document = documents[index + 2] if index + 2 < len(documents) else None
        self.current, self.next, self.last = self.next, self.last, self.current
        last = self.last
        last.text, last.found_at = None, -1
        if self._is_safe(document, _LONGEST_AHEAD):
            self._read(document, last)
            self._hash(last)
            last.text = document
        if self.next.text is not None:
            self._find(self.next)

    def _hash(self, reading: Reading) -> None:
        self.vocabulary.hash_all(reading.tokens, reading.sequence, self.ngrams, reading.vector)

    def _find(self, reading: Reading) -> None:
        self.vocabulary.find_all(reading.vector, 0)
        reading.found_at, reading.found_among = self.vocabulary.renumberings, self.vocabulary.size

    def require_idle(self) -> None:
        """A call from inside `read` would overwrite the tokens that it is working on."""
        if self.reading:
            raise ReentrantCall(
                "the model was called while it was reading a text; "
                "a tokenizer, stemmer or signal handler must not call its own model"
            )

    def _read(self, document: object, reading: Reading) -> list[float] | None:
        """Returns the values of the document's named features."""
        self.reading = True
        try:
            if type(document) is str:
                self._read_text(document, reading)
                return None
            text, named = documents.unpack(document)
            self._read_text(text, reading)
            for name, value in named:
                if value < 0 and not self.allow_negative:
                    raise BadRecord(f"feature {name[:40]!r} is a negative count", "features")
                reading.tokens.add_text(name)
            return [value for _, value in named] or None
        finally:
            self.reading = False

    def _read_text(self, text: str, reading: Reading) -> None:
        if len(text) > _MAX_TEXT:
            raise documents.too_long(len(text))
        tokens = reading.tokens
        self.tokenizer.split(text, tokens)
        if self.token_filter is not None:
            self.token_filter.rewrite(tokens)
        reading.sequence = tokens.count
        if self.derived_features.active:
            self.derived_features.derive(tokens)
        if self.derived_features.cased is not None:
            self.derived_features.mark_capitals(text, tokens)

    def token_hash(self) -> int:
        """Of all that `read` found, in order. It is the same in every process."""
        if not self.hashed:
            self.hashed = self.tokens.fingerprint(0, self.tokens.count)
        return self.hashed

    def fingerprint(self) -> int:
        """As `token_hash`, but named features count with their values, and in any order."""
        if self.values is None:
            return self.token_hash()
        first = self.tokens.count - len(self.values)
        total = self.tokens.fingerprint(0, first)
        for i in range(first, self.tokens.count):
            value = hash(self.values[i - first]) & hashing.MASK
            name = self.tokens.fingerprint(i, i + 1)
            total = (total + hashing.stir(name ^ hashing.stir(value))) & hashing.MASK
        return total

    def reserve(self) -> None:
        """Make room in the vocabulary for what `read` found. A hashtag is spelled twice."""
        most = self.tokens.count + self.sequence * (self.ngrams - 1)
        self.vocabulary.reserve(most, 2 * self.tokens.used)

    def look_up(self, grow: bool) -> Vector:
        """The unweighted vector of what `read` found."""
        tokens, vector = self.tokens, self.vector
        if self.current.found_at != self.vocabulary.renumberings or (
            not grow and self.current.found_among != self.vocabulary.size
        ):
            self._hash(self.current)
            self._find(self.current)
        self.current.found_at = -1
        vector.length = self.sequence
        vector.first_new = self.vocabulary.size
        if grow:
            self.reserve()
            self.vocabulary.add_unknown(tokens, self.sequence, self.ngrams, vector)
        if self.values is not None:
            vector.length += len(self.values)
            for i in range(len(self.values)):
                vector.values[tokens.count - len(self.values) + i] = self.values[i]
                vector.unit = vector.unit and self.values[i] == 1
        if self.once or self.weighting is not None:
            vector.make_distinct(not self.once)
        elif not grow:
            vector.drop_unknown()
        return vector

    def words(self, text: str) -> list[str]:
        """The text's own tokens in order, after stop words and stemming."""
        self.read(text)
        return self.tokens.texts(self.sequence)
