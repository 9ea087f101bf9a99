import tracemalloc

import numpy as np
import pytest
from PIL import Image

from transferlab.datasets.inputs import PixelInput
from transferlab.datasets.table import Table
from transferlab.datasets.user_files.images import read_images
from transferlab.errors import TransferlabError
from transferlab.parts import read_value, write_value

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


def test_a_folder_as_pixels_has_the_copies_that_its_files_have(tmp_path):
    for number in range(402):  # more classes than `compare` takes
        (folder := tmp_path / str(number // 2)).mkdir(exist_ok=True)
        image = np.zeros((48, 48), np.uint8)
        image.flat[number % 400] = 1  # lost at 8 pixels
        Image.fromarray(image).save(folder / f"{number}.png")
    files = read_images(tmp_path, cross_validated=False)
    small = read_images(tmp_path, side=8, grey=True, cross_validated=False)
    assert small.table.pixels.values.shape == (402, 8, 8)
    assert len(set(zip(files.groups, small.groups, strict=True))) == len(set(small.groups)) == 400
    with pytest.raises(TransferlabError, match="201 classes"):
        read_images(tmp_path)


def test_images_on_disk_pass_between_jobs_and_are_indexed_as_an_array_is(tmp_path):
    write_value(tmp_path, [PixelInput.on_disk(iter(GREY)), PixelInput.on_disk(GREY + 1)], {})
    first, second = read_value(tmp_path, {})
    for index in (1, -1, slice(1, None), np.array([2, 0, 2]), np.arange(3) > 5):
        np.testing.assert_array_equal(first.values[index], GREY[index], strict=True)
    np.testing.assert_array_equal(list(second.values), GREY + 1)
    with pytest.raises(ValueError, match="one shape and type"):
        PixelInput.on_disk([GREY[0], GREY[0].T])


def test_memory_does_not_grow_with_images_on_disk(tmp_path):
    tracemalloc.start()
    images = PixelInput.on_disk(np.full((200, 200), n % 250, np.uint8) for n in range(500))
    write_value(tmp_path, Table(500, [images]), {})
    copies = read_value(tmp_path, {}).copies()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert copies.tolist() == [*range(250)] * 2
    assert peak < 500 * 200 * 200 / 10
