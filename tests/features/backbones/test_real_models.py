"""These download a model each, and are skipped where the hub cannot be reached."""

import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_sample_images

from tests.support.backbones import pretrained
from transferlab.errors import TransferlabError

pytestmark = pytest.mark.slow


def fetched(name):
    try:
        return pretrained(name)
    except TransferlabError as error:
        if "did not supply it" not in str(error):
            raise
        pytest.skip(str(error))


def test_e5_agrees_with_sentence_transformers_given_its_prefix():
    vector = fetched("intfloat/e5-small-v2").embed_texts(["How do I locate my card?"])[0]
    np.testing.assert_allclose(
        vector[:5], [-0.05589, 0.07168, 0.03984, -0.00813, 0.00243], atol=1e-4
    )


def test_dinov2_knows_a_photo_in_a_mirror(tmp_path):
    temple, flower = load_sample_images().filenames
    Image.open(temple).transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(tmp_path / "mirrored.png")
    paths = [temple, tmp_path / "mirrored.png", flower]
    original, mirrored, other = fetched("facebook/dinov2-small").embed_images(paths)
    assert original @ mirrored > 0.9
    assert original @ other < 0.3
