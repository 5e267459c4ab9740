"""A model stays whole under signals, forks, and plugins that misbehave."""

import os
import random
import signal
import threading
from contextlib import contextmanager, suppress

import pytest
from support import made_up

from streamtext import (
    BadRecord,
    ConfigError,
    Engine,
    Example,
    Features,
    NaiveBayes,
    SnapshotError,
    load,
)
from streamtext.base import interrupts
from streamtext.version import compiled

SIZE = 20_000 if compiled() else 500


@contextmanager
def signalled(handler, every_s):
    before = signal.signal(signal.SIGVTALRM, lambda *_: handler())
    signal.setitimer(signal.ITIMER_VIRTUAL, every_s, every_s)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def test_a_handler_may_run_the_pending_ones_just_before_their_turn(monkeypatch):
    ran, main = [], threading.main_thread()

    def interrupted():
        monkeypatch.undo()
        interrupts.handle_pending()
        return main

    interrupts._pending.append(lambda: ran.append(True))
    monkeypatch.setattr(threading, "main_thread", interrupted)
    interrupts.handle_pending()
    assert ran == [True]


def rare_words(count, seed=0):
    chance = random.Random(seed)
    texts = [" ".join(f"w{chance.getrandbits(30)}" for _ in range(12)) for _ in range(count)]
    return texts, [f"label {chance.randrange(4)}" for _ in texts]


def contents(model):
    return model.labels, model.counts()


def test_ctrl_c_leaves_a_label_dropped_or_not():
    whole = NaiveBayes()
    whole.learn_many(*rare_words(SIZE))
    dropped = load(whole.to_bytes())
    dropped.drop_label("label 1")
    interrupted = 0
    for every_s in (0.001, 0.005, 0.02):
        model, armed = load(whole.to_bytes()), [True]

        def interrupt(armed=armed):
            if armed and armed.pop():
                raise KeyboardInterrupt

        with suppress(KeyboardInterrupt), signalled(interrupt, every_s):
            model.drop_label("label 1")
        interrupted += not armed
        assert contents(load(model.to_bytes())) in (contents(whole), contents(dropped))
    assert interrupted


def test_a_save_from_a_signal_handler_is_of_whole_examples():
    texts, labels = rare_words(SIZE * 3)
    model, saved, busy = NaiveBayes(max_bytes=1_000_000), [], []

    def save():
        if not busy and len(saved) < 12:
            busy.append(True)
            saved.append(model.to_bytes())
            busy.clear()

    with signalled(save, 0.003):
        model.learn_many(texts, labels)
    assert saved
    assert "pruned" in model.inexact
    calm = NaiveBayes(max_bytes=1_000_000)
    for found in map(load, saved):
        calm.learn_many(
            texts[calm.examples : found.examples], labels[calm.examples : found.examples]
        )
        assert contents(found) == contents(calm)


def test_a_model_whose_change_was_cut_short_never_replaces_a_snapshot(tmp_path):
    model = NaiveBayes()
    model.learn_many(*made_up(50))
    model.save(tmp_path / "model.json")
    before = (tmp_path / "model.json").read_bytes()
    with pytest.raises(ValueError, match="column"):
        model.restore(model.state() | {"counts": [[1]] * 3})
    for call in (lambda: model.save(tmp_path / "model.json"), lambda: model.predict_one("w1")):
        with pytest.raises(SnapshotError, match="cut short"):
            call()
    assert (tmp_path / "model.json").read_bytes() == before


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_forked_while_a_thread_learns_has_a_working_model():
    stop, learning = threading.Event(), threading.Event()

    def slowly(text):
        learning.set()
        stop.wait(0.05)
        return text.split()

    model = NaiveBayes(Features(tokenizer=slowly))
    model.learn_many(["good", "bad"], ["up", "down"])
    learning.clear()
    thread = threading.Thread(target=model.learn_many, args=(["good"] * 6, ["up"] * 6))
    thread.start()
    learning.wait()
    if not (child := os.fork()):
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(10)
        os._exit(0 if model.predict_one("good") == "up" else 1)
    thread.join()
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize("stem", [{"good": "good"}.__getitem__, {"good": "good"}.get])
async def test_a_stemmer_that_fails_makes_a_bad_record_without_quoting_it(stem):
    async def examples():
        for text in ("good", "secret", "good"):
            yield Example(text, "up")

    rejected = []
    engine = Engine(NaiveBayes(Features(stemmer=stem)), on_error=rejected.append)
    await engine.consume(examples())
    assert engine.model.counts() == {"good": {"up": 2}}
    assert [each.reason for each in rejected] == ["stemmer"]
    assert "secret" not in rejected[0].message


@pytest.mark.parametrize("role", ["stemmer", "tokenizer"])
@pytest.mark.parametrize(
    "call",
    [
        lambda model: model.predict_one("other words"),
        lambda model: model.learn_one("other words", "up"),
        lambda model: model.drop_label("up"),
    ],
)
def test_a_plugin_that_calls_its_model_gets_a_clear_error(role, call):
    def plugin(text):
        if "again" in text:
            call(model)
        return text if role == "stemmer" else text.split()

    model = NaiveBayes(Features(**{role: plugin}))
    model.learn_one("good", "up")
    with pytest.raises(ConfigError, match="must not call its own model") as caught:
        model.learn_one("good again", "up")
    assert not isinstance(caught.value, BadRecord)
    assert model.counts() == {"good": {"up": 1}}
