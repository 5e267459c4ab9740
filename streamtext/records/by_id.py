"""The message in which streamtext itself writes a label by id: a late one, or one from the page.

It has fixed names, whatever the layout, and its label has been through the label map already.
"""

from typing import Any

from streamtext.errors import BadRecord
from streamtext.models.identity import id_rule
from streamtext.stream.batch import Correction, GivenAnswer

MARK = "by_id"


def message_of(correction: Correction) -> dict[str, Any]:
    """For a `label` or a `forget`."""
    message: dict[str, Any] = {"id": correction.id}
    if correction.action == "forget":
        message["action"] = "forget"
    else:
        message["label"] = correction.label
        if type(correction.text) is tuple:
            message["text"], message["features"] = correction.text
        elif correction.text is not None:
            message["text"] = correction.text
        if correction.weight != 1.0:
            message["weight"] = correction.weight
    details: dict[str, Any] = {"scored": correction.scored}
    if correction.order is not None:
        details["order"] = str(correction.order)  # as a number, JSON readers would round it
    if correction.answer is not None:
        details["answer"] = list(correction.answer)
    return message | {MARK: details}


def correction_in(message: dict[str, Any], origin: str | None, record: object) -> Correction:
    details, text = message[MARK], message.get("text")
    try:
        order = int(details["order"]) if "order" in details else None
        answer = GivenAnswer(*details["answer"]) if "answer" in details else None
        if answer is not None and not 0 <= answer.probability <= 1:
            raise ValueError
    except (TypeError, ValueError, OverflowError):
        raise BadRecord(f"{MARK} is not as streamtext writes it", "invalid") from None
    if text is not None and message.get("features") is not None:
        text = text, message["features"]
    return Correction(
        "forget" if message.get("action") == "forget" else "label",
        text,
        message.get("label"),
        weight=message.get("weight", 1.0),
        origin=origin,
        record=record,
        id=id_rule.key_of(message.get("id")),
        order=order,
        answer=answer,
        scored=details.get("scored") is not False,
    )
