import json

import pytest
from support import made_up

from streamtext import Engine, NaiveBayes, SnapshotError
from streamtext.metrics.stream_metrics import RECENT, StreamMetrics
from streamtext.models.results import Outcomes


def outcomes_of(labels, truths, choices):
    outcomes = Outcomes()
    outcomes.labels, outcomes.truths, outcomes.choices = labels, truths, choices
    outcomes.confidences = outcomes.likelihoods = [0.75] * len(truths)
    return outcomes


def alternating(count, wrong_every):
    truths = [i % 2 for i in range(count)]
    return outcomes_of(
        ["a", "b"], truths, [y ^ (i % wrong_every == 0) for i, y in enumerate(truths)]
    )


def reloaded(board, detector=None):
    return StreamMetrics(json.loads(json.dumps(board.state())), detector)


def test_an_empty_board_has_no_figures():
    board = reloaded(StreamMetrics())
    assert (board.count, board.accuracy, board.recent_accuracy) == (0, None, None)
    assert board.lifetime()["macro_f1"] is board.recent()["calibration_error"] is None


def test_recent_figures_cover_only_the_latest_examples():
    board = StreamMetrics()
    board.add(alternating(3 * RECENT, 2))
    board.add(alternating(RECENT, 10))
    assert (board.accuracy, board.recent_accuracy) == (0.6, 0.9)
    assert board.recent()["confusion"]["matrix"] == [[400, 100], [0, 500]]
    assert board.recent()["calibration_error"] == pytest.approx(0.15)
    assert [row["chosen"] for row in board.lifetime()["labels"]] == [400, 3600]


def test_batch_sizes_and_saving_change_nothing():
    texts, labels = made_up(2500)
    whole, pieces, model = StreamMetrics(None, "adwin"), StreamMetrics(None, "adwin"), NaiveBayes()
    whole.add(NaiveBayes().test_then_learn(texts, labels))
    for start in range(0, len(texts), 7):
        pieces.add(model.test_then_learn(texts[start : start + 7], labels[start : start + 7]))
        if start % 490 == 0:
            pieces = reloaded(pieces, "adwin")
    assert pieces.state() == whole.state()


def test_figures_stay_with_their_labels_when_one_is_dropped():
    board = StreamMetrics()
    board.add(outcomes_of(["a", 1, True], [0, 1, 2], [0, 1, 1]))
    board.add(outcomes_of([1, True], [0, 1], [0, 1]))
    board = reloaded(board)
    board.add(outcomes_of([True], [0], [0]))
    for figures in (board.lifetime(), board.recent()):
        found = {repr(row["label"]): (row["support"], row["correct"]) for row in figures["labels"]}
        assert found == {"'a'": (1, 1), "1": (2, 2), "True": (3, 2)}


def test_labels_that_come_and_go_take_bounded_memory():
    board = StreamMetrics()
    for n in range(5000):
        board.add(outcomes_of(["kept", f"brief {n}"], [0, 1], [0, 0]))
    assert (board.count, board.accuracy) == (10_000, 0.5)
    assert len(board.state()["labels"]) < 1100


def test_many_kinds_of_mistake_take_bounded_memory():
    board = StreamMetrics()
    pairs = range(200 * 200)
    board.add(outcomes_of(list(range(200)), [n // 200 for n in pairs], [n % 200 for n in pairs]))
    assert len(json.dumps(board.state())) < 120_000
    assert board.lifetime()["macro_f1"] == pytest.approx(1 / 200)


def test_more_mistakes_raise_an_alarm_and_fewer_do_not(caplog):
    board = StreamMetrics(None, "adwin")
    board.add(alternating(4000, 3))
    board.add(alternating(4000, 11))
    assert board.alarms == 0
    board.add(alternating(4000, 2))
    [alarm] = board.latest_alarms
    assert 8000 < alarm.example < 8200
    assert alarm.before < 0.15 and alarm.after > 0.4
    assert "drift: errors rose" in caplog.text
    assert reloaded(reloaded(board), "adwin").alarms == 1


def test_a_run_of_one_label_is_not_drift():
    board = StreamMetrics(None, "adwin")
    board.add(alternating(4000, 11))
    board.add(outcomes_of(["a", "b"], [1] * 4000, [0, 1] * 2000))
    assert board.alarms == 0


def test_what_a_detector_must_be_told_again_is_bounded():
    board = StreamMetrics(None, "adwin")
    board.add(alternating(80_000, 7))
    assert len(board.state()["drift"]["history"]) < 1024


async def test_the_engine_counts_alarms_across_a_restart(tmp_path):
    texts, labels = made_up(1500, ("a", "b"))
    for answers in (labels, ["a" if label == "b" else "b" for label in labels[:300]]):
        async with Engine(NaiveBayes(), snapshot=tmp_path / "m", drift="adwin") as engine:
            assert engine.metrics.alarms == 0
            for text, label in zip(texts, answers, strict=False):
                await engine.learn(text, label)
    assert (engine.metrics.alarms, engine.metrics.count) == (1, 1800)


@pytest.mark.parametrize("count", [2**63, -1, 1e308, None])
def test_a_saved_count_of_mistakes_that_is_out_of_range_is_refused(count):
    board = StreamMetrics()
    board.add(NaiveBayes().test_then_learn(["a", "a"], ["x", "y"]))
    state = board.state()
    state["lifetime"]["pairs"][2] = count
    with pytest.raises(SnapshotError, match="out of range"):
        StreamMetrics(state)
