"""A one-stage detector: from one trunk, each cell of a grid predicts a class, a box and a mask."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from transferlab.methods.multitask.trainer import Batch, Network, Task
from transferlab.methods.networks import as_input, pooled_blocks

CELL = 8
CLASSES = 10
WIDTH = 64


def make_trunk() -> nn.Module:
    last = [nn.Conv2d(WIDTH, WIDTH, 3, padding=1, bias=False), nn.BatchNorm2d(WIDTH), nn.ReLU()]
    return nn.Sequential(*pooled_blocks(1, [16, 32, WIDTH]), *last)


class MaskHead(nn.Module):
    """Where the digits' strokes lie, coarsely; the image itself then supplies their outline."""

    def __init__(self) -> None:
        super().__init__()
        self.coarse = nn.Sequential(nn.Conv2d(WIDTH, 16, 1), nn.PixelShuffle(4))

    def forward(self, features: Tensor) -> Tensor:
        return functional.interpolate(self.coarse(features), scale_factor=CELL // 4)[:, 0]


def make_tasks() -> dict[str, Task]:
    return {
        "classification": Task(nn.Conv2d(WIDTH, CLASSES + 1, 1), functional.cross_entropy),
        "location": Task(nn.Conv2d(WIDTH, 4, 1), _box_loss, 0.5),
        "segmentation": Task(MaskHead(), _mask_loss, 0.5),
    }


def _box_loss(found: Tensor, truth: Tensor) -> Tensor:
    known = ~truth.isnan()
    return functional.l1_loss(found[known], truth[known])


def _mask_loss(found: Tensor, truth: Tensor) -> Tensor:
    """Only bright pixels can be part of a digit, so only they are judged."""
    bright = (truth >= 0).float()
    total = functional.binary_cross_entropy_with_logits(
        found, truth.clamp(min=0), bright, reduction="sum"
    )
    return total / bright.sum()


def _cell_centres(cells: int, device: torch.device) -> Tensor:
    """(cells, cells, 4): x, y, x, y in pixels."""
    places = (torch.arange(cells, device=device) + 0.5) * CELL
    return torch.stack(torch.meshgrid(places, places, indexing="xy") * 2, dim=-1)


def training_batch(
    data: Mapping[str, Tensor], rows: np.ndarray, random: np.random.Generator
) -> Batch:
    """A cell answers for the digit whose centre is nearest, if that is within the cell or close."""
    images, boxes, classes = data["images"][rows], data["boxes"][rows], data["classes"][rows]
    centres = _cell_centres(images.shape[-1] // CELL, images.device)
    middles = (boxes[..., :2] + boxes[..., 2:]) / 2
    reach = (middles[:, None, None] - centres[..., None, :2]).abs().amax(dim=-1)
    reach, nearest = reach.masked_fill(classes[:, None, None] < 0, torch.inf).min(dim=-1)
    scene = torch.arange(len(rows), device=images.device)[:, None, None]
    answers = reach <= 0.625 * CELL
    offsets = ((boxes[scene, nearest] - centres) / CELL).masked_fill(~answers[..., None], torch.nan)
    return as_input(images), {
        "classification": classes[scene, nearest].masked_fill(~answers, CLASSES),
        "location": offsets.permute(0, 3, 1, 2),
        "segmentation": (data["masks"][rows] > 0).float().masked_fill(images < 128, -1),
    }


def as_test(
    data: Mapping[str, Tensor], rows: np.ndarray, random: np.random.Generator
) -> dict[str, Tensor]:
    return {name: array[rows] for name, array in data.items()}


def predict(network: Network, images: Tensor) -> dict[str, Tensor]:
    return network.predict(as_input(images))


def decode_boxes(offsets: Tensor) -> Tensor:
    """(scenes, 4, cells, cells) -> (scenes, cells × cells, 4), in pixels."""
    centres = _cell_centres(offsets.shape[-1], offsets.device)
    return (offsets.permute(0, 2, 3, 1) * CELL + centres).flatten(1, 2)
