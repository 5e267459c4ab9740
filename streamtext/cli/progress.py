"""Progress bars: on standard error, only on a terminal, and only for work that takes a while."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager


@contextmanager
def progress(
    description: str, total: int | None = None, unit: str = "examples"
) -> Iterator[Callable[[int], object]]:
    """Gives a function to call with each further amount done. The `unit` "B" is bytes."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from tqdm import tqdm
    from tqdm.contrib.logging import logging_redirect_tqdm

    tqdm.monitor_interval = 0  # no thread, since callers may fork
    shown = unit if unit == "B" else f" {unit}"
    bar = tqdm(desc=description, total=total, unit=shown, unit_scale=True, delay=0.5, leave=False)
    with bar, logging_redirect_tqdm():
        yield bar.update


def file_progress(
    description: str, paths: Sequence[str]
) -> AbstractContextManager[Callable[[int], object]]:
    """`progress` through the bytes of files."""
    known = all(path != "-" and os.path.isfile(path) for path in paths)
    return progress(description, sum(map(os.path.getsize, paths)) if known else None, "B")
