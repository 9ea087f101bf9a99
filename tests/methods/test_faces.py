import numpy as np
import pytest
import torch
from torch import nn

from transferlab.datasets.annotated.faces import TARGETS
from transferlab.datasets.inputs import PixelInput
from transferlab.datasets.table import Table
from transferlab.methods.multitask import faces
from transferlab.methods.multitask.faces import TCDCN, in_view, random_views, upright_views
from transferlab.methods.multitask.options import TrainingSettings
from transferlab.methods.multitask.trainer import MultiTaskNetwork, TaskBatch, TaskHead, train_tasks

# As in a stored window: their root mean square distance from the middle is 2/9.
SHAPE = torch.tensor([[-0.9, -1], [0.9, -1], [0, 0], [-0.8, 1], [0.8, 1]])
SHAPE *= 2 / 9 / SHAPE.square().sum(dim=1).mean().sqrt()


def test_a_stopped_head_learns_though_the_top_layer_has_forgotten_its_task():
    gender = torch.arange(16) % 2
    stripes = (torch.arange(40) // 3 % 2 * 2.0 - 1).expand(40, 40)
    torch.manual_seed(0)
    images = torch.stack([stripes, stripes.T])[gender, None] + torch.randn(16, 1, 40, 40) / 2
    design, target = TCDCN(TARGETS), TARGETS[-1]
    head = TaskHead(design.head(target), target.network_loss)
    network = MultiTaskNetwork(design.trunk(), {"gender": head})
    network.stopped_at[0] = 1
    top = [layer for layer in network.trunk.modules() if isinstance(layer, nn.Linear)][-1]
    nn.init.zeros_(top.weight)
    before = [weights.clone() for weights in network.trunk.parameters()]
    batch = TaskBatch(images[:8], {"gender": torch.eye(2)[gender[:8]]})
    train_tasks(network, lambda _: batch, TrainingSettings(steps=30, precision="float32"), 0)
    assert torch.equal(network.predict(images[8:])["gender"].argmax(dim=1), gender[8:])
    assert all(map(torch.equal, before, network.trunk.parameters()))


def test_an_upright_view_undoes_roll_zoom_and_shift():
    moved = 1.7 * SHAPE @ torch.tensor([[0.8, 0.6], [-0.6, 0.8]]) + torch.tensor([0.2, -0.1])
    usual = torch.tensor(random_views(np.zeros(1), np.random.default_rng(0))).float()
    seen = in_view(moved[None], upright_views(moved[None]))
    torch.testing.assert_close(seen, in_view(SHAPE[None], usual))


class DotFinder:
    """Stands in for a network. It finds five bright dots, with a pull towards the usual place."""

    def predict(self, images):
        places = (torch.arange(40) * 2 + 1) / 40 - 1
        points = torch.cartesian_prod(places, places).flip(1)
        usual = SHAPE / 0.6 + torch.tensor([0, 0.05])
        nearest = torch.cdist(points, usual).argmin(dim=1) == torch.arange(5)[:, None]
        weights = images.flatten(1).clamp(min=0)[:, None] * nearest
        found = 0.7 * weights @ points / weights.sum(-1, keepdim=True) + 0.3 * usual
        return {"landmarks": found.flatten(1)}


def test_looking_again_corrects_a_face_that_is_off_centre(monkeypatch):
    truth = SHAPE / 0.55 + torch.tensor([0.1, -0.03])
    places = (torch.arange(48) * 2 + 1) / 48 - 1
    distances = torch.cdist(torch.cartesian_prod(places, places).flip(1), truth).amin(dim=1)
    image = (255 * torch.exp(-((distances / 0.05) ** 2))).view(1, 48, 48).byte()

    def error():
        scores = TCDCN(TARGETS).predict(DotFinder(), Table(1, [PixelInput(image.numpy())]), "cpu")
        found = torch.tensor(scores["landmarks"]).view(5, 2) / 24 - 1
        return float((found - truth).norm(dim=-1).mean())

    assert error() == pytest.approx(0, abs=0.01)
    monkeypatch.setattr(faces, "FURTHER_LOOKS", 0)
    assert error() > 0.03
