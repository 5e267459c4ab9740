"""The engine's per-item loops: from a queue to a batch, and counting answers."""

from collections import Counter
from functools import partial
from typing import Any

from streamtext.models.results import Prediction
from streamtext.stream.batch import Batch, Correction, Example, Rejected
from streamtext.text.documents import kind_of


def drain(queue: Any, first: Any, most: int) -> tuple[list[Any], bool]:
    """`first` and what else is waiting, up to a None; and whether there was a None."""
    items: list[Any] = []
    take = queue.get_nowait
    item = first
    for _ in range(min(queue.qsize(), most - 1)):
        if item is None:
            break
        items.append(item)
        item = take()
    if item is not None:
        items.append(item)
    return items, item is None


def batch_of(items: list[Any]) -> Batch:
    """A batch of `Example`s, (text, label) pairs and `Correction`s."""
    texts: list[Any] = []
    labels: list[Any] = []
    weights: list[Any] = []
    kept: list[Any] = []
    ids: list[Any] = []
    corrections: list[tuple[int, Correction]] = []
    rejected: list[Rejected] = []
    weighted = False
    for item in items:
        if type(item) is Example:
            text, label, weight, features = item[0], item[1], item[2], item[3]  # the quickest
            name = item[4]
        elif isinstance(item, Correction):
            corrections.append((len(texts), item._replace(record=item.record or item)))
            continue
        elif isinstance(item, tuple | list) and 2 <= len(item) <= 4:
            text, label, weight, features, name = Example(*item)
        else:
            rejected.append(Rejected("invalid", f"{kind_of(item)} is no Example", None, item))
            continue
        if name is not None or ids:
            ids += [None] * (len(texts) - len(ids))
            ids.append(name)
        texts.append(text if features is None else (text, features))
        labels.append(label)
        weights.append(weight)
        kept.append(item)
        weighted = weighted or type(weight) is not float or weight != 1.0
    return Batch(
        texts,
        labels,
        weights if weighted else None,
        corrections,
        rejected,
        (),
        partial(_trace, kept),
        ids or None,
    )


def _trace(items: list[Any], index: int) -> tuple[None, object]:
    return None, items[index]


def count_labels(answers: list[Prediction | None], counts: Counter[Any]) -> None:
    for answer in answers:
        label = None if answer is None else answer.label
        if type(label) is list:
            counts.update(label)
        elif label is not None:
            counts[label] += 1
