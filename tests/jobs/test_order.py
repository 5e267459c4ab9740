import random
import tracemalloc
from collections import Counter

import pytest

from streamtext.records.shuffle import in_long_runs, shuffled
from streamtext.stream.batch import Batch, Correction, Rejected


def drawn(count, weights, seed=0):
    return random.Random(seed).choices(range(len(weights)), weights, k=count)


@pytest.mark.parametrize("weights", [[1, 1], [1, 2, 3], [99, 1], [9999, 1], [1] * 77, [1]])
@pytest.mark.parametrize("count", [0, 1, 500, 20_000])
def test_a_random_order_has_no_long_runs(weights, count):
    assert not in_long_runs(drawn(count, weights))


@pytest.mark.parametrize(
    "labels",
    [
        sorted(drawn(40, [1, 1])),
        sorted(drawn(20_000, [99, 1])),
        sorted(drawn(2000, [1] * 77)),
        [n // 2000 % 3 for n in range(30_000)],
        [n // 50 % 2 for n in range(30_000)],
        drawn(20_000, [1, 1]) + [1] * 5000,
        [1] * 4096 + [0] * 4096,
        [["a", "b"]] * 50 + [["c"]] * 50,
    ],
)
def test_sorted_input_and_long_runs_are_found(labels):
    assert in_long_runs(iter(labels))


def in_batches(count, size, width=0):
    for start in range(0, count, size):
        numbers = range(start, min(count, start + size))
        yield Batch(
            [f"{n} {'x' * width}" for n in numbers],
            [n * 2 // count for n in numbers],
            [1.0 + n for n in numbers],
            trace=lambda index, start=start: (f"file:{start + index}", None),
        )


def flat(batches):
    return [
        (text, batch.labels[at], batch.weights[at], batch.trace(at)[0])
        for batch in batches
        for at, text in enumerate(batch.texts)
    ]


def test_each_example_comes_once_with_its_weight_and_origin_in_one_fixed_order():
    rows = flat(shuffled(in_batches(5000, 700), window_bytes=50_000))
    assert sorted(rows) == sorted(flat(in_batches(5000, 700)))
    assert rows == flat(shuffled(in_batches(5000, 33), window_bytes=50_000))
    assert rows != flat(shuffled(in_batches(5000, 700), seed=1, window_bytes=50_000))


def test_a_sorted_input_far_larger_than_the_window_is_mixed_throughout_in_bounded_memory():
    tracemalloc.start()
    shares = [
        Counter(batch.labels)[1] / len(batch.labels)
        for batch in shuffled(in_batches(20_000, 100, width=1000), window_bytes=1 << 20)
    ]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 0.35 < min(shares) <= max(shares) < 0.65
    assert peak < 6 << 20  # the input has 20 MB


def test_rejected_records_come_first_and_corrections_last():
    rejected, correction = Rejected("json", "bad"), Correction("unlearn", "a", "x")
    batch = Batch(["a", "b"], ["x", "y"], corrections=[(1, correction)], rejected=[rejected])
    first, middle, last = shuffled([batch])
    assert (first.rejected, sorted(middle.texts)) == ([rejected], ["a", "b"])
    assert last.corrections == [(0, correction)]
