"""Cross-validating one method, for its scores on the rows that each fold held out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from transferlab.datasets.dataset import Dataset
from transferlab.errors import TransferlabError
from transferlab.evaluation.loop import Evaluated, EvaluateTask, Prediction, evaluate
from transferlab.evaluation.recipes import FeatureJobs, RecipeEstimator
from transferlab.evaluation.scores import Scores
from transferlab.evaluation.splitters import Split
from transferlab.jobs import Context, Job
from transferlab.model.method import Method
from transferlab.model.recipe import Fitted, fit_source_alone
from transferlab.options import MethodOptions
from transferlab.parts import CannotBeSaved, pack


@dataclass(frozen=True)
class OutOfFold:
    """One method's scores, sorted by round and then by row. A round need not test every row."""

    rows: np.ndarray
    rounds: np.ndarray
    units: np.ndarray
    scores: np.ndarray
    is_calibrated: bool = False
    not_saved: str = ""
    """Why its model cannot be saved, and so cannot be recommended."""
    declined: str = ""
    """If there are no scores, why."""

    @classmethod
    def of(cls, method: str, target: str, folds: Sequence[Evaluated]) -> "OutOfFold":
        found = [fold.prediction for fold in folds if fold.prediction]
        if len(found) < len(folds):
            none = np.empty(0)
            return cls(none, none, none, none, declined=max(fold.declined for fold in folds))
        splits, scores = (
            [fold.split for fold in folds],
            np.vstack([p.scores[target] for p in found]),
        )
        if not np.isfinite(scores).all():
            raise TransferlabError(f"{method} gave scores that are not finite numbers")
        rows = np.concatenate([split.test for split in splits])
        rounds = np.concatenate([np.full(len(split.test), split.round) for split in splits])
        units = np.concatenate([split.units for split in splits])
        order = np.lexsort((rows, rounds))
        return cls(
            rows[order],
            rounds[order],
            units[order],
            scores[order],
            all(one.details["is_calibrated"] for one in found),
            max(one.details["not_saved"] for one in found),
        )

    def then(self, other: "OutOfFold") -> "OutOfFold":
        """With another seed's rounds after its own."""
        if self.declined or other.declined:
            return self if self.declined else other
        return replace(
            self,
            rows=np.r_[self.rows, other.rows],
            rounds=np.r_[self.rounds, other.rounds + self.rounds[-1] + 1],
            units=np.r_[self.units, other.units],
            scores=np.r_[self.scores, other.scores],
        )


@dataclass
class FoldEstimator(RecipeEstimator):
    checks_saving: bool = True

    def fit(self, dataset: Dataset, split: Split, setting: int) -> Fitted:
        if self.method.is_source_alone:
            recipe = self.method.settings[setting].recipe
            return fit_source_alone(self.training(dataset, split), recipe)
        return super().fit(dataset, split, setting)

    def fit_predict(self, dataset: Dataset, split: Split, setting: int) -> Prediction:
        fitted = self.fit(dataset, split, setting)
        details = {
            "is_calibrated": fitted.predictor.is_calibrated,
            "not_saved": why_not_saved(fitted) if self.checks_saving else "",
        }
        self.checks_saving = bool(self.method.sweep)  # without one, every fold's model is alike
        return Prediction(self.predict(fitted, dataset, split), details)

    def out_of_fold(self, dataset: Dataset, splits: Sequence[Split]) -> OutOfFold:
        folds = list(evaluate(replace(self, checks_saving=False), dataset, splits))
        return OutOfFold.of(self.method.name, dataset.target.name, folds)


def why_not_saved(fitted: Fitted) -> str:
    try:
        pack(fitted.predictor)
        if fitted.source_model:
            pack(fitted.source_model.predictor)
    except CannotBeSaved as reason:
        return str(reason)
    return ""


def uses_source(method: Method[MethodOptions]) -> bool:
    return method.options.uses_source or method.features == "source"


def scored_dataset(context: Context, data: Job[Dataset], sample: Job[np.ndarray] | None) -> Dataset:
    """With no target, only a `sample` of the source's rows is cross-validated."""
    dataset = context.result(data)
    return dataset.with_labels_only(context.result(sample)) if sample else dataset


@dataclass
class FoldScores(Scores):
    out_of_fold: OutOfFold | None = None


class CrossValidate(EvaluateTask):
    features: FeatureJobs
    sample: Job[np.ndarray] | None

    @property
    def neural(self) -> bool:
        return bool(self.features.embeddings)

    def estimator(self, context: Context) -> FoldEstimator:
        return FoldEstimator(self.method, self.features.read(context))

    def dataset(self, context: Context) -> Dataset:
        return scored_dataset(context, self.data, self.sample)

    def metric(self, dataset: Dataset) -> str:
        """A fold has too few rows for the metrics that go by classes."""
        return "accuracy" if "accuracy" in dataset.target.metrics else super().metric(dataset)

    def column(self, dataset: Dataset, split: Split | None = None) -> str:
        return self.metric(dataset) + "_on_source" * bool(self.sample)

    def run(self, context: Context) -> FoldScores:
        dataset = self.dataset(context)
        splits = self.splitter.splits(dataset, self.seed)
        folds = list(evaluate(self.estimator(context), dataset, splits))
        # It is given only rows that really have no label, never the rows that it is tested on.
        scores = FoldScores.of(
            self.method, transductive=False, uses_source=uses_source(self.method)
        )
        scores.out_of_fold = OutOfFold.of(self.method.name, dataset.target.name, folds)
        for fold in folds:
            self.record(scores, self.task, dataset, fold)
        return scores


def out_of_fold(context: Context, jobs: Sequence[CrossValidate]) -> dict[str, OutOfFold]:
    """By method, over all its seeds."""
    found: dict[str, OutOfFold] = {}
    for job in jobs:
        scores, name = context.result(job), job.method.name
        assert isinstance(scores, FoldScores) and scores.out_of_fold
        found[name] = found[name].then(scores.out_of_fold) if name in found else scores.out_of_fold
    return found
