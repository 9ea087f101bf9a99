import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from transferlab.datasets.decoding import open_image
from transferlab.datasets.user_files import images
from transferlab.errors import TransferlabError

PIXELS = np.random.default_rng(0).integers(0, 256, (12, 20), np.uint8)


def test_rotation_depth_and_alpha_give_the_same_picture(tmp_path):
    plain, exif = Image.fromarray(PIXELS), Image.Exif()
    exif[0x0112] = 6
    plain.rotate(90, expand=True).save(tmp_path / "turned.PNG", exif=exif)
    Image.fromarray(PIXELS.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    Image.fromarray(np.dstack([0 * PIXELS, 255 - PIXELS])).save(tmp_path / "alpha.png")
    plain.convert("P").save(tmp_path / "palette.gif")
    for path in tmp_path.iterdir():
        np.testing.assert_array_equal(open_image(path), np.dstack([PIXELS] * 3), path.name)


def folder_of(top, sizes):
    for name, count in sizes.items():
        (top / name).mkdir(parents=True)
        for number in range(count):
            Image.new("RGB", (9, 9), (number, len(name), ord(name[0]))).save(
                top / name / f"{number}.PNG"
            )
    return top


def test_strays_are_named_and_copies_are_grouped(tmp_path):
    target = folder_of(tmp_path / "new", {"Chat noir é": 3, "dog": 2, "empty": 0})
    (target / "dog/notes.txt").write_text("stray")
    (target / "dog/._0.PNG").write_text("litter")
    source = folder_of(tmp_path / "old", {"dog": 1, "yak": 2})
    dataset = images.read_images(target, [source])
    assert dataset.target.class_names == ["Chat noir é", "dog"]
    assert dataset.labels.tolist() == [0, 0, 0, 1, 1, 1, -1, -1]
    assert dataset.groups[3] == dataset.groups[5]
    for part in ("'dog/notes.txt'", "no images in 'empty'", "pretraining alone: 'yak'"):
        assert part in " ".join(dataset.notices)


def test_broken_and_huge_images_are_named(tmp_path, monkeypatch):
    target = folder_of(tmp_path, {"a": 2, "b": 2})
    with pytest.raises(TransferlabError, match="needs a folder for each class"):
        images.read_images(target / "a")
    (target / "b/cut.jpg").write_bytes((target / "a/0.PNG").read_bytes()[:45])
    with pytest.raises(TransferlabError, match=r"cut\.jpg is not a readable image"):
        images.read_images(target)
    monkeypatch.setattr("transferlab.datasets.decoding.MOST_PIXELS", 80)
    with pytest.raises(TransferlabError, match=r"0\.PNG has more than 80 pixels"):
        images.read_images(target)


def colour_png(values):
    """Pillow cannot write 16-bit colour."""

    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", *values.shape[1::-1], 16, 2, 0, 0, 0)
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in values)
    return (
        b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + zlib.compress(rows)) + chunk(b"IEND")
    )


@pytest.mark.parametrize("bits", [10, 12, 14, 16])
@pytest.mark.parametrize("suffix", ["png", "tif", "colour.png"])
def test_deep_images_fill_the_range_and_dark_ones_stay_dark(tmp_path, bits, suffix):
    greys = {"bright/0": 250, "bright/1": 200, "dark/0": 10, "dark/1": 50}
    for name, grey in greys.items():
        path, values = tmp_path / f"{name}.{suffix}", np.full((6, 6), grey * (2**bits - 1) // 255)
        path.parent.mkdir(exist_ok=True)
        if suffix == "colour.png":
            path.write_bytes(colour_png(np.dstack([values] * 3)))
        else:
            Image.fromarray(values.astype(np.uint16)).save(path)
    found = images.read_images(tmp_path).table.images
    assert [image.getpixel((0, 0))[0] for image in found] == list(greys.values())
    assert set(found.whites) == {2**bits - 1}


def test_train_and_test_folders_are_pooled_by_class(tmp_path):
    sizes = {"train/cat": 3, "train/dog": 2, "val/cat": 1, "Test/dog": 1, "Test": 0}
    target = folder_of(tmp_path / "split", dict(reversed(sizes.items())))
    dataset = images.read_images(target)
    assert (dataset.target.class_names, np.bincount(dataset.labels).tolist()) == (
        ["cat", "dog"],
        [4, 3],
    )
    vehicles = folder_of(tmp_path / "vehicles", {"train": 2, "car": 2})
    assert images.read_images(vehicles).target.class_names == ["car", "train"]
    with pytest.raises(TransferlabError, match="'test', 'train' are not classes"):
        images.read_images(folder_of(tmp_path / "flat", {"train": 2, "test": 2}))
