"""Evaluates a model on a data set by a chosen method, in an order that does not flatter it."""

import copy
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

from streamtext.base.scalars import plain
from streamtext.errors import BadRecord, ConfigError
from streamtext.evaluation import methods
from streamtext.evaluation.report import Evaluation
from streamtext.metrics.figures import Figures
from streamtext.models.core.arguments import as_examples, refuse_indicator_matrix
from streamtext.models.model import Model
from streamtext.models.settings import require_number
from streamtext.records.shuffle import in_long_runs, shuffled
from streamtext.stream.batch import Batch, Rejected
from streamtext.text.documents import Document

_IN_RUNS = "the examples are sorted by label or come in long runs of one"


@dataclass(frozen=True, kw_only=True)
class Method:
    """With nothing chosen, test-then-train."""

    delay: int = 0
    hold_out: float | None = None
    folds: int | None = None
    split: tuple[str, str, str] | None = None
    """A column of the batches, its value for training, and its value for testing."""
    learn: bool = True
    """If not, the model is tested as it is."""
    keep_order: bool = False

    def __post_init__(self) -> None:
        require_number("delay", self.delay, 0, 1_000_000, whole=True)
        if self.hold_out is not None:
            require_number("hold_out", self.hold_out, 0.0001, 0.9999)
        if self.folds is not None:
            require_number("folds", self.folds, 2, 100, whole=True)
        chosen = {
            "a delay": self.delay,
            "a hold-out": self.hold_out,
            "folds": self.folds,
            "a split field": self.split and self.learn,
            "a model that does not learn": not self.learn,
        }
        if len(names := [name for name, given in chosen.items() if given]) > 1:
            raise ConfigError(f"{' and '.join(names)} are different methods; choose one")

    def __str__(self) -> str:
        if not self.learn:
            return "test only" + (f", on the {self.split[2]} split" if self.split else "")
        if self.split:
            return f"hold-out of the {self.split[2]} split"
        if self.hold_out:
            return f"hold-out of {100 * self.hold_out:g}%"
        if self.folds:
            return f"{self.folds} folds"
        return "test-then-train" + (f", labels {self.delay:,} late" if self.delay else "")


def assess(
    make: Callable[[], Model],
    batches: Iterable[Batch],
    method: Method,
    *,
    explain: bool = False,
    on_error: Callable[[Rejected], object] | None = None,
) -> Figures:
    """The report on the models that `make` gives. `batches` is iterated several times."""
    model = make()
    evaluation = Evaluation(
        exact_labels=model.settings["exact_labels"], explain=explain, on_error=on_error
    )
    notes: list[str] = []

    def ordered(part: Callable[[], Iterable[Batch]]) -> Iterable[Batch]:
        if not in_long_runs(chain.from_iterable(batch.labels for batch in part())):
            return part()
        if method.keep_order:
            notes.append(f"{_IN_RUNS}, so the figures may be far from those on mixed examples")
            return part()
        notes.append(f"{_IN_RUNS}, so they were shuffled")
        return shuffled(part())

    def hold_out(train: Callable[[], Iterable[Batch]], test: Iterable[Batch], once: bool) -> None:
        methods.train(model, ordered(train), evaluation if once else None)
        if not model.examples:
            raise ConfigError(f"no example is left to learn from ({method})")
        methods.test(model, test, evaluation)

    def share(low: float, high: float, inside: bool) -> Iterator[Batch]:
        return methods.share_of(batches, low, high, inside=inside)

    if not method.learn:
        tested = _split(batches, *method.split[::2]) if method.split else batches
        methods.test(model, tested, evaluation)
    elif method.split:
        column, train, test = method.split
        hold_out(lambda: _split(batches, column, train), _split(batches, column, test), True)
    elif size := method.hold_out:
        hold_out(lambda: share(1 - size, 1, False), share(1 - size, 1, True), True)
    elif method.folds:
        for fold in range(method.folds):
            model = make() if fold else model
            bounds = fold / method.folds, (fold + 1) / method.folds
            hold_out(partial(share, *bounds, False), share(*bounds, True), False)
            evaluation.end_fold()
    else:
        methods.test_then_train(model, ordered(lambda: batches), evaluation, method.delay)
    return {
        "algorithm": model.algorithm,
        "method": str(method),
        "notes": list(dict.fromkeys(notes)),
        **evaluation.report(),
    }


def _split(batches: Iterable[Batch], column: str, value: str) -> Iterator[Batch]:
    wanted = value.strip().casefold()
    others: set[str] = set()
    found = False
    for batch in batches:
        names = [str(name).strip().casefold() for name in batch.columns[column]]
        if len(others) < 10:
            others.update(names)
        found = found or wanted in names
        yield batch.take([i for i, name in enumerate(names) if name == wanted])
    if not found:
        values = ", ".join(repr(name[:20]) for name in sorted(others - {"none"})[:10])
        hint = f"it has {values}" if values else "no record has that field"
        raise ConfigError(f"no example's {column} is {value!r}; {hint}")


def evaluate(
    model: Model,
    texts: Iterable[Document],
    labels: Iterable[Any],
    weights: Iterable[float] | None = None,
    *,
    delay: int = 0,
    hold_out: float | None = None,
    folds: int | None = None,
    learn: bool = True,
    keep_order: bool = False,
    explain: bool = False,
) -> Figures:
    """The report that `streamtext evaluate --json` prints. `model` itself learns nothing.

    Folds and hold-outs start from an empty model with its settings; test-then-train, from a copy.
    """
    method = Method(
        delay=plain(delay),
        hold_out=plain(hold_out),
        folds=plain(folds),
        learn=learn,
        keep_order=keep_order,
    )
    batch = Batch(*as_examples(texts, labels, weights), trace=lambda n: (f"item {n}", None))
    refuse_indicator_matrix(batch.labels)

    def refuse(rejected: Rejected) -> None:
        raise BadRecord(f"{rejected.origin}: {rejected.message}", rejected.reason)

    def make() -> Model:
        if hold_out or folds:
            return model.clone()
        return copy.copy(model) if learn else model

    report = assess(make, [batch], method, explain=explain, on_error=refuse)
    if model.examples and not (hold_out or folds):
        report["notes"].append(
            f"the model had learned {model.examples:,} examples; any tested here flatter it"
        )
    return report
