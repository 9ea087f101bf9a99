import numpy as np
import pytest
from PIL import Image

from tests.support.archives import image_bytes, zip_bytes
from transferlab.datasets.cifar_files import ARCHIVE, read_split
from transferlab.datasets.class_examples import sample_of_each_class
from transferlab.errors import TransferlabError


def picture(*colour):
    return image_bytes(Image.new("RGB", (32, 32), colour))


def members():
    names = [f"class{number:02}" for number in range(17)]
    found = {
        f"top/cifar100/data/{name}/{copy}.png": picture(number, copy, 0)
        for number, name in enumerate(names)
        for copy in range(3)
    }
    found["top/cifar100/splits/bertinetto/val.txt"] = "\r\n".join([*names[:16], ""])
    return found | {"__MACOSX/cifar100/data/class00/._0.png": b"litter"}


def read(tmp_path, found, size=32):
    (tmp_path / ARCHIVE.name).write_bytes(zip_bytes(found))
    return read_split(tmp_path / ARCHIVE.name, "val", size)


def test_a_repeat_counts_once_and_a_picture_in_two_classes_not_at_all(tmp_path):
    repeats = {"data/class00/again.png": picture(0, 0, 0), "data/class16/x.png": picture(1, 2, 0)}
    found = read(tmp_path, members() | repeats, 8)
    assert np.bincount(found.labels).tolist() == [3, 2, *[3] * 14]
    assert found.table.pixels.values.shape[1:] == (8, 8, 3)
    assert (found.table.pixels.values[:, 0, 0, 0] == found.labels).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"top/cifar100/splits/bertinetto/val.txt": "class00"}, "1 classes in its split val, not"),
        ({"data/class03/bad.png": b"<html>"}, "class class03: an image cannot be read"),
    ],
)
def test_another_archive_is_refused(tmp_path, change, message):
    with pytest.raises(TransferlabError, match=message):
        read(tmp_path, members() | change)


def test_a_sample_is_not_the_first_of_each_class_and_lies_within_a_larger_one():
    labels = np.arange(3).repeat([50, 50, 4])
    few, more = sample_of_each_class(labels, 5), sample_of_each_class(labels, 20)
    assert np.bincount(labels[few]).tolist() == [5, 5, 4]
    assert set(few) < set(more)
    assert few[4] > 4


def test_the_real_validation_classes_lack_the_otter_that_is_also_a_seal(real_files):
    found = read_split(real_files[ARCHIVE.name], "val", 32)
    counts = dict(zip(found.target.class_names, np.bincount(found.labels), strict=True))
    assert counts["otter"] < counts["camel"]
