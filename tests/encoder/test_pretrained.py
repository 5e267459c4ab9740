"""Real pretrained models, from the Hugging Face hub, and the commands that use them."""

import json
import shutil
import subprocess
import sys

import huggingface_hub
import numpy as np
import pytest
from commands import call
from encoders import REAL
from safetensors.numpy import load_file, save_file
from support import write_examples

from streamtext import Blend, ConfigError, load
from streamtext.encoder import files, pretrained
from streamtext.encoder.encoder import Encoder

pytestmark = pytest.mark.compiled_only

FOOD = ["pizza with cheese", "a bowl of soup", "fresh bread and butter", "grilled fish for dinner"]
SPORT = ["he scored a goal", "tennis final today", "the marathon winner", "our team won the match"]
TEXTS, LABELS = FOOD + SPORT, ["food"] * 4 + ["sport"] * 4
UNSEEN = ["spaghetti carbonara", "basketball playoffs", "chocolate cake", "hockey league"]


@pytest.fixture(scope="module")
def encoder():
    return Encoder(REAL, threads=2)


@pytest.fixture
def folder(encoder, tmp_path):
    return shutil.copytree(files.find(REAL, download=False).folder, tmp_path / "copy")


@pytest.fixture
def no_download(encoder, monkeypatch):
    monkeypatch.setattr(huggingface_hub, "snapshot_download", lambda *_, **__: pytest.fail("asked"))


def test_our_graph_agrees_with_an_exported_one(encoder):
    texts = [*TEXTS, "Ünïcode 你好 😀", "very long " * 5000]
    cosines = (encoder(texts) * Encoder("Xenova/all-MiniLM-L6-v2")(texts)).sum(axis=1)
    assert cosines.min() > 0.99


def test_a_vector_depends_on_its_text_alone(encoder):
    assert np.array_equal(encoder(TEXTS)[3], Encoder(REAL, threads=1)(TEXTS[3:4])[0])


def test_texts_are_prepared():
    text = "@bob it\\u2019s &lt;3 https://t.co/x a@b.c \ud83d \\ud83d\\ude00"
    assert pretrained.prepared(text) == "@user it’s <3 http a@b.c \ufffd 😀"


def test_a_snapshot_follows_the_weights_not_the_name(folder, no_download):
    model = Blend(encoder=folder)
    model.learn_many(TEXTS, LABELS)
    saved = model.to_bytes()
    assert load(saved).predict_many(UNSEEN) == ["food", "sport"] * 2
    assert load(saved, encoder=REAL).answer_many(UNSEEN) == model.answer_many(UNSEEN)
    weights = load_file(folder / files.SAFETENSORS)
    weights["embeddings.LayerNorm.bias"] = weights["embeddings.LayerNorm.bias"] + 0.01
    save_file(weights, folder / files.SAFETENSORS)
    with pytest.raises(ConfigError, match="has other weights"):
        load(saved)
    shutil.rmtree(folder)
    with pytest.raises(ConfigError, match="copy is not on this machine"):
        load(saved)


def test_a_snapshot_starts_no_download(no_download):
    model = Blend(encoder=REAL)
    model.settings = {**model.settings, "encoder": "someone/else"}
    with pytest.raises(ConfigError, match="someone/else is not on this machine"):
        load(model.to_bytes())


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("config.json", '{"model_type": "own", "auto_map": {}}', "Pass any other as a function"),
        ("modules.json", '[{"type": "own.Dense"}]', "own.Dense module"),
        ("1_Pooling/config.json", '{"pooling_mode_max_tokens": true}', "pools neither"),
        ("model.safetensors", "cut short", "cannot be used"),
    ],
)
def test_a_model_that_we_cannot_run_is_refused(folder, name, content, message):
    (folder / name).write_text(content)
    with pytest.raises(ConfigError, match=message):
        Blend(encoder=folder)


def test_a_mistyped_folder_is_named(tmp_path):
    with pytest.raises(ConfigError, match="missing is no folder"):
        Blend(encoder=tmp_path / "missing")


def test_the_commands_learn_answer_and_distil(tmp_path):
    teacher, student, texts = (
        tmp_path / "teacher.json",
        tmp_path / "student.json",
        tmp_path / "t.txt",
    )
    examples = write_examples(tmp_path / "examples.jsonl", TEXTS, LABELS)
    texts.write_text("\n".join(UNSEEN))
    call(
        "learn",
        examples,
        "--model",
        teacher,
        "--encoder",
        REAL,
        "--describe",
        "food=a, b = c",
        "--describe",
        "sport=games and athletes",
    )
    assert load(teacher).settings["describe"]["food"] == "a, b = c"
    assert REAL in call("inspect", teacher).output
    replies = call("predict", texts, "--model", teacher, "--explain").stdout.splitlines()
    assert json.loads(replies[1])["explanation"][0]["feature"] == "(encoder)"
    assert "labelled 4 texts" in call("distill", texts, "--model", teacher, "--out", student).output
    assert "exists" in call("distill", texts, "--model", teacher, "--out", student, status=2).output
    assert (
        "has none"
        in call("distill", texts, "--model", student, "--out", tmp_path / "x", status=2).output
    )
    script = (
        "import sys; sys.modules['numpy'] = None; from streamtext import load\n"
        f"print(load({str(student)!r}).predict_many({UNSEEN})); load({str(teacher)!r})"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.strip() == str(["food", "sport"] * 2)
    assert "pip install '.[encoder]'" in result.stderr
    report = json.loads(call("evaluate", examples, "--encoder", REAL, "--json").stdout)
    assert (report["algorithm"], report["examples"]) == ("blend", 8)


def test_clusters_follow_meaning(tmp_path):
    (path := tmp_path / "texts.txt").write_text("\n".join(TEXTS))
    arguments = ("--clusters", 2, "--encoder", REAL, "--entity-texts", 0, "--json")
    groups = json.loads(call("analyze", path, *arguments).stdout)["clusters"]
    assert sorted(len(set(group["typical"]) & set(FOOD)) for group in groups) == [0, 3]
