"""The expected values begin the vectors that b6bfed4 gives with the same checkpoints."""

import numpy as np
import pytest

from tests.support.backbones import VISION, save_image_model, save_noise, save_text_model
from transferlab.features.pretrained import Pretrained


def test_texts_are_cut_and_have_no_prompt(tmp_path):
    save_text_model(tmp_path / "e5-small")
    backbone = Pretrained(str(tmp_path / "e5-small"), None, None, as_declared=False)
    vectors = backbone.embed_texts(["card " * 300 + "late " * 300, "", "refund late"])
    expected = [
        [-0.44456, 0.19714, -0.26087, -0.03861],
        [-0.37479, 0.02988, -0.42445, -0.03559],
        [-0.48151, 0.11572, -0.37031, 0.00529],
    ]
    np.testing.assert_allclose(vectors[:, :4], expected, atol=2e-5)


@pytest.mark.parametrize(
    ("kind", "sizes", "expected"),
    [
        (
            "BeitModel",
            VISION,
            [[-0.29778, 0.53049, -0.08724, 0.14658], [-0.32536, 0.48527, -0.11749, 0.12459]],
        ),
        (
            "ConvNextModel",
            {"hidden_sizes": [4, 8], "depths": [1, 1], "num_stages": 2},
            [[0.26127, -0.13923, 0.16398, 0.04379], [0.09704, -0.16082, 0.04001, -0.06436]],
        ),
    ],
)
def test_images_are_cropped_and_pooled_alike_in_every_family(tmp_path, kind, sizes, expected):
    save_image_model(tmp_path / "model", kind, **sizes)
    save_noise(wide := tmp_path / "a.png", 90, 40)
    save_noise(sliver := tmp_path / "b.png", 90, 5)
    backbone = Pretrained(str(tmp_path / "model"), None, None, as_declared=False)
    np.testing.assert_allclose(backbone.embed_images([wide, sliver])[:, :4], expected, atol=2e-5)
