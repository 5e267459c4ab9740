"""The stage before a model with an encoder. It works in threads, and holds none of the locks."""

import asyncio
import random
from collections import Counter
from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import TYPE_CHECKING, Any, TypeVar

from streamtext.encoder.texts import readable
from streamtext.errors import BadRecord
from streamtext.models.core.classifier import OnError
from streamtext.stream.batch import Batch

if TYPE_CHECKING:
    from streamtext.encoder.vectors import Staged, Vectors

T = TypeVar("T")

BACKLOG_S = 300.0
"""The time that encoding may take while a source catches up."""
_CAUGHT_UP = 0.05  # of that; a busy source's backlog never reaches 0
_LEAST_PER_LABEL = 20  # so that a sample has the rare labels too
_MOST_LABELS = 200
_ANSWERS_AT_ONCE = 64


class EncodingStage:
    """Of a backlog that would take over `BACKLOG_S`, it encodes an even sample that does not.

    backlog: how many examples the source has yet to give.
    """

    def __init__(self, vectors: "Vectors", backlog: Callable[[], int]) -> None:
        self.vectors = vectors
        self._backlog = backlog
        self._in_order = asyncio.Lock()
        # Requests that wait for the encoder must not fill the threads that saving needs.
        self._answering = asyncio.Semaphore(vectors.encoder.threads)
        self._largest = 0  # the backlog's size, at most, since the source last caught up
        self._seconds, self._texts = 0.0, 0  # spent on it so far, and for how many
        self._random = random.Random(0)
        self._by_label: Counter[str] = Counter()

    async def answer(self, work: Callable[[], T]) -> T:
        async with self._answering:
            return await asyncio.to_thread(work)

    async def answer_some(
        self, answer_many: Callable[..., list[T]], texts: list[Any], start: int, on_error: OnError
    ) -> list[T]:
        """For the next few texts from `start`. `on_error` is called on the loop."""
        errors: dict[int, BadRecord] = {}
        some = texts[start : start + _ANSWERS_AT_ONCE]
        answers = await self.answer(partial(answer_many, some, on_error=errors.setdefault))
        for index, error in errors.items():
            on_error(index, error)
        return answers

    async def encode(self, batch: Batch) -> "Staged":
        """The vectors that learning a batch needs. Batches come out in the order they went in."""
        async with self._in_order:
            self._measure_backlog(len(batch.texts))
            staged: dict[str, Any] = {}
            chosen: list[str] = []
            texts = [*batch.texts, *(correction.text for _, correction in batch.corrections)]
            for at, text in enumerate(map(readable, texts)):
                if text is None:
                    continue
                if at < len(batch.texts) and not self._is_sampled(batch.labels[at]):
                    staged.setdefault(text, None)
                    continue
                chosen.append(text)
                if len(chosen) == self.vectors.encoder.at_once:
                    staged |= await self._encode(chosen)
                    chosen = []
            return staged | dict(await self._encode(chosen))

    def _measure_backlog(self, at_hand: int) -> None:
        behind = self._backlog()
        if self._needed_s(behind + at_hand) <= _CAUGHT_UP * BACKLOG_S:
            self._largest, self._seconds, self._texts = 0, 0.0, 0
            self._by_label.clear()
        self._largest = max(self._largest, behind)

    def _needed_s(self, texts: int) -> float:
        return texts * self._seconds / (self._texts or 1)

    async def _encode(self, texts: list[str]) -> "Staged":
        if not texts:
            return {}
        started = perf_counter()
        vectors = await asyncio.to_thread(self.vectors.encode, texts)
        self._seconds += perf_counter() - started
        self._texts += len(texts)
        return vectors

    def _is_sampled(self, label: Any) -> bool:
        needed_s = self._needed_s(self._largest)
        if needed_s <= BACKLOG_S:
            return True
        name = str(label)
        if name in self._by_label or len(self._by_label) < _MOST_LABELS:
            self._by_label[name] += 1
        # At random, since a fixed stride could fall in step with the labels.
        return 0 < self._by_label[name] <= _LEAST_PER_LABEL or (
            self._random.random() * needed_s < BACKLOG_S
        )
