"""The source keeps to the layers in pyproject.toml, and has no import cycle."""

import ast
import graphlib
import subprocess
import sys
from pathlib import Path

import grimp
import pytest

pytestmark = pytest.mark.compiled_only

ROOT = Path(__file__).parents[1]


def test_the_layers_hold():
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


def test_there_is_no_cycle():
    graph = grimp.build_graph("streamtext", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(graph.modules) > 100


def test_every_class_says_what_it_is():
    silent = [
        f"{path.name}: {node.name}"
        for path in (ROOT / "streamtext").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.ClassDef) and not ast.get_docstring(node)
    ]
    assert silent == []
