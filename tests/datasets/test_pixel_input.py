import numpy as np
import pytest

from transferlab.datasets.inputs import PixelInput
from transferlab.datasets.table import Table
from transferlab.errors import TransferlabError

GREY = np.arange(3 * 4 * 5, dtype=np.uint8).reshape(3, 4, 5)


def test_pixels_are_images_to_a_backbone_and_equal_ones_are_copies():
    table = Table(3, [PixelInput(GREY)]).rows(np.array([2, 0, 2]))
    np.testing.assert_array_equal(table.pixels.values, GREY[[2, 0, 2]])
    np.testing.assert_array_equal(table.raw[1], np.dstack([GREY[0]] * 3))
    assert table.copies().tolist() == [0, 1, 0]


@pytest.mark.parametrize(("tint", "is_colour"), [(8, False), (9, True)])
def test_a_faint_tint_is_not_colour(tint, is_colour):
    tinted = PixelInput(GREY[..., None] + np.array([0, 0, tint], np.uint8))
    assert tinted.in_mode(None).is_colour == is_colour
    assert not tinted.in_mode(False).is_colour


def test_what_is_no_array_of_images_is_refused():
    with pytest.raises(TransferlabError, match=r"shape \(3, 4, 5, 4\) are neither grey"):
        PixelInput(np.zeros((3, 4, 5, 4), np.uint8))
    with pytest.raises(TransferlabError, match="needs images as an array of pixels"):
        _ = Table.of(1, ["a text"]).pixels
