import numpy as np
import pytest
from PIL import Image, ImageDraw

from transferlab.datasets.moments import normalise


def corner(left, top, width, height):
    """An L, whose centroid is not the middle of its box."""
    canvas = Image.new("L", (120, 120))
    draw = ImageDraw.Draw(canvas)
    draw.rectangle((left, top, left + width // 4 - 1, top + height - 1), 255)
    draw.rectangle((left, top + 3 * height // 4, left + width - 1, top + height - 1), 255)
    return np.asarray(canvas)


def test_place_and_size_are_dropped_even_at_the_edge():
    small, large = normalise(corner(0, 80, 40, 40), 24), normalise(corner(30, 10, 80, 80), 24)
    assert np.abs(small.astype(int) - large).mean() < 3
    assert np.average(np.argwhere(large >= 0), axis=0, weights=large.ravel()) == pytest.approx(
        [11.5, 11.5], abs=0.1
    )


def test_a_tall_character_keeps_the_root_of_its_proportions():
    rows, columns = np.nonzero(normalise(corner(10, 10, 24, 96), 64) > 127)
    assert rows.std() / columns.std() == pytest.approx(2, rel=0.05)


def test_dark_ink_on_grainy_paper_gives_the_same():
    clean = corner(5, 60, 40, 40)
    scan = 230 - 0.8 * clean + np.random.default_rng(0).integers(-8, 9, clean.shape)
    assert np.abs(normalise(scan.astype(np.uint8), 24) - 0.8 * normalise(clean, 24)).mean() < 6


def test_a_blank_image_stays_blank_and_a_dot_is_centred():
    image = np.zeros((9, 9), np.uint8)
    assert normalise(image, 5).tolist() == [[0] * 5] * 5
    image[0, 8] = 255
    assert normalise(image, 5).argmax() == 12
