"""The engine's per-item loops: from a queue to a batch, from a batch to slices, and answers."""

from asyncio import Queue
from collections import Counter
from typing import Any

from streamtext.models.results import Prediction
from streamtext.stream.batch import Batch, Correction, Example, Rejected
from streamtext.text.documents import kind_of

_PER_TEXT = 30  # what any text costs, in characters


def _is_plain(queue: Any) -> bool:
    """Whether its state may be changed directly: that spares two Python calls an item."""
    return type(queue) is Queue and not queue._putters  # type: ignore[attr-defined]


def drain(queue: Any, first: Any, most: int) -> tuple[list[Any], bool]:
    """`first` and what else is waiting, up to a None; and whether there was a None."""
    items: list[Any] = []
    take = queue._queue.popleft if _is_plain(queue) else queue.get_nowait
    item = first
    for _ in range(min(queue.qsize(), most - 1)):
        if item is None:
            break
        items.append(item)
        item = take()
    if item is not None:
        items.append(item)
    return items, item is None


def acknowledge(queue: Any, count: int) -> None:
    """Mark items as done, so that `queue.join()` returns once they are learned."""
    if _is_plain(queue) and 0 < count <= queue._unfinished_tasks:
        queue._unfinished_tasks -= count - 1
        count = 1
    done = queue.task_done
    for _ in range(count):
        done()


def batch_of(items: list[Any]) -> Batch:
    """A batch of `Example`s, (text, label) pairs and `Correction`s."""
    texts: list[Any] = []
    labels: list[Any] = []
    weights: list[Any] = []
    kept: list[Any] = []
    batch = Batch(texts, labels, trace=_Trace(kept))
    for item in items:
        if type(item) is Example:
            text, label, weight, features = item[0], item[1], item[2], item[3]  # the quickest
        elif isinstance(item, Correction):
            batch.corrections.append((len(texts), item._replace(record=item.record or item)))
            continue
        elif isinstance(item, tuple | list) and 2 <= len(item) <= 4:
            text, label, weight, features = Example(*item)
        else:
            batch.rejected.append(Rejected("invalid", f"{kind_of(item)} is no Example", None, item))
            continue
        texts.append(text if features is None else (text, features))
        labels.append(label)
        weights.append(weight)
        kept.append(item)
        if type(weight) is not float or weight != 1.0:
            batch.weights = weights
    return batch


class _Trace:
    def __init__(self, items: list[Any]) -> None:
        self.items = items

    def __call__(self, index: int) -> tuple[None, object]:
        return None, self.items[index]


def cut(texts: list[Any], start: int, stop: int, budget: int) -> tuple[int, int]:
    """Where a slice from `start` ends if it is to hold about `budget` characters, and its size."""
    size = 0
    while start < min(stop, len(texts)) and size < budget:
        text = texts[start]
        if type(text) is tuple and text:
            text = text[0]
        size += _PER_TEXT + (len(text) if type(text) is str else 0)
        start += 1
    return start, size


def count_labels(answers: list[Prediction | None], counts: Counter[Any]) -> None:
    for answer in answers:
        label = None if answer is None else answer.label
        if type(label) is list:
            counts.update(label)
        elif label is not None:
            counts[label] += 1
