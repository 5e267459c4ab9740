"""Long work as a series of steps, so that one piece of code serves blocking and asyncio callers."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from enum import Enum, auto
from typing import Any, NamedTuple


class Kind(Enum):
    """What a step does, which decides how an event loop should run it."""

    QUICK = auto()
    """Takes a moment. It may return an awaitable, which an asyncio caller awaits."""
    EXAMPLES = auto()
    """Learns some examples."""
    CORRECTIONS = auto()
    """Corrects the model, which may rewrite all of it."""
    DISK = auto()
    """Waits for the disk, and does not touch the model."""
    RELEASE = auto()
    """Does nothing. The steps after it allow the model to change."""


class Step(NamedTuple):
    """The generator that gave it goes on only once `work` has been called."""

    kind: Kind
    work: Callable[[], object] = lambda: None
    characters: int = 0
    """How much text it learns or corrects, and with which `labels`."""
    labels: Sequence[Any] = ()


Steps = Generator[Step, None, None]
PAUSE, RELEASE = Step(Kind.QUICK), Step(Kind.RELEASE)


def run_steps(steps: Steps) -> None:
    """Run them straight through."""
    with closing(steps):
        for step in steps:
            step.work()
