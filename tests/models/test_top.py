import pytest

from streamtext import ConfigError, Engine, NaiveBayes


@pytest.fixture
def model():
    model = NaiveBayes()
    model.learn_many(["w", "x", "x y", "x y z"], ["none", "one", "two", "three"])
    return model


def test_top_keeps_the_likeliest_labels_in_order(model):
    whole, cut = model.answer("x y z"), model.answer("x y z", top=2)
    assert list(cut.probabilities) == ["three", "two"]
    assert cut.probabilities.items() < whole.probabilities.items()
    assert (cut.label, cut.probability) == (whole.label, whole.probability)
    assert model.answer("x y z", top=9).probabilities == whole.probabilities
    assert NaiveBayes().answer("x", top=3).probabilities == {}


@pytest.mark.parametrize(
    "options", [{"top": 0}, {"top": -1}, {"top": 1.5}, {"top": True}, {"min_confidence": 80}]
)
def test_wrong_options_are_named(model, options):
    with pytest.raises(ConfigError, match=next(iter(options))):
        model.answer("x", **options)


async def test_a_call_to_the_engine_has_its_own_options(model):
    engine = Engine(model, min_confidence=1.0)
    assert (await engine.predict("x y z")).unsure
    answer = await engine.predict("x y z", top=1, min_confidence=0)
    assert (list(answer.probabilities), answer.unsure) == (["three"], False)
    [answer] = await engine.predict_many(["x y z"], top=2)
    assert list(answer.probabilities) == ["three", "two"]
