"""The jobs that pretrain one of our own encoders, and that embed images with it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from transferlab.datasets.class_examples import ClassSubset, class_groups, class_members
from transferlab.datasets.reading import ReadDataset
from transferlab.jobs import Context, Job
from transferlab.methods.fewshot.options import EncoderOptions
from transferlab.methods.fewshot.trained import TrainedEncoder
from transferlab.model.method import Method


class Pretrain(Job[tuple[TrainedEncoder, np.ndarray]]):
    """Gives the encoder of one seed, and its loss at each step."""

    stage = "pretrain"
    neural = True

    encoder: Method[EncoderOptions]
    seed: int
    classes: ClassSubset
    start: "Pretrain | None" = None
    """The encoder whose weights it continues."""

    def run(self, context: Context) -> tuple[TrainedEncoder, np.ndarray]:
        import torch

        from transferlab.methods.checkpoints import CheckpointFile
        from transferlab.methods.fewshot.pretraining import pretrain

        options, source = self.encoder.options, self.classes.read(context)
        classes = list(class_members(source, options.batch_images, "a training batch"))
        network, objective, losses = pretrain(
            self.encoder.code.Objective,
            options,
            torch.from_numpy(source.table.pixels.values[source.labelled]).to(context.device),
            np.searchsorted(classes, source.labels[source.labelled]),
            class_groups(source)[classes],
            self.seed,
            self.start.trained(context).network().state_dict() if self.start else None,
            CheckpointFile(context.checkpoints) if context.checkpoints else None,
        )
        return TrainedEncoder.of(network, objective), losses.numpy()

    def trained(self, context: Context) -> TrainedEncoder:
        """For a job that has this one among its fields."""
        return context.result(self)[0]


class EmbedPixels(Job[dict[str, np.ndarray]]):
    """Gives each set's vectors by its name, for all classifiers to reuse."""

    stage = "features"
    neural = True

    network: Pretrain
    sets: Sequence[ReadDataset]

    def run(self, context: Context) -> dict[str, np.ndarray]:
        encoder = self.network.trained(context)
        return {
            data.name: encoder.embed(context.result(data).table.pixels, context.device)
            for data in self.sets
        }


@dataclass(frozen=True)
class NetworkVectors:
    """One of those sets, as a `VectorSource`."""

    job: EmbedPixels
    name: str

    def vectors(self, context: Context) -> np.ndarray:
        return context.result(self.job)[self.name]
