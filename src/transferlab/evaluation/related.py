"""Predictions of a split's related labels, for use as features.

A training row's prediction must come from a model that has not seen that row, as a new row's does.
"""

from dataclasses import dataclass
from hashlib import sha256

import numpy as np

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.sampling import generator, stratified_folds
from transferlab.evaluation.splitters import unrelated
from transferlab.features.blocks import FeatureBlocks
from transferlab.methods import related_labels
from transferlab.methods.problem import Declined
from transferlab.model.recipe import Fitted, Recipe, Training
from transferlab.options import LearnerEntry

FOLDS, FEWEST_ROWS = 3, 6
# If the other rows are at least this share of the main label's, they alone train the model. One fit
# then serves every fold.
ENOUGH_OTHERS = 0.5


@dataclass(frozen=True)
class RelatedLabels:
    dataset: Dataset
    blocks: FeatureBlocks
    rows: np.ndarray
    """Those whose labels may be learnt from."""
    own: np.ndarray
    """Those of them that the main label is learnt from."""
    fits: dict[str, Fitted]

    def __call__(self, learner: LearnerEntry) -> tuple[Fitted, np.ndarray]:
        """A model of the related labels, and out-of-fold scores for the `own` rows."""
        dataset, own = self.dataset, self.own
        rows = np.sort(self.rows[dataset.has_related_label[self.rows]])
        if len(rows) < FEWEST_ROWS:
            raise Declined("too few rows have a related label")
        others = unrelated(dataset, rows, own)
        if len(others) >= max(ENOUGH_OTHERS * (len(rows) - len(others)), FEWEST_ROWS):
            model = self._fit(others, learner)
            return model, model.scores(self.blocks.rows(own))
        model = self._fit(rows, learner)
        scores = np.zeros((len(own), sum(target.width for target in dataset.targets[1:])))
        for fold in stratified_folds(0 * own, dataset.groups[own], FOLDS, generator("related")):
            if len(rest := unrelated(dataset, rows, own[fold])):
                scores[fold] = self._fit(rest, learner).scores(self.blocks.rows(own[fold]))
        return model, scores

    def _fit(self, rows: np.ndarray, learner: LearnerEntry) -> Fitted:
        dataset = self.dataset
        pairs = zip(dataset.targets[1:], dataset.label_columns[1:], strict=True)
        target, labels = related_labels.Outputs.of([(one, own[rows]) for one, own in pairs])
        key = sha256(rows.tobytes() + labels.tobytes() + repr(learner).encode()).hexdigest()
        if key not in self.fits:
            every = np.ones(len(rows), bool)
            training = Training(
                self.blocks.rows(rows), labels, every, dataset.groups[rows], target, 0
            )
            recipe = Recipe(related_labels.__name__, related_labels.Options(learner=learner))
            self.fits[key] = recipe.fit(training)[0]
        return self.fits[key]
