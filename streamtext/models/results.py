"""What a model hands back."""

from collections.abc import Iterator
from operator import itemgetter
from typing import Any

from streamtext.models.core.label_rule import Label

_BY_PROBABILITY = itemgetter(1)
_PREDICTION_FIELDS = "label probability probabilities known examples unsure explanation"
_OUTCOMES_FIELDS = "labels multi truths choices confidences likelihoods probabilities skipped"


def _reduced(result: object, fields: str) -> tuple[Any, ...]:
    """What pickle and copy need: a compiled class has no `__dict__` for them to read."""
    return type(result), (), (None, {name: getattr(result, name) for name in fields.split()})


class Prediction:
    """One answer.

    label: the likeliest label; None before any training; a list from a multi-label model.
    probability: that of `label`.
    probabilities: that of each label; with `top`, of so many of the likeliest, in order.
    known: how many of the text's features the model has seen. With none, this is only the prior.
    examples: how many examples the model had learned.
    unsure: whether `probability` is under the confidence that was asked for, or the model has yet
        to see two labels.
    explanation: if asked for, (feature, contribution) pairs, the strongest first. A contribution
        is what the feature adds to the log odds of `label` against the runner-up.
    """

    label: Any
    probability: float
    probabilities: dict[Label, float]
    known: int
    examples: int
    unsure: bool
    explanation: list[tuple[str, float]] | None

    def keep_top(self, top: int) -> None:
        """Cut `probabilities` to the `top` likeliest labels, the likeliest first."""
        ranked = sorted(self.probabilities.items(), key=_BY_PROBABILITY, reverse=True)
        self.probabilities = dict(ranked[:top])

    def as_dict(self) -> dict[str, Any]:
        """The fields of a reply; `unsure` and `explanation` only when they say something."""
        return self.fill({})

    def fill(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Add those fields to a dict."""
        fields["label"] = self.label
        fields["probability"] = self.probability
        fields["probabilities"] = self.probabilities
        fields["known"] = self.known
        fields["examples"] = self.examples
        if self.unsure:
            fields["unsure"] = True
        if self.explanation is not None:
            fields["explanation"] = [
                {"feature": feature, "contribution": amount} for feature, amount in self.explanation
            ]
        return fields

    def __iter__(self) -> Iterator[tuple[str, Any]]:
        """For `dict(prediction)`, which is how FastAPI turns an object into JSON."""
        return iter(self.as_dict().items())

    def __reduce__(self) -> tuple[Any, ...]:
        return _reduced(self, _PREDICTION_FIELDS)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Prediction) and self.as_dict() == other.as_dict()

    def __repr__(self) -> str:
        return f"Prediction({', '.join([f'{k}={v!r}' for k, v in self.as_dict().items()])})"


class Outcomes:
    """How a model did on labelled examples: parallel lists, with labels as indexes into `labels`.

    truths, choices: the right label and the model's; a choice is -1 before any training. From a
        multi-label model (`multi`), both are tuples of indexes.
    confidences, likelihoods: the probabilities that it gave its choice and the right label.
    probabilities: if asked for, a list for each example, as long as the labels were at the time.
    skipped: the places in the input of the examples that were refused, and so have no outcome.
    """

    def __init__(self, probabilities: bool = False) -> None:
        self.labels: list[Label] = []
        self.multi = False
        self.truths: list[Any] = []
        self.choices: list[Any] = []
        self.confidences: list[float] = []
        self.likelihoods: list[float] = []
        self.probabilities: list[list[float]] | None = [] if probabilities else None
        self.skipped: list[int] = []

    def extend(self, more: "Outcomes") -> None:
        """Append outcomes that are numbered alike."""
        self.multi = self.multi or more.multi
        self.truths.extend(more.truths)
        self.choices.extend(more.choices)
        self.confidences.extend(more.confidences)
        self.likelihoods.extend(more.likelihoods)
        if self.probabilities is not None and more.probabilities is not None:
            self.probabilities.extend(more.probabilities)

    def __len__(self) -> int:
        return len(self.truths)

    def __reduce__(self) -> tuple[Any, ...]:
        return _reduced(self, _OUTCOMES_FIELDS)
