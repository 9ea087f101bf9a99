"""Views of a face: random ones to train on, and upright ones to look at it a second time.

A view is a 2×3 affine map from its own coordinates to the image's. Both run from −1 to 1.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from transferlab.datasets.annotated.faces import WINDOW_SPAN

# The usual view of a stored window. In it, eye distance ÷ width is about 0.3.
ZOOM, LIFT = 0.6, 0.03
# A head as two bells, each with its height and width in the window: the face, and on it the nose.
FACE, NOSE = (0.22, 0.33), (0.07, 0.1)
AXIS_HEIGHT = 0.19
NARROWING = 0.35
MESH = 14


def random_views(strengths: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The usual view, turned, stretched, zoomed and moved. A strength of 1 is a careless crop."""
    count, strengths = len(strengths), strengths[:, None, None]
    angles = random.normal(0, 0.25, count) * strengths.ravel()
    rolls = np.array([[np.cos(angles), -np.sin(angles)], [np.sin(angles), np.cos(angles)]])
    stretches = np.eye(2) + strengths * random.uniform(-0.1, 0.1, (count, 2, 2))
    zooms = ZOOM * (1 + strengths * random.uniform(-0.2, 0.2, (count, 1, 1)))
    shifts = strengths * random.normal(0, [[0.08], [0.045]], (count, 2, 1)) - [[0], [LIFT]]
    return np.concatenate([rolls.transpose(2, 0, 1) @ stretches * zooms, shifts], axis=2)


def upright_views(landmarks: Tensor) -> Tensor:
    """For faces with these landmarks, the usual view of the windows that they would be given."""
    left_eye, right_eye, _, left_corner, right_corner = landmarks.unbind(dim=1)
    # The line from eyes to mouth still shows the roll of a face in profile.
    across = right_eye + right_corner - left_eye - left_corner
    down = left_corner + right_corner - left_eye - right_eye
    spread = landmarks.var(dim=1, correction=0).sum(dim=1, keepdim=True).sqrt()
    unit = functional.normalize(across - _quarter_turn(down)) * spread * WINDOW_SPAN / 2
    below = _quarter_turn(unit)
    return torch.stack([ZOOM * unit, ZOOM * below, landmarks.mean(dim=1) - LIFT * below], dim=2)


def _quarter_turn(vectors: Tensor) -> Tensor:
    return torch.stack([-vectors[:, 1], vectors[:, 0]], dim=1)


def in_image(points: Tensor, views: Tensor) -> Tensor:
    return points @ views[..., :2].mT + views[:, None, :, 2]


def in_view(points: Tensor, views: Tensor) -> Tensor:
    return (points - views[:, None, :, 2]) @ views[..., :2].inverse().mT


def turned_views(
    windows: Tensor, landmarks: Tensor, views: Tensor, turns: Tensor, side: int
) -> tuple[Tensor, Tensor]:
    """Each face and its landmarks in its view, as if its head had turned by (sideways, down).

    What is near the camera slides further than what is not, and the face narrows. A turn of 1
    moves the nose by about a third of the distance between the eyes.
    """
    turns, nose = turns[:, None], landmarks[:, 2:3]
    narrowing = 1 + NARROWING * turns.square()

    def slide(points: Tensor) -> Tensor:
        return turns * (_bell(points, *FACE) + _bell(points - nose, *NOSE) - AXIS_HEIGHT)

    # The slide is smooth, so a coarse mesh of it is enough.
    places = torch.linspace(1 / side - 1, 1 - 1 / side, MESH, device=views.device)
    mesh = in_image(torch.cartesian_prod(places, places).flip(1), views) * narrowing
    mesh = (mesh - slide(mesh)).mT.unflatten(2, (MESH, MESH)).contiguous()
    grid = functional.interpolate(mesh, side, mode="bilinear", align_corners=True)
    images = functional.grid_sample(
        windows, grid.permute(0, 2, 3, 1), padding_mode="border", align_corners=False
    )
    moved = landmarks
    for _ in range(6):  # the grid says where a point came from; this finds where it went
        moved = landmarks + slide(moved)
    return images, in_view(moved / narrowing, views)


def _bell(points: Tensor, height: float, width: float) -> Tensor:
    return height * torch.exp(points.square().sum(dim=-1, keepdim=True) / (-2 * width**2))
