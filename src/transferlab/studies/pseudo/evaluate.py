"""The job that trains one method on one split, and scores it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from transferlab.datasets.targets.classes import ClassTarget
from transferlab.evaluation.loop import Evaluation
from transferlab.evaluation.scores import Scores, ValidationCurve
from transferlab.jobs import Context
from transferlab.methods.multitask.options import ClassifierTraining, PseudoOptions
from transferlab.model.method import Method
from transferlab.storage import read_arrays
from transferlab.studies.array_file import read_rows
from transferlab.studies.pseudo.protocol import ImageSplit, SplitRule, held_out_places, split_images

if TYPE_CHECKING:
    from transferlab.studies.pseudo.generate import GenerateTasks
    from transferlab.studies.pseudo.prepare import ReadPictures


@dataclass(frozen=True)
class Setup:
    """What one setting of a method needs besides its options."""

    training: ClassifierTraining
    values: GenerateTasks | None


class TrainAndScore(Evaluation):
    stage = "train"

    method: Method[PseudoOptions]
    setups: Sequence[Setup]
    """One for each of the method's settings."""
    data: ReadPictures
    task: str
    split: SplitRule

    @property
    def neural(self) -> bool:
        return self.method.options.trains_network

    def run(self, context: Context) -> Scores:
        data = read_arrays(context.folders[self.data] / "labels.npz")
        split, scores = split_images(data, self.split), Scores.of(self.method)
        case, best = (self.task, self.split.budget, self.seed), 0
        if sweep := self.method.sweep:
            known = data["labels"][split.labelled]
            target = ClassTarget.numbered(len(data["class_names"]))
            held_out = held_out_places(known)
            tried = [self._scores(context, data, split, n, held_out) for n in range(len(sweep))]
            curve = ValidationCurve(
                "accuracy",
                "a fifth of the labelled images",
                [_mean_accuracy(one.argmax(axis=1), known[held_out]) for one in tried],
                [float(target.smooth_losses(one, known[held_out]).mean()) for one in tried],
            )
            best = sweep.index(scores.choose(*case, sweep, curve))
        found = self._scores(context, data, split, best).argmax(axis=1)
        truth = data["labels"][split.test]
        scores.add(*case, "accuracy", _mean_accuracy(found, truth), len(truth))
        scores.keep(*case, split.test, truth, found, data["class_names"].tolist())
        return scores

    def _scores(
        self,
        context: Context,
        data: Mapping[str, np.ndarray],
        split: ImageSplit,
        number: int,
        held_out: np.ndarray | None = None,
    ) -> np.ndarray:
        """Fits that setting, and gives the test images, or the `held_out` ones, class scores."""
        import torch
        from torch.nn import functional

        from transferlab.methods.checkpoints import CheckpointFile, read_tensors, write_tensors
        from transferlab.methods.multitask.pseudo.classifier import INPUT_SIDES, ImageProblem

        options, setup = self.method.settings[number].options, self.setups[number]
        device, side = context.device, INPUT_SIDES[setup.training.network]

        def images(rows: np.ndarray) -> torch.Tensor:
            full = map(torch.from_numpy, read_rows(context.folders[self.data] / "images.npy", rows))
            small = [
                functional.adaptive_avg_pool2d(image[None].float(), side).byte() for image in full
            ]
            return torch.cat(small).to(device)

        fitted = np.ones(len(split.labelled), bool) if held_out is None else ~held_out
        unlabelled = len(split.unlabelled) if options.uses_unlabelled else 0
        values = scored_values = None
        if setup.values:
            stored = read_tensors(context.folders[setup.values] / "values.safetensors", device)
            parts = stored["labelled"][:, fitted], stored["unlabelled"][:, :unlabelled]
            values = torch.cat(parts, dim=1)
            scored_values = (
                stored["test"][0] if held_out is None else stored["labelled"][0, held_out]
            )
        problem = ImageProblem(
            images(np.r_[split.labelled[fitted], split.unlabelled[:unlabelled]]),
            torch.from_numpy(data["labels"][split.labelled[fitted]]).to(device),
            len(data["class_names"]),
            values,
            setup.training,
            self.seed,
            CheckpointFile(context.checkpoints, "latest" if held_out is None else f"trial{number}")
            if context.checkpoints
            else None,
        )
        model = self.method.code.fit(problem, options)
        if options.trains_network and held_out is None:
            write_tensors(context.output / "network.safetensors", model.network.state_dict())
        scored = split.test if held_out is None else split.labelled[held_out]
        if not hasattr(model, "scores"):  # a plug-in's model may give only the classes
            classes = model.predict(images(scored), scored_values).cpu().numpy()
            return np.asarray(np.eye(problem.classes)[classes])
        return np.asarray(model.scores(images(scored), scored_values).cpu().numpy())


def _mean_accuracy(found: np.ndarray, truth: np.ndarray) -> float:
    """The mean over classes."""
    return float(np.mean([(found[truth == label] == label).mean() for label in np.unique(truth)]))
