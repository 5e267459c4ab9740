import random

import pytest

from streamtext import SourceError
from streamtext.snapshot import Positions, Span


@pytest.mark.parametrize("seed", range(10))
def test_positions_are_the_set_of_records_added(seed):
    chance = random.Random(seed)
    positions, learned = Positions({}), set()
    for _ in range(60):
        start = chance.randrange(80)
        span = Span("s", start, start + chance.randint(1, 6))
        if learned.isdisjoint(range(span.start, span.end)):
            positions.add(span)
            learned.update(range(span.start, span.end))
        else:
            with pytest.raises(SourceError, match="counted twice"):
                positions.add(span)
        ranges = positions.ranges("s")
        assert [n for start, end in ranges for n in range(start, end)] == sorted(learned)
        assert not any(end in learned for _, end in ranges)
        assert positions.next("s") == max(learned) + 1


def test_the_mark_is_that_of_the_last_record():
    positions = Positions({})
    for span in Span("s", 5, 9, "late"), Span("s", 0, 2, "early"), Span("s", 9, 10):
        positions.add(span)
    assert positions.spans() == [Span("s", 0, 2), Span("s", 5, 10, "late")]
    positions.forget("s")
    assert positions.next("s") is None


@pytest.mark.parametrize("bounds", [(3, 2), (-1, 2), (0, 2.0)])
def test_a_span_that_could_not_be_loaded_again_is_refused(bounds):
    with pytest.raises(ValueError, match="not a range"):
        Positions({}).add(Span("s", *bounds))
