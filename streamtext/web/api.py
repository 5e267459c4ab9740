"""POST /predict, POST /learn, GET /review and GET /model."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import orjson
from aiohttp import web

from streamtext.errors import BadRecord
from streamtext.kafka.keys import text_key
from streamtext.models.core.label_rule import text_of
from streamtext.records import ExampleParser, Layout, Messages, RequestParser, by_id, decoding
from streamtext.records.fields import Field
from streamtext.records.messages import submitted
from streamtext.records.requests import Requests
from streamtext.remembered import review
from streamtext.stream.batch import Batch, Rejected, position_of
from streamtext.text import documents
from streamtext.version import VERSION
from streamtext.web import late, openapi
from streamtext.web.backend import Backend
from streamtext.web.bodies import MOST_MESSAGES, BodyBudget
from streamtext.web.guards import JSON, Refusal

_UNREADABLE = ("json", "encoding", "binary", "too_deep")
_MOST_PROBABILITIES = 1_000_000
_PROBABILITY_BYTES = 30
_MOST_LISTED = 100
_PLAIN_BYTES = 16 << 10
_PLAIN_IDS = (str, int, type(None))
_NO_POST = b'{"id":null,"error":"the message has no text"}'


def reply(value: object) -> web.Response:
    return web.Response(body=decoding.encode(value), content_type=JSON)


class Api:
    """The handlers of the routes for programs."""

    def __init__(self, backend: Backend, budget: BodyBudget) -> None:
        self.budget = budget
        self._backend = backend
        self._engine = backend.engine
        self._posts = backend.remembered
        self.examples = ExampleParser(backend.layout)
        self._teachable = _is_json_alone(backend.layout)
        # A body is JSON, has no Kafka key or headers, and is always due a reply.
        layout = backend.request_layout
        text, named = Field(layout.text_field), Field(layout.id_field)
        self._usual_fields = (text.name, named.name) == ("text", "id") and not (
            layout.features_field in ("text", "id")
            or layout.copy_fields
            or layout.enrich
            or layout.model_name
            or layout.top
            or self._posts
        )
        self._requests = RequestParser(
            replace(
                layout,
                format=None,
                skip_missing=False,
                text_field="text" if text.outside else text.name,
                id_field="id" if named.outside else named.name,
            )
        )

    async def read(self, request: web.Request) -> tuple[Any, int]:
        """The body's JSON, and its size."""
        body = self.budget.arrived(request) or await self.budget.wait(request)
        return self._decode(body), len(body)

    def _decode(self, body: bytes) -> Any:
        try:
            value = decoding.decode_exactly(body)
        except BadRecord as error:
            raise self._bad(error) from None
        if type(value) is list and len(value) > MOST_MESSAGES:
            raise Refusal(413, f"the list has more than {MOST_MESSAGES:,} messages")
        return value

    def _bad(self, error: BadRecord, **more: object) -> Refusal:
        self._engine.rejections.by_reason[error.reason] += 1
        return Refusal(400 if error.reason in _UNREADABLE else 422, str(error), **more)

    async def predict(self, request: web.Request) -> web.Response:
        body = self.budget.arrived(request) or await self.budget.wait(request)
        if self._usual_fields and (plain := _plain_request(body)):
            try:
                answer = await self._engine.predict(plain[1])
            except BadRecord as error:
                raise self._bad(error, id=plain[0]) from None
            return reply({"id": plain[0], **answer.as_dict()})
        message = body if body.startswith(b"{") else self._decode(body)
        if type(message) is list:
            return await self._predict_many(message, len(body))
        return await self._predict_one(message, len(body))

    async def _predict_one(self, message: Any, size: int) -> web.Response:
        with self.budget.holding(size):
            requests = self._requests.parse(Messages([message]))
            await self._answer(requests)
        replies = requests.replies()
        status = 200
        if requests.errors or not replies:
            status = self._bad(requests.errors.get(0, BadRecord("", "missing"))).status
        return web.Response(
            body=replies[0] if replies else _NO_POST, status=status, content_type=JSON
        )

    async def _predict_many(self, messages: list[Any], size: int) -> web.Response:
        await self._engine.ready()
        labels = len(self._engine.model.labels)
        if len(messages) * labels > _MOST_PROBABILITIES:
            most = _MOST_PROBABILITIES // labels
            raise Refusal(413, f"with {labels:,} labels, a list takes at most {most:,} requests")
        with self.budget.holding(max(size, len(messages) * labels * _PROBABILITY_BYTES)):
            requests = self._requests.parse(Messages(messages))
            await self._answer(requests)
        replies = requests.replies()
        if len(replies) < len(messages):
            placed = dict(zip(requests.places, replies, strict=True))
            replies = [placed.get(index, _NO_POST) for index in range(len(messages))]
        self._engine.rejections.by_reason.update(e.reason for e in requests.errors.values())
        return web.Response(body=b"[%b]" % b",".join(replies), content_type=JSON)

    async def _answer(self, requests: Requests) -> None:
        await requests.answer_through(self._engine)
        if self._posts is not None:
            await self._posts.add(requests)

    async def learn(self, request: web.Request) -> web.Response:
        return await self.teach(*await self.read(request))

    async def teach(self, sent: Any, size: int) -> web.Response:
        """Write one message or a list to the training topic: all of them, or none if one is bad."""
        if not self._teachable:
            raise Refusal(
                409, "this service's examples are not JSON alone; send them to its training topic"
            )
        messages = sent if type(sent) is list else [sent]
        with self.budget.holding(size):
            batch = self.examples.parse(submitted(messages))
            rejected = {position_of(each.origin): each for each in await self._engine.check(batch)}
            matched = await late.match(self._backend, batch)
            if rejected := matched.unmatched | rejected:
                self._engine.rejections.by_reason.update(each.reason for each in rejected.values())
                raise _refusal(422, rejected, sent, 0)
            keys = {at: key for at, key in _keys(batch).items() if at not in matched.elsewhere}
            skipped = batch.skipped
            written = [
                by_id.message_of(matched.whole[at]) if at in matched.whole else messages[at]
                for at in keys
            ]
            if matched.whole or len(written) < len(messages):
                batch = self.examples.parse(submitted(written))
            try:
                keyed = list(zip(keys.values(), map(decoding.encode, written), strict=True))
            except BadRecord as error:
                raise self._bad(error) from None
            if self._posts is not None and self._posts.pass_on and matched.elsewhere:
                await self._posts.pass_on([each for _, each in sorted(matched.elsewhere.items())])
            refused = await self._backend.submit(keyed, batch) if keyed else {}
        if refused:
            places = list(keys)
            by_place = {places[index]: each for index, each in refused.items()}
            raise _refusal(409, by_place, sent, len(keyed) - len(refused))
        sometimes = {"skipped": skipped, "waiting": len(matched.elsewhere)}
        return reply({"learned": len(keyed)} | {k: n for k, n in sometimes.items() if n})

    async def review(self, request: web.Request) -> web.Response:
        if self._posts is None:
            raise Refusal(409, "no texts are kept to review; start the service with --remember")
        count = request.query.get("n", "20")
        if not (count.isdecimal() and len(count) < 9 and 1 <= int(count) <= review.MOST):
            raise Refusal(400, f"n must be a whole number from 1 to {review.MOST}")
        return reply(await review.picks(self._engine, self._posts, int(count)))

    async def model(self, _: web.Request) -> web.Response:
        await self._engine.ready()
        model, metrics = self._engine.model, self._engine.metrics
        return reply(
            {
                "algorithm": model.algorithm,
                "examples": model.examples,
                "labels": {text_of(label): count for label, count in model.labels.items()},
                "features": model.feature_count,
                "bytes": model.bytes_used,
                "inexact": model.inexact,
                "accuracy": metrics.accuracy,
                "recent_accuracy": metrics.recent_accuracy,
                "drift_alarms": metrics.alarms,
                "ready": self._backend.ready,
                "lag": dict(self._backend.lag()),
                "version": VERSION,
            }
        )

    async def description(self, _: web.Request) -> web.Response:
        return reply(openapi.describe(self._backend.layout, self._backend.request_layout))


def _is_json_alone(layout: Layout) -> bool:
    outside = Field(layout.text_field).outside or Field(layout.label_field).outside
    return not (outside or layout.format == "text" or layout.decoder)


def _plain_request(body: bytes) -> tuple[str | int | None, str] | None:
    """The id and text of a short request with nothing else in it, which needs no parser.

    Sparing it the parser answers a fifth more requests a second.
    """
    if len(body) > _PLAIN_BYTES or not body.startswith(b"{"):
        return None
    try:
        message = orjson.loads(body)
    except orjson.JSONDecodeError:
        return None
    text, named = message.pop("text", None), message.pop("id", None)
    if message or type(text) is not str or type(named) not in _PLAIN_IDS:
        return None
    return named, text


def _keys(batch: Batch) -> dict[int, bytes | None]:
    """By index, for each message that is not skipped. A correction gets its example's key."""
    keys: dict[int, bytes | None] = {}
    for index, document in enumerate(batch.texts):
        placing = (batch.ids and batch.ids[index]) or documents.text_of(document)
        keys[position_of(batch.origin_and_record(index)[0])] = text_key(placing)
    for _, each in batch.corrections:
        placing = each.id or documents.text_of(each.text)
        keys[position_of(each.origin)] = None if each.whole_label else text_key(placing)
    return dict(sorted(keys.items()))


def _refusal(status: int, bad: Mapping[int, Rejected], sent: Any, learned: int) -> Refusal:
    listed = [
        {"index": index, "reason": bad[index].reason, "error": bad[index].message}
        for index in sorted(bad)[:_MOST_LISTED]
    ]
    message = bad[min(bad)].message
    if type(sent) is list:
        outcome = "the others are learned" if learned else "nothing is learned"
        message = f"message {min(bad)}: {message} ({len(bad):,} refused; {outcome})"
    return Refusal(status, message, learned=learned, rejected=listed)
