"""Imports point one way, so that any module can be read without those above it."""

import ast
from collections import Counter
from graphlib import TopologicalSorter

import pytest

from tests.support.study_folder import ROOT

LAYERS = [
    "cli",
    "pipeline",
    "report",
    "studies",
    "comparison",
    "evaluation",
    "model",
    "methods",
    "features",
    "datasets",
]
FILES = {
    ".".join(file.relative_to(ROOT / "src").with_suffix("").parts): file
    for file in (ROOT / "src/transferlab").rglob("*.py")
}


def imported_by(module):
    """Also inside functions, and for type checking only."""
    names = set()
    for node in ast.walk(ast.parse(FILES[module].read_bytes())):
        if isinstance(node, ast.ImportFrom):
            names |= {node.module, *(f"{node.module}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
    return names & FILES.keys()


@pytest.mark.parametrize("layer", LAYERS[1:])
def test_no_layer_imports_one_above_it(layer):
    above = LAYERS[: LAYERS.index(layer)]
    modules = [module for module in FILES if module.split(".")[1] == layer]
    assert modules
    pairs = [(module, other) for module in modules for other in imported_by(module)]
    assert [pair for pair in pairs if pair[1].split(".")[1] in above] == []


def test_no_class_name_is_used_twice_but_those_that_every_plug_in_has():
    nodes = (node for file in FILES.values() for node in ast.walk(ast.parse(file.read_bytes())))
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert {name for name, uses in names.items() if uses > 1} == {"Options", "Objective"}


def test_there_is_no_circle_of_imports():
    graph = {module: imported_by(module) for module in FILES}
    assert "transferlab.jobs" in graph["transferlab.evaluation.loop"]
    TopologicalSorter(graph).prepare()  # a CycleError names the circle
