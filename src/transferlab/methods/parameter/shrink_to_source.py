"""A target model that is regularised toward the source's model instead of toward zero, against
concept shift. With the linear learner this is the adaptive SVM of Yang et al. (2007).

It is hypothesis transfer: it needs the source's model, but not its rows.
"""

from typing import ClassVar

import numpy as np
from pydantic import Field

from transferlab.methods.instance import source_only
from transferlab.methods.learning import LearningOptions
from transferlab.methods.predictor import WeightedSum
from transferlab.methods.problem import Problem

SOURCE_COST_FOR_CLASSES = 0.02


class Options(LearningOptions):
    family: ClassVar[str] = "parameter"
    needs_starting_scores: ClassVar[bool] = True

    trust: float = Field(0.5, ge=0, description="The share of the source's model to shrink toward.")
    source_cost: float | None = Field(
        None,
        gt=0,
        description=f"The `cost` of the source's model; for classes, {SOURCE_COST_FOR_CLASSES}.",
    )


def fit(problem: Problem, options: Options) -> WeightedSum:
    default = SOURCE_COST_FOR_CLASSES if problem.target.is_categorical else None
    cost = options.source_cost or default
    settings = source_only.Options(learner=options.learner).model_copy(update={"cost": cost})
    prior, target = source_only.fit(problem, settings), problem.rows(problem.is_target)
    start = options.trust * prior.scores(target.features)
    correction = options.learn(target, target.weights(0), start)
    return WeightedSum([prior, correction], np.array([options.trust, 1]))
