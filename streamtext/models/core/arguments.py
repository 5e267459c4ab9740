"""Turns what callers pass as texts, labels and weights into lists."""

from collections.abc import Mapping, Set
from typing import Any

from streamtext.errors import BadRecord


def as_list(items: Any, name: str) -> list[Any]:
    """The items of a sequence, an iterator, an array or a table with one column."""
    if type(items) is list:
        return items
    if isinstance(items, str | bytes | Mapping):
        raise TypeError(f"{name} must be a list, not one {type(items).__name__}")
    shape = getattr(items, "shape", ())
    if len(shape) > 1:
        if hasattr(items, "toarray") or tuple(shape[1:]) != (1,):
            hint = "; multi-label takes lists of labels, not a matrix" if name == "labels" else ""
            if name != "labels" and hasattr(items, "toarray"):
                hint = " of texts, not a sparse matrix: no vectorizer is needed"
            raise TypeError(f"{name} has the shape {shape}; expected one column{hint}")
        table = items.to_pandas() if hasattr(items, "to_pydict") else items  # Arrow
        items = (table.to_numpy() if hasattr(table, "to_numpy") else table)[:, 0]
    return list(items.tolist() if hasattr(items, "tolist") else items)


def as_examples(texts: Any, labels: Any, weights: Any) -> tuple[list[Any], list[Any], Any]:
    """Parallel lists; `weights` may be None."""
    for name, items in (("texts", texts), ("labels", labels)):
        if isinstance(items, Set) and not hasattr(items, "mapping"):  # a dict's keys have an order
            raise TypeError(f"{name} is a set, whose order pairs texts and labels at random")
    texts, labels = as_list(texts, "texts"), as_list(labels, "labels")
    weights = None if weights is None else as_list(weights, "weights")
    if len(labels) != len(texts) or (weights is not None and len(weights) != len(texts)):
        raise ValueError(f"there are {len(texts)} texts, but not as many labels or weights")
    return texts, labels, weights


def refuse_indicator_matrix(labels: list[Any]) -> None:
    """Examples that each have the two labels 0 and 1 are no such matrix."""
    alike = all(_is_indicator_row(row) and len(row) == len(labels[0]) for row in labels)
    if alike and len(labels) > 1 and any(list(row) != [0, 1] for row in labels):
        raise TypeError("labels is a matrix of 0s and 1s; give each example its labels' names")


def _is_indicator_row(row: Any) -> bool:
    return (
        isinstance(row, list | tuple)
        and len(row) > 1
        and all(type(cell) is not str and cell in (0, 1) for cell in row)
    )


def require_label_names(labels: Any) -> None:
    """Refuse one row of such a matrix."""
    if _is_indicator_row(labels) and len(set(labels)) < len(labels):
        raise BadRecord("the labels are a row of 0s and 1s; give the list of their names", "label")
