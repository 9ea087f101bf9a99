"""A scikit-learn estimator, or whatever else a plug-in returns, as a predictor."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from transferlab.datasets.targets.target import Target
from transferlab.features.matrix import Matrix, as_dense
from transferlab.methods.predictor import Predictor, class_scores
from transferlab.methods.trusted_types import trusted_types
from transferlab.parts import CannotBeSaved, File, is_built_in
from transferlab.process_state import keep_forks_working

LEAST_PROBABILITY = 1e-3


def as_predictor(model: Any, target: Target) -> Predictor:
    return (
        model
        if isinstance(model, Predictor) and is_built_in(model)
        else WrappedEstimator(model, target)
    )


@dataclass(frozen=True)
class WrappedEstimator(Predictor):
    tag = "estimator"

    model: Any
    """Anything with `predict`."""
    target: Target
    dense: bool = False
    """Whether sparse features must be made dense for it."""

    def __post_init__(self) -> None:
        keep_forks_working()
        # To scikit-learn None is one thread. LightGBM takes every core, despite any limit.
        if type(self.model).__module__ == "lightgbm.sklearn" and self.model.n_jobs is None:
            self.model.set_params(n_jobs=1)

    @property
    def is_classifier(self) -> bool:
        return self.target.is_categorical

    def scores(self, features: Matrix) -> np.ndarray:
        features, width = as_dense(features) if self.dense else features, self.target.width
        predictions = np.asarray(self.model.predict(features))
        if not self.target.is_categorical:  # it may give labels, or what they are encoded as
            is_encoded = predictions.size == len(predictions) * width
            return predictions.reshape(-1, width) if is_encoded else self.target.encode(predictions)
        predictions = predictions.ravel().astype(int)
        rows, found = np.arange(len(predictions)), self._decision_values(features)
        scores = np.zeros((len(rows), width))
        if found is not None:  # a class that had no training row has no column
            scores += found.min(axis=1, keepdims=True) + np.log(LEAST_PROBABILITY)
            scores[:, getattr(self.model, "classes_", slice(None))] = found
        # Its own prediction stands, even where it breaks a tie or sets a threshold of its own.
        wrong = scores.argmax(axis=1) != predictions if found is not None else rows >= 0
        scores[rows[wrong], predictions[wrong]] = scores[wrong].max(axis=1) + (
            1 if found is None else 1e-9
        )
        return scores

    def _decision_values(self, features: Matrix) -> np.ndarray | None:
        """Margins or log probabilities, if the model has any."""
        if hasattr(self.model, "scores"):
            return np.asarray(self.model.scores(features))
        if hasattr(self.model, "decision_function"):
            margins = np.reshape(self.model.decision_function(features), (features.shape[0], -1))
            if margins.shape[1] <= self.target.width:  # or else there is one for each pair
                return class_scores(margins / 2) if margins.shape[1] == 1 else margins
        if hasattr(self.model, "predict_proba"):
            return np.asarray(np.log(self.model.predict_proba(features) + LEAST_PROBABILITY))
        return None

    def state(self) -> dict[str, Any]:
        import skops.io

        try:
            content = skops.io.dumps(self.model)
        except Exception as error:  # it calls the model's own code, which may raise anything
            raise CannotBeSaved(f"skops cannot store its {type(self.model).__name__}") from error
        trusted_types(content)
        return super().state() | {"model": File("estimator.skops", content)}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        import skops.io

        content = state["model"].content
        return cls(**state | {"model": skops.io.loads(content, trusted=trusted_types(content))})
