"""Reads messages as requests, and writes one reply for each."""

from typing import TYPE_CHECKING, Any

from streamtext.errors import BadRecord, ConfigError
from streamtext.models.model import Model
from streamtext.models.results import Prediction
from streamtext.records import decoding
from streamtext.records.enrichment import Enricher
from streamtext.records.fields import ABSENT, Field, RecordReader
from streamtext.records.layout import Layout
from streamtext.records.messages import Messages
from streamtext.stream.batch import Rejected

if TYPE_CHECKING:
    from streamtext.engine import Engine

REPLY_FIELDS = (
    "id",
    "label",
    "probability",
    "probabilities",
    "known",
    "examples",
    "unsure",
    "explanation",
    "error",
)
MOST_EXPLAINED = 100
"""A reply's explanation has only so many of the largest contributions."""


class Requests:
    """Parallel lists, with an item for each request that is due a reply, bad ones included.

    places: each request's index among the messages. Those that were skipped have none.
    documents: the text, or (text, features); None for a bad request.
    predictions: once answered; None for a bad request.
    errors, copies: by index into these lists. `explained` lists those that asked for it.
    tops, confidences: by index, the `top` and `min_confidence` of those that have their own.
    rewritten: those to which enriching cannot just add a field: they have it already, or none.
    """

    def __init__(self, messages: Messages, layout: Layout) -> None:
        self.messages = messages
        self.top = layout.top
        self.model_name = layout.model_name
        self.enricher = Enricher(layout.enrich, layout.text_field) if layout.enrich else None
        self.places: list[int] = []
        self.ids: list[Any] = []
        self.documents: list[Any] = []
        self.predictions: list[Prediction | None] = []
        self.errors: dict[int, BadRecord] = {}
        self.copies: dict[int, dict[str, Any]] = {}
        self.explained: list[int] = []
        self.tops: dict[int, int] = {}
        self.confidences: dict[int, float] = {}
        self.rewritten: set[int] = set()

    def __len__(self) -> int:
        return len(self.places)

    def answer(self, model: Model, min_confidence: float = 0.0) -> None:
        self.predictions = model.answer_many(
            self.documents, min_confidence=min_confidence, on_error=self.errors.setdefault
        )
        for at in self.explained:
            if at not in self.errors:
                self.predictions[at] = model.answer(
                    self.documents[at], explain=True, min_confidence=min_confidence
                )
        self._apply_options(min_confidence)

    async def answer_through(self, engine: "Engine") -> None:
        """As `answer`, without holding the event loop. The engine counts each request once."""
        self.predictions = await engine.predict_many(
            self.documents, on_error=self.errors.setdefault
        )
        for at in self.explained:
            if at not in self.errors:
                self.predictions[at] = await engine.explain(self.documents[at])
        self._apply_options(engine.min_confidence)

    def _apply_options(self, min_confidence: float) -> None:
        """Fit the predictions, which were made with `min_confidence`, to what each one asked."""
        if self.top is None and not (self.tops or self.confidences or self.explained):
            return
        for at in range(len(self.predictions)):
            prediction = self.predictions[at]
            if prediction is None:
                continue
            if self.confidences and at in self.confidences:
                too_few_labels = not prediction.probabilities or (
                    prediction.unsure and prediction.probability >= min_confidence
                )
                prediction.unsure = too_few_labels or prediction.probability < self.confidences[at]
            top = self.tops.get(at, self.top)
            if top is not None:
                prediction.keep_top(top)
            if prediction.explanation is not None:
                del prediction.explanation[MOST_EXPLAINED:]

    def fill(self, at: int, fields: dict[str, Any]) -> dict[str, Any]:
        """Add a request's answer, or its error, to `fields`."""
        prediction = self.predictions[at]
        if prediction is None:
            fields["error"] = str(self.errors[at])
        else:
            prediction.fill(fields)
        if self.model_name is not None:
            fields["model"] = self.model_name
        return fields

    def reply(self, at: int) -> dict[str, Any]:
        fields = self.fill(at, {"id": self.ids[at]})
        if self.copies and at in self.copies:
            fields.update(self.copies[at])
        return fields

    def replies(self) -> list[bytes]:
        """Each answered request's reply, as JSON on one line."""
        replies = []
        some = next(filter(None, self.predictions), None)
        text_keys = some is not None and set(map(type, some.probabilities)) == {str}
        for at in range(len(self.predictions)):
            try:
                if self.enricher is None:
                    replies.append(decoding.encode(self.reply(at), text_keys))
                else:
                    replies.append(self._enriched(self.enricher, at, text_keys))
            except BadRecord as error:
                self.errors[at] = error
                lines, index = self.messages.lines, self.places[at]
                named = self.messages.origin(index) if lines is None else lines[index]
                replies.append(self.error_reply(named, str(error)))
        return replies

    def _enriched(self, enricher: Enricher, at: int, text_keys: bool) -> bytes:
        answer, index = self.fill(at, {}), self.places[at]
        if self.predictions[at] is not None and not (self.rewritten and at in self.rewritten):
            value = self.messages.values[index]
            spliced = enricher.splice(value, decoding.encode(answer, text_keys))
            if spliced is not None:
                return spliced
        return enricher.rewrite(self.messages, index, answer, self.ids[at])

    def error_reply(self, named: Any, error: str) -> bytes:
        """What stands in for a reply that cannot be written."""
        fields = {"id": named, "error": error}
        return decoding.encode(fields if self.enricher is None else {self.enricher.field: fields})

    def reply_lines(self) -> bytes:
        lines = self.replies()
        lines.append(b"")
        return b"\n".join(lines)

    def rejected(self) -> list[Rejected]:
        """The requests that get an error reply."""
        return [
            self.messages.rejected(self.places[at], self.errors[at]) for at in sorted(self.errors)
        ]


def _may_be_rounded(value: Any) -> bool:
    return type(value) is float or type(value) is dict or type(value) is list


class RequestParser:
    """With `explain`, every reply has an explanation, and not only those that ask for one."""

    def __init__(self, layout: Layout, explain: bool = False) -> None:
        used = REPLY_FIELDS if layout.model_name is None else (*REPLY_FIELDS, "model")
        if taken := set(layout.copy_fields) & set(used):
            raise ConfigError(f"{min(taken)!r} cannot be copied: a reply has such a field already")
        self.reader = RecordReader(layout)
        self.id = Field(layout.id_field)
        self.copied = [Field(name) for name in layout.copy_fields]
        self.explain = explain
        self.layout = layout
        self.enrich = layout.enrich
        # Messages of another's shape may mean anything by our options' names.
        self.strict = layout.text_field == "text" and not (layout.source or layout.enrich)

    def parse(self, messages: Messages) -> Requests:
        """Never raises for a bad request: it gets an error reply."""
        requests = Requests(messages, self.layout)
        values = messages.values
        in_file = messages.lines is not None
        lines = list(messages.lines or ())
        for index in range(len(values)):
            at = len(requests.places)
            named = ABSENT
            try:
                record = self.reader.record(values[index], in_file, False)
                if record is None:
                    continue
                named = self.id.get(record, messages, index)
                if named is ABSENT and self.reader.text.head not in record:
                    named = self.id.search(record, messages, index)  # all its names are in capitals
                if _may_be_rounded(named):
                    named = self._exactly(self.id, messages, index)
                if self.copied:
                    requests.copies[at] = self._copies(record, messages, index)
                document = self.reader.document(record, messages, index)
                if document is ABSENT:
                    continue
                if self.enrich is not None and (self.enrich in record or not record):
                    requests.rewritten.add(at)
                if "top" in record or "min_confidence" in record:
                    self._own_options(record, requests, at)
                if self.explain or record.get("explain") is True:
                    requests.explained.append(at)
            except BadRecord as error:
                requests.errors[at] = error
                document = None
                if named is ABSENT and self.id.outside:
                    named = self._outside_id(messages, index)
            if named is ABSENT or named is None:
                named = lines[index] if in_file else messages.origin(index)
            requests.places.append(index)
            requests.ids.append(named)
            requests.documents.append(document)
        return requests

    def _own_options(self, record: dict[str, Any], requests: Requests, at: int) -> None:
        top, least = record.get("top"), record.get("min_confidence")
        if type(top) is int and top >= 1:
            requests.tops[at] = min(top, 1_000_000_000)
        elif top is not None and self.strict:
            raise BadRecord("top must be a whole number, 1 or more", "option")
        if (type(least) is int or type(least) is float) and 0 <= least <= 1:
            requests.confidences[at] = least
        elif least is not None and self.strict:
            raise BadRecord("min_confidence must be a number from 0 to 1", "option")

    def _outside_id(self, messages: Messages, index: int) -> Any:
        try:
            return self.id.get({}, messages, index)
        except BadRecord:
            return ABSENT

    def _exactly(self, field: Field, messages: Messages, index: int) -> Any:
        record = self.reader.record(messages.values[index], False, True)
        return field.search(record or {}, messages, index)

    def _copies(self, record: dict[str, Any], messages: Messages, index: int) -> dict[str, Any]:
        copies = {}
        for field in self.copied:
            value = field.search(record, messages, index)
            if _may_be_rounded(value):
                value = self._exactly(field, messages, index)
            copies[field.name] = None if value is ABSENT else value
        return copies
