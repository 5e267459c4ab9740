"""The engine's encoding stage."""

import asyncio
import threading

import pytest
from encoders import Watched, meanings
from support import made_up

from streamtext import BadRecord, Blend, Engine, load
from streamtext.engine import Batch, encoding
from streamtext.snapshot import Span

pytestmark = pytest.mark.compiled_only

TEXTS, LABELS = made_up(600)


async def table(positions):
    for start in range(positions.next("table") or 0, len(TEXTS), 100):
        end = start + 100
        yield Batch(TEXTS[start:end], LABELS[start:end], spans=[Span("table", start, end)])


def holding(encoder, text):
    """Makes the encoder wait at a text. Gives the events that it has come, and may go on."""
    reached, released = threading.Event(), threading.Event()

    def hook(texts):
        if text in texts:
            reached.set()
            assert released.wait(20)

    encoder.hook = hook
    return reached, released


async def test_it_answers_and_saves_while_it_encodes_and_counts_each_example_once(tmp_path):
    path, encoder = tmp_path / "model.json", Watched()
    reached, released = holding(encoder, TEXTS[250])
    async with Engine(Blend(encoder=encoder, encoder_threads=2), snapshot=path) as engine:
        following = asyncio.create_task(engine.follow(table(engine.positions)))
        await asyncio.to_thread(reached.wait)
        assert (await engine.predict("c0x77 c0x78")).examples == 200
        await engine.checkpoint()
        following.cancel()
        await asyncio.wait([following])
    released.set()
    async with Engine(Blend(encoder=meanings), snapshot=path) as engine:
        await engine.follow(table(engine.positions))
    expected = Blend(encoder=meanings)
    expected.learn_many(TEXTS, LABELS)
    assert load(path, encoder=meanings).answer_many(TEXTS[:20]) == expected.answer_many(TEXTS[:20])


async def test_what_was_taken_from_a_queue_is_learned_though_cancelled():
    engine, queue = Engine(Blend(encoder=(encoder := Watched()))), asyncio.Queue()
    reached, released = holding(encoder, "late")
    queue.put_nowait(("late", "a"))
    consuming = asyncio.create_task(engine.consume(queue))
    await asyncio.to_thread(reached.wait)
    consuming.cancel()
    released.set()
    await asyncio.wait([consuming])
    assert engine.model.examples == 1


async def test_calls_keep_their_order_and_their_errors():
    engine, errors = Engine(Blend(encoder=meanings)), []
    await asyncio.gather(engine.learn("c0x1", "a"), engine.relabel("c0x1", "a", "b"))
    assert engine.model.labels == {"b": 1}
    with pytest.raises(BadRecord):
        await engine.learn("c0x1", None)
    answers = await engine.predict_many([*TEXTS[:70], 5], on_error=lambda at, _: errors.append(at))
    assert (errors, answers[0].label, answers[70]) == ([70], "b", None)


async def test_only_a_sample_of_a_large_backlog_is_encoded(monkeypatch):
    engine = Engine(Blend(encoder=(encoder := Watched())))
    monkeypatch.setattr(encoding, "perf_counter", lambda: 4.0 * len(encoder.texts))
    engine.backlog = lambda: len(TEXTS) - engine.model.examples
    await engine.follow(table(engine.positions))
    assert engine.model.examples == 600
    assert 100 < len(set(encoder.texts) & set(TEXTS)) < 250
    await engine.learn("live", "positive")
    assert encoder.texts[-1] == "live"
    for text, label in zip(TEXTS[3:], LABELS[3:], strict=True):
        engine.model.unlearn(text, label)
    assert engine.model._member.head._discriminant.masses.sum() == 4
