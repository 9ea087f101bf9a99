"""A one-stage detector: from one trunk, each cell of a grid predicts a class, a box and a mask."""

from collections.abc import Collection

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.table import Table
from transferlab.datasets.targets.boxes import CELL, GridTarget, ObjectClassTarget
from transferlab.datasets.targets.mask import MaskTarget
from transferlab.datasets.targets.target import Target
from transferlab.methods.multitask.architecture import Architecture, labelled_batch
from transferlab.methods.multitask.trainer import MultiTaskNetwork, TaskBatch
from transferlab.methods.networks import as_input, pooled_blocks

WIDTH = 64


class MaskHead(nn.Module):
    """Where the objects lie, at half the image's resolution."""

    def __init__(self) -> None:
        super().__init__()
        self.coarse = nn.Sequential(nn.Conv2d(WIDTH, 16, 1), nn.PixelShuffle(4))

    def forward(self, features: Tensor) -> Tensor:
        return functional.interpolate(self.coarse(features), scale_factor=CELL // 4)[:, 0]


class GridDetector(Architecture):
    auxiliary_weight = 0.5

    def suits(self) -> bool:
        return all(isinstance(target, GridTarget | MaskTarget) for target in self.targets)

    def trunk(self) -> nn.Module:
        last = [nn.Conv2d(WIDTH, WIDTH, 3, padding=1, bias=False), nn.BatchNorm2d(WIDTH), nn.ReLU()]
        return nn.Sequential(*pooled_blocks(1, [16, 32, WIDTH]), *last)

    def head(self, target: Target) -> nn.Module:
        return MaskHead() if isinstance(target, MaskTarget) else nn.Conv2d(WIDTH, target.width, 1)

    def batch(
        self, rows: Dataset, tasks: Collection[str], random: np.random.Generator, device: str
    ) -> TaskBatch:
        images, encoded, known = rows.table.pixels.values, {}, {}
        for target, labels in zip(rows.targets, rows.label_columns, strict=True):
            if target.name in tasks:
                values = target.encode(labels)
                if isinstance(target, MaskTarget):
                    values[images < target.least_brightness] = np.nan
                encoded[target.name] = torch.from_numpy(values).to(device)
                known[target.name] = target.is_known(labels)
        return labelled_batch(as_input(torch.from_numpy(images).to(device)), encoded, known)

    def predict(
        self, network: MultiTaskNetwork, table: Table, device: str
    ) -> dict[str, np.ndarray]:
        images = torch.tensor(table.pixels.values).to(device)
        found = network.predict(as_input(images))
        for target in (target for target in self.targets if target.name in found):
            if isinstance(target, ObjectClassTarget):
                found[target.name] = found[target.name].softmax(dim=1)
            elif isinstance(target, MaskTarget):
                found[target.name].sigmoid_().mul_(images >= target.least_brightness)
        return {name: scores.cpu().numpy() for name, scores in found.items()}
