"""What a source hands over: examples and corrections in order, and what it set aside."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, NamedTuple, Self

from streamtext.errors import BadRecord
from streamtext.models.core.validation import Validator
from streamtext.models.model import Model
from streamtext.models.results import Outcomes
from streamtext.storage.positions import Span

ACTIONS = ("learn", "unlearn", "relabel", "forget", "drop_label", "rename_label")
"""What a message may ask for."""


class Origin(str):
    """Where a record came from. It reads as SOURCE:POSITION, and has those two as attributes."""

    __slots__ = ("position", "source")
    source: str
    position: int

    def __new__(cls, source: str, position: int) -> Self:
        origin = super().__new__(cls, f"{source}:{position}")
        origin.source, origin.position = source, position
        return origin

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.source, self.position)


class TopicOrigin(Origin):
    """A partition, as TOPIC:NUMBER, and an offset, at which the record can be read again."""

    __slots__ = ()


def position_of(origin: str | None) -> int:
    """For a record that is known to have an `Origin`."""
    assert isinstance(origin, Origin)
    return origin.position


class Example(NamedTuple):
    """A labelled text. `features` is metadata, such as {"author": "x"}. An `id` counts once."""

    text: str
    label: Any
    weight: float = 1.0
    features: Mapping[str, Any] | None = None
    id: str | int | None = None


class Rejected(NamedTuple):
    """A record that was set aside. `reason` is one fixed word, and `message` says more."""

    reason: str
    message: str
    origin: str | None = None
    record: object = None


class GivenAnswer(NamedTuple):
    """What a request was answered, before anyone labelled it."""

    label: Any
    probability: float


class Correction(NamedTuple):
    """A change to what was learned, by `action`.

    unlearn, relabel: an example by its text; the latter from `old_label` to `label`.
    drop_label, rename_label: a whole label; the latter from `old_label` to `label`.
    forget, label: an example by its `id`. A `text` of None is the one that the id has already.
    """

    action: Literal["unlearn", "relabel", "drop_label", "rename_label", "forget", "label"]
    text: Any = None
    label: Any = None
    old_label: Any = None
    weight: float = 1.0
    origin: str | None = None
    record: object = None
    id: Any = None
    order: int | None = None
    """If the message came by a topic: a number that is higher for a later one, on any replica."""
    answer: GivenAnswer | None = None
    """If known, it is scored in place of what the model would answer now."""
    scored: bool = True
    """False for a text that was picked for being hard, which would bias the figures."""

    @property
    def whole_label(self) -> bool:
        """Whether it is about all of a label's examples, and so belongs in every partition."""
        return self.action in ("drop_label", "rename_label")

    def apply(self, model: Model | Validator) -> None:
        if self.action == "unlearn":
            model.unlearn(self.text, self.label, self.weight)
        elif self.action == "relabel":
            model.relabel(self.text, self.old_label, self.label, self.weight)
        elif self.action == "drop_label":
            model.drop_label(self.label)
        elif self.action == "rename_label":
            model.rename_label(self.old_label, self.label)
        elif self.action not in ("forget", "label"):
            raise BadRecord(f"the action must be one of {', '.join(ACTIONS[1:])}", "action")
        elif isinstance(model, Validator):
            if self.action == "label":
                model.learn_one("" if self.text is None else self.text, self.label, self.weight)
        elif self.action == "forget":
            model.forget(self.id, order=self.order)
        else:
            with contextlib.nullcontext() if self.scored else model.unscored():
                model.set_label(self.id, self.label, self.text, self.weight, order=self.order)

    def rejection(self, error: BadRecord) -> Rejected:
        return Rejected(error.reason, str(error), self.origin, self.record)


@dataclass
class BatchResult:
    """What became of a batch: how much the model took, and what it or the source set aside."""

    examples: int = 0
    corrections: int = 0
    rejected: list[Rejected] = field(default_factory=list)


class Batch(NamedTuple):
    """Examples as parallel lists. A snapshot shows a model with all of a batch or none of it."""

    texts: list[Any] = []  # noqa: RUF012 (a batch's lists are never changed)
    labels: list[Any] = []  # noqa: RUF012
    weights: list[Any] | None = None
    corrections: Sequence[tuple[int, Correction]] = ()
    """Each with the number of the batch's examples that come before it."""
    rejected: Sequence[Rejected] = ()
    """What the source could not read."""
    spans: Sequence[Span] = ()
    """The ranges of sources that the batch covers, its rejected records included."""
    trace: Callable[[int], tuple[str | None, object]] | None = None
    """The origin and the raw record of the example at an index."""
    ids: list[Any] | None = None
    """Each example's id or None, if they count."""
    columns: Mapping[str, list[Any]] = {}
    """Further fields that were asked for: a value or None for each example."""
    skipped: int = 0
    """How many records were left out on purpose, as by the label map."""
    unordered: bool = False
    """Whether a correction may come before its example, as from a topic. It then waits."""
    caught_up: bool = False
    """Whether the source has nothing more for now."""
    parse: Callable[[], "Batch"] | None = None
    """If the records are not parsed yet, so that another process can: gives the real batch."""
    on_applied: Callable[[BatchResult], object] | None = None
    """Told once the model and its positions have the batch."""
    orders: list[Any] | None = None
    """With `ids` from a topic, each example's order, as a `Correction` has it."""

    def parsed(self) -> "Batch":
        return self if self.parse is None else self.parse()._replace(spans=self.spans)

    @property
    def all_by_id(self) -> bool:
        """Whether learning it a second time would change nothing."""
        named = not self.texts or (self.ids is not None and None not in self.ids)
        return named and all(each.id is not None for _, each in self.corrections)

    def take(self, indexes: Sequence[int]) -> "Batch":
        """Just the examples at `indexes`."""

        def some(column: Any) -> Any:
            return None if column is None else [column[index] for index in indexes]

        return Batch(
            some(self.texts),
            some(self.labels),
            some(self.weights),
            trace=lambda index: self.origin_and_record(indexes[index]),
            ids=some(self.ids),
            orders=some(self.orders),
            columns={name: some(column) for name, column in self.columns.items()},
        )

    def parts(self) -> Iterator[range | Correction]:
        """The corrections, and the ranges of examples between them, in order."""
        start = 0
        for place, correction in self.corrections:
            if place > start:
                yield range(start, place)
                start = place
            yield correction
        if len(self.texts) > start:
            yield range(start, len(self.texts))

    def weight(self, index: int) -> Any:
        return 1.0 if self.weights is None else self.weights[index]

    def origin_and_record(self, index: int) -> tuple[str | None, object]:
        if self.trace is None:
            return None, Example(self.texts[index], self.labels[index])
        return self.trace(index)

    def as_correction(self, index: int) -> Correction:
        """An example of a batch with `ids`, as a label by id."""
        assert self.ids is not None
        return Correction(
            *("label", self.texts[index], self.labels[index], None, self.weight(index)),
            *self.origin_and_record(index),
            id=self.ids[index],
            order=None if self.orders is None else self.orders[index],
        )

    def rejection(self, index: int, error: BadRecord) -> Rejected:
        return Rejected(error.reason, str(error), *self.origin_and_record(index))

    def learn(
        self, model: Model, part: range, test: bool, reject: Callable[[Rejected], object]
    ) -> Outcomes | None:
        """Learn a range of the examples. Returns their outcomes, if it is to `test` on them."""
        start, stop = part.start, part.stop
        learn: Any = model.test_then_learn if test else model.learn_many
        if self.ids is not None:
            orders = None if self.orders is None else self.orders[start:stop]
            learn = partial(model.learn_by_id, self.ids[start:stop], orders=orders, test=test)
        outcomes: Outcomes | None = learn(
            self.texts[start:stop],
            self.labels[start:stop],
            None if self.weights is None else self.weights[start:stop],
            on_error=lambda index, error: reject(self.rejection(start + index, error)),
        )
        return outcomes

    def teach(self, model: Model) -> None:
        """Learn a file's batch with no session. What the model refuses joins `rejected`."""
        rejected = self.rejected if isinstance(self.rejected, list) else []
        for part in self.parts():
            if isinstance(part, range):
                self.learn(model, part, False, rejected.append)
                continue
            try:
                part.apply(model)
            except BadRecord as error:
                rejected.append(part.rejection(error))
