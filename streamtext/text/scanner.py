"""Turns a document into a vector of feature ids: the one path that every model reads text by."""

from streamtext.errors import BadRecord, ReentrantCall
from streamtext.text import documents
from streamtext.text.features import Features
from streamtext.text.tokenize import keys
from streamtext.text.tokenize.derived import DerivedFeatures
from streamtext.text.tokenize.token_filter import TokenFilter
from streamtext.text.tokenize.tokenizer import Tokenizer
from streamtext.text.tokenize.tokens import Tokens
from streamtext.text.vocabulary.vector import Vector
from streamtext.text.vocabulary.vocabulary import Vocabulary
from streamtext.text.vocabulary.weighting import Weighting

_MAX_TEXT = documents.MAX_TEXT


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
        self.tokens = Tokens()
        self.vector = Vector()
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
        self.reading = True
        try:
            self._read(document)
        finally:
            self.reading = False

    def require_idle(self) -> None:
        """A call from inside `read` would overwrite the tokens that it is working on."""
        if self.reading:
            raise ReentrantCall(
                "the model was called while it was reading a text; "
                "a tokenizer, stemmer or signal handler must not call its own model"
            )

    def _read(self, document: object) -> None:
        self.values = extra = None
        self.hashed = 0
        if type(document) is str:
            text = document
        else:
            text, extra = documents.unpack(document)
        if len(text) > _MAX_TEXT:
            raise documents.too_long(len(text))
        self.tokenizer.split(text, self.tokens)
        if self.token_filter is not None:
            self.token_filter.rewrite(self.tokens)
        self.sequence = self.tokens.count
        if self.derived_features.active:
            self.derived_features.derive(self.tokens)
        if self.derived_features.cased is not None:
            self.derived_features.mark_capitals(text, self.tokens)
        if extra:
            self.values = []
            for name, value in extra:
                if value < 0 and not self.allow_negative:
                    raise BadRecord(f"feature {name[:40]!r} is a negative count", "features")
                self.tokens.add_text(name)
                self.values.append(value)

    def token_hash(self) -> int:
        """Of all that `read` found, in order. It is the same in every process."""
        if not self.hashed:
            self.hashed = self.tokens.fingerprint(self.tokens.count)
        return self.hashed

    def fingerprint(self) -> int:
        """As `token_hash`, but named features count with their values, and in any order."""
        if self.values is None:
            return self.token_hash()
        first = self.tokens.count - len(self.values)
        total = self.tokens.fingerprint(first)
        for i in range(first, self.tokens.count):
            value = hash(self.values[i - first]) & keys.MASK
            name = self.tokens.hash_of(self.tokens.starts[i], self.tokens.ends[i], 0)
            total = (total + keys.stir(name ^ keys.stir(value))) & keys.MASK
        return total

    def reserve(self) -> None:
        """Make room in the vocabulary for what `read` found. A hashtag is spelled twice."""
        most = self.tokens.count + self.sequence * (self.ngrams - 1)
        self.vocabulary.reserve(most, 2 * self.tokens.used)

    def look_up(self, grow: bool) -> Vector:
        """The unweighted vector of what `read` found."""
        tokens, vector = self.tokens, self.vector
        vector.reserve(tokens.count + self.sequence * (self.ngrams - 1))
        vector.length = self.sequence
        vector.first_new = self.vocabulary.size
        vector.unknown = vector.missing = 0
        if grow:
            self.reserve()
        self.vocabulary.look_up(tokens, self.sequence, self.ngrams, vector, grow)
        if self.values is not None:
            vector.length += len(self.values)
            for i in range(len(self.values)):
                vector.values[tokens.count - len(self.values) + i] = self.values[i]
                vector.unit = vector.unit and self.values[i] == 1
        if vector.missing:
            vector.drop_unknown()
        if self.once or self.weighting is not None:
            vector.make_distinct(not self.once)
        return vector

    def words(self, text: str) -> list[str]:
        """The text's own tokens in order, after stop words and stemming."""
        self.read(text)
        return self.tokens.texts(self.sequence)
