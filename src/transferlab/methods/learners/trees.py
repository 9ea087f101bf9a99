"""Gradient-boosted trees (LightGBM), with settings that follow the number of rows."""

from dataclasses import dataclass
from functools import cached_property
from types import ModuleType
from typing import Any, ClassVar

import numpy as np
from pydantic import Field
from scipy import sparse

from transferlab.errors import TransferlabError
from transferlab.features.matrix import Matrix
from transferlab.methods.options import LearnerOptions
from transferlab.methods.predictor import Predictor, as_outputs, class_scores
from transferlab.methods.problem import Problem
from transferlab.options import Encoding
from transferlab.parts import File

FEW_ROWS, MANY_ROWS = 500, 2000
MOST_ROWS_FOR_A_TREE = 150_000


class Options(LearnerOptions):
    encoding: ClassVar[Encoding] = "raw"
    takes_starting_scores: ClassVar[bool] = True

    rounds: int | None = Field(None, ge=1, description="Trees; for many classes, for each one.")
    learning_rate: float | None = Field(None, gt=0, description="How much of each tree is added.")
    leaves: int | None = Field(None, ge=2, description="Of each tree.")
    random_thresholds: bool | None = Field(
        None, description="Smooths the steps between rows. By default, up to 500 rows."
    )


@dataclass(frozen=True)
class Trees(Predictor):
    model: File
    """In LightGBM's text format."""
    objective: str
    unit: float
    level: float

    @property
    def is_calibrated(self) -> bool:
        return True

    @cached_property
    def _booster(self) -> Any:
        return _lightgbm().Booster(model_str=self.model.content.decode())

    def scores(self, features: Matrix) -> np.ndarray:
        found = self._booster.predict(_as_taken(features), raw_score=True)
        outputs = np.reshape(found, (features.shape[0], -1))
        if self.objective == "binary":
            return class_scores(outputs / 2)
        return self.level + self.unit * (
            np.exp(outputs) if self.objective == "poisson" else outputs
        )


def fit(
    problem: Problem, weights: np.ndarray, options: Options, start: np.ndarray | None = None
) -> Trees:
    lightgbm = _lightgbm()
    if start is not None and problem.classes == 2:
        start = 2 * as_outputs(start)
    objective = _objective(problem, start)
    settings = _settings(problem, options, objective, corrects=start is not None)
    # LightGBM's labels have single precision, and its penalties are meant for a size near 1.
    level, unit = 0.0, 1.0
    if objective == "poisson":
        unit = float(problem.labels.mean())
    elif objective == "l2":
        level, unit = float(problem.labels.mean()), float(problem.labels.std()) or 1.0
        start = None if start is None else (start - level) / unit
    rows = lightgbm.Dataset(
        _as_taken(problem.features),
        (problem.labels - level) / unit,
        weight=weights / weights.mean(),
        init_score=start if start is None or start.shape[1] > 1 else start[:, 0],
        categorical_feature=list(problem.categorical),
        params=settings,
    )
    booster = lightgbm.train(settings, rows, keep_training_booster=True)
    text = File("trees.txt", booster.model_to_string().encode())
    return Trees(text, objective, unit, level if start is None else 0.0)


def _objective(problem: Problem, start: np.ndarray | None) -> str:
    """Amounts that vary widely, such as counts and prices, tend to be products of their causes."""
    labels = problem.labels
    if problem.classes:
        return "binary" if problem.classes == 2 else "multiclass"
    varies_widely = labels.min() >= 0 and labels.std() > labels.mean() / 2
    return "poisson" if varies_widely and start is None else "l2"


def _settings(
    problem: Problem, options: Options, objective: str, corrects: bool
) -> dict[str, object]:
    rows, classes = len(problem.labels), problem.classes or 0
    few, many = rows <= FEW_ROWS, rows >= MANY_ROWS
    smooth = few if options.random_thresholds is None else options.random_thresholds
    # Random thresholds need more tries; and some hundred numbers bear finer steps than classes.
    deep, fine = smooth and not few, not (few or many or classes)
    return {
        "objective": objective,
        "num_class": classes if classes > 2 else 1,
        "num_iterations": options.rounds or (70 if corrects else 300 if deep or fine else 150),
        "learning_rate": options.learning_rate
        or (0.08 if deep or (many and not classes) else 0.05),
        "num_leaves": options.leaves or int(np.clip(rows**0.5 / (1 if deep else 3), 4, 63)),
        "min_data_in_leaf": 3 if deep else 5 if fine else 20 if many else min(rows // 20 or 1, 10),
        "min_data_in_bin": 1 if few else 3,
        "extra_trees": smooth,
        "feature_fraction_bynode": 1.0 if deep else 0.6,
        "bagging_fraction": 0.7 if fine and not deep else min(1.0, MOST_ROWS_FOR_A_TREE / rows),
        "bagging_freq": 5 if many else 1,
        "poisson_max_delta_step": 0.1,
        "lambda_l2": 1.0,
        "max_cat_to_onehot": 32,
        "feature_pre_filter": False,
        "seed": problem.random_state % 2**31,
        # So that the number of cores changes no result.
        "num_threads": 1,
        "force_col_wise": True,
        "deterministic": True,
        "verbosity": -1,
    }


def _as_taken(features: Matrix) -> Matrix:
    return sparse.csr_matrix(features) if sparse.issparse(features) else features


def _lightgbm() -> ModuleType:
    """Imported late, since it brings scikit-learn and pandas with it."""
    try:
        import lightgbm
    except OSError as error:
        raise TransferlabError(
            "LightGBM cannot load OpenMP. Install it: `brew install libomp` on macOS, or libgomp."
        ) from error
    return lightgbm
