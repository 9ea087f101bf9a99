import numpy as np
import pytest
import torch
from torch import nn

from transferlab.methods.fewshot.augmentation import distort
from transferlab.methods.fewshot.encoders import prototypical
from transferlab.methods.fewshot.network import BODIES, Encoder
from transferlab.methods.fewshot.pretraining import ClassBatches, pretrain
from transferlab.methods.networks import as_input

LABELS, GROUPS = np.arange(18) % 3, np.zeros(3)


def coloured(size):
    """Noise that is red, green or blue by its class: in grey, the classes are alike."""
    noise = torch.rand(18, size, size, 3, generator=torch.Generator().manual_seed(0))
    return (150 * noise + 100 * torch.eye(3)[LABELS, None, None]).byte()


@pytest.mark.parametrize("network", BODIES)
@pytest.mark.parametrize("size", [8, 21])
def test_every_network_learns_colours_at_any_size_and_is_rebuilt_from_its_arguments(network, size):
    options = prototypical.Options(
        network=network, widths=[4, 8], steps=15, learning_rate=0.02, orientations=1
    )
    images = coloured(size)
    encoder = pretrain(prototypical.Objective, options, images, LABELS, GROUPS, 0)[0]
    embeddings = encoder.embed(images)
    assert (embeddings @ embeddings[:3].T).argmax(dim=1).tolist() == LABELS.tolist()
    rebuilt = Encoder(**encoder.arguments)
    rebuilt.load_state_dict(encoder.state_dict())
    torch.testing.assert_close(rebuilt.embed(images[:1]), embeddings[:1])


def test_resnet_12_has_its_usual_layers():
    options = prototypical.Options(network="resnet-12")
    with torch.device("meta"):
        body = Encoder(84, options.widths, 2, options.network, channels=3).blocks
    kernels = [layer.kernel_size for layer in body.modules() if isinstance(layer, nn.Conv2d)]
    assert kernels.count((3, 3)) == 12
    assert round(sum(weights.numel() for weights in body.parameters()) / 1e6, 1) == 12.4


def test_a_photo_gets_no_black_border():
    plain = distort(torch.full((20, 3, 8, 8), 0.5), True, 2, np.random.default_rng(0)).flatten(1)
    torch.testing.assert_close(plain.amin(dim=1), plain.amax(dim=1))
    assert plain[:, 0].std() > 0.05


def test_a_mirrored_photo_is_of_the_same_class():
    photo = as_input(coloured(8))[:1]
    drawn = distort(photo.expand(20, -1, -1, -1), True, 0, np.random.default_rng(0))
    mirrored = torch.isclose(drawn, photo.flip(-1), atol=1e-5).flatten(1).all(dim=1)
    assert 0 < mirrored.sum() < 20
    torch.testing.assert_close(drawn[~mirrored], photo.expand_as(drawn)[~mirrored])
    for augmentation, classes in ("auto", 12), ("drawing", 24):
        options = prototypical.Options(orientations=8, augmentation=augmentation)
        assert ClassBatches(coloured(8), LABELS, GROUPS, options, 0).classes == classes


def test_turned_views_join_the_embeddings_of_each_orientation():
    upright = Encoder(8, [4], 5, channels=3, photos=True).eval()
    turned = Encoder(**upright.arguments | {"orientations": 4})
    turned.load_state_dict(upright.state_dict())
    parts = 2 * turned.embed(coloured(8)).view(18, 4, 5)
    for part, turns in (0, 0), (2, 2):
        expected = upright(as_input(coloured(8)).rot90(turns, (2, 3)))
        torch.testing.assert_close(parts[:, part], nn.functional.normalize(expected))
