"""Offline validators only: nothing here is built or run."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import lacking

from streamtext.cli import serve

DEPLOY = Path(__file__).parents[2] / "deploy"
FILES = [DEPLOY / "Dockerfile", DEPLOY / "compose.yaml", *DEPLOY.glob("kubernetes/*.yaml")]
UNIT = DEPLOY / "systemd" / "streamtext.service"

pytestmark = pytest.mark.compiled_only


def validate(program, *arguments, **environment):
    found = shutil.which(program, path=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    if not found:
        lacking(f"{program} is not installed")
    result = subprocess.run(
        [found, *arguments], capture_output=True, text=True, env=os.environ | environment
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result


def test_the_dockerfile():
    validate("hadolint", DEPLOY / "Dockerfile")


def test_the_compose_file():
    arguments = ["-f", DEPLOY / "compose.yaml", "config", "--format=json"]
    services = json.loads(validate("docker-compose", *arguments, STREAMTEXT_TOKEN="t").stdout)
    volumes = [service["volumes"][0]["source"] for service in services["services"].values()]
    assert len(set(volumes)) == 3


def test_the_kubernetes_manifests():
    result = validate("kubernetes-validate", "--strict", *DEPLOY.glob("kubernetes/*.yaml"))
    assert result.stdout.count(" passed ") == 5


def test_the_systemd_unit(tmp_path):
    # The validator wants the program to exist, and only warns of a setting that it does not know.
    unit = tmp_path / UNIT.name
    unit.write_text(UNIT.read_text().replace("/opt/streamtext/bin/streamtext", sys.executable))
    assert UNIT.name not in validate("systemd-analyze", "verify", unit).stderr


def test_every_variable_is_an_option_of_serve():
    text = "".join(file.read_text() for file in [*FILES, UNIT])
    used = set(re.findall(r"STREAMTEXT_[A-Z_]+", text))
    assert {"STREAMTEXT_MODEL"} < used <= {option.envvar for option in serve.command.params}
