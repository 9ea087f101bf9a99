"""Average precision of detections, for boxes or masks."""

from collections.abc import Sequence

import numpy as np


def box_overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union of boxes (..., left top right bottom), with broadcasting."""
    sides = np.minimum(first[..., 2:], second[..., 2:]) - np.maximum(
        first[..., :2], second[..., :2]
    )
    shared = sides.clip(min=0).prod(axis=-1)
    areas = [
        (boxes[..., 2:] - boxes[..., :2]).clip(min=0).prod(axis=-1) for boxes in (first, second)
    ]
    return np.asarray(shared / np.maximum(areas[0] + areas[1] - shared, 1e-9))


def mask_overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The same for masks (..., height, width)."""
    union = (first | second).sum(axis=(-2, -1))
    return np.asarray((first & second).sum(axis=(-2, -1)) / np.maximum(union, 1))


def mean_average_precision(
    scores: Sequence[np.ndarray],
    classes: Sequence[np.ndarray],
    true_classes: Sequence[np.ndarray],
    overlaps: Sequence[np.ndarray],
    threshold: float = 0.5,
) -> float:
    """The mean over the true classes of the area under the interpolated precision-recall curve.

    Each argument has an entry for each image; `overlaps` is (detections, true objects). In the
    order of their scores, detections claim the best unclaimed object of their class.
    """
    hits = []
    for own_scores, found, truth, overlap in zip(
        scores, classes, true_classes, overlaps, strict=True
    ):
        open_overlaps, hit = overlap * (found[:, None] == truth), np.zeros(len(found), bool)
        for detection in np.argsort(-own_scores, kind="stable"):
            if open_overlaps[detection].max(initial=0) >= threshold:
                hit[detection] = True
                open_overlaps[:, open_overlaps[detection].argmax()] = 0
        hits.append(hit)
    order = np.argsort(-np.concatenate(scores), kind="stable")
    ranked_hits, ranked_classes = np.concatenate(hits)[order], np.concatenate(classes)[order]
    areas = []
    for label, count in zip(
        *np.unique(np.concatenate(true_classes), return_counts=True), strict=True
    ):
        own = ranked_hits[ranked_classes == label]
        precision = np.cumsum(own) / (np.arange(len(own)) + 1)
        areas.append(np.maximum.accumulate(precision[::-1])[::-1][own].sum() / count)
    return float(np.mean(areas))
