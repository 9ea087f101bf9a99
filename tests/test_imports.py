"""Imports point one way, so that any layer can be read without those above it."""

import re

import pytest

from tests.support.study_folder import ROOT

LAYERS = [
    "cli",
    "pipeline",
    "studies",
    "report",
    "comparison",
    "model",
    "methods",
    "evaluation",
    "features",
    "datasets",
]


@pytest.mark.parametrize("layer", LAYERS[1:])
def test_no_layer_imports_one_above_it(layer):
    above = "|".join(LAYERS[: LAYERS.index(layer)])
    files = list((ROOT / "src/transferlab" / layer).rglob("*.py"))
    assert files
    assert [f for f in files if re.search(rf"transferlab\.({above})\b", f.read_text())] == []
