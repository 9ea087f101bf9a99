import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw

from tests.datasets.test_loaders import packaged, with_extras, written
from tests.support.archives import image_bytes, tar_bytes, zip_bytes
from transferlab.datasets.annotated import faces, scenes
from transferlab.datasets.grouped import school
from transferlab.datasets.objects import caltech101
from transferlab.errors import TransferlabError
from transferlab.studies.multitask import faces as face_scores
from transferlab.studies.multitask import scenes as scene_scores
from transferlab.studies.multitask.evaluate import draw_rows

POINTS = np.array([[105, 110], [146, 110], [125, 135], [109, 158], [142, 158]])


@pytest.fixture
def composed(tmp_path, monkeypatch):
    monkeypatch.setattr(scenes, "SCENES", {"training": 300, "test": 100})
    return scenes.load(packaged(scenes, tmp_path))


def test_scenes_have_exact_boxes_and_share_no_digit(composed):
    training, test = composed["training"], composed["test"]
    assert set(training["digits"].ravel()) & set(test["digits"].ravel()) == {-1}
    assert set((test["classes"] >= 0).sum(axis=1)) == {1, 2, 3}
    for scene, place in np.argwhere(test["classes"] >= 0):
        rows, columns = np.nonzero(test["masks"][scene] == place + 1)
        assert [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1] == test["boxes"][
            scene, place
        ].tolist()
    assert ((test["images"] >= 128) & (test["masks"] == 0)).any()


def test_the_training_targets_decode_to_a_perfect_score(composed):
    test = composed["test"]
    tensors = {name: torch.from_numpy(array) for name, array in test.items()}
    _, targets = scene_scores.model.training_batch(tensors, np.arange(100), None)
    outputs = {
        "classification": 20.0 * torch.eye(11)[targets["classification"]].permute(0, 3, 1, 2),
        "location": targets["location"].nan_to_num(),
        "segmentation": targets["segmentation"] - 0.5,
    }
    metrics, predictions, _ = scene_scores.score(outputs, test)
    assert [kept.output for kept in predictions] == [*outputs, "detection"]
    for kept in predictions:
        assert len(kept.rows) == len(kept.labels)
        assert np.isclose(kept.found, kept.labels).mean() > 0.99
    assert len(metrics) == 5
    assert min(metrics.values()) > 0.99


def face_archive(tmp_path, path="lfw_5590\\A_B_0001.jpg"):
    """A black picture with a bright dot on the left eye, and a dimmer one on the right."""
    image = Image.new("L", (250, 250))
    for point, level in zip(POINTS, (255, 120), strict=False):
        ImageDraw.Draw(image).ellipse([*(point - 4), *(point + 4)], level)
    numbers = " ".join(map(str, [*POINTS.T.ravel(), 1, 2, 2, 2]))
    members = {"lfw_5590/A_B_0001.jpg": image_bytes(image), "AFLW/0001.jpg": image_bytes(image)}
    members |= {
        "training.txt": f" {path} {numbers}\r\n \r\n",
        "testing.txt": f" AFLW/0001.jpg {numbers}",
    }
    return written(tmp_path, faces.ARCHIVE, zip_bytes(with_extras(members)))


def test_landmarks_follow_the_image_through_crops_and_mirroring(tmp_path):
    parts = faces.load(face_archive(tmp_path))
    np.testing.assert_allclose(parts["test"]["landmarks"][0], POINTS / 125 - 1, atol=1e-6)
    tensors = {name: torch.from_numpy(array) for name, array in parts["training"].items()}
    images, targets = face_scores.model.training_batch(
        tensors, np.zeros(40, int), np.random.default_rng(0)
    )
    assert set(targets["pose"].tolist()) == {1, 3}
    # The second half are turned as well, and have no pose.
    assert len(targets["pose"]) == 20
    for number, (image, points) in enumerate(zip(images, targets["landmarks"], strict=True)):
        row, column = divmod(int(image.argmax()), 40)
        misses = ((points[:2] + 1) * 20 - 0.5 - torch.tensor([column, row])).abs().amax(dim=1)
        assert (misses[int(targets["pose"][number] == 3)] if number < 20 else misses.min()) < 1.5


def test_a_face_without_its_image_is_named(tmp_path):
    with pytest.raises(TransferlabError, match=r"lfw_5590/gone\.jpg lacks its image"):
        faces.load(face_archive(tmp_path, "lfw_5590\\gone.jpg"))


def test_the_landmark_error_worked_by_hand():
    found = POINTS + np.array([[3, 2]] + [[0, 0]] * 4)
    errors = face_scores.landmark_errors(found[None], POINTS[None], np.array([[1, 2]]))
    assert errors == pytest.approx([5 / 5 / 41])


def test_a_share_is_nested_and_keeps_a_person_on_one_side():
    groups = np.arange(1000) // 3
    (training, held_out), everything = draw_rows(groups, 0.2, 0), draw_rows(groups, 1, 0)
    assert len(training) + len(held_out) == 200
    assert not set(groups[training]) & set(groups[held_out])
    assert {*training, *held_out} <= set(np.concatenate(everything))


def test_caltech_ignores_strays_and_leaves_the_background_unlabelled(tmp_path):
    names = {
        "ant/image_0001.jpg": "RGB",
        "yak/image_0001.jpg": "L",
        "BACKGROUND_Google/1.jpg": "RGB",
    }
    members = {
        f"101_ObjectCategories/{n}": image_bytes(Image.new(mode, (30, 20)), "JPEG")
        for n, mode in names.items()
    }
    inner = tar_bytes(members | {"101_ObjectCategories/BACKGROUND_Google/tmp": b"stray"})
    outer = with_extras({"caltech-101/101_ObjectCategories.tar.gz": inner, "Annotations.tar": b""})
    pictures = caltech101.load(written(tmp_path, caltech101.ARCHIVE, zip_bytes(outer)))
    assert pictures.labels.tolist() == [-1, 0, 1]
    assert [image.shape for image in pictures.images] == [(140, 140)] * 3


def test_real_caltech_faces_and_school(real_files):
    pictures = caltech101.load(real_files)
    assert (len(pictures.labels), len(pictures.class_names)) == (9144, 101)
    test = faces.load(real_files)["test"]
    assert test["images"].shape == (2995, 48, 48)
    assert set(test["pose"]) == {0, 1, 2, 3, 4}
    rows = school.load(real_files)
    assert (rows.table.numbers.shape, rows.domains.max()) == ((15_362, 28), 138)
