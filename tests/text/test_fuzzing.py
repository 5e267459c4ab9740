import shutil
import subprocess
import sys
from pathlib import Path

import fuzzing
import pytest

import streamtext
from streamtext.models.algorithms import ALGORITHMS
from streamtext.version import compiled

SEEDS = 60


@pytest.mark.compiled_only
def test_compiled_and_interpreted_code_agree_on_any_unicode(tmp_path):
    if not compiled():
        pytest.skip("streamtext is not compiled")
    package = Path(streamtext.__file__).parent
    ignore = shutil.ignore_patterns("*.so", "*.pyd", "__pycache__")
    shutil.copytree(package, tmp_path / "streamtext", ignore=ignore)
    shutil.copy(fuzzing.__file__, tmp_path)
    shutil.copy(fuzzing.token_rules.__file__, tmp_path)
    program = (
        "import fuzzing, streamtext.version as v; "
        f"print(v.compiled(), *map(fuzzing.scanner_case, range({SEEDS})))"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert printed.split() == ["False", *map(fuzzing.scanner_case, range(SEEDS))]


def test_the_scanner_follows_the_plain_rules():
    for seed in range(300 if compiled() else 40):
        fuzzing.rules_case(seed)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_an_edited_snapshot_is_refused_or_works(algorithm):
    seeds = range(200) if compiled() else range(0, 480, 16)
    assert {fuzzing.loader_case(algorithm, seed) for seed in seeds} == {False, True}
