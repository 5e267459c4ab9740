"""Turns the label topic's messages into whole examples on the training topic.

Every replica reads every label, and the one that has the text writes the example. It carries the
label's own order, so writing it twice, or late, changes nothing.
"""

import json
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import NoReturn

from streamtext.engine import Engine
from streamtext.errors import SourceError
from streamtext.kafka import client, topics
from streamtext.kafka.client import Consumer, TopicPartition
from streamtext.kafka.formats import codec_for
from streamtext.kafka.health import Health
from streamtext.kafka.late_labels.storing import waiting_out_the_disk
from streamtext.kafka.messages import messages_of
from streamtext.kafka.settings import Cluster, Topics
from streamtext.kafka.writer import OutgoingMessages, Writer
from streamtext.records import ExampleParser, Layout, by_id, decoding
from streamtext.remembered import matching
from streamtext.remembered.database import WaitingLabel
from streamtext.remembered.posts import RememberedPosts
from streamtext.stream.batch import Batch, Correction, Rejected, TopicOrigin

GRACE_S = 30.0
"""How long after the requests that came before it a label is reported. It goes on waiting."""

_HEAD_START_S = 2.0  # of the replica that knows which answer was given
_AT_ONCE = 500
_ONLY_BY_ID = "the label topic takes only labels and forgets with an id; use the training topic"


@dataclass(frozen=True)
class Surroundings:
    """What forwarding needs of the service around it."""

    engine: Engine
    layout: Layout
    cluster: Cluster
    names: Topics
    complete_until: Callable[[], float]
    """A time up to which no request or example is still on its way."""
    flush_dead_letters: Callable[[], Awaitable[None]]


class Forwarder:
    """Its positions and the labels that wait are in the database, which may be lost."""

    def __init__(self, posts: RememberedPosts, topic: str, around: Surroundings) -> None:
        self.health = Health("matching labels")
        self.labels = Writer(around.cluster, topic, create=None)
        self._posts, self._around, self._engine = posts, around, around.engine
        self._codec = codec_for(around.layout, around.cluster)
        self._parser = ExampleParser(replace(around.layout, by_id=True))

    async def pass_on(self, labels: Sequence[Correction]) -> None:
        """Write labels to the label topic."""
        outgoing = await self.labels.outgoing()
        if not all(_place(outgoing, label) for label in labels):
            raise SourceError(f"topic {self.labels.name} takes no such size")
        await self.labels.deliver(outgoing)

    async def run(self) -> NoReturn:
        await self.health.retry_forever(self._follow)

    async def _follow(self) -> None:
        """Returns when the topic has gained partitions."""
        around, posts = self._around, self._posts
        await self._codec.recover()
        ours = posts.settings.label_topic is None
        names = replace(around.names, create=around.names.create or ours)
        topic = await topics.describe_input(around.cluster, names, self.labels.name)
        parts = [TopicPartition(topic.name, n) for n in topic.partitions]
        options = {"auto_offset_reset": "earliest"}  # also where the topic was made anew
        async with (
            Writer(around.cluster, names.train, create=None) as examples,
            client.open_consumer(around.cluster, **options) as consumer,
            waiting_out_the_disk(),
        ):
            offsets = await posts.call(posts.database.note, topic.name) or {}
            consumer.assign(parts)
            for part in parts:
                consumer.seek(part, offsets.get(str(part.partition), 0))
            busy = False
            while len(consumer.partitions_for_topic(topic.name) or parts) == len(parts):
                await self._receive(consumer, offsets, 0 if busy else 200)
                due = await posts.call(posts.database.due_labels, _AT_ONCE)
                if due:
                    await self._forward(due, examples)
                busy = len(due) == _AT_ONCE
                self.health.clear()

    async def _receive(self, consumer: Consumer, offsets: dict[str, int], timeout_ms: int) -> None:
        fetched = await consumer.getmany(timeout_ms=timeout_ms, max_records=_AT_ONCE)
        for part, records in fetched.items():
            messages = await self._codec.decode(messages_of([part] * len(records), records))
            labels, rejected = _labels_in(self._parser.parse(messages))
            rejected += await self._engine.check(Batch(corrections=[(0, each) for each in labels]))
            await self._set_aside(rejected)
            bad = {each.origin for each in rejected}
            waiting = [
                WaitingLabel(
                    str(each.origin), each.id, json.dumps(by_id.message_of(each)), time.time()
                )
                for each in labels
                if each.origin not in bad
            ]
            offsets[str(part.partition)] = records[-1].offset + 1
            await self._posts.call(self._posts.database.add_labels, waiting, {part.topic: offsets})

    async def _forward(self, due: list[WaitingLabel], examples: Writer) -> None:
        posts, window_s = self._posts, self._posts.settings.window_s
        found = await posts.call(posts.database.find, {each.id for each in due})
        outgoing = await examples.outgoing()
        await self._engine.ready()
        model, now = self._engine.model, time.time()
        overdue = self._around.complete_until() - min(GRACE_S, window_s)
        done, waiting, rejected = [], [], []
        for each in due:
            label = by_id.correction_in(json.loads(each.message), each.origin, None)
            learned = model.example(label.id)
            if learned is not None and learned.order >= (label.order or 0):
                done.append(each.origin)
                continue
            whole, patient = label, False
            if matching.lacks_text(label):
                whole = matching.completed(label, found.get(label.id), model) or label
                first = learned is None and whole.answer is None and whole.scored
                patient = first and now < each.arrived + _HEAD_START_S
            if not (matching.lacks_text(whole) or patient):
                done.append(each.origin)
                if not _place(outgoing, whole):
                    problem = f"topic {examples.name} takes no example of its post's size"
                    rejected.append(_rejected("too_long", problem, each))
            elif patient or each.arrived > overdue:
                waiting.append(each.origin)
            else:
                (done if now > each.arrived + window_s else waiting).append(each.origin)
                if not each.reported:
                    rejected.append(_rejected("unmatched", matching.UNMATCHED, each))
        await examples.deliver(outgoing)
        await self._set_aside(rejected)
        told = [str(each.origin) for each in rejected]
        await posts.call(posts.database.settle_labels, done, waiting, told)

    async def _set_aside(self, rejected: list[Rejected]) -> None:
        """Durably, since the database is about to pass them."""
        for each in rejected:
            await self._engine.rejections.report(each)
        if rejected:
            await self._around.flush_dead_letters()


def _labels_in(batch: Batch) -> tuple[list[Correction], list[Rejected]]:
    found = [batch.as_correction(at) for at in range(len(batch.texts))]
    found += [correction for _, correction in batch.corrections]
    rejected = [
        Rejected("id", _ONLY_BY_ID, each.origin, each.record) for each in found if each.id is None
    ]
    return [each for each in found if each.id is not None], [*batch.rejected, *rejected]


def _place(outgoing: OutgoingMessages, label: Correction) -> bool:
    key = label.id.encode()
    return outgoing.place(key, (key, decoding.encode(by_id.message_of(label)), ()))


def _rejected(reason: str, problem: str, label: WaitingLabel) -> Rejected:
    record = json.loads(label.message)
    del record[by_id.MARK]  # so that sending it again makes it the latest
    partition, _, offset = label.origin.rpartition(":")
    return Rejected(reason, problem, TopicOrigin(partition, int(offset)), record)
