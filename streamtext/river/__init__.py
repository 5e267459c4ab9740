"""The bridge to River: the models as its classifiers, the features as its transformer."""

from streamtext.errors import needs_extra

with needs_extra("river"):
    from streamtext.river.classifiers import (
        Blend,
        LinearSVM,
        LogisticRegression,
        MultiLabel,
        NaiveBayes,
    )
    from streamtext.river.transformer import TextFeatures

__all__ = ["Blend", "LinearSVM", "LogisticRegression", "MultiLabel", "NaiveBayes", "TextFeatures"]
