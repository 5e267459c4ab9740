"""Vectors, corpus statistics and reports, on the models' tokenizer and vocabulary."""

from streamtext.analysis.centroids import NearestCentroid
from streamtext.analysis.corpus import Corpus, Statistics
from streamtext.analysis.dictionary import Dictionary, TfIdf, cosine
from streamtext.analysis.entities import Entities
from streamtext.analysis.model_terms import key_terms
from streamtext.analysis.sentences import sentences as split_sentences
from streamtext.analysis.survey import Survey

__all__ = [
    "Corpus",
    "Dictionary",
    "Entities",
    "NearestCentroid",
    "Statistics",
    "Survey",
    "TfIdf",
    "cosine",
    "key_terms",
    "split_sentences",
]
