"""Options that people can find: grouped help, --config and completion."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest
from commands import call

from streamtext import load
from streamtext.cli import COMMANDS, main

pytestmark = pytest.mark.compiled_only


@pytest.fixture(autouse=True)
def reviews(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("r.csv").write_text("body,stars\ngreat fun,5\nvery dull,1\nso so,3\n")


def configured(text, *arguments, status=0):
    Path("c.toml").write_text(text)
    return call("learn", "r.csv", "--config", "c.toml", *arguments, status=status)


def test_help_is_in_titled_groups():
    groups = dict(re.findall(r"^(\w[\w ]+):\n((?:  .*\n)+)", call("serve", "--help").output, re.M))
    assert "--tls-ca" in groups["Kafka connection"]
    assert "--reply-topic" in groups["Topics"]
    assert "--token" in groups["HTTP"]
    assert "--text-field" in groups["Records"]
    assert "--algorithm" in groups["Model"]
    assert "--config" in groups["Options"]


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_example_has_its_own_options(name):
    (example,) = re.findall(r"Example:\n  (.*)", call(name, "--help").output)
    program, command, *words = shlex.split(example)
    assert (program, command) == ("streamtext", name)
    parameters = main.get_command(click.Context(main), name).params
    assert len({parameter.name for parameter in parameters}) == len(parameters)
    assert {word for word in words if word[:2] == "--"} <= {o for p in parameters for o in p.opts}


def test_a_file_sets_options_of_every_kind():
    configured(
        '\ufeffmodel = "m.json"\ntext_field = "body"\nlabel-field = "stars"\nngrams = 3\n'
        'exact-labels = true\nno-shuffle = true\nchar-ngrams = 3\nhttp = "for serve"\n'
        'labels = ["good", "bad"]\n'
        '[learn]\nngrams = 1\nlabel-map = { 5 = "good", 1 = "bad", 3 = "" }\n'
        "[evaluate]\nngrams = 2\n"
    )
    model = load("m.json")
    assert model.labels == {"good": 1, "bad": 1}
    assert (model.features.ngrams, model.features.char_ngrams) == (1, (3, 3))
    assert model.settings["exact_labels"] is True
    Path("c.toml").write_text('model = "m.json"')
    assert "good" in call("--config", "c.toml", "inspect").output


def test_the_command_line_and_the_environment_win(monkeypatch):
    monkeypatch.setenv("STREAMTEXT_LABEL_FIELD", "stars")
    configured('model = "no.json"\ntext-field = "body"\nlabel-field = "no"', "--model", "m.json")
    assert load("m.json").examples == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('text-feild = "a"', "did you mean text-field?"),
        ('[learn]\nhttp = "a"', "http is no option of learn"),
        ("overwrite = true", "overwrite is no option that a file can set"),
        ("ngrams = 2.5", "--ngrams"),
        ('again = "no"', "again takes either true or false"),
        ("sheet = true", "sheet takes a value"),
        ('labels = ["a,b"]', "cannot hold a comma"),
        ("model = m.json", "c.toml is not TOML"),
    ],
)
def test_a_wrong_file_is_named(text, message):
    assert message in configured(text, "--model", "m.json", status=2).output


def test_bash_completes_commands_options_and_values():
    script = call("completion", "bash").output
    for words in ("le", "learn --text-f", "learn --algorithm bl"):
        script += f"""
            COMP_WORDS=(streamtext {words}); COMP_CWORD={len(words.split())}; COMPREPLY=()
            _streamtext_completion streamtext; echo "${{COMPREPLY[@]}}"
        """
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    output = subprocess.check_output(["bash", "-c", script], env=os.environ | {"PATH": path})
    assert output.split() == [b"learn", b"--text-field", b"blend"]
