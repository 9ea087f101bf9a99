import numpy as np
import pytest
import torch

from benchmarks.gabor import filter_image_directly
from transferlab.features import gabor, pseudo_tasks
from transferlab.features.pseudo_tasks import Reduction

IMAGE = torch.rand(140, 140, generator=torch.Generator().manual_seed(0))


def maps_of(image):
    return gabor.as_bytes(gabor.pool_bands(gabor.filter_image(image)))


def test_the_shapes_of_the_stages():
    responses = gabor.filter_image(IMAGE)
    pooled = gabor.pool_bands(responses)
    template = pseudo_tasks.sample_template(gabor.as_bytes(pooled), np.random.default_rng(0))
    cosines = pseudo_tasks.match(gabor.as_bytes(pooled), template[None])
    assert responses.shape == (64, 104, 104)
    assert pooled.shape == (32, 26, 26)
    assert cosines[..., 0].shape == (8, 20, 20)
    assert pseudo_tasks.pool_matches(cosines, 2).shape == (4,)
    # Band 1, orientation 2 is the largest of scales 2 and 3 at that orientation.
    assert pooled[6, 1, 2] == responses[[10, 14], 4:8, 8:12].max()


def test_the_fast_paths_agree_with_direct_ones():
    torch.testing.assert_close(
        gabor.filter_image(IMAGE), filter_image_directly(IMAGE), atol=1e-4, rtol=0
    )
    for maps in (maps_of(IMAGE), pseudo_tasks.image_maps(255 * IMAGE[None])[0]):
        random = np.random.default_rng(0)
        templates = torch.stack([pseudo_tasks.sample_template(maps, random) for _ in range(3)])
        direct = pseudo_tasks.patches(maps) @ templates.T
        torch.testing.assert_close(pseudo_tasks.match(maps, templates), direct, atol=1e-4, rtol=0)


def test_filters_ignore_brightness_and_answer_to_their_orientation():
    assert gabor.filter_image(torch.ones(140, 140)).max() < 1e-4
    upright_stripes = torch.cos(torch.arange(140) * 2 * torch.pi / 8).expand(140, -1).contiguous()
    assert gabor.filter_image(upright_stripes).mean(dim=(1, 2)).argmax() % 4 == 0
    assert gabor.filter_image(upright_stripes.T).mean(dim=(1, 2)).argmax() % 4 == 2


def test_mirrored_maps_are_those_of_the_mirror_image():
    difference = gabor.mirrored(maps_of(IMAGE)).int() - maps_of(IMAGE.flip(1)).int()
    assert difference.abs().max() <= 1


@pytest.mark.parametrize(("components", "width"), [(None, 30), (5, 5), (500, 19)])
def test_reduced_values_have_unit_scale(components, width):
    values = 3 + 5 * IMAGE[:20, :30]
    reduced = Reduction.fit(values, components, 0.5)(values)
    assert reduced.shape == (20, width)
    assert reduced.square().mean().item() == pytest.approx(1, abs=0.06)
