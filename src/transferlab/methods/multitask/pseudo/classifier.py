"""The convolutional classifier that the methods here train, with or without pseudo-tasks."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from transferlab.datasets.table import Table
from transferlab.methods.multitask.options import ClassifierTraining, RegulariserOptions
from transferlab.methods.multitask.trainer import MultiTaskNetwork, TaskBatch, TaskHead, train_tasks
from transferlab.methods.networks import as_input, pooled_blocks, warp
from transferlab.methods.predictor import Predictor
from transferlab.methods.training import Checkpoints
from transferlab.parts import File, Part
from transferlab.process_state import caller_state_kept

INPUT_SIDES = {"small": 70, "paper": 140}
# How far the entries of the affine map may move.
JITTER = np.array([[0.12, 0.08, 0.1], [0.08, 0.12, 0.1]])
SHIFTS = [(0.05, 0.05), (0.05, -0.05), (-0.05, 0.05), (-0.05, -0.05)]
# Contrast is measured over this share of the image's width; under the floor, it stays faint.
NEIGHBOURHOOD = 3 / 70
CONTRAST_FLOOR = 0.04
RIDGE_PENALTY = 0.02


@dataclass(frozen=True)
class ImageProblem:
    """What the `fit` of a method here gets."""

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
class KernelReadout(Part):
    """Kernel ridge regression from a trunk's features to the classes.

    The kernel is an RBF on centred features of unit length. With few labels it beats the head.
    """

    tag = "kernel-readout"

    centre: np.ndarray
    support: np.ndarray
    """The training images' features, centred and of unit length."""
    coefficients: np.ndarray

    @classmethod
    def fit(cls, features: Tensor, labels: Tensor, classes: int) -> Self:
        centre = features.mean(dim=0)
        support = functional.normalize(features - centre)
        kernel = torch.exp(support @ support.T - 1)
        kernel.diagonal().add_(RIDGE_PENALTY)
        targets = functional.one_hot(labels.long(), classes).float() - 1 / classes
        parts = centre, support, torch.linalg.solve(kernel, targets)
        return cls(*(part.cpu().numpy() for part in parts))

    def __call__(self, features: Tensor) -> Tensor:
        centre, support, coefficients = (
            torch.from_numpy(part).to(features.device)
            for part in (self.centre, self.support, self.coefficients)
        )
        return torch.exp(functional.normalize(features - centre) @ support.T - 1) @ coefficients


@dataclass(frozen=True)
class ImageClassifier(Predictor):
    """A trained network. The pseudo-tasks' head served only in training, and is not kept."""

    tag = "image-classifier"

    architecture: str
    flips: bool
    local_contrast: bool
    classes: int
    weights: File
    readout: KernelReadout | None = None
    """Without it, the class head gives the scores."""

    @property
    def is_classifier(self) -> bool:
        return True

    @caller_state_kept()
    def scores(self, features: Table) -> np.ndarray:
        """For a table of grey images, of any size."""
        return self.class_scores(resized(features.pixels.values, self.architecture)).numpy()

    def network(self, device: str = "cpu") -> MultiTaskNetwork:
        trunk, width = make_trunk(self.architecture)
        network = MultiTaskNetwork(trunk, {"class": _class_head(width, self.classes, 0)})
        network.load_file(self.weights, device)
        return network

    @torch.no_grad()
    def class_scores(self, images: Tensor) -> Tensor:
        """For `resized` images, on their device."""
        network = self.network(str(images.device))
        return (self.readout or network.tasks["class"].layers)(self.features(network, images))

    def features(self, network: MultiTaskNetwork, images: Tensor) -> Tensor:
        """The mean over a few shifted views of each image."""
        signs = (1, -1) if self.flips else (1,)
        views = [[[sign, 0, x], [0, 1, y]] for sign in signs for x, y in SHIFTS]
        found = []
        for batch in images.split(512):
            inputs = network_input(batch, self.local_contrast)
            maps = torch.tensor(views, device=images.device)[:, None].expand(-1, len(batch), 2, 3)
            seen = [network.features(warp(inputs, view, "border")) for view in maps]
            found.append(torch.stack(seen).mean(dim=0))
        return torch.cat(found)


def resized(images: Iterable[np.ndarray], architecture: str) -> Tensor:
    """Bytes at the network's size. The full images are needed only one at a time."""
    side, full = INPUT_SIDES[architecture], (torch.tensor(image)[None].float() for image in images)
    return torch.cat([functional.adaptive_avg_pool2d(image, side).byte() for image in full])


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


def make_trunk(architecture: str) -> tuple[nn.Sequential, int]:
    """The shared layers, and the number of features that they give."""
    if architecture == "paper":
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


def _class_head(width: int, classes: int, dropout: float) -> TaskHead:
    layers = nn.Sequential(nn.Dropout(dropout), nn.Linear(width, classes))
    return TaskHead(layers, partial(functional.cross_entropy, label_smoothing=0.1))


def train_classifier(problem: ImageProblem, pseudo: RegulariserOptions | None) -> ImageClassifier:
    """On the classes and, if `pseudo` is given, on the problem's pseudo-task values."""
    settings, device = problem.training, problem.images.device
    torch.manual_seed(problem.seed)
    trunk, width = make_trunk(settings.network)
    tasks = {"class": _class_head(width, problem.classes, settings.dropout)}
    if pseudo and problem.values is not None:
        pseudo_head = nn.Linear(width, problem.values.shape[-1])
        tasks["pseudo-tasks"] = TaskHead(pseudo_head, functional.mse_loss, pseudo.weight)
    labelled = len(problem.labels)
    # Unlabelled images take half of each batch, so every method costs the same.
    spare = settings.batch_size // 2 if len(problem.images) > labelled else 0

    def draw(random: np.random.Generator) -> TaskBatch:
        known = random.integers(labelled, size=settings.batch_size - spare)
        rows = np.r_[
            known, random.integers(labelled, len(problem.images), spare) if spare else known[:0]
        ]
        flipped = random.integers(1 + settings.flips, size=len(rows))
        maps = np.eye(2, 3) + JITTER * random.uniform(-1, 1, (len(rows), 2, 3))
        maps[flipped == 1, 0] *= -1
        inputs = network_input(problem.images[rows], settings.local_contrast)
        images = warp(inputs, torch.tensor(maps).float().to(device), "border")
        labels = {"class": problem.labels[known]}
        if problem.values is not None:
            labels["pseudo-tasks"] = problem.values[flipped, rows]
        return TaskBatch(images, labels, {"class": slice(len(known))})

    network = MultiTaskNetwork(trunk, tasks, pseudo.weighting if pseudo else "fixed")
    train_tasks(network, draw, settings, problem.seed, str(device), None, problem.checkpoints)
    weights = MultiTaskNetwork(trunk, {"class": tasks["class"]}).as_file()
    model = ImageClassifier(
        settings.network, settings.flips, settings.local_contrast, problem.classes, weights
    )
    if settings.readout == "linear":
        return model
    features = model.features(network, problem.images[:labelled])
    return replace(model, readout=KernelReadout.fit(features, problem.labels, problem.classes))
