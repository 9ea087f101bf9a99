"""The job that embeds every evaluation image once, for all classifiers to reuse."""

from collections.abc import Sequence

import numpy as np

from transferlab.datasets.image_set import ImageSet
from transferlab.studies.fewshot.prepare import ReadImages
from transferlab.studies.fewshot.pretrain import Pretrain
from transferlab.studies.jobs import Context, Job


class Embed(Job):
    stage = "features"
    neural = True

    encoder: Pretrain
    sets: Sequence[ReadImages]

    def run(self, context: Context) -> None:
        import torch

        from transferlab.studies.fewshot.encoder_files import read_encoder

        encoder = read_encoder(context.folders[self.encoder], context.device)
        for data in self.sets:
            images = torch.from_numpy(ImageSet.read(context.folders[data]).images).to(
                context.device
            )
            np.save(context.output / f"{data.name}.npy", encoder.embed(images).cpu().numpy())
