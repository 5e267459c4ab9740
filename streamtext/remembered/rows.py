"""Turns answered requests into what the database stores."""

import secrets
from typing import Any

from streamtext.errors import BadRecord
from streamtext.models.identity import id_rule
from streamtext.records import decoding
from streamtext.records.requests import Requests
from streamtext.text.documents import unpack


def encoded(requests: Requests) -> bytes:
    """The members of a JSON object, without its braces. Bad requests are left out."""
    rows: dict[str, Any] = {}
    names, documents, predictions = requests.ids, requests.documents, requests.predictions
    for at in range(len(names)):
        if documents[at] is None or (predictions and predictions[at] is None):
            continue
        try:
            key = id_rule.key_of(names[at])
        except BadRecord:
            key = f"unnamed-{secrets.token_hex(8)}"  # it can still be labelled in a review
        if predictions:
            prediction: Any = predictions[at]
            rows[key] = (documents[at], prediction.label, prediction.probability)
        elif _is_usable(documents[at]):
            rows[key] = (documents[at],)
    return decoding.encode(rows, True)[1:-1]


def _is_usable(document: Any) -> bool:
    """For one that no model has read, whose features may be anything."""
    try:
        unpack(document)
    except BadRecord:
        return False
    return True
