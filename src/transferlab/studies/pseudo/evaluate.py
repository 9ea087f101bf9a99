"""The job that trains one method of a `pseudo-tasks` study on one split, and scores it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from transferlab.datasets.dataset import Dataset
from transferlab.evaluation.loop import Estimator, EvaluateTask, Prediction, Validation
from transferlab.evaluation.splitters import Split
from transferlab.jobs import Context
from transferlab.methods.multitask.options import ClassifierTraining, PseudoOptions
from transferlab.model.method import Method

if TYPE_CHECKING:  # so that a baseline's key does not cover the generator
    from transferlab.studies.pseudo.generate import GeneratePseudoTasks

HELD_OUT_EVERY = 5
WEIGHTS_FILE = "network.safetensors"


class EvaluatePseudoTasks(EvaluateTask):
    stage = "train"

    method: Method[PseudoOptions]
    trainings: Sequence[ClassifierTraining]
    """One for each of the method's settings, as are the `pseudo_tasks`."""
    pseudo_tasks: Sequence[GeneratePseudoTasks | None]

    @property
    def neural(self) -> bool:
        return self.method.options.trains_network

    def estimator(self, context: Context) -> PseudoTaskEstimator:
        return PseudoTaskEstimator(self.method, self.trainings, self.pseudo_tasks, context)

    def metric(self, dataset: Dataset) -> str:
        return "balanced_accuracy"

    def column(self, dataset: Dataset, split: Split) -> str:
        """The papers on Caltech-101 call the mean over classes simply the accuracy."""
        return "accuracy"


@dataclass
class PseudoTaskEstimator(Estimator):
    method: Method[PseudoOptions]
    trainings: Sequence[ClassifierTraining]
    pseudo_tasks: Sequence[GeneratePseudoTasks | None]
    context: Context

    def fit(self, dataset: Dataset, split: Split, setting: int) -> Any:
        """An `ImageClassifier`; or another model, with `scores(images, values)` or `predict`."""
        import torch

        from transferlab.methods.checkpoints import CheckpointFile
        from transferlab.methods.multitask.pseudo.classifier import ImageProblem

        options, kept = self.method.settings[setting].options, self.context.checkpoints
        rows = np.r_[split.train, split.unlabelled] if options.uses_unlabelled else split.train
        images, values = self._inputs(dataset, rows, setting, mirrored=True)
        problem = ImageProblem(
            images,
            torch.from_numpy(dataset.labels[split.train]).to(self.context.device),
            dataset.target.width,
            values,
            self.trainings[setting],
            split.repeat,
            # A sweep's fit has fewer rows than the final one.
            CheckpointFile(kept, f"{setting}.{len(split.train)}") if kept else None,
        )
        return self.method.code.fit(problem, options)

    def fit_predict(self, dataset: Dataset, split: Split, setting: int) -> Prediction:
        from transferlab.methods.multitask.pseudo.classifier import ImageClassifier

        model = self.fit(dataset, split, setting)
        images, values = self._inputs(dataset, split.test, setting, mirrored=False)
        given = images, None if values is None else values[0]
        if isinstance(model, ImageClassifier):
            (self.context.output / WEIGHTS_FILE).write_bytes(model.weights.content)
            scores = model.class_scores(images).cpu().numpy()
        elif hasattr(model, "scores"):
            scores = model.scores(*given).cpu().numpy()
        else:
            scores = dataset.target.encode(model.predict(*given).cpu().numpy())
        return Prediction({dataset.target.name: scores})

    def validation(self, dataset: Dataset, split: Split) -> Validation:
        """On every fifth labelled image of each class. Their order is random already."""
        labels, held_out = dataset.labels[split.train], np.zeros(len(split.train), bool)
        for label in np.unique(labels):
            held_out[np.flatnonzero(labels == label)[::HELD_OUT_EVERY]] = True
        inner = replace(split, train=split.train[~held_out], test=split.train[held_out])
        return Validation([inner], "a fifth of the labelled images", "accuracy")

    def _inputs(self, dataset: Dataset, rows: np.ndarray, setting: int, mirrored: bool) -> Any:
        """The rows' images at the network's size, and their pseudo-task values or None."""
        import torch

        from transferlab.methods.multitask.pseudo.classifier import resized

        pixels, job = dataset.table.pixels.values, self.pseudo_tasks[setting]
        images = resized((pixels[row] for row in rows), self.trainings[setting].network)
        if job is None:
            return images.to(self.context.device), None
        values = torch.from_numpy(self.context.result(job).of(rows, mirrored))
        return images.to(self.context.device), values.to(self.context.device)
