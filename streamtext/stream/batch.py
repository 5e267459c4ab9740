"""What a source hands to a model: examples and corrections in order, and what it set aside."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from streamtext.errors import BadRecord
from streamtext.models.model import Model
from streamtext.models.results import Outcomes
from streamtext.text.documents import Document


class Example(NamedTuple):
    """A labelled text. `features` is metadata, such as {"author": "x"}."""

    text: str
    label: Any
    weight: float = 1.0
    features: Mapping[str, Any] | None = None


class Rejected(NamedTuple):
    """A record that was set aside. `reason` is one fixed word, and `message` says more."""

    reason: str
    message: str
    origin: str | None = None
    record: object = None


class Correction(NamedTuple):
    """`unlearn` an example, `relabel` it from `old_label` to `label`, or `drop_label`."""

    action: Literal["unlearn", "relabel", "drop_label"]
    text: Document
    label: Any
    old_label: Any = None
    weight: float = 1.0
    origin: str | None = None
    record: object = None

    def apply(self, model: Model) -> None:
        if self.action == "unlearn":
            model.unlearn(self.text, self.label, self.weight)
        elif self.action == "relabel":
            model.relabel(self.text, self.old_label, self.label, self.weight)
        elif self.action == "drop_label":
            model.drop_label(self.label)
        else:
            raise BadRecord("the action must be unlearn, relabel or drop_label", "action")


@dataclass
class Batch:
    """A snapshot shows a model with all of a batch or none of it."""

    texts: list[Any] = field(default_factory=list)
    labels: list[Any] = field(default_factory=list)
    weights: list[Any] | None = None
    corrections: list[tuple[int, Correction]] = field(default_factory=list)
    """Each with the number of the batch's examples that come before it."""
    rejected: list[Rejected] = field(default_factory=list)
    """What the source could not read. Learning adds what the model refuses."""
    spans: list[Any] = field(default_factory=list)
    """The `Span`s of sources that the batch covers, its rejected records included."""
    trace: Callable[[int], tuple[str | None, object]] | None = None
    """The origin and the raw record of the example at an index."""

    def runs(self) -> Iterator[range | Correction]:
        """The corrections, and the ranges of examples between them, in order."""
        start = 0
        for place, correction in self.corrections:
            if place > start:
                yield range(start, place)
                start = place
            yield correction
        if len(self.texts) > start:
            yield range(start, len(self.texts))

    def learn(self, model: Model, run: range | Correction, test: bool) -> Outcomes | None:
        """Learn one run or part of one. Returns its outcomes, if it has examples to `test` on."""
        if isinstance(run, Correction):
            try:
                run.apply(model)
            except BadRecord as error:
                self.rejected.append(Rejected(error.reason, str(error), run.origin, run.record))
            return None
        part = slice(run.start, run.stop)

        def reject(index: int, error: BadRecord) -> None:
            index += part.start
            example = Example(self.texts[index], self.labels[index])
            origin, record = self.trace(index) if self.trace else (None, example)
            self.rejected.append(Rejected(error.reason, str(error), origin, record))

        learn = model.test_then_learn if test else model.learn_many
        weights = None if self.weights is None else self.weights[part]
        return learn(self.texts[part], self.labels[part], weights, on_error=reject)

    def teach(self, model: Model) -> None:
        """Learn the whole batch at once."""
        for run in self.runs():
            self.learn(model, run, False)
