"""A target model that is shrunk toward the source's model instead of toward zero.

This is the adaptive SVM of Yang et al. (2007). It needs the old model, but not the old rows.
"""

from pydantic import Field

from transferlab.methods.instance import source_only
from transferlab.methods.linear.design import LinearModel
from transferlab.methods.options import LinearOptions
from transferlab.methods.problem import Problem


class Options(LinearOptions):
    trust: float = Field(0.5, ge=0, description="The share of the source's model to shrink toward.")
    source_cost: float | None = Field(
        None, gt=0, description="The `cost` of the source's model. For classes, 0.02 by default."
    )


def fit(problem: Problem, options: Options) -> LinearModel:
    source_cost = options.source_cost or (0.02 if problem.classes else None)
    old = source_only.fit(problem, source_only.Options(cost=source_cost))
    target = problem.rows(problem.is_target)
    design = target.design
    # A regression's level is left to the target rows.
    intercepts = (
        -(target.features @ old.coefficients).mean(axis=0) if old.numeric else old.intercepts
    )
    offsets = options.trust * (target.features @ old.coefficients + intercepts)
    weights = target.weights(0)
    costs = weights * target.cost(options.cost, weights, offsets=offsets) / design.variance
    change = design.model(design.solver(offsets=offsets).solve(costs))
    return LinearModel(
        change.coefficients + options.trust * old.coefficients,
        change.intercepts + options.trust * intercepts,
        old.numeric,
    )
