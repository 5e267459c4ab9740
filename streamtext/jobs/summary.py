"""What a model has learned, as plain data."""

from hashlib import blake2b
from typing import Any

from streamtext.metrics.stream_metrics import StreamMetrics
from streamtext.models.core.label_rule import key_of, text_of
from streamtext.models.model import Model
from streamtext.snapshot import Positions

_DIGEST_BYTES = 16


def summarise(model: Model, top: int) -> dict[str, Any]:
    """What `inspect` shows, with the `top` most telling features of each label."""
    positions = Positions.of(model)
    telling = model.telling_features(top) if top else {}
    return {
        "algorithm": model.algorithm,
        "examples": model.examples,
        "labels": {text_of(label): count for label, count in model.labels.items()},
        "features": model.feature_count,
        "bytes": model.bytes_used,
        "exact": model.additive and not model.inexact,
        "inexact": list(model.inexact),
        "settings": {**model.settings, "adapt": model.detector is not None},
        "feature_settings": model.features.state(),
        "positions": {
            source: {"name": _name(positions, source), "ranges": positions.ranges(source)}
            for source in positions
        },
        "metrics": _metrics(model),
        "telling_features": {
            text_of(label): [{"feature": name, "margin": margin} for name, margin in found]
            for label, found in telling.items()
        },
        "checksum": model.checksum,
    }


def _name(positions: Positions, source: str) -> str | None:
    """What a source's files were called when they were read."""
    mark = positions.mark(source)
    return mark.get("name") if isinstance(mark, dict) else None


def _metrics(model: Model) -> dict[str, Any] | None:
    board = StreamMetrics(model.attachments.get("metrics"))
    return {"lifetime": board.lifetime(), "recent": board.recent()} if board.count else None


def digest(model: Model) -> str:
    """Equal for equal counts, whatever the order of the examples or the spelling of the labels."""
    keys = {label: key_of(label, model.settings["exact_labels"]) for label in model.labels}
    total = _hashed(sorted([(keys[label], count) for label, count in model.labels.items()]))
    for feature, counts in model.counts().items():
        total += _hashed((feature, sorted([(keys[label], n) for label, n in counts.items()])))
    return (total % (1 << 8 * _DIGEST_BYTES)).to_bytes(_DIGEST_BYTES).hex()


def _hashed(value: object) -> int:
    return int.from_bytes(blake2b(ascii(value).encode(), digest_size=_DIGEST_BYTES).digest())
