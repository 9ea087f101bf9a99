import numpy as np
import pytest

from transferlab.datasets.targets.boxes import box_overlaps
from transferlab.datasets.targets.mask import mask_overlaps
from transferlab.evaluation.detection import mean_average_precision


def precision(scores, classes, truth, overlaps):
    arrays = scores, classes, truth, np.reshape(overlaps, (len(scores), len(truth)))
    return mean_average_precision(*([np.array(values)] for values in arrays))


def test_overlaps_worked_by_hand():
    others = np.array([[1, 1, 3, 3], [0, 0, 2, 2], [5, 5, 6, 6], [2, 2, 0, 0]])
    assert box_overlaps(np.array([0, 0, 2, 2]), others) == pytest.approx([1 / 7, 1, 0, 0])
    assert mask_overlaps(np.eye(2, dtype=bool), np.array([[True, True], [False, False]])) == 1 / 3


def test_hit_miss_hit_of_three_objects():
    # Precision is 1 at recall 1/3, and 2/3 at recall 2/3.
    overlaps = [[0.9, 0, 0], [0, 0.49, 0], [0, 0, 0.5]]
    assert precision([0.9, 0.8, 0.7], [0] * 3, [0] * 3, overlaps) == pytest.approx(5 / 9)


def test_a_second_detection_of_one_object_is_a_miss_and_precision_is_interpolated():
    # Hit, duplicate, hit, hit: precisions 1, 2/3 and 3/4, of which the 2/3 is raised to 3/4.
    overlaps = [[1, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]
    assert precision([4, 3, 2, 1], [0] * 4, [0] * 3, overlaps) == pytest.approx(2.5 / 3)


def test_classes_are_averaged_and_a_wrong_class_is_a_miss():
    assert precision([2, 1], [0, 0], [0, 1], [[1, 0], [0, 1]]) == 0.5
    assert precision([], [], [0], []) == 0


def test_detections_are_ranked_across_images():
    scores, classes = [np.array([0.5]), np.array([0.9])], [np.zeros(1)] * 2
    assert (
        mean_average_precision(scores, classes, classes, [np.ones((1, 1)), np.zeros((1, 1))])
        == 0.25
    )
