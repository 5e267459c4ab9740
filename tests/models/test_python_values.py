"""What a data scientist passes without a thought."""

import gzip
import json

import numpy
import pytest

import streamtext
from streamtext import Blend, Features, NaiveBayes, SnapshotError, evaluate, load
from streamtext.snapshot import SnapshotFile


def test_numpy_numbers_are_settings_and_metadata():
    def trained(whole, real, array):
        features = Features.preset("social", min_df=whole(1), char_ngrams=(whole(2), whole(3)))
        model = Blend(features, l2=real(0.5), max_labels=whole(9), priors={whole(1): real(2)})
        metadata = {"likes": whole(3), "share": real(0.5), "tags": array([1, 2])}
        model.learn_many([("tea", metadata), "jam"], [whole(1), whole(2)], [whole(2), real(1)])
        assert len(model.answer("tea", top=whole(1)).probabilities) == 1
        json.dumps(evaluate(model, ["tea", "jam"] * 4, [1, 2] * 4, folds=whole(2)))
        return model

    ours, usual = trained(numpy.int64, numpy.float32, numpy.array), trained(int, float, list)
    assert load(ours.to_bytes()).settings == usual.settings
    assert (ours.features, ours.answer(("", {"tags": 2}))) == (
        usual.features,
        usual.answer(("", {"tags": 2})),
    )


def test_a_snapshot_named_gz_is_compressed(tmp_path):
    model, path = NaiveBayes(), tmp_path / "m.json.gz"
    for text in ("tea", "jam"):
        model.learn_one(text, text)
        model.save(path)
        model.save(path)  # which changes nothing, and so pushes out no earlier snapshot
    assert gzip.decompress(path.read_bytes()) == model.to_bytes()
    assert (load(path).examples, load(f"{path}.1").examples) == (2, 1)
    assert len(SnapshotFile(path).kept_positions()) == 2
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(SnapshotError, match="cut short"):
        load(path)
    assert SnapshotFile(path).read()["examples"] == 1


def test_recipe_is_public():
    assert streamtext.Recipe("svm").build().algorithm == "svm"


def test_the_docstring_says_how_to_change_one_feature_setting():
    assert 'Features.preset("social", min_df=2)' in Features.__doc__
    assert Features.preset("social", min_df=2).ngrams == NaiveBayes().features.ngrams
