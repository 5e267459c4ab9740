"""The engine: learns from streams and answers at the same time, on one event loop."""

import asyncio
import os
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from time import perf_counter
from typing import Any, Self

from streamtext.base.plugins import Plugin
from streamtext.engine import intake, stalls, streams
from streamtext.engine.checkpoints import Checkpoints
from streamtext.engine.driver import AsyncDriver
from streamtext.engine.encoding import EncodingStage
from streamtext.engine.pacing import Pacer
from streamtext.engine.rejections import Handler, Rejections
from streamtext.engine.tasks import being_cancelled, uninterrupted
from streamtext.errors import BadRecord, ConfigError
from streamtext.metrics.stream_metrics import StreamMetrics
from streamtext.models.core.arguments import as_list
from streamtext.models.core.classifier import OnError
from streamtext.models.core.label_rule import Label
from streamtext.models.model import Model
from streamtext.models.recipe import Recipe
from streamtext.models.results import Prediction
from streamtext.models.settings import require_answer_options
from streamtext.snapshot import SnapshotFile, resume
from streamtext.storage.files import KEEP
from streamtext.stream import slicing
from streamtext.stream.batch import Batch, BatchResult, Correction, Rejected
from streamtext.stream.session import TrainingSession
from streamtext.stream.source import Batches, Source, batches_of
from streamtext.text.documents import Document


class Engine:
    """A model in an asyncio program. `async with` restores `snapshot`, and saves it on exit.

    model: a new model, filled in place from the snapshot if there is one; or a `Recipe`.
    snapshot_every_s: how often to save while anything has changed; None for never.
    keep: how many earlier snapshots to keep.
    on_error: a callback (plain or async) or a queue, given a `Rejected` for each bad record.
    min_confidence: answers under this probability are marked unsure.
    metrics: test on each example before learning it. Without that, learning is faster.
    drift: a detector that watches the errors and raises alarms in `metrics`.
    """

    def __init__(
        self,
        model: Model | Recipe,
        *,
        snapshot: str | os.PathLike[str] | None = None,
        snapshot_every_s: float | None = 60.0,
        keep: int = KEEP,
        on_error: Handler | None = None,
        min_confidence: float = 0.0,
        metrics: bool = True,
        drift: Plugin | None = None,
    ) -> None:
        if not isinstance(model, Model | Recipe):
            raise ConfigError(f"expected a model, such as NaiveBayes(), not {model!r:.60}")
        if snapshot_every_s is not None and not snapshot_every_s > 0:
            raise ConfigError(f"snapshot_every_s is {snapshot_every_s}; expected more than 0")
        require_answer_options(None, min_confidence)
        if drift is not None and not metrics:
            raise ConfigError("drift is found in the metrics; leave them on")
        self.min_confidence = min_confidence
        self.rejections = Rejections(on_error)
        self.answered = 0
        self.predicted: Counter[Label] = Counter()
        """How often each label was the answer."""
        self.backlog: Callable[[], int] = lambda: 0
        """How many examples the source has yet to give. Of very many, a sample is encoded."""
        self._start = model
        self._every_s = snapshot_every_s
        self._test, self._drift = metrics, drift
        self._answering = Pacer()
        self._readers: dict[asyncio.Task[None], streams.Stream | None] = {}
        self._timer: asyncio.Task[None] | None = None
        self._held = ExitStack()
        self._open = snapshot is None
        self._closing = False
        self.checkpoints = None
        if snapshot is not None:
            self.checkpoints = Checkpoints(SnapshotFile(snapshot, keep))
        if not isinstance(model, Recipe) or snapshot is None:
            self._adopt(model.build() if isinstance(model, Recipe) else model)

    def _adopt(self, model: Model) -> None:
        self._session = TrainingSession(model, self._test, self._drift)
        self._session.changed = True  # so that even a new model, or new limits, are saved
        self._driver = AsyncDriver(self._session)
        self._encoding = None
        if model.vectors is not None:
            self._encoding = EncodingStage(model.vectors, lambda: self.backlog())
        self._start = self.model = model
        self.positions = self._session.positions
        if self.checkpoints is not None:
            self.checkpoints.driver = self._driver

    @property
    def metrics(self) -> StreamMetrics:
        """How the model did on each example just before it learned it."""
        return self._session.metrics

    async def __aenter__(self) -> Self:
        if self.checkpoints is not None:
            with ExitStack() as held:
                file = held.enter_context(self.checkpoints.file)
                self._adopt(await uninterrupted(asyncio.to_thread(resume, file, self._start)))
                self._held = held.pop_all()
            self._open = True
            if self._every_s is not None:
                self._timer = asyncio.create_task(self.checkpoints.repeat(self._every_s))
        return self

    async def __aexit__(self, *_: object) -> None:
        await uninterrupted(self._close())

    async def _close(self) -> None:
        self._closing = True
        tasks = [*self._readers, *filter(None, [self._timer])]
        for task in tasks:
            task.cancel()
        # The readers first learn what they have taken. Unlike `gather`, `wait` ignores their fate.
        if tasks:
            await asyncio.wait(tasks)
        self._closing = False
        if self.checkpoints is not None:
            self._open = False
            with self._held:
                await self.checkpoints.catch_up()

    async def learn(
        self,
        text: str,
        label: Any,
        *,
        weight: float = 1.0,
        features: Mapping[str, Any] | None = None,
        id: Any = None,
    ) -> None:
        """Learn one example, in place of any with the same `id`. A bad one raises `BadRecord`."""
        document = text if features is None else (text, features)
        if id is not None:
            await self._apply_or_raise(Batch([document], [label], [weight], ids=[id]))
            return
        if not (self._open and type(text) is str and self._driver.is_free_for(len(text), (label,))):
            await self._apply_or_raise(Batch([document], [label], [weight]))
            return
        pacer, started = self._driver.pacer, perf_counter()
        self._session.learn_one(document, label, weight)
        pacer.spent(started)
        if pacer.due:
            await pacer.maybe_yield()

    async def unlearn(self, text: Document, label: Any, *, weight: float = 1.0) -> None:
        await self._correct(Correction("unlearn", text, label, weight=weight))

    async def relabel(self, text: Document, old: Any, new: Any, *, weight: float = 1.0) -> None:
        await self._correct(Correction("relabel", text, new, old, weight))

    async def drop_label(self, label: Any) -> None:
        await self._correct(Correction("drop_label", "", label))

    async def rename_label(self, old: Any, new: Any) -> None:
        await self._correct(Correction("rename_label", "", new, old))

    async def forget(self, id: Any) -> None:
        await self._correct(Correction("forget", id=id))

    async def _correct(self, correction: Correction) -> None:
        await self._apply_or_raise(Batch(corrections=[(0, correction)]))

    async def _apply_or_raise(self, batch: Batch) -> None:
        self._require_open()
        for rejected in (await self._apply(batch, None)).rejected:
            raise BadRecord(rejected.message, rejected.reason)

    async def consume(self, stream: streams.Stream) -> None:
        """Learn `Example`s from a queue or async iterable, until a None, its end or our exit."""
        following: streams.Stream | None = stream
        self._require_open()
        while following is not None and self._open and not self._closing:
            reader = asyncio.create_task(streams.read(following, self.follow))
            self._readers[reader] = None
            try:
                await reader
            except asyncio.CancelledError:
                if being_cancelled():
                    raise
            finally:
                following = self._readers.pop(reader)

    def switch(self, stream: streams.Stream) -> None:
        """Have the running `consume` leave its stream, where the rest stays, and read `stream`."""
        if len(self._readers) != 1:
            raise ConfigError(f"switch needs one running consume, not {len(self._readers)}")
        for reader in self._readers:
            self._readers[reader] = stream
            reader.cancel()

    async def follow(self, source: Source | Batches) -> None:
        """Learn a source from `positions`, or an iterable of batches that starts from them."""
        self._require_open()
        batches = batches_of(source, self.positions)
        if not isinstance(batches, AsyncIterable):
            for batch in batches:
                await self.apply(batch)
            return
        try:
            async for batch in batches:
                await self.apply(batch)
        finally:
            if isinstance(batches, AsyncGenerator) and batches is not source:
                await batches.aclose()

    async def apply(self, batch: Batch) -> BatchResult:
        """Learn a whole batch and move the positions past it, even if cancelled meanwhile.

        Only while a batch with spans is being encoded does a cancellation leave all of it unread.
        """
        self._require_open()
        return await self._apply(batch, self.rejections.report)

    def _apply(
        self, batch: Batch, set_aside: Callable[[Rejected], object] | None
    ) -> Awaitable[BatchResult]:
        if (stage := self._encoding) is None:
            return self._driver.apply(batch, set_aside)

        async def encode_and_apply() -> BatchResult:
            with stage.vectors.staged(await stage.encode(batch)):
                self._require_open()  # the last snapshot may have been taken meanwhile
                return await self._driver.apply(batch, set_aside)

        can_wait = batch.spans and batch.on_applied is None  # its source will give it again
        return encode_and_apply() if can_wait else uninterrupted(encode_and_apply())

    async def check(self, batch: Batch) -> list[Rejected]:
        """What `apply` would set aside. Nothing changes."""
        await self.ready()
        return self._session.check(batch)

    async def predict(
        self,
        text: str,
        *,
        explain: bool = False,
        features: Mapping[str, Any] | None = None,
        top: int | None = None,
        min_confidence: float | None = None,
    ) -> Prediction:
        """The answer for one text, as `Model.answer` gives it. A bad one raises `BadRecord`."""
        busy = not self._open or self._answering.due or self._driver.in_thread
        if busy or stalls.answer_may_stall(self.model):
            await self._prepare()
        document = text if features is None else (text, features)
        if self._encoding is None:
            answer = self._answer(document, explain, top, min_confidence)
        else:
            answer = await self._encoded_answer(document, explain, top, min_confidence)
        self.answered += 1
        intake.count_labels([answer], self.predicted)
        return answer

    async def explain(self, document: Document) -> Prediction:
        """An answer with its explanation, which is not counted as a request."""
        await self._prepare()
        if self._encoding is None:
            return self._answer(document, True)
        return await self._encoded_answer(document, True, None, None)

    async def _encoded_answer(
        self, document: Document, explain: bool, top: int | None, min_confidence: float | None
    ) -> Prediction:
        assert self._encoding is not None
        least = self.min_confidence if min_confidence is None else min_confidence
        return await self._encoding.answer(
            partial(self.model.answer, document, explain=explain, min_confidence=least, top=top)
        )

    def _answer(
        self,
        document: Document,
        explain: bool,
        top: int | None = None,
        min_confidence: float | None = None,
    ) -> Prediction:
        started = perf_counter()
        least = self.min_confidence if min_confidence is None else min_confidence
        answer = self.model.answer(document, explain=explain, min_confidence=least, top=top)
        self._answering.spent(started)
        return answer

    async def predict_many(
        self, texts: Sequence[Document], *, on_error: OnError | None = None, top: int | None = None
    ) -> list[Prediction | None]:
        """An answer for each text, and None for each bad one that `on_error` was told of."""
        require_answer_options(top, 0.0)
        texts = as_list(texts, "texts")[:]
        answers: list[Prediction | None] = []

        def refuse(index: int, error: BadRecord) -> None:
            if on_error is None:
                raise BadRecord(f"item {len(answers) + index}: {error}", error.reason)
            on_error(len(answers) + index, error)

        while len(answers) < len(texts):
            await self._prepare()
            answer = partial(self.model.answer_many, min_confidence=self.min_confidence)
            if self._encoding is None:
                started = perf_counter()
                stop, size = slicing.cut(texts, len(answers), len(texts), self._answering.budget)
                part = answer(texts[len(answers) : stop], on_error=refuse)
                self._answering.spent(started, size)
            else:
                part = await self._encoding.answer_some(answer, texts, len(answers), refuse)
            intake.count_labels(part, self.predicted)
            if top is not None:
                for each in filter(None, part):
                    each.keep_top(top)
            answers += part
        self.answered += len(answers)
        return answers

    async def _prepare(self) -> None:
        """Wait until an answer will be quick. The first after much learning refits the model."""
        await self._answering.maybe_yield()
        await self.ready()
        if stalls.answer_may_stall(self.model):
            await self._driver.run_in_thread(partial(self.model.answer, ""))

    async def ready(self) -> None:
        """Wait until `model` can be called without blocking the loop. That is nearly always now."""
        self._require_open()
        await self._driver.ready()

    async def checkpoint(self) -> None:
        """Save now. Returns once everything learned so far is on disk."""
        if self.checkpoints is None:
            raise ConfigError("this engine has no snapshot path")
        self._require_open()
        await self.checkpoints.take()

    def _require_open(self) -> None:
        if not self._open:
            raise ConfigError("an engine with a snapshot works only inside its `async with`")
