"""Streams examples through an engine, and picks some to show along the way."""

from collections.abc import AsyncIterator, Iterable
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from streamtext.engine import Engine
from streamtext.models.results import Prediction
from streamtext.records import InputFile, Layout
from streamtext.records.shuffle import in_long_runs, shuffled
from streamtext.stream.batch import Batch, Correction

SAMPLE = Path(__file__).with_name("sample.jsonl")
"""Posts that a language model wrote and labelled. They show the engine, and measure nothing."""

_SHORTEST_GAP = 5
_GAP_SHARE = 8  # gaps grow by an eighth of what is learned, so any input fits a few screens


class Moment(NamedTuple):
    """An example, with the answer that the engine gave just before learning it."""

    text: Any
    label: Any
    prediction: Prediction
    right: bool


def batches_of(path: str | Path, layout: Layout) -> tuple[Iterable[Batch], bool]:
    """A file's batches, and whether they were shuffled: long runs of a label flatter a model."""
    file = InputFile(path, layout)
    if (file.is_file or file.is_folder) and in_long_runs(
        chain.from_iterable(batch.labels for batch in file.batches())
    ):
        return shuffled(file.batches()), True
    return file.batches(), False


async def moments(
    engine: Engine, batches: Iterable[Batch], most: int | None
) -> AsyncIterator[Moment | None]:
    """Learn everything. Each step gives a moment to show, or None.

    With `most`, a step has no more examples than that, and each is also sent as a request.
    """
    due = 1  # the first answer is no label at all
    for batch in batches:
        await engine.apply(Batch(rejected=batch.rejected))
        for run in batch.parts():
            if isinstance(run, Correction):
                await engine.apply(Batch(corrections=[(0, run)]))
                continue
            start = run.start
            while start < run.stop:
                size = min(due - engine.metrics.count, most or run.stop, run.stop - start)
                if size > 0:
                    part = batch.take(range(start, start + size))
                    if most:
                        await _answers(engine, part)
                    await engine.apply(part)
                    yield None
                elif moment := await _moment(engine, batch.take([start])):
                    count = engine.metrics.count
                    due = count + max(_SHORTEST_GAP, count // _GAP_SHARE) - 1
                    yield moment
                start += max(size, 1)


async def _moment(engine: Engine, batch: Batch) -> Moment | None:
    """None if the engine refuses the batch's one example."""
    (prediction,) = await _answers(engine, batch)
    before = _correct(engine)
    if (await engine.apply(batch)).rejected or prediction is None:
        return None
    return Moment(batch.texts[0], batch.labels[0], prediction, _correct(engine) > before)


async def _answers(engine: Engine, batch: Batch) -> list[Prediction | None]:
    return await engine.predict_many(batch.texts, on_error=lambda *_: None)  # learning reports it


def _correct(engine: Engine) -> int:
    return round((engine.metrics.accuracy or 0) * engine.metrics.count)
