"""The job that embeds every evaluation image once, for all classifiers to reuse."""

import numpy as np
import torch

from transferlab.datasets.image_set import ImageSet
from transferlab.studies.context import Context
from transferlab.studies.fewshot.encoder_files import read_encoder


def run(context: Context) -> None:
    encoder = read_encoder(context.inputs["encoder"], context.device)
    for name, folder in context.inputs_named("data").items():
        images = torch.from_numpy(ImageSet.read(folder).images).to(context.device)
        np.save(context.output / f"{name}.npy", encoder.embed(images).cpu().numpy())
