"""Any scikit-learn estimator. `learner: sklearn.svm.SVR` is short for this one."""

import json
from importlib import import_module
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from transferlab.errors import first_line
from transferlab.features.matrix import as_dense, is_too_large_to_densify
from transferlab.methods.options import LearnerOptions
from transferlab.methods.problem import Declined, Problem
from transferlab.methods.wrapped import WrappedEstimator


class Options(LearnerOptions):
    estimator: str = Field(
        "sklearn.linear_model.LogisticRegression",
        pattern=r"^\w+(\.\w+)+$",
        description="The class, with its module.",
    )
    settings: dict[str, Any] = Field({}, description="Arguments of its constructor.")

    @model_validator(mode="after")
    def _can_be_made(self) -> Self:
        json.dumps(self.settings, allow_nan=False, default=str)
        # scikit-learn itself checks its arguments only once it is fitted.
        if hasattr(model := self.make(), "_parameter_constraints"):
            model._validate_params()
        return self

    @property
    def takes_weights(self) -> bool:
        return takes(self.make(), "sample_weight")

    @property
    def imports(self) -> tuple[str, ...]:
        return (self.estimator,)

    def make(self) -> Any:
        module, _, name = self.estimator.rpartition(".")
        try:
            kind = getattr(import_module(module), name)
            if not (isinstance(kind, type) and hasattr(kind, "fit") and hasattr(kind, "predict")):
                raise TypeError("it is not a class with fit and predict")
            return kind(**{key: _with_integer_keys(value) for key, value in self.settings.items()})
        except (ImportError, AttributeError, TypeError) as error:
            raise ValueError(f"cannot make the estimator {self.estimator}: {error}") from error


def fit(problem: Problem, weights: np.ndarray, options: Options) -> WrappedEstimator:
    from sklearn.base import is_classifier
    from sklearn.utils import get_tags
    from sklearn.utils._param_validation import InvalidParameterError

    model, extra = options.make(), {}
    if is_classifier(model) != problem.target.is_categorical:
        raise Declined(f"{options.estimator} is not for this kind of label")
    dense = not isinstance(problem.features, np.ndarray) and not get_tags(model).input_tags.sparse
    if dense and is_too_large_to_densify(problem.features):
        raise Declined(f"{options.estimator} does not take sparse features, and these are too many")
    if model.get_params().get("random_state", 0) is None:
        model.set_params(random_state=problem.random_state)
    if takes(model, "is_target"):  # it weighs the domains by itself
        extra["is_target"] = problem.is_target
    elif takes(model, "sample_weight") and not np.allclose(weights, 1):
        extra["sample_weight"] = weights
    fitted = WrappedEstimator(model, problem.target, dense)
    labels = problem.labels
    if not problem.target.is_categorical:
        labels = problem.target.encode(labels)[:, 0 if problem.target.width == 1 else slice(None)]
    try:
        model.fit(as_dense(problem.features) if dense else problem.features, labels, **extra)
        fitted.predict(problem.features[:1])  # some find out only now that they have too few rows
    except InvalidParameterError:
        raise
    except ValueError as error:
        raise Declined(
            f"{options.estimator} cannot learn from these rows ({first_line(error)})"
        ) from error
    return fitted


def takes(model: Any, argument: str) -> bool:
    from sklearn.utils.validation import has_fit_parameter

    return bool(has_fit_parameter(model, argument))


def _with_integer_keys(value: object) -> object:
    """Settings travel as JSON, which turns the keys of `class_weight: {0: 5}` into text."""
    if not isinstance(value, dict):
        return value
    return {int(key) if str(key).isdecimal() else key: item for key, item in value.items()}
