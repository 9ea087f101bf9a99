"""The jobs that give each image a vector without a backbone. Both are a `VectorSource`."""

from collections.abc import Sequence

import numpy as np

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.files import Local
from transferlab.datasets.sampling import generator
from transferlab.errors import TransferlabError
from transferlab.evaluation.splitters import unrelated
from transferlab.features.pixels import by_thumbnails, grey, pixel_vectors
from transferlab.jobs import Context, Job
from transferlab.methods.fewshot.trained import TrainedEncoder

# More than training draws in its usual number of steps. Their thumbnails are held in memory.
MOST_FOR_PRETRAINING = 20_000


class Pixels(Job[np.ndarray]):
    stage = "features"

    data: Job[Dataset]
    files: Sequence[Local]

    def run(self, context: Context) -> np.ndarray:
        images = context.result(self.data).table.images
        assert images is not None
        return by_thumbnails(images, pixel_vectors)

    def vectors(self, context: Context) -> np.ndarray:
        return context.result(self)


def pretraining_rows(dataset: Dataset) -> np.ndarray:
    """One encoder serves every fold, so a copy of a target image must never reach it."""
    rows = unrelated(dataset, np.arange(len(dataset)), np.flatnonzero(dataset.is_target))
    rows = np.sort(generator("pretraining").permutation(rows)[:MOST_FOR_PRETRAINING])
    classes = dataset.label_columns[-1][rows]
    names, counts = np.unique(classes, return_counts=True)
    enough = names[counts >= 2]
    return rows[np.isin(classes, enough) & (len(enough) >= 2)]


class PretrainOnSource(Job[tuple[TrainedEncoder, np.ndarray]]):
    """A small prototypical network, on all the source's classes."""

    stage = "pretrain"
    neural = True
    uses_every_core = True

    data: Job[Dataset]
    files: Sequence[Local]
    steps: int

    def run(self, context: Context) -> tuple[TrainedEncoder, np.ndarray]:
        import torch

        from transferlab.methods.checkpoints import CheckpointFile
        from transferlab.methods.fewshot.encoders import prototypical
        from transferlab.methods.fewshot.pretraining import pretrain

        dataset = context.result(self.data)
        if not len(rows := pretraining_rows(dataset)) or (files := dataset.table.images) is None:
            raise TransferlabError(
                "pretraining needs two source classes with at least 2 images each"
            )
        labels = np.unique(dataset.label_columns[-1][rows], return_inverse=True)[1]
        each, widths = min(3, int(np.bincount(labels).min())), [24, 48, 64, 64]
        options = prototypical.Options(
            steps=self.steps, orientations=4, batch_classes=20, batch_images=each, widths=widths
        )
        images = torch.from_numpy(by_thumbnails(files[rows], grey)).to(context.device)
        groups, kept = np.zeros(labels.max() + 1), context.checkpoints
        network, _, _ = pretrain(
            prototypical.Objective,
            options,
            images,
            labels,
            groups,
            0,
            checkpoints=CheckpointFile(kept) if kept else None,
        )
        encoder = TrainedEncoder.of(network)
        return encoder, encoder.embed_images(files)

    def vectors(self, context: Context) -> np.ndarray:
        return context.result(self)[1]
