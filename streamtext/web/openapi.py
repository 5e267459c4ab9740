"""The OpenAPI description, with the field names that this service reads."""

from typing import Any

from streamtext.models.settings import MIN_WEIGHT
from streamtext.records import Layout
from streamtext.remembered import review
from streamtext.stream.batch import ACTIONS
from streamtext.text.documents import MAX_TEXT
from streamtext.version import VERSION
from streamtext.web.bodies import MOST_MESSAGES

Schema = dict[str, Any]

_LABEL = ["string", "integer", "boolean"]
_REFUSALS = {
    "400": "The body is not JSON.",
    "408": "The body came too slowly.",
    "413": "The body or the list is too large.",
    "415": "The content type is not application/json, or the body is compressed.",
    "422": "A message is bad, and nothing was done.",
    "429": "Too many requests are in progress, and nothing was done.",
}


def describe(layout: Layout, requests: Layout) -> Schema:
    probe = {"200": {"description": "Yes."}, "503": {"description": "No; `status` says why."}}
    learn = _post("learn", "Learn examples, and answer once they are durable.", "Example")
    learn["responses"] |= {
        "200": _response("All are durable.", _named("Learned")),
        "409": _response("The model refused the messages listed; it took the others."),
        "503": _response("The messages may not be durable."),
    }
    predict = _post("predict", "Answer for one text, or each of a list.", "Request")
    answers = {"type": "array", "items": {"anyOf": [_named("Reply"), _named("Error")]}}
    predict["responses"]["200"] = _response(
        "The reply, or one for each request in order.", {"anyOf": [_named("Reply"), answers]}
    )
    model = _operation("model", "What the model has learned, and how well it does.")
    model["responses"]["200"] = _response("The figures.", _named("Model"))
    listing = _operation("review", "Remembered posts that are worth labelling.")
    count = {"type": "integer", "minimum": 1, "maximum": review.MOST, "default": 20}
    listing["parameters"] = [{"name": "n", "in": "query", "schema": count}]
    listing["responses"] |= {
        "200": _response("The posts.", {"type": "array", "items": _named("Post")}),
        "400": _response("n is out of range."),
        "409": _response("The service was started without --remember."),
    }
    metrics = _operation("metrics", "Prometheus metrics.")
    metrics["responses"]["200"] = {"description": "Text in Prometheus's format."}
    open_to_all = {"security": [], "responses": probe}
    return {
        "openapi": "3.1.0",
        "info": {"title": "streamtext", "version": VERSION},
        "security": [{"token": []}, {}],
        "paths": {
            "/predict": {"post": predict},
            "/learn": {"post": learn},
            "/review": {"get": listing},
            "/model": {"get": model},
            "/metrics": {"get": metrics},
            "/healthz": {"get": _operation("healthz", "Are the workers alive?") | open_to_all},
            "/readyz": {
                "get": _operation("readyz", "Has the model caught up, and can it answer?")
                | open_to_all
            },
        },
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": _messages(layout, requests) | _replies(),
        },
    }


def _document(layout: Layout) -> Schema:
    return {
        layout.text_field: {"type": "string", "maxLength": MAX_TEXT},
        layout.features_field or "features": _of("object", "Metadata, such as the author."),
    }


def _messages(layout: Layout, requests: Layout) -> Schema:
    example = {
        layout.label_field: _of([*_LABEL, "array"], "A list only for the multi-label model."),
        layout.weight_field or "weight": {
            "type": "number",
            "minimum": MIN_WEIGHT,
            "maximum": layout.max_weight,
        },
        layout.action_field or "action": {"enum": list(ACTIONS)},
        "old_label": _of(_LABEL, "For relabel and rename_label."),
        "id": _of(
            ["string", "integer"], "With --by-id, an id's last label wins; it may then lack a text."
        ),
    }
    request = {
        requests.id_field: {"description": "Any value; the reply repeats it."},
        "explain": _of("boolean", "Whether to list the features behind the answer."),
        "top": _of("integer", "Give only so many of the likeliest labels, in order."),
        "min_confidence": _of("number", "Mark an answer under this probability as unsure."),
    }
    return {
        "Example": _object(_document(layout) | example),
        "Request": _object(_document(requests) | request, requests.text_field),
    }


def _replies() -> Schema:
    contribution = _object({"feature": _of("string"), "contribution": _of("number")})
    rejected = _object({"index": _of("integer"), "reason": _of("string"), "error": _of("string")})
    counts = {"type": "object", "additionalProperties": _of("integer")}
    answer = {
        "id": {},
        "label": _of([*_LABEL, "array", "null"], "Null before any training."),
        "probability": _of("number"),
        "probabilities": {"type": "object", "additionalProperties": _of("number")},
        "known": _of("integer", "How many of the text's features the model has seen."),
        "examples": _of("integer", "How many examples the model had learned."),
    }
    sometimes = {
        "unsure": _of("boolean", "Present when the probability is under --min-confidence."),
        "explanation": {"type": "array", "items": contribution},
        "model": _of("string", "The service's --name."),
    }
    model = {
        "algorithm": _of("string"),
        "examples": _of("integer"),
        "labels": counts,
        "features": _of("integer"),
        "bytes": _of("integer"),
        "inexact": _of("array", "Why the model is not the plain sum of its examples."),
        "accuracy": _of(["number", "null"]),
        "recent_accuracy": _of(["number", "null"]),
        "drift_alarms": _of("integer"),
        "ready": _of("boolean"),
        "lag": {"type": "object", "additionalProperties": _of(["integer", "null"])},
        "version": _of("string"),
    }
    learned = {"learned": _of("integer"), "skipped": _of("integer", "Left out by the label map.")}
    learned["waiting"] = _of("integer", "Passed on to the label topic, for want of their texts.")
    post = {
        "id": _of("string"),
        "text": _of("string"),
        "label": _of([*_LABEL, "array", "null"], "The model's answer now."),
        "probability": _of("number"),
        "picked": {"enum": ["random", "unsure"]},
    }
    error = {
        "id": {},
        "error": _of("string"),
        "learned": _of("integer"),
        "rejected": {"type": "array", "items": rejected},
    }
    return {
        "Reply": _object(answer | sometimes, *answer),
        "Learned": _object(learned, "learned"),
        "Post": _object(post, *post),
        "Model": _object(model, *model),
        "Error": _object(error, "error"),
    }


def _operation(name: str, summary: str) -> Schema:
    refusals = {
        "401": _response("The token is missing or wrong."),
        "403": _response("The Host or the Origin is not this service's."),
    }
    return {"operationId": name, "summary": summary, "responses": refusals}


def _post(name: str, summary: str, message: str) -> Schema:
    several = {"type": "array", "items": _named(message), "maxItems": MOST_MESSAGES}
    operation = _operation(name, summary)
    operation["responses"] |= {status: _response(why) for status, why in _REFUSALS.items()}
    body = {"required": True, "content": _content({"oneOf": [_named(message), several]})}
    return operation | {"requestBody": body}


def _response(description: str, schema: Schema | None = None) -> Schema:
    return {"description": description, "content": _content(schema or _named("Error"))}


def _content(schema: Schema) -> Schema:
    return {"application/json": {"schema": schema}}


def _named(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def _object(properties: Schema, *required: str) -> Schema:
    return {"type": "object", "properties": properties, "required": list(required)}


def _of(kind: str | list[str], description: str = "") -> Schema:
    return {"type": kind} | ({"description": description} if description else {})
