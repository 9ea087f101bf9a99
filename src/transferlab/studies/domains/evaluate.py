"""The job that fits one method on every split of a task, and scores it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from transferlab.datasets.sampling import generator
from transferlab.evaluation.loop import Evaluation, Scores
from transferlab.evaluation.metrics import error_rate, root_mean_squared_error
from transferlab.evaluation.selection import validation_curve
from transferlab.evaluation.splits import Split, repeat_numbers
from transferlab.evaluation.verdicts import jackknife
from transferlab.features.blocks import FeatureBlocks
from transferlab.jobs import Context
from transferlab.methods.boosting.ensemble import Boosted
from transferlab.methods.choice import Choice
from transferlab.methods.problem import Declined, Problem
from transferlab.methods.trust import source_trust
from transferlab.model.method import Method
from transferlab.model.recipe import Recipe, Training
from transferlab.options import MethodOptions
from transferlab.progress import track
from transferlab.storage import read_json, write_arrays, write_json
from transferlab.studies.domains.details import DETAILS_FILE, BoostingRecord, Details
from transferlab.studies.domains.features import Features
from transferlab.studies.domains.imbalance import Imbalance, imbalanced_metric, thinned
from transferlab.studies.domains.prepare import CLASSES_FILE, ORIGIN_ROWS, ReadDomains
from transferlab.studies.domains.protocol import (
    BudgetKind,
    BudgetUnmet,
    Rows,
    shuffled_metric,
    with_shuffled_source,
)
from transferlab.studies.originals import StoredOriginals

EFFECTS_FILE = "unit_effects.npz"
"""For each metric at a budget of 0, the test rows' `jackknife` effects on its score."""


@dataclass(frozen=True)
class Attempt:
    predictions: np.ndarray
    boosting: Callable[[], BoostingRecord] | None = None
    """Makes the record of a boosted model's rounds."""
    chosen: str | None = None


@dataclass(frozen=True)
class Case:
    """One fit."""

    split: Split
    metric: str
    shuffled: float

    @property
    def variant(self) -> str:
        return self.metric.partition("_")[2]


class FitAndScore(Evaluation):
    data: ReadDomains
    features: Features
    budgets: Sequence[float]
    budget_kind: BudgetKind
    shuffled: Sequence[float]
    """The shares of the source's labels to shuffle."""
    imbalance: Sequence[Imbalance]
    repeats: int
    source_rows: int | None
    originals: StoredOriginals | None = None

    @property
    def neural(self) -> bool:
        return self.originals is not None

    def run(self, context: Context) -> None:
        task, repeats = self.data.name, repeat_numbers(self.seed, self.repeats)
        rows = Rows.read(context.folders[self.data], context.folders[self.features])
        if self.originals:
            own = self.originals.read(context).rows(
                np.load(context.folders[self.data] / ORIGIN_ROWS)
            )
            rows = replace(rows, counts=replace(rows.counts, originals=own))
        metric, score = ("error", error_rate) if rows.classes else ("rmse", root_mean_squared_error)
        scores, details = Scores(self.method), Details(boosting=None, chosen=[], skipped={})
        classes = read_json(context.folders[self.data] / CLASSES_FILE)
        effects: dict[str, np.ndarray] = {}
        # With no labels to draw, a seed has only one repeat.
        draws = [(b, repeat) for b in self.budgets for repeat in (repeats if b else repeats[:1])]
        for budget, repeat in track(draws, "splits"):
            try:
                drawn = self._draw(rows, repeat, budget)
            except BudgetUnmet as reason:
                details["skipped"][str(budget)] = str(reason)
                for share in self.shuffled:
                    scores.decline(task, budget, shuffled_metric(metric, share), str(reason))
                continue
            for case in self._cases(rows, drawn, metric, repeat):
                split = case.split
                training = rows.training(split, repeat, self.method.options.transductive)
                if case.shuffled:
                    training = with_shuffled_source(training, case.shuffled)
                # The report shows the choices of the main runs only.
                record = Scores(self.method) if case.variant else scores
                try:
                    chosen = replace(self, method=self._choose(record, budget, training))
                    attempt = chosen.attempt(context, training, split, rows.counts.rows(split.test))
                except Declined as reason:
                    scores.decline(task, budget, case.metric, str(reason))
                    continue
                truth, found = rows.labels[split.test], np.ravel(attempt.predictions)
                tested = len(split.test) if budget else len(np.unique(rows.groups[split.test]))
                scores.add(task, budget, repeat, case.metric, score(truth, found), tested)
                scores.keep(task, budget, repeat, split.test, truth, found, classes, case.variant)
                if not budget:
                    losses = found != truth if rows.classes else (found - truth) ** 2
                    effects[case.metric] = jackknife(losses, *rows.units(split), not rows.classes)
                if attempt.boosting and not details["boosting"]:
                    details["boosting"] = attempt.boosting()
                if attempt.chosen and case.metric == metric:
                    details["chosen"].append((budget, attempt.chosen))
        scores.write(context.output)
        write_json(context.output / DETAILS_FILE, details)
        if 0 in self.budgets:
            write_arrays(context.output / EFFECTS_FILE, **effects)

    def _cases(self, rows: Rows, split: Split, metric: str, repeat: int) -> list[Case]:
        cases = [Case(split, shuffled_metric(metric, share), share) for share in self.shuffled]
        for imbalance in self.imbalance if rows.classes and not len(split.labelled) else ():
            random = generator(self.data.name, repeat, imbalance)
            test = split.test[thinned(rows.labels[split.test], imbalance, random)]
            cases.append(Case(replace(split, test=test), imbalanced_metric(metric, imbalance), 0))
        return cases

    def _choose(self, scores: Scores, budget: float, training: Training) -> Method[MethodOptions]:
        if not (sweep := self.method.sweep):
            return self.method
        curve = validation_curve([Recipe(one.module, one.options) for one in sweep], training)
        return scores.choose(self.data.name, budget, training.seed, sweep, curve)

    def attempt(
        self, context: Context, training: Training, split: Split, test: FeatureBlocks
    ) -> Attempt:
        fitted, problem = Recipe(self.method.module, self.method.options).fit(training)
        model = fitted.predictor
        return Attempt(
            fitted.predict(test),
            partial(_boosting, model, problem, split) if isinstance(model, Boosted) else None,
            model.chosen if isinstance(model, Choice) else None,
        )

    def _draw(self, rows: Rows, repeat: int, budget: float) -> Split:
        if not budget:
            return rows.draw_none(self.data.name, repeat, self.source_rows)
        if self.budget_kind != "ratio":
            draw = rows.draw_count if self.budget_kind == "labels" else rows.draw_each
            return draw(self.data.name, repeat, int(budget), self.source_rows)
        return rows.draw(self.data.name, repeat, budget, self.source_rows)


def _boosting(model: Boosted, problem: Problem, split: Split) -> BoostingRecord:
    assert model.record
    order, weights = source_trust(model, model.record, problem)
    return {
        "target_errors": model.record.target_errors.tolist(),
        "source_shares": model.record.source_shares.tolist(),
        "rows": split.source[order].tolist(),
        "weights": weights[order].round(6).tolist(),
    }
