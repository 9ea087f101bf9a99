"""Only what the source adds is called transfer."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from tests.support.problems import as_problem, domains
from tests.support.scores import results_of
from transferlab.errors import TransferlabError
from transferlab.methods.external import estimator
from transferlab.methods.instance import pooled, self_training, source_only, target_only
from transferlab.model.lineup import Lineup
from transferlab.options import MethodOptions
from transferlab.report.domains.credit import add_credit, with_uncredited
from transferlab.report.score_tables import gain_table


class Undeclared(MethodOptions):
    @property
    def transductive(self):
        return True


def lined_up(entries):
    lineup = Lineup.of(entries, [], "", "methods", None)
    return lineup.methods, lineup.baselines


def test_self_training_is_set_against_itself_without_the_source_and_that_against_its_learner():
    every, against = lined_up({"self-training": {"learner": "trees", "rounds": 3}})
    assert against == {
        "self-training": "target-only-self-training",
        "target-only-self-training": "target-only-trees",
        "target-only-trees": "target-only",
    }
    expected = self_training.Options(learner="trees", rounds=3, source_worth=0)
    assert every["target-only-self-training"].options == expected


def test_a_listed_baseline_is_used_only_if_its_settings_are_the_same():
    alone = {"use": "self-training", "source_worth": 0}
    assert lined_up({"self-training": {}, "mine": alone})[1]["self-training"] == "mine"
    _, against = lined_up({"self-training": {"rounds": 2}, "target-only-self-training": alone})
    assert against["self-training"] == "target-only-self-training-2"


def test_the_baseline_has_the_same_sweep_but_for_the_sources_weight():
    worths = {"source_worth": {"sweep": [5, 50]}}
    every, _ = lined_up({"self-training": worths | {"rounds": {"sweep": [1, 2]}}})
    sweep = every["target-only-self-training"].sweep
    assert [setting.values for setting in sweep] == [{"rounds": "1"}, {"rounds": "2"}]
    assert not lined_up({"self-training": worths})[0]["target-only-self-training"].sweep


def test_a_declared_baseline_that_still_uses_the_source_is_refused():
    class Careless(Undeclared):
        @property
        def without_source(self):
            return self

    with pytest.raises(TransferlabError, match="`without_source` of mine must have"):
        Lineup.of({"mine": {}}, [], "", "", None, further={"mine": ("methods.mine", Careless)})


def credited(options, **baselines):
    results = results_of(peeks=[0.05], forest=[0.05], noise=0.001)
    every = dict.fromkeys(results.methods, MethodOptions()) | {"peeks": options}
    results = with_uncredited(replace(results, baselines=baselines), every)
    add_credit(section := SimpleNamespace(findings=[], tables=[]), results, every)
    return results, section


def test_the_report_parts_the_sources_gain_from_that_of_the_unlabelled_rows():
    results, section = credited(self_training.Options(), peeks="forest")
    assert [(c.method, c.verdict.outcome) for c in results.transfers] == [("peeks", "equivalent")]
    assert [(row[3], row[-1]) for row in section.tables[0].rows] == [
        ("the source", "equivalent"),
        ("unlabelled rows", "helps"),
    ]
    assert "the source helps in 0 of 1" in section.findings[0]


def test_a_plug_in_that_declares_no_baseline_gets_no_credit_for_transfer():
    results, section = credited(Undeclared())
    assert not results.transfers
    assert "gain of peeks is not counted as transfer" in section.findings[0]
    assert "gain of peeks is not shown to be transfer" in gain_table(results).note


@pytest.mark.parametrize(("learner", "is_credited"), [("linear", True), ("trees", False)])
def test_a_source_s_model_is_credited_only_against_its_own_learner(learner, is_credited):
    results = replace(results_of(old=[0.1]), baselines={"old": "target-only"})
    options = {"target-only": target_only.Options(), "old": source_only.Options(learner=learner)}
    assert bool(with_uncredited(results, options).transfers) == is_credited


@pytest.mark.parametrize(
    ("method", "options"),
    [(source_only, {}), (pooled, {}), (estimator, {"rows": "pooled"})],
)
def test_the_same_rows_give_the_baseline_s_model_whichever_domain_they_are_in(method, options):
    features, labels, _, test, _ = domains(source=0, target=60)
    labels[:6] = 1  # so that the classes are weighted
    options, is_target = method.Options(**options), np.arange(60) < 2
    if method is source_only:
        features, labels = np.r_[features[:2], features], np.r_[labels[:2], labels]
        is_target = np.arange(62) < 2
    ours = method.fit(as_problem(features, labels, is_target), options)
    alone = as_problem(features[-60:], labels[-60:], np.ones(60, bool))
    theirs = target_only.fit(alone, target_only.Options(learner=options.baseline_learner))
    np.testing.assert_allclose(ours.scores(test), theirs.scores(test))
