"""The job in which one of our own networks embeds images once, for all classifiers to reuse."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from transferlab.datasets.inputs import PixelInput
from transferlab.jobs import Context, Job
from transferlab.studies.fewshot.prepare import ReadExamples, ReadImages
from transferlab.studies.fewshot.pretrain import Pretrain


class Embed(Job[None]):
    stage = "features"
    neural = True

    encoder: Pretrain
    sets: Sequence[ReadImages]

    def run(self, context: Context) -> None:
        encoder = context.result(self.encoder)
        for data in self.sets:
            vectors = encoder.embed(PixelInput(data.read(context).images), context.device)
            np.save(context.output / f"{data.name}.npy", vectors)


@dataclass(frozen=True)
class NetworkVectors:
    data: ReadExamples
    job: Embed

    def read(self, context: Context) -> np.ndarray:
        return np.asarray(np.load(context.folders[self.job] / f"{self.data.name}.npy"))
