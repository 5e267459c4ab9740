"""Turns a document into a vector of feature ids: the one path that every model reads text by."""

from streamtext.errors import BadRecord
from streamtext.text import named
from streamtext.text.derived import Deriver
from streamtext.text.features import Features
from streamtext.text.rewriter import Rewriter
from streamtext.text.tokenizer import Tokenizer
from streamtext.text.tokens import Tokens
from streamtext.text.vector import Vector
from streamtext.text.vocabulary import Vocabulary
from streamtext.text.weighting import Weighting

_MAX_TEXT = named.MAX_TEXT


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
        self.deriver = Deriver(features)
        self.rewriter = None
        if features.stop_words or features.stemmer or features.vocabulary is not None:
            self.rewriter = Rewriter(features, self.tokenizer)
        self.weighting = None
        if frequencies or features.weighted:
            self.weighting = Weighting(features)
            self.vocabulary.attach(self.weighting.frequencies)
        self.tokens = Tokens()
        self.vector = Vector()
        self.sequence = 0  # how many of the tokens are the text's own, in its order
        self.values: list[float] | None = None  # of the named features, which are the last tokens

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
        self.values = extra = None
        if type(document) is str:
            text = document
        else:
            text, extra = named.unpack(document)
        if len(text) > _MAX_TEXT:
            raise named.too_long(len(text))
        self.tokenizer.split(text, self.tokens)
        if self.rewriter is not None:
            self.rewriter.rewrite(self.tokens)
        self.sequence = self.tokens.count
        if self.deriver.active:
            self.deriver.derive(self.tokens)
        if extra:
            self.values = []
            for name, value in extra:
                if value < 0 and not self.allow_negative:
                    raise BadRecord(f"feature {name[:40]!r} is a negative count", "features")
                self.tokens.add_text(name)
                self.values.append(value)

    def look_up(self, grow: bool) -> Vector:
        """The unweighted vector of what `read` found."""
        tokens, vector = self.tokens, self.vector
        most = tokens.count + self.sequence * (self.ngrams - 1)
        vector.reserve(most)
        vector.length = self.sequence
        vector.first_new = self.vocabulary.size
        vector.unknown = vector.missing = 0
        if grow:
            self.vocabulary.reserve(most, 2 * tokens.used)  # a hashtag is spelled twice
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
