"""Corpus statistics against NLTK, and TF-IDF against scikit-learn, from raw texts."""

from collections.abc import Iterator

from nltk.collocations import BigramAssocMeasures, BigramCollocationFinder
from nltk.tokenize import RegexpTokenizer
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.harness import Row, corpus, cpu_seconds
from streamtext.analysis import Corpus, TfIdf


def our_collocations(texts: list[str]) -> object:
    counted = Corpus("words", ngrams=2)
    counted.add_many(texts)
    return counted.top(20), counted.collocations(20), counted.collocations(20, by="t")


def nltk_collocations(texts: list[str]) -> object:
    """With NLTK's fastest tokenizer, and without the sentence splitting that streamtext does."""
    split = RegexpTokenizer(r"\w+").tokenize
    finder = BigramCollocationFinder.from_documents(split(text.lower()) for text in texts)
    finder.apply_freq_filter(3)
    return (
        finder.word_fd.most_common(20),
        finder.nbest(BigramAssocMeasures.pmi, 20),
        finder.nbest(BigramAssocMeasures.student_t, 20),
    )


def our_matrix(texts: list[str]) -> object:
    dictionary = TfIdf()
    dictionary.add_many(texts)
    return dictionary.matrix(texts)


def sklearn_matrix(texts: list[str]) -> object:
    return TfidfVectorizer().fit_transform(texts)


def run() -> Iterator[Row]:
    for name, targeted in (("sentiment140_100k", True), ("20newsgroups", False)):
        texts, _ = corpus(name)
        repeats = 3 if targeted else 1
        for work, ours, peer, theirs, target in (
            ("Words and collocations", our_collocations, "NLTK", nltk_collocations, 5),
            ("TF-IDF matrix", our_matrix, "scikit-learn", sklearn_matrix, 3),
        ):
            mine, other = (
                len(texts) / cpu_seconds(lambda f=f, texts=texts: f(texts), repeats)
                for f in (ours, theirs)
            )
            yield Row(f"{work}, `{name}`", mine, peer, other, target if targeted else 2)
