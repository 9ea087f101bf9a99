"""The job that pretrains a small encoder on a user's source images, and embeds every image."""

import numpy as np
import torch

from transferlab.datasets.table import Table
from transferlab.errors import TransferlabError
from transferlab.features.counts import Counts
from transferlab.features.pixels import grey
from transferlab.methods.fewshot.encoders import prototypical
from transferlab.methods.fewshot.pretraining import pretrain
from transferlab.storage import read_arrays
from transferlab.studies.fewshot.encoder_files import write_encoder
from transferlab.studies.own.example_files import stored_examples
from transferlab.studies.own.untyped import Context
from transferlab.studies.weights import CheckpointFile


def run(context: Context) -> None:
    examples = stored_examples(context.inputs["data"])
    stored = read_arrays(context.inputs["data"] / "thumbnails.npz")
    # One encoder serves every fold, so a copy of a target image must never reach it.
    usable = ~np.isin(examples.groups, examples.groups[examples.is_target])
    names, counts = np.unique(stored["classes"][usable], return_counts=True)
    if (counts >= 2).sum() < 2:
        raise TransferlabError("pretraining needs two source classes with at least 2 images each")
    usable &= np.isin(stored["classes"], names[counts >= 2])
    labels = np.unique(stored["classes"][usable], return_inverse=True)[1]
    options = prototypical.Options(
        steps=context.parameters["steps"],
        orientations=4,
        batch_classes=20,
        batch_images=min(3, int(np.bincount(labels).min())),
        widths=[24, 48, 64, 64],
    )
    images = torch.from_numpy(grey(stored["images"])).to(context.device)
    encoder, objective, _ = pretrain(
        prototypical.Objective,
        options,
        images[np.flatnonzero(usable)],
        labels,
        np.zeros(labels.max() + 1),
        context.parameters["seed"],
        checkpoints=CheckpointFile(context.checkpoints),
    )
    write_encoder(context.output, encoder, objective, images.shape[-1], options)
    vectors = encoder.embed(images).double().cpu().numpy()
    Counts.of(Table.of(len(vectors), vectors=vectors)).write(context.output)
