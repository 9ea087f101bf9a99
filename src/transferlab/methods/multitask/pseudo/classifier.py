"""The convolutional classifier that the methods here train, with or without pseudo-tasks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from transferlab.methods.multitask.options import ClassifierTraining, RegulariserOptions
from transferlab.methods.multitask.pseudo.readout import KernelReadout
from transferlab.methods.multitask.trainer import Batch, Network, Task, train_tasks
from transferlab.methods.networks import as_input, pooled_blocks, warp
from transferlab.methods.training import Checkpoints

INPUT_SIDES = {"small": 70, "paper": 140}
# How far the entries of the affine map may move.
JITTER = np.array([[0.12, 0.08, 0.1], [0.08, 0.12, 0.1]])
SHIFTS = [(0.05, 0.05), (0.05, -0.05), (-0.05, 0.05), (-0.05, -0.05)]
# Contrast is measured over this share of the image's width; under the floor, it stays faint.
NEIGHBOURHOOD = 3 / 70
CONTRAST_FLOOR = 0.04


@dataclass(frozen=True)
class ImageProblem:
    images: Tensor
    """Bytes at the network's size: the labelled images, then any unlabelled ones."""
    labels: Tensor
    classes: int
    values: Tensor | None
    """Pseudo-task values (views, images, values), if wanted. A second view is the mirror's."""
    training: ClassifierTraining
    seed: int
    checkpoints: Checkpoints | None = None


@dataclass(frozen=True)
class Classifier:
    network: Network
    losses: Tensor
    training: ClassifierTraining
    readout: Callable[[Tensor], Tensor]
    """From the trunk's features to a score for each class."""

    @torch.no_grad()
    def scores(self, images: Tensor, values: Tensor | None) -> Tensor:
        return self.readout(_features(self.network, images, self.training))


def _features(network: Network, images: Tensor, training: ClassifierTraining) -> Tensor:
    """The mean over a few shifted views of each image."""
    signs = (1, -1) if training.flips else (1,)
    views = [[[sign, 0, x], [0, 1, y]] for sign in signs for x, y in SHIFTS]
    found = []
    for batch in images.split(512):
        inputs = network_input(batch, training.local_contrast)
        maps = torch.tensor(views, device=images.device)[:, None].expand(-1, len(batch), 2, 3)
        seen = [network.features(warp(inputs, view, "border")) for view in maps]
        found.append(torch.stack(seen).mean(dim=0))
    return torch.cat(found)


def network_input(images: Tensor, local_contrast: bool) -> Tensor:
    """Optionally with local contrast normalisation (Jarrett et al. 2009)."""
    pixels, side = as_input(images) - 0.5, images.shape[-1]
    if not local_contrast:
        return pixels
    places = torch.arange(side, device=images.device) / (NEIGHBOURHOOD * side)
    distances = (places[:, None] - places).abs()
    # Cut off, since the far tail would be subnormal numbers, which are slow.
    blur = torch.softmax(-distances.masked_fill(distances > 4, torch.inf).square() / 2, dim=1)
    detail = pixels - blur @ pixels @ blur.T
    return detail / ((blur @ detail.square() @ blur.T).sqrt() + CONTRAST_FLOOR)


def make_trunk(network: str) -> tuple[nn.Sequential, int]:
    """The shared layers, and the number of features that they give."""
    if network == "paper":
        first = [nn.Conv2d(1, 16, 16, bias=False), nn.MaxPool2d(5), nn.BatchNorm2d(16), nn.ReLU()]
        second = [
            nn.Conv2d(16, 256, 6, bias=False),
            nn.MaxPool2d(5),
            nn.BatchNorm2d(256),
            nn.ReLU(),
        ]
        return nn.Sequential(*first, *second, nn.Flatten()), 256 * 4 * 4
    first = [nn.Conv2d(1, 24, 7, 2, 1, bias=False), nn.MaxPool2d(2), nn.BatchNorm2d(24), nn.ReLU()]
    layers = [*first, *pooled_blocks(24, [48])]
    for before, after in ((48, 64), (64, 128)):
        convolution = nn.Conv2d(before, after, 3, padding=1, bias=False)
        layers += [convolution, nn.BatchNorm2d(after), nn.ReLU()]
    layers += [nn.AvgPool2d(3, 2, 1), nn.Flatten()]
    return nn.Sequential(*layers), 128 * 4 * 4


def train_classifier(problem: ImageProblem, pseudo: RegulariserOptions | None) -> Classifier:
    settings, device = problem.training, problem.images.device
    torch.manual_seed(problem.seed)
    trunk, width = make_trunk(settings.network)
    head = nn.Sequential(nn.Dropout(settings.dropout), nn.Linear(width, problem.classes))
    tasks = {"class": Task(head, partial(functional.cross_entropy, label_smoothing=0.1))}
    if pseudo and problem.values is not None:
        pseudo_head = nn.Linear(width, problem.values.shape[-1])
        tasks["pseudo-tasks"] = Task(pseudo_head, functional.mse_loss, pseudo.weight)
    labelled = len(problem.labels)
    # Unlabelled images take half of each batch, so every method costs the same.
    spare = settings.batch_size // 2 if len(problem.images) > labelled else 0

    def draw(random: np.random.Generator) -> Batch:
        known = random.integers(labelled, size=settings.batch_size - spare)
        rows = np.r_[
            known, random.integers(labelled, len(problem.images), spare) if spare else known[:0]
        ]
        flipped = random.integers(1 + settings.flips, size=len(rows))
        maps = np.eye(2, 3) + JITTER * random.uniform(-1, 1, (len(rows), 2, 3))
        maps[flipped == 1, 0] *= -1
        inputs = network_input(problem.images[rows], settings.local_contrast)
        images = warp(inputs, torch.tensor(maps).float().to(device), "border")
        targets = {"class": problem.labels[known]}
        if problem.values is not None:
            targets["pseudo-tasks"] = problem.values[flipped, rows]
        return images, targets

    network, weighting = Network(trunk, tasks), pseudo.weighting if pseudo else "fixed"
    losses = train_tasks(
        network, draw, settings, weighting, problem.seed, str(device), None, problem.checkpoints
    )
    if settings.readout == "linear":
        return Classifier(network, losses, settings, head)
    features = _features(network, problem.images[:labelled], settings)
    readout = KernelReadout(features, problem.labels, problem.classes)
    return Classifier(network, losses, settings, readout)
