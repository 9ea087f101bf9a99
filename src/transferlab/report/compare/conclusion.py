"""All that `compare` has to say. The command and the Python call both get it from here."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from transferlab.comparison.adapting import Adaptation
from transferlab.comparison.findings import (
    Findings,
    InterpolationScore,
    SourceVerdict,
    ValidationScheme,
    judge,
)
from transferlab.comparison.label_first import FeatureSpace, label_first
from transferlab.comparison.leaks import find_leaks
from transferlab.comparison.outcome import Outcome
from transferlab.comparison.preparation import Prepared
from transferlab.comparison.scorer import Scorer
from transferlab.comparison.shift import UnlabelledFindings, judge_without_labels
from transferlab.comparison.testing import score_test
from transferlab.datasets.dataset import Dataset
from transferlab.datasets.user_files.names import listed
from transferlab.jobs import Context
from transferlab.model.model import Model
from transferlab.report.compare import sentences, shift_sentences
from transferlab.studies.compare import AdaptationSummary, BlendSummary


@dataclass(frozen=True)
class NewRows:
    """What the model makes of the `--unlabelled` rows."""

    predictions: np.ndarray
    frame: pd.DataFrame
    """As `predict` prints them, after each one's `row` or `path`, by their rows in the data set."""
    label_first: np.ndarray
    space: FeatureSpace

    @classmethod
    def of(cls, prepared: Prepared, model: Model, unadapted: np.ndarray | None = None) -> "NewRows":
        """A row is also uncertain where the model's prediction is not the `unadapted` one."""
        dataset, rows = prepared.dataset, prepared.dataset.to_predict
        predictions, unfamiliar = model.assess(cases := prepared.cases(rows))
        places = {"row" if dataset.columns else "path": [*map(dataset.places.short, rows.tolist())]}
        frame = pd.DataFrame(places | model.columns(cases, predictions, unfamiliar), rows)
        space = FeatureSpace.of(prepared, model.blend.members[0].features)
        both = predictions if unadapted is None else (predictions + unadapted) / 2
        return cls(predictions, frame, label_first(dataset, space, both), space)


@dataclass(frozen=True)
class Conclusion:
    findings: Findings | UnlabelledFindings
    prepared: Prepared
    model: Model
    scorer: Scorer
    methods: pd.DataFrame
    """Each one's score, its loss and its weight, from the least loss."""
    new: NewRows | None


def conclude(summary: BlendSummary | AdaptationSummary, context: Context, test: Any) -> Conclusion:
    """`test` is the path or the data frame of the test rows, if there are any."""
    prepared = summary.preparation.read(context)
    dataset = prepared.dataset
    findings: Findings | UnlabelledFindings
    if isinstance(summary, BlendSummary):
        outcome, model = context.result(summary.outcome), context.result(summary.model)
        scorer, methods = outcome.scorer, _methods(outcome)
        new = NewRows.of(prepared, model) if len(dataset.to_predict) else None
        findings = _judged(summary, context, dataset)
        notices = _unpredictable(prepared, model) + [
            f"{name} is compared but cannot be recommended: its model cannot be saved, since {why}."
            for name, why in outcome.not_saved.items()
        ]
    else:
        adaptation = context.result(summary.adaptation)
        model, scorer, methods = adaptation.model, adaptation.scorer, _on_source(adaptation)
        new, notices = NewRows.of(prepared, model, adaptation.unadapted_predictions), []
        findings = judge_without_labels(adaptation, dataset, new.space, new.predictions)
    if missing := summary.backbone_not_fetched:
        notices.append(f"{missing} could not be fetched, so text is only counted, not embedded.")
    if test is not None:
        score, remarks = score_test(test, summary.layout, model, scorer, dataset)
        findings, notices = replace(findings, test=score), notices + remarks
    say = sentences.Phrasing.of(dataset, scorer)
    if isinstance(findings, Findings):
        in_folds = summary.splitter.source_rows(dataset)
        lines = sentences.in_words(findings, say, model.horizon) + sentences.about_pretraining(
            outcome
        )
    else:
        in_folds, lines = (
            len(scorer.first),
            shift_sentences.about_model(findings, adaptation, say, dataset.unit),
        )
        lines += shift_sentences.about_shift(findings.shift, dataset.unit)
    backbones, ranked = sentences.about_ranking(prepared, scorer.metric)
    leaks = find_leaks(dataset, scorer.target, scorer.name)
    findings = replace(
        findings,
        leaks=leaks,
        positive=sentences.positive_class(scorer),
        backbones=backbones,
        label_first=list(map(dataset.places.short, new.label_first.tolist())) if new else [],
        notices=findings.notices + notices,
        data=sentences.about_data(prepared, in_folds),
        summary=sentences.about_leaks(leaks, scorer.metric) + lines + ranked,
    )
    return Conclusion(findings, prepared, model, scorer, methods, new)


def _judged(summary: BlendSummary, context: Context, dataset: Dataset) -> Findings:
    names, layout = summary.source_names, summary.layout
    found = judge(context.result(summary.outcome), dataset, summary.margin, max(len(names), 1))
    each, kept = {1: (found.verdict, found.loss_gain)}, [1]
    if summary.judged_sources:
        judged = context.result(summary.judged_sources)
        each, kept = dict(judged.verdicts), judged.kept
    sources = [
        SourceVerdict(name, *each.get(n, ("inconclusive", 0.0)), found.source_is_used and n in kept)
        for n, name in enumerate(names, 1)
    ]
    validation = ValidationScheme()
    if layout and layout.time:
        validation = ValidationScheme("forward", layout.time, layout.horizon)
    elif layout and layout.group:
        validation = ValidationScheme("groups", layout.group)
    near = context.result(summary.interpolating).expected if summary.interpolating else None
    return replace(
        found,
        validation=validation,
        interpolation=InterpolationScore(near.score, near.interval) if near else None,
        sources=sources,
        more_labels=None if validation.kind == "groups" else found.more_labels,
    )


def _methods(outcome: Outcome) -> pd.DataFrame:
    scorer, weights = outcome.scorer, outcome.recommended.weights
    notes = {name: f"cannot be saved: {why}" for name, why in outcome.not_saved.items()}
    rows = [
        (name, scorer.score(found), scorer.loss(found), weights.get(name, 0.0), notes.get(name, ""))
        for name, found in outcome.predictions.items()
    ]
    rows.sort(key=lambda row: row[2])
    rows += [
        (name, np.nan, np.nan, 0.0, f"declined: {why}") for name, why in outcome.declined.items()
    ]
    return pd.DataFrame(rows, columns=["method", scorer.name, "loss", "weight", "note"])


def _on_source(adaptation: Adaptation) -> pd.DataFrame:
    scorer = adaptation.scorer
    rows = [
        (name, scorer.score(found), scorer.loss(found), float(name == adaptation.model.method))
        for name, found in adaptation.on_source.items()
    ]
    return pd.DataFrame(
        rows, columns=["method", f"{scorer.name}_on_source", "loss_on_source", "weight"]
    )


def _unpredictable(prepared: Prepared, model: Model) -> list[str]:
    """A class that the model does not even find in that class's own training rows."""
    if not (names := model.class_names):
        return []
    rows = prepared.dataset.labelled
    decisions = model.target.decode(model.assess(prepared.cases(rows))[0])
    found = set(decisions[decisions == prepared.dataset.labels[rows]].tolist())
    lost = [names[n] for n in np.unique(prepared.dataset.labels[rows]).tolist() if n not in found]
    problem = (
        f"The model cannot predict {listed(lost)}: too few rows, or no column sets them apart."
    )
    return [problem] if lost else []
