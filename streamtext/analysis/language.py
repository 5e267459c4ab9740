"""Says when a corpus is in a language whose function words are not known."""

from streamtext.analysis.corpus import Corpus
from streamtext.analysis.words import FUNCTION_WORDS

_COMMONEST = 200
_FEWEST_USES = 100  # fewer say nothing of the language
_LEAST_SHARE = 0.4  # of the commonest words' uses; nine English corpora have 0.58 to 0.83


def notes(corpus: Corpus) -> list[str]:
    words = corpus.top(_COMMONEST)
    known = sum(word.frequency for word in words if word.text in FUNCTION_WORDS)
    uses = sum(word.frequency for word in words)
    if uses < _FEWEST_USES or known >= _LEAST_SHARE * uses:
        return []
    return [
        "Much of the text does not look like English prose. Only English function words are "
        "known, so the content words may include those of other languages; --stop-words FILE "
        "leaves out the words that you list."
    ]
