"""Streaming online learning for text.

>>> model = NaiveBayes()
>>> model.learn_one("I love the city", "positive")
>>> model.learn_one("I hate traffic", "negative")
>>> model.predict_one("love it")
'positive'
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from streamtext.errors import BadRecord, ConfigError, SnapshotError, SourceError, StreamtextError
from streamtext.models.algorithms import (
    Blend,
    LinearSVM,
    LogisticRegression,
    MultiLabel,
    NaiveBayes,
)
from streamtext.models.model import InexactWarning, Model
from streamtext.models.recipe import Recipe
from streamtext.models.results import Prediction
from streamtext.snapshot import load
from streamtext.text.features import Features
from streamtext.version import VERSION as __version__

if TYPE_CHECKING:
    from streamtext.engine import Engine, Example, Rejected
    from streamtext.engine.read_only import ReadOnlyEngine
    from streamtext.evaluation.assess import evaluate
    from streamtext.goml import from_goml
    from streamtext.kafka import Cluster, Topics
    from streamtext.models.drift.adaptive import Adaptive
    from streamtext.remembered import Remember
    from streamtext.service import Service

__all__ = [
    "Adaptive",
    "BadRecord",
    "Blend",
    "Cluster",
    "ConfigError",
    "Engine",
    "Example",
    "Features",
    "InexactWarning",
    "LinearSVM",
    "LogisticRegression",
    "Model",
    "MultiLabel",
    "NaiveBayes",
    "Prediction",
    "ReadOnlyEngine",
    "Recipe",
    "Rejected",
    "Remember",
    "Service",
    "SnapshotError",
    "SourceError",
    "StreamtextError",
    "Topics",
    "__version__",
    "evaluate",
    "from_goml",
    "load",
]

# Importing asyncio takes longer than all the rest, and scoring a file does not need it.
_LAZY = dict.fromkeys(("Engine", "Example", "Rejected"), "streamtext.engine") | {
    "Adaptive": "streamtext.models.drift.adaptive",
    "Cluster": "streamtext.kafka",
    "Topics": "streamtext.kafka",
    "Remember": "streamtext.remembered",
    "ReadOnlyEngine": "streamtext.engine.read_only",
    "Service": "streamtext.service",
    "evaluate": "streamtext.evaluation.assess",
    "from_goml": "streamtext.goml",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'streamtext' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
