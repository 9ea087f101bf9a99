"""TCDCN (Zhang et al. 2014): five facial landmarks, with four attributes as auxiliary tasks.

The shared layers are the paper's, with batch-norm and ReLU in place of its absolute tanh. Unlike
the paper's, the attributes' heads also read two of the convolutions.
"""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from transferlab.datasets.annotated.faces import CLASSES, TEST_SIDE
from transferlab.methods.multitask.face_views import (
    in_image,
    random_views,
    turned_views,
    upright_views,
)
from transferlab.methods.multitask.trainer import Batch, Network, Task
from transferlab.methods.networks import as_input

SIDE = 40
TOP_FEATURES = 100
FEATURES = TOP_FEATURES + 64 * 3 * 3 + 48 * 4 * 4
TYPICAL_FEATURE, LOGIT_SCALE = 0.4, 0.25
AUXILIARY_WEIGHT = 0.02
# In a mirror image the eyes change places, and so do the corners of the mouth.
MIRRORED_LANDMARKS = [1, 0, 2, 4, 3]
# Half of the training views are about as near to upright as those of a second look.
VIEW_STRENGTHS = (0.35, 1.0)
TURN_SPREADS = (0.7, 0.35)
FURTHER_LOOKS = 2


class Trunk(nn.Module):
    """Gives the top layer's features, then those of the third and second convolutions.

    Once an attribute has stopped, the top layer keeps little but the landmarks, and no head could
    learn the attribute from it. The layers below still show it.
    """

    def __init__(self) -> None:
        super().__init__()
        self.second = nn.Sequential(*_block(1, 16, 5), *_block(16, 48, 3))
        self.third = nn.Sequential(*_block(48, 64, 3))
        top = [nn.Linear(256, TOP_FEATURES), nn.BatchNorm1d(TOP_FEATURES), nn.ReLU()]
        self.top = nn.Sequential(*_block(64, 64, 2), nn.Flatten(), *top)

    def forward(self, images: Tensor) -> Tensor:
        second = self.second(images)
        third = self.third(second)
        layers = self.top(third), third, functional.avg_pool2d(second, 2)
        return torch.cat([layer.flatten(1) for layer in layers], dim=1)


def _block(before: int, after: int, size: int) -> list[nn.Module]:
    pool = [nn.MaxPool2d(2)] if size > 2 else []
    return [nn.Conv2d(before, after, size, bias=False), *pool, nn.BatchNorm2d(after), nn.ReLU()]


class Locator(nn.Linear):
    def __init__(self) -> None:
        super().__init__(TOP_FEATURES, 10)
        nn.init.zeros_(self.weight)

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features[:, :TOP_FEATURES]).view(-1, 5, 2)


class AttributeHead(nn.Linear):
    def forward(self, features: Tensor) -> Tensor:
        # With so many inputs, none negative, a plain layer's steps would overshoot.
        return super().forward(features - TYPICAL_FEATURE) * LOGIT_SCALE


def make_trunk() -> nn.Module:
    return Trunk()


def make_tasks() -> dict[str, Task]:
    return {"landmarks": Task(Locator(), _mean_distance)} | {
        name: Task(
            AttributeHead(FEATURES, len(classes)),
            functional.cross_entropy,
            AUXILIARY_WEIGHT,
            may_stop=True,
        )
        for name, classes in CLASSES.items()
    }


def _mean_distance(found: Tensor, truth: Tensor) -> Tensor:
    return torch.as_tensor((found - truth).norm(dim=-1).mean())


def _standardised(images: Tensor) -> Tensor:
    centred = images - images.mean(dim=(2, 3), keepdim=True)
    return centred / (centred.square().mean(dim=(2, 3), keepdim=True).sqrt() + 0.02)


def training_batch(
    data: Mapping[str, Tensor], rows: np.ndarray, random: np.random.Generator
) -> Batch:
    """Random views of the stored windows. The second half are turned, so have no known pose."""
    count, unturned, landmarks = len(rows), -(-len(rows) // 2), data["landmarks"][rows]
    views = random_views(random.choice(VIEW_STRENGTHS, count), random)
    flipped = random.random(count) < 0.5
    views[flipped, :, 0] *= -1
    turns = random.normal(0, TURN_SPREADS, (count, 2)).clip(-1.5, 1.5)
    turns[:unturned] = 0
    images, points = turned_views(
        as_input(data["images"][rows]),
        landmarks,
        landmarks.new_tensor(views),
        landmarks.new_tensor(turns),
        SIDE,
    )
    images = images ** images.new_tensor(random.lognormal(0, 0.3, (count, 1, 1, 1)))
    targets = {name: data[name][rows] for name in CLASSES}
    mirrored = torch.from_numpy(flipped).to(images.device)
    points[mirrored] = points[mirrored][:, MIRRORED_LANDMARKS]
    targets["pose"][mirrored] = len(CLASSES["pose"]) - 1 - targets["pose"][mirrored]
    targets |= {"landmarks": points, "pose": targets["pose"][:unturned]}
    return _standardised(images), targets


def as_test(
    data: Mapping[str, Tensor], rows: np.ndarray, random: np.random.Generator
) -> dict[str, Tensor]:
    """Training rows in the form of test rows: careless crops, in place of the windows."""
    found = {name: array[rows] for name, array in data.items()}
    landmarks = found["landmarks"]
    views = landmarks.new_tensor(random_views(np.ones(len(rows)), random))
    images, points = turned_views(
        as_input(found["images"]), landmarks, views, views.new_zeros(len(rows), 2), TEST_SIDE
    )
    return found | {"images": (255 * images[:, 0]).round().byte(), "landmarks": points}


def predict(network: Network, images: Tensor) -> dict[str, Tensor]:
    """Looks at the whole image, then for landmarks again where it has just found the face."""
    inputs = as_input(images)
    whole = torch.eye(2, 3, device=images.device).expand(len(images), 2, 3)
    found = _look(network, inputs, whole)
    for _ in range(FURTHER_LOOKS if "landmarks" in found else 0):
        found["landmarks"] = _look(network, inputs, upright_views(found["landmarks"]))["landmarks"]
    return found


def _look(network: Network, inputs: Tensor, views: Tensor) -> dict[str, Tensor]:
    """The mean over each view and its mirror image, with landmarks in the image's coordinates."""
    grid = functional.affine_grid(views, [len(views), 1, SIDE, SIDE], align_corners=False)
    seen = functional.grid_sample(inputs, grid, padding_mode="border", align_corners=False)
    seen = _standardised(seen)
    found, mirrored = network.predict(seen), network.predict(seen.flip(-1))
    if "pose" in found:
        mirrored["pose"] = mirrored["pose"].flip(1)
    if "landmarks" in found:
        back = mirrored["landmarks"][:, MIRRORED_LANDMARKS] * views.new_tensor([-1, 1])
        found["landmarks"], mirrored["landmarks"] = (
            in_image(points, views) for points in (found["landmarks"], back)
        )
    return {task: (found[task] + mirrored[task]) / 2 for task in found}
