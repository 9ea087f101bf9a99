"""Which images are one picture."""

import io

import numpy as np
import pytest
from PIL import Image, ImageDraw

from tests.support.pictures import photo
from transferlab.datasets.image_copies import Signature, image_copies
from transferlab.datasets.inputs import PixelInput
from transferlab.datasets.table import Table
from transferlab.datasets.user_files.images import read_images


def saved_again(image, kind="JPEG", **settings):
    image.save(stream := io.BytesIO(), kind, **settings)
    return Image.open(stream).convert("RGB")


def copies(images):
    return image_copies(map(Signature.of, images)).tolist()


def marked(image, x, radius):
    ImageDraw.Draw(image := image.copy()).circle((x, 70), radius, "black")
    return image


@pytest.mark.parametrize(
    "change",
    [
        lambda image: saved_again(image, quality=40),
        lambda image: saved_again(image, "WEBP"),
        lambda image: saved_again(image.resize((100, 75))),
        lambda image: saved_again(image.resize((224, 224))),
        lambda image: image.resize((48, 36), Image.Resampling.LANCZOS),
    ],
)
def test_a_photo_that_was_resized_or_saved_again_is_a_copy(change):
    photos = list(map(photo, range(20)))
    assert copies([*photos, *map(change, photos)]) == [*range(20)] * 2


@pytest.mark.parametrize(
    "change",
    [
        lambda image: image.crop((6, 0, 200, 150)).resize(image.size),
        lambda image: marked(image, 90, 6),
        lambda image: image.convert("L").convert("RGB"),
    ],
)
def test_a_photo_that_only_looks_alike_is_none(change):
    assert copies([photo(0), change(photo(0))]) == [0, 1]


def test_plain_colours_are_copies_only_if_they_are_equal():
    plain = [Image.new("RGB", (40, 40), (red, 90, 90)) for red in (200, 201, 200)]
    assert copies(plain) == [0, 1, 0]


@pytest.mark.parametrize("count", [5, 40])
def test_views_of_a_fixed_scene_do_not_chain_into_one_group(count):
    views = [marked(photo(0), 20 + 4 * n, 1) for n in range(count)]
    assert copies(views[:2]) == [0, 0]
    assert copies([*views, views[0]]) == [*range(count), 0]


def test_folders_and_arrays_of_pixels_go_by_the_same_rule(tmp_path):
    for n in range(8):
        for top, image in (("new", photo(n)), ("old", photo(n + 4).resize((120, 90)))):
            (folder := tmp_path / top / "ab"[n // 4]).mkdir(parents=True, exist_ok=True)
            image.save(folder / f"{n}.jpg")
    for side in (None, 16):
        dataset = read_images(tmp_path / "new", [tmp_path / "old"], side=side)
        assert dataset.groups.tolist() == [*range(8), *range(4, 12)]
    pixels = PixelInput(np.array([photo(0), photo(1), saved_again(photo(0))]))
    assert Table(3, [pixels]).copies().tolist() == [0, 1, 0]
