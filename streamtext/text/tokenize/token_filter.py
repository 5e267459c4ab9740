"""Stop words, word lists and stemming. Each distinct word is decided once, and remembered."""

from collections.abc import Iterable

from streamtext.base import plugins
from streamtext.errors import BadRecord
from streamtext.text.documents import kind_of
from streamtext.text.features import Features
from streamtext.text.tokenize.tokenizer import Tokenizer
from streamtext.text.tokenize.tokens import Tokens
from streamtext.text.vocabulary.vocabulary import Vocabulary

_MEMO_BYTES = 8 << 20


class TokenFilter:
    """Drops and stems a text's tokens."""

    def __init__(self, features: Features, tokenizer: Tokenizer) -> None:
        self.stop_words = _as_tokens(features.stop_words, tokenizer)
        self.allowed = None
        if features.vocabulary is not None:
            self.allowed = _as_tokens(features.vocabulary, tokenizer)
        self.stemmer = None
        if features.stemmer is not None:
            self.stemmer = plugins.resolve(features.stemmer, "stemmer")
        self._forget()

    def _forget(self) -> None:
        self.seen = Vocabulary(_MEMO_BYTES)
        self.forms: list[str | None] = []  # by id in `seen`: None keeps a word, "" drops it

    def rewrite(self, tokens: Tokens) -> None:
        if self.seen.bytes_used() > _MEMO_BYTES or self.seen.size != len(self.forms):
            self._forget()
        self.seen.reserve(tokens.count, 2 * tokens.used)
        count = tokens.count
        kept = 0
        for i in range(count):
            word = self.seen.find(tokens, i, True)
            if word == len(self.forms):
                self.forms.append(self._form(tokens.text(i)))
            form = self.forms[word]
            if form is None:
                kept = tokens.move(i, kept) + 1
            elif form:
                kept = tokens.move(tokens.add_text(form), kept) + 1
                tokens.count = count
        tokens.count = kept

    def _form(self, word: str) -> str | None:
        if word in self.stop_words or (self.allowed is not None and word not in self.allowed):
            return ""
        stem = word if self.stemmer is None else plugins.call(self.stemmer, word, "stemmer")
        if not isinstance(stem, str):
            raise BadRecord(f"the stemmer gave {kind_of(stem)}; expected a string", "stemmer")
        return None if stem == word else str(stem)


def _as_tokens(words: Iterable[str], tokenizer: Tokenizer) -> set[str]:
    """The words as written, and as the tokenizer spells them: "Don’t" also lists "don't"."""
    spelled = set(words)
    for word in words:
        found = tokenizer.tokens_of(word)
        if len(found) == 1:
            spelled.add(found[0])
    return spelled
