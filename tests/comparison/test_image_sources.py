"""The verdict on a source of images: the same backbone and learner, with it and without."""

import numpy as np
import pytest

import transferlab
from tests.support.pictures import COLOURS, colour, noise, paint, stand_in_backbones
from transferlab.comparison.images import PretrainOnSource
from transferlab.datasets.user_files.images import read_images
from transferlab.features import pixels
from transferlab.studies.compare import ImageComparison

CLASSES = ("red", "green", "blue")


def useless_vectors(job, context):
    return None, np.array(list(map(noise, context.result(job.data).table.images)))


@pytest.fixture
def compare(tmp_path, monkeypatch):
    """The backbone sees the colour among noise, so it takes more than a few images to learn."""

    def features(image):
        return np.r_[colour(image), 45 * noise(image)]

    (backbone,) = stand_in_backbones(tmp_path, monkeypatch, backbone=features)
    monkeypatch.setattr(PretrainOnSource, "run", useless_vectors)
    target = paint(tmp_path / "new", dict.fromkeys(CLASSES, 6), noise=25)

    def run(counts, **painting):
        source = paint(tmp_path / "old", counts, noise=25, **painting)
        return transferlab.compare(target, source, backbone=backbone, progress=False)

    return run


def score(result, method):
    return result.methods.set_index("method").accuracy[method]


def test_the_same_classes_help_against_the_same_learner(compare):
    result = compare(dict.fromkeys(CLASSES, 50))
    assert result.verdict == "helps"
    assert result.findings.baseline_score == score(result, "target-only-linear")
    assert (
        f"Apart from the source, the backbone takes accuracy from "
        f"{score(result, 'pixels+prototypes'):.1%} on pixels to {score(result, 'target-only'):.1%}"
    ) in " ".join(result.findings.summary)


def test_swapped_classes_hurt_and_are_left_out(compare):
    swapped = {"red": COLOURS["green"], "green": COLOURS["blue"], "blue": COLOURS["red"]}
    result = compare(dict.fromkeys(CLASSES, 50), colour_of=swapped)
    assert result.verdict == "hurts"
    assert not any("pooled" in name or "source" in name for name in result.findings.blend)


def test_a_useless_network_from_other_classes_decides_nothing(compare):
    result = compare({"yellow": 4, "grey": 4})
    assert score(result, "source+prototypes") < 0.6
    assert result.verdict in ("inconclusive", "equivalent")
    assert result.findings.blend.get("source+prototypes", 0) < 0.15
    assert "A small network that was trained on the source takes" in result.findings.summary[-1]


def test_of_partly_the_same_classes_only_those_are_pooled(compare):
    result = compare({"red": 30, "green": 30, "grey": 30})
    findings = result.findings
    assert "60 usable source images" in findings.data[0]
    assert "The source has no images of 'blue'." in findings.notices
    assert "pretraining alone: 'grey'" in " ".join(findings.notices)
    assert findings.baseline_score == score(result, "target-only-linear")
    assert list(result.model.classes_) == sorted(CLASSES)


def test_a_rare_class_that_only_the_source_has_is_learnt_from_there(compare, tmp_path):
    result = compare(dict.fromkeys(CLASSES, 50) | {"yellow": 25})
    assert list(result.model.classes_) == [*sorted(CLASSES), "yellow"]
    assert "no image of 'yellow', which may be chance" in " ".join(result.findings.notices)
    later = paint(tmp_path / "later", {"red": 10, "yellow": 10})
    of_red, of_yellow = result.model.predict_proba(later)[:, -1].reshape(2, 10).mean(axis=1)
    assert of_yellow > 0.1 > 3 * of_red


def test_the_report_sets_the_small_network_against_pixels(tmp_path):
    methods = {"target-only": {"use": "backbone+prototypes"}}
    methods |= {f"{features}+prototypes": {} for features in ("pixels", "source")}
    files = {"target": "new", "sources": ["old"], "backbone": {"name": str(tmp_path)}}
    (summary,) = (
        ImageComparison(kind="own-images", methods=methods, **files).plan("", tmp_path).labels
    )
    assert summary.baselines["source+prototypes"] == "pixels+prototypes"


def test_thumbnails_are_made_a_block_at_a_time(tmp_path, monkeypatch):
    images = read_images(paint(tmp_path, {"red": 4, "blue": 3})).table.images
    whole, sizes = pixels.by_thumbnails(images, pixels.pixel_vectors), []

    def convert(block):
        sizes.append(len(block))
        return pixels.pixel_vectors(block)

    monkeypatch.setattr(pixels, "THUMBNAILS_AT_ONCE", 3)
    np.testing.assert_array_equal(pixels.by_thumbnails(images, convert), whole)
    assert sizes == [3, 3, 1]
