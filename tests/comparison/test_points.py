"""Pairs of labels that are points in each row's photo."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageDraw

import transferlab
from tests.support.pictures import stand_in_backbones
from transferlab.datasets.user_files.points import paired
from transferlab.datasets.user_files.tables import Outlook, read_tables, read_with_layout
from transferlab.errors import TransferlabError


def place_of_the_spot(image):
    """A backbone sees every image at one size."""
    y, x = np.nonzero(np.asarray(image.resize((64, 64)))[..., 0] > 127)
    return np.array([x.mean() - 32, y.mean() - 32, 200])


def spots(folder, count, seed):
    random, rows = np.random.default_rng(seed), []
    folder.mkdir()
    for number in range(count):
        size = random.integers(60, 300, 2)
        image, point = Image.new("RGB", tuple(size)), size * random.uniform(0.1, 0.9, 2)
        ImageDraw.Draw(image).ellipse([*(point - size / 12), *(point + size / 12)], "white")
        image.save(path := folder / f"{number}.png")
        rows.append((str(path), *point.round()))
    return pd.DataFrame(rows, columns=["photo", "x", "y"])


def read(rows):
    return read_tables(rows, label=["x", "y"], outlook=Outlook())


def test_points_are_learnt_relative_to_each_photo_and_predicted_in_its_pixels(
    tmp_path, monkeypatch
):
    (backbone,) = stand_in_backbones(tmp_path, monkeypatch, eyes=place_of_the_spot)
    new, test = spots(tmp_path / "new", 40, 0), spots(tmp_path / "test", 20, 1)
    new.loc[3, "y"] = None
    result = transferlab.compare(new, label=["x", "y"], test=test, backbone=backbone)
    assert "a share of each image's height" in result.findings.data[1]
    assert result.findings.labels["y"].test.score < 0.02
    np.testing.assert_allclose(result.predictions["x: label"], new.x)
    np.testing.assert_allclose(result.predictions.x, new.x, atol=6)
    result.model.save(tmp_path / "model")
    model = transferlab.load(tmp_path / "model")
    np.testing.assert_allclose(model.predict(test), test[["x", "y"]], atol=6)
    found = model.describe(test)
    assert test.y.between(found["y: low"], found["y: high"]).mean() > 0.6
    assert (found["y: high"] - found["y: low"]).max() < 15
    test.loc[2, "x"] = 400
    with pytest.raises(TransferlabError, match="row 4: 'x' is 400, outside its image"):
        transferlab.compare(new, label=["x", "y"], test=test, backbone=backbone)


def test_a_point_outside_its_image_is_refused(tmp_path):
    rows = spots(tmp_path / "new", 20, 0)
    layout, dataset = read(rows)
    assert layout.for_people()["points"] == {"x": "y"}
    np.testing.assert_array_equal(read_with_layout(rows, [], layout).labels, dataset.labels)
    rows.loc[5, "y"] = -20
    width, height = Image.open(rows.photo[5]).size
    with pytest.raises(TransferlabError, match=f"row 7: 'y' is -20, .* {width} by {height} pix"):
        read(rows)


@pytest.mark.parametrize("factor", [1 / 300, 20, -1])
def test_numbers_that_are_no_pixels_stay_as_they_are(tmp_path, factor):
    rows = spots(tmp_path / "new", 20, 0)
    rows[["x", "y"]] *= factor
    layout, dataset = read(rows)
    assert not layout.points
    np.testing.assert_allclose(dataset.labels, rows.x)


def test_names_pair_by_their_x_and_y():
    names = ["box_x1", "box_y1", "noseX", "noseY", "xmin", "ymin", "tax", "eye_y"]
    assert paired(names) == [("box_x1", "box_y1"), ("noseX", "noseY"), ("xmin", "ymin")]
