"""River's `x` as a document."""

from itertools import pairwise
from typing import Any

from streamtext.models.core.arguments import as_list


def document_of(x: Any, on: str | None) -> Any:
    """In a dict of features, River takes a string for a category and ignores the order."""
    if on is not None:
        return x[on]
    if type(x) is not dict:
        return x
    items = sorted(x.items(), key=lambda item: str(item[0]))
    return dict((f"{k}={v}", 1) if isinstance(v, str) else (k, v) for k, v in items)


def documents_of(table: Any, on: str | None) -> list[Any]:
    """The same for each item of a series or list, or each row of a data frame."""
    if not hasattr(table, "columns"):
        return [document_of(x, on) for x in as_list(table, "X")]
    if on is not None:
        return as_list(table[on], "X")
    frame = table.to_pandas() if hasattr(table, "to_pandas") else table
    if not hasattr(frame, "sparse"):
        return [document_of(row, None) for row in frame.to_dict("records")]
    matrix = frame.sparse.to_coo().tocsr()  # as River's vectorizers give
    cells = list(zip(frame.columns[matrix.indices].tolist(), matrix.data.tolist(), strict=True))
    return [document_of(dict(cells[start:end]), None) for start, end in pairwise(matrix.indptr)]
