"""Scores a label that comes by id, against the answer that was really given if that is known."""

from typing import Any

from streamtext.models.core.numbering import Numbering
from streamtext.models.model import Model
from streamtext.models.results import Outcomes
from streamtext.stream.batch import Correction, GivenAnswer


def outcomes(model: Model, correction: Correction) -> Outcomes | None:
    """Call it before the label is learned. Only an id's first label is scored."""
    if correction.action != "label" or not correction.scored or correction.text is None:
        return None
    if model.example(correction.id) is not None:
        return None
    if correction.answer is None:
        return model.test_many([correction.text], [correction.label], on_error=lambda *_: None)
    return _of_answer(model, correction.label, correction.answer)


def _of_answer(model: Model, label: Any, answer: GivenAnswer) -> Outcomes:
    numbering = Numbering(model.settings["exact_labels"], model.labels)
    scored = Outcomes(False)
    scored.multi = model.algorithm == "multi-label"

    def number(labels: Any) -> Any:
        if not scored.multi:
            return -1 if labels is None else numbering.number(labels)
        members = labels if isinstance(labels, list) else [] if labels is None else [labels]
        return tuple(sorted(set(map(numbering.number, members))))

    truth, choice = number(label), number(answer.label)
    scored.truths.append(truth)
    scored.choices.append(choice)
    scored.confidences.append(answer.probability)
    # Only the answer's own probability is kept, so this is exact for two labels and else a bound.
    missed = 0.0 if answer.label is None else 1.0 - answer.probability
    scored.likelihoods.append(answer.probability if truth == choice else missed)
    scored.labels = numbering.names
    return scored
