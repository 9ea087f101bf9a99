"""All that `compare` has to say. The command and the Python call both get it from here."""

from dataclasses import replace
from typing import Any

import numpy as np

from transferlab.comparison import wording
from transferlab.comparison.backbone_findings import about_pretraining, about_ranking
from transferlab.comparison.outcome import Outcome
from transferlab.comparison.prepared import PreparedData
from transferlab.comparison.question import Question
from transferlab.comparison.scorer import Scorer
from transferlab.comparison.testing import score_test
from transferlab.comparison.unlabelled.new_rows import NewRows
from transferlab.comparison.verdict import Findings, judge
from transferlab.datasets.user_files.names import listed
from transferlab.model.model import Model


def conclude(
    question: Question,
    prepared: PreparedData,
    outcome: Outcome,
    model: Model,
    new: NewRows | None,
    test: Any = None,
) -> Findings:
    examples = prepared.examples
    scorer = Scorer.of(examples, question.metric)
    findings = judge(outcome, scorer, examples, question.margin)
    notices = [*findings.notices, *_unpredictable(prepared, model)]
    notices += [
        f"{name} is compared but cannot be recommended: its model cannot be saved, since {reason}."
        for name, trial in outcome.trials.items()
        if (reason := trial.not_saved)
    ]
    notices += wording.about_fetching(question)
    if test is not None:
        score, remarks = score_test(test, question.layout, model, scorer, prepared)
        findings, notices = replace(findings, test=score), notices + remarks
    backbones, ranked = about_ranking(
        prepared.ranking, question.backbones, scorer.metric, "the target"
    )
    summary = wording.in_words(findings, scorer, examples) + about_pretraining(outcome, scorer)
    return replace(
        findings,
        backbones=backbones,
        label_first=new.places_to_label if new else [],
        notices=notices,
        data=wording.about_data(prepared, question, question.folding.source_rows(examples)),
        summary=summary + ranked,
    )


def _unpredictable(prepared: PreparedData, model: Model) -> list[str]:
    """A class that the model does not even find in that class's own training rows."""
    examples = prepared.examples
    if not examples.classes:
        return []
    rows = examples.labelled
    decisions = model.decide(model.assess(prepared.cases(rows))[0])
    found = decisions[decisions == examples.labels[rows]]
    if not (lost := np.setdiff1d(np.arange(examples.classes), found).tolist()):
        return []
    names = listed(examples.class_names[number] for number in lost)
    return [f"The model cannot predict {names}: too few rows, or no column sets them apart."]
