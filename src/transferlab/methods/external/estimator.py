"""Any scikit-learn estimator, named in params.yaml, on the same features and splits."""

from importlib import import_module
from typing import Any, Literal

import numpy as np
from pydantic import Field, field_validator
from sklearn.base import is_classifier
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from transferlab.errors import TransferlabError
from transferlab.methods.options import SOURCE_WORTH
from transferlab.methods.problem import Declined, Problem
from transferlab.options import MethodOptions


class Options(MethodOptions):
    estimator: str = Field(
        "sklearn.linear_model.LogisticRegression",
        pattern=r"^\w+(\.\w+)+$",
        description="The class, with its module.",
    )
    settings: dict[str, Any] = Field({}, description="Arguments of its constructor.")
    rows: Literal["weighted", "pooled", "target"] = Field(
        "weighted",
        description="Both domains, weighted as in `weighted-pooled` or not; or the target.",
    )

    @property
    def uses_source(self) -> bool:
        return self.rows != "target"

    @field_validator("settings")
    @classmethod
    def _finite(cls, settings: dict[str, Any]) -> dict[str, Any]:
        import json  # here, since planning executes this class without the file's imports

        json.dumps(settings, allow_nan=False, default=str)
        return settings


def fit(problem: Problem, options: Options) -> Any:
    model = _build(options)
    if is_classifier(model) != bool(problem.classes):
        raise Declined(f"{options.estimator} is not for this kind of label")
    if model.get_params().get("random_state", 0) is None:
        model.set_params(random_state=problem.random_state)
    if options.rows == "target":
        problem = problem.rows(problem.is_target)
    if not isinstance(problem.features, np.ndarray) and not get_tags(model).input_tags.sparse:
        raise Declined(f"{options.estimator} does not take sparse features")
    if has_fit_parameter(model, "is_target"):
        return model.fit(problem.features, problem.labels, is_target=problem.is_target)
    if options.rows != "weighted" or problem.is_target.all():
        return model.fit(problem.features, problem.labels)
    if not has_fit_parameter(model, "sample_weight"):
        raise TransferlabError(
            f"{options.estimator} takes no weights; set rows to pooled or target"
        )
    return model.fit(problem.features, problem.labels, sample_weight=problem.weights(SOURCE_WORTH))


def _build(options: Options) -> Any:
    module, _, name = options.estimator.rpartition(".")
    try:
        kind = getattr(import_module(module), name)
        if not (isinstance(kind, type) and hasattr(kind, "fit") and hasattr(kind, "predict")):
            raise TypeError("it is not a class with fit and predict")
        return kind(**{key: _numbered(value) for key, value in options.settings.items()})
    except (ImportError, AttributeError, TypeError) as error:
        raise TransferlabError(f"cannot make the estimator {options.estimator}: {error}") from error


def _numbered(value: Any) -> Any:
    """Settings travel as JSON, which turns the keys of `class_weight: {0: 5}` into text."""
    if not isinstance(value, dict):
        return value
    return {int(key) if str(key).isdecimal() else key: item for key, item in value.items()}
