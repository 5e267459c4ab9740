"""A text's key terms, by the document frequencies that a trained model holds."""

import math
from collections import Counter
from typing import Any

from streamtext.analysis import access
from streamtext.analysis.dictionary import TfIdf
from streamtext.analysis.words import is_word
from streamtext.models.model import Model


def key_terms(model: Model, text: str, most: int = 10, **weighting: Any) -> list[tuple[str, float]]:
    """The text's words by TF-IDF, the heaviest first. Words that the model lacks are skipped.

    `weighting` is `tf`, `idf` and `norm`: by default the model's own, or else those of `TfIdf`.
    """
    with model._lock:
        pipeline = model._pipeline
        ids = pipeline.vocabulary.id_of
        words = Counter(filter(is_word, pipeline.scanner.words(text)))
        known = {word: feature for word in words if (feature := ids(word)) >= 0}
        frequencies, documents = _frequencies(model, list(known.values()), words.total())
    # The text's own words make a small dictionary, which weighs them as any other would.
    own = {
        name: value for name in ("tf", "idf", "norm") if (value := getattr(model.features, name))
    }
    dictionary = TfIdf(**own | weighting)
    dictionary.space.restore(
        {"vocabulary": known, "frequencies": frequencies, "documents": documents, "prunings": 0}
    )
    return dictionary.key_terms({word: words[word] for word in known}, most)


def _frequencies(model: Model, features: list[int], length: int) -> tuple[list[float], float]:
    """How many examples had each feature, and how many there were."""
    weighting = model._pipeline.scanner.weighting
    if weighting is not None:
        return [weighting.frequency(feature) for feature in features], weighting.documents
    counts, examples = access.totals(model._pipeline, features, length)
    documents = max(examples, 1.0)
    if not model.features.once:
        # Only occurrences were counted: take them to have fallen on the examples at random.
        counts = [documents * -math.expm1(-count / documents) for count in counts]
    return [count and min(max(count, 1.0), documents) for count in counts], documents
