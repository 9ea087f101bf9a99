"""The job that trains one method on one split, and scores it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from transferlab.methods.multitask.options import ClassifierTraining, PseudoOptions
from transferlab.storage import read_arrays
from transferlab.studies.array_file import read_rows
from transferlab.studies.evaluation import Evaluation, Scores
from transferlab.studies.jobs import Context
from transferlab.studies.named import Method
from transferlab.studies.pseudo.protocol import SplitRule, split_images

if TYPE_CHECKING:
    from transferlab.studies.pseudo.generate import GenerateTasks
    from transferlab.studies.pseudo.prepare import ReadPictures


class TrainAndScore(Evaluation):
    stage = "train"

    method: Method[PseudoOptions]
    data: ReadPictures
    values: GenerateTasks | None
    task: str
    split: SplitRule
    training: ClassifierTraining

    @property
    def neural(self) -> bool:
        return self.method.options.trains_network

    def run(self, context: Context) -> None:
        import torch
        from torch.nn import functional

        from transferlab.methods.multitask.pseudo.classifier import INPUT_SIDES, ImageProblem
        from transferlab.studies.weights import CheckpointFile, read_tensors, write_tensors

        options, training, device = self.method.options, self.training, context.device
        data = read_arrays(context.folders[self.data] / "labels.npz")
        split = split_images(data, self.split)

        def images(rows: np.ndarray) -> torch.Tensor:
            full = map(torch.from_numpy, read_rows(context.folders[self.data] / "images.npy", rows))
            side = INPUT_SIDES[training.network]
            small = [
                functional.adaptive_avg_pool2d(image[None].float(), side).byte() for image in full
            ]
            return torch.cat(small).to(device)

        parts = ["labelled", "unlabelled"] if options.uses_unlabelled else ["labelled"]
        values = test_values = None
        if self.values:
            stored = read_tensors(context.folders[self.values] / "values.safetensors", device)
            values, test_values = (
                torch.cat([stored[part] for part in parts], dim=1),
                stored["test"][0],
            )
        problem = ImageProblem(
            images(np.concatenate([getattr(split, part) for part in parts])),
            torch.from_numpy(data["labels"][split.labelled]).to(device),
            len(data["class_names"]),
            values,
            training,
            self.seed,
            CheckpointFile(context.checkpoints),
        )
        model = self.method.code.fit(problem, options)
        truth = data["labels"][split.test]
        right = model.predict(images(split.test), test_values).cpu().numpy() == truth
        accuracy = float(np.mean([right[truth == label].mean() for label in np.unique(truth)]))
        scores = Scores(self.method)
        scores.add(self.task, self.split.budget, self.seed, "accuracy", accuracy, len(truth))
        scores.write(context.output)
        if options.trains_network:
            write_tensors(context.output / "network.safetensors", model.network.state_dict())
