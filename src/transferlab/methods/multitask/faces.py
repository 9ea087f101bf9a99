"""TCDCN (Zhang et al. 2014): five facial landmarks, with four attributes as auxiliary tasks.

The layers are the paper's, with batch-norm and ReLU in place of its absolute tanh.
"""

from collections.abc import Mapping
from itertools import product

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from transferlab.methods.multitask.trainer import Batch, Network, Task
from transferlab.methods.networks import as_input, warp

SIDE = 40
ATTRIBUTES = {"pose": 5, "smile": 2, "glasses": 2, "gender": 2}
AUXILIARY_WEIGHT = 0.02
# In a mirror image the eyes change places, and so do the corners of the mouth.
MIRRORED_LANDMARKS = [1, 0, 2, 4, 3]
VIEW_SCALES = (0.92, 1.0, 1.08)


def make_trunk() -> nn.Module:
    layers: list[nn.Module] = []
    for before, after, size in ((1, 16, 5), (16, 48, 3), (48, 64, 3), (64, 64, 2)):
        pool = [nn.MaxPool2d(2)] if size > 2 else []
        layers += [
            nn.Conv2d(before, after, size, bias=False),
            *pool,
            nn.BatchNorm2d(after),
            nn.ReLU(),
        ]
    return nn.Sequential(*layers, nn.Flatten(), nn.Linear(256, 100), nn.BatchNorm1d(100), nn.ReLU())


def make_tasks() -> dict[str, Task]:
    locator = nn.Linear(100, 10)
    nn.init.zeros_(locator.weight)
    landmarks = Task(nn.Sequential(locator, nn.Unflatten(1, (5, 2))), _mean_distance)
    return {"landmarks": landmarks} | {
        name: Task(
            nn.Linear(100, classes), functional.cross_entropy, AUXILIARY_WEIGHT, may_stop=True
        )
        for name, classes in ATTRIBUTES.items()
    }


def _mean_distance(found: Tensor, truth: Tensor) -> Tensor:
    return torch.as_tensor((found - truth).norm(dim=-1).mean())


def _standardised(images: Tensor) -> Tensor:
    centred = images - images.mean(dim=(2, 3), keepdim=True)
    return centred / (centred.square().mean(dim=(2, 3), keepdim=True).sqrt() + 0.02)


def training_batch(
    data: Mapping[str, Tensor], rows: np.ndarray, random: np.random.Generator
) -> Batch:
    """Random crops of the stored windows, in which eye distance ÷ width is about 0.3."""
    count, device = len(rows), data["images"].device
    angles, flipped = random.normal(0, 0.25, count), random.random(count) < 0.5
    turns = np.array([[np.cos(angles), -np.sin(angles)], [np.sin(angles), np.cos(angles)]])
    stretches = np.eye(2) + random.uniform(-0.1, 0.1, (count, 2, 2))
    linear = turns.transpose(2, 0, 1) @ stretches * random.uniform(0.48, 0.72, (count, 1, 1))
    linear[flipped, :, 0] *= -1
    shifts = random.normal([0.0, -0.03], [0.08, 0.045], (count, 2))[..., None]
    windows = as_input(data["images"][rows])
    maps = torch.tensor(np.concatenate([linear, shifts], axis=2)).float().to(device)
    grid = functional.affine_grid(maps, [count, 1, SIDE, SIDE], align_corners=False)
    images = functional.grid_sample(windows, grid, padding_mode="border", align_corners=False)
    images = images ** torch.tensor(random.lognormal(0, 0.3, (count, 1, 1, 1))).float().to(device)
    points = (data["landmarks"][rows] - maps[:, None, :, 2]) @ maps[..., :2].inverse().mT
    targets = {name: data[name][rows] for name in ATTRIBUTES}
    mirrored = torch.from_numpy(flipped).to(device)
    points[mirrored] = points[mirrored][:, MIRRORED_LANDMARKS]
    targets["pose"][mirrored] = ATTRIBUTES["pose"] - 1 - targets["pose"][mirrored]
    return _standardised(images), targets | {"landmarks": points}


def predict(network: Network, images: Tensor) -> dict[str, Tensor]:
    """The mean over a few views of each image, mirrored ones too. No landmark chooses a view."""
    views = list(product((1.0, -1.0), VIEW_SCALES))
    totals: dict[str, Tensor] = {}
    for sign, scale in views:
        view = torch.tensor([[sign * scale, 0, 0], [0, scale, 0]], device=images.device)
        seen = warp(as_input(images), view.expand(len(images), 2, 3), "border")
        for task, found in network.predict(_standardised(seen)).items():
            if task == "landmarks":
                found = (found[:, MIRRORED_LANDMARKS] if sign < 0 else found) * view.diagonal()
            elif task == "pose" and sign < 0:
                found = found.flip(1)
            totals[task] = totals.get(task, 0) + found / len(views)
    return totals
