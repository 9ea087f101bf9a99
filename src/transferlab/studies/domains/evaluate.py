"""The job that fits one method on every split of a task, and scores it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from transferlab.evaluation.metrics import error_rate, root_mean_squared_error
from transferlab.evaluation.splits import Split, repeat_numbers
from transferlab.features.counts import Counts
from transferlab.methods.boosting.ensemble import Boosted
from transferlab.methods.choice import Choice
from transferlab.methods.problem import Declined, Problem
from transferlab.methods.trust import source_trust
from transferlab.model.recipe import Recipe, Training
from transferlab.progress import track
from transferlab.storage import write_json
from transferlab.studies.domains.count import CountWords
from transferlab.studies.domains.details import DETAILS_FILE, BoostingRecord, Details
from transferlab.studies.domains.prepare import ReadDomains
from transferlab.studies.domains.protocol import (
    BudgetUnmet,
    Rows,
    shuffled_metric,
    with_shuffled_source,
)
from transferlab.studies.evaluation import Evaluation, Scores
from transferlab.studies.jobs import Context


@dataclass(frozen=True)
class Attempt:
    predictions: np.ndarray
    boosting: Callable[[], BoostingRecord] | None = None
    """Makes the record of a boosted model's rounds."""
    chosen: str | None = None


class FitAndScore(Evaluation):
    data: ReadDomains
    features: CountWords
    budgets: Sequence[float]
    are_counts: bool
    """Whether a budget is a number of labelled rows, and not their ratio to the source's."""
    shuffled: Sequence[float]
    """The shares of the source's labels to shuffle."""
    repeats: int
    source_rows: int | None

    def run(self, context: Context) -> None:
        task, repeats = self.data.name, repeat_numbers(self.seed, self.repeats)
        rows = Rows.read(context.folders[self.data], context.folders[self.features])
        metric, score = ("error", error_rate) if rows.classes else ("rmse", root_mean_squared_error)
        scores, details = Scores(self.method), Details(boosting=None, chosen=[], skipped={})
        cases = list(product(self.budgets, repeats))
        for budget, repeat in track(cases, "splits"):
            try:
                split = self._draw(rows, repeat, budget)
            except BudgetUnmet as reason:
                details["skipped"][str(budget)] = str(reason)
                for share in self.shuffled:
                    scores.decline(task, budget, shuffled_metric(metric, share), str(reason))
                continue
            clean = rows.training(split, repeat, self.method.options.transductive)
            test = rows.counts.rows(split.test)
            for share in self.shuffled:
                training = with_shuffled_source(clean, share) if share else clean
                name = shuffled_metric(metric, share)
                try:
                    attempt = self.attempt(context, training, split, test)
                except Declined as reason:
                    scores.decline(task, budget, name, str(reason))
                    continue
                value = score(rows.labels[split.test], attempt.predictions)
                scores.add(task, budget, repeat, name, value, len(split.test))
                if attempt.boosting and not details["boosting"]:
                    details["boosting"] = attempt.boosting()
                if attempt.chosen:
                    details["chosen"].append((budget, attempt.chosen))
        scores.write(context.output)
        write_json(context.output / DETAILS_FILE, details)

    def attempt(self, context: Context, training: Training, split: Split, test: Counts) -> Attempt:
        fitted, problem = Recipe(self.method.module, self.method.options).fit(training)
        model = fitted.predictor
        return Attempt(
            fitted.predict(test),
            partial(_boosting, model, problem, split) if isinstance(model, Boosted) else None,
            model.chosen if isinstance(model, Choice) else None,
        )

    def _draw(self, rows: Rows, repeat: int, budget: float) -> Split:
        if self.are_counts:
            return rows.draw_count(self.data.name, repeat, int(budget), self.source_rows)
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
