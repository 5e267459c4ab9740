"""The asyncio shell around a model: streams in, answers out, checkpoints in between."""

from streamtext.engine.engine import Engine
from streamtext.stream.batch import Batch, Correction, Example, Rejected

__all__ = ["Batch", "Correction", "Engine", "Example", "Rejected"]
