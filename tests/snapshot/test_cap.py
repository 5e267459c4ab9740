"""A snapshot loads whole under the cap that it was saved with."""

import pytest

from streamtext import ConfigError, Engine, NaiveBayes, load
from streamtext.models.recipe import Recipe
from streamtext.models.settings import Settings


@pytest.mark.parametrize("algorithm", ["naive-bayes", "logistic", "blend"])
@pytest.mark.parametrize("labels", [9, 11, 17, 100])
def test_a_model_just_under_its_cap_loads_whole(algorithm, labels):
    model = Recipe(algorithm, "words", settings={"max_bytes": 1_000_000}).build()
    while model.examples < labels or model.bytes_used < 860_000:
        words = range(5 * model.examples, 5 * model.examples + (5 if labels < 20 else 1))
        model.learn_one(" ".join(f"w{n}" for n in words), model.examples % labels)
    loaded = load(model.to_bytes())
    assert not loaded.inexact
    assert (loaded.feature_count, loaded.bytes_used) == (model.feature_count, model.bytes_used)


async def test_an_engine_does_not_prune_a_snapshot_to_the_default_cap(tmp_path, monkeypatch):
    model = NaiveBayes("words")
    model.learn_one(" ".join(f"w{n}" for n in range(30_000)), "a")
    model.save(tmp_path / "model.json")
    monkeypatch.setattr(Settings, "max_bytes", 1_000_000)  # stands for the default
    with pytest.raises(ConfigError, match="max_bytes=512000000"):
        async with Engine(
            NaiveBayes("words", max_bytes=1_000_000), snapshot=tmp_path / "model.json"
        ):
            pass
    assert load(tmp_path / "model.json").feature_count == 30_000
