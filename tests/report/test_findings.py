from dataclasses import replace

import pytest

from tests.support.scores import results_of
from transferlab.report.domains.section import course
from transferlab.report.findings import task_findings
from transferlab.report.guide import guide


def test_gains_over_a_reference_are_not_called_transfer():
    results = replace(results_of(pooled=[0.1], tradaboost=[0.15]), reference="pooled")
    gains = {c.method: (c.baseline, round(c.verdict.gain, 2)) for c in results.comparisons}
    assert gains == {"target-only": ("pooled", -0.11), "tradaboost": ("pooled", -0.05)}
    assert "pooled has error 0.09" in task_findings(results)[0]
    assert {c.verdict.outcome for c in results.transfers} == {"helps"}


@pytest.mark.parametrize(
    ("errors", "words"),
    [
        ([0.1, 0.3, 0.3], "loses its lead near ratio 1.4"),
        ([0.1, 0.1, 0.1], "leads at every budget"),
        ([0.3, 0.1, 0.1], "leads from ratio 2"),
        ([0.3, 0.3, 0.3], "never leads"),
    ],
)
def test_the_course_of_a_method_as_labels_grow(errors, words):
    assert course(results_of(tradaboost=errors), "t", "tradaboost") == words


def test_the_guide_places_each_method_once_by_the_family_that_it_declares():
    families = {"mine": "unheard of", "pseudo-labels": "self-training", "pooled": "pooling"}
    families |= {"a+b": "few-shot", "all": "shared-network"}
    gains = [
        {"method": name, "family": family, "transductive": name == "pseudo-labels"}
        for name, family in families.items()
    ]
    assert [row[:3] for row in guide([{"gains": gains}] * 2).rows] == [
        ["no transfer", "inductive", "target-only"],
        ["instance", "inductive", "pooled"],
        ["instance", "transductive", "pseudo-labels"],
        ["few-shot", "inductive", "a+b"],
        ["multi-task", "inductive", "all"],
        ["other", "inductive", "mine"],
    ]
