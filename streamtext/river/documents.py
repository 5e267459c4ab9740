"""River's `x` as a document."""

from typing import Any


def document_of(x: Any, on: str | None) -> Any:
    """In a dict of features, River takes a string for a category and ignores the order."""
    if on is not None:
        return x[on]
    if type(x) is not dict:
        return x
    items = sorted(x.items(), key=lambda item: str(item[0]))
    return dict((f"{k}={v}", 1) if isinstance(v, str) else (k, v) for k, v in items)
