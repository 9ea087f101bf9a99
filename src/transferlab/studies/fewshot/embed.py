"""The job in which one of our own networks embeds images once, for all classifiers to reuse."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from transferlab.jobs import Context, Job
from transferlab.studies.fewshot.prepare import ReadExamples, ReadImages, in_mode
from transferlab.studies.fewshot.pretrain import Pretrain


class Embed(Job[None]):
    stage = "features"
    neural = True

    encoder: Pretrain
    sets: Sequence[ReadImages]

    def run(self, context: Context) -> None:
        import torch

        from transferlab.studies.fewshot.encoder_files import read_encoder

        encoder = read_encoder(context.folders[self.encoder], context.device)
        for data in self.sets:
            pixels = in_mode(data.read(context).images, encoder.sees_colour)
            images = torch.from_numpy(pixels).to(context.device)
            np.save(context.output / f"{data.name}.npy", encoder.embed(images).cpu().numpy())


@dataclass(frozen=True)
class NetworkVectors:
    data: ReadExamples
    job: Embed

    def read(self, context: Context) -> np.ndarray:
        return np.asarray(np.load(context.folders[self.job] / f"{self.data.name}.npy"))
