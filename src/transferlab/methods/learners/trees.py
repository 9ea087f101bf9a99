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

FEW_ROWS = 500
"""Up to this many, thresholds are drawn at random, which smooths the steps between rows."""
MOST_ROWS_FOR_A_TREE = 150_000


class Options(LearnerOptions):
    encoding: ClassVar[Encoding] = "raw"
    takes_starting_scores: ClassVar[bool] = True

    rounds: int | None = Field(None, ge=1, description="By default 150, or 70 to correct a model.")
    learning_rate: float | None = Field(None, gt=0, description="By default it follows the rows.")
    leaves: int | None = Field(None, ge=2, description="Of each tree; by default, as the rows do.")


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
    settings = _settings(problem, weights, options) | {"objective": objective}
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
    rounds = options.rounds or (150 if start is None else 70)
    booster = lightgbm.train(settings, rows, rounds, keep_training_booster=True)
    text = File("trees.txt", booster.model_to_string().encode())
    return Trees(text, objective, unit, level if start is None else 0.0)


def _objective(problem: Problem, start: np.ndarray | None) -> str:
    """Amounts that vary widely, such as counts and prices, tend to be products of their causes."""
    labels = problem.labels
    if problem.classes:
        return "binary" if problem.classes == 2 else "multiclass"
    varies_widely = labels.min() >= 0 and labels.std() > labels.mean() / 2
    return "poisson" if varies_widely and start is None else "l2"


def _settings(problem: Problem, weights: np.ndarray, options: Options) -> dict[str, object]:
    rows, classes = len(weights), problem.classes or 0
    few = rows <= FEW_ROWS
    return {
        "num_class": classes if classes > 2 else 1,
        "learning_rate": options.learning_rate or (0.05 if few or classes else 0.08),
        "num_leaves": options.leaves or int(np.clip(rows**0.5 / 3, 4, 63)),
        "min_data_in_leaf": int(np.clip(rows / 20, 1, 10 if rows < 2000 else 20)),
        "min_data_in_bin": 1 if few else 3,
        "extra_trees": few,
        "feature_fraction_bynode": 0.6,
        "bagging_fraction": min(1.0, MOST_ROWS_FOR_A_TREE / rows),
        "bagging_freq": 5,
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
