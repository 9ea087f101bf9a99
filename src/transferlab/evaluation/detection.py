"""Object detection, which takes several targets at once: classes and boxes, and perhaps masks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.targets.boxes import (
    BoxTarget,
    ObjectClassTarget,
    box_overlaps,
    has_object,
)
from transferlab.datasets.targets.mask import MaskTarget, mask_overlaps
from transferlab.datasets.targets.target import Target

LEAST_CONFIDENCE = 0.05
SUPPRESSION_OVERLAP = 0.3


@dataclass(frozen=True)
class Detections:
    """The objects that were found in some images. Each array has an entry for each object."""

    rows: np.ndarray
    confidences: np.ndarray
    classes: np.ndarray
    boxes: np.ndarray
    nearest_classes: np.ndarray
    """Of the true object that its box overlaps most; −1 in an image that has none."""
    overlaps: np.ndarray
    """With that object."""
    class_names: Sequence[str]
    images: int
    """How many were scored."""
    metrics: dict[str, float]


def _parts(targets: Sequence[Target]) -> list[Target]:
    """The objects' classes, their boxes, and then any masks; none without the first two."""
    kinds = ObjectClassTarget, BoxTarget, MaskTarget
    found = [next((one for one in targets if isinstance(one, kind)), None) for kind in kinds]
    return [one for one in found if one] if all(found[:2]) else []


def detection_metrics(targets: Sequence[Target]) -> list[str]:
    """The names of those that these targets allow."""
    return ["box_ap50", "mask_ap50"][: len(_parts(targets)[1:])]


def detect(
    dataset: Dataset, rows: np.ndarray, scores: Mapping[str, np.ndarray]
) -> Detections | None:
    """From the rows' `scores`, by target; None if these do not suffice.

    Only rows that have all the labels concerned are scored.
    """
    targets = _parts([target for target in dataset.targets if target.name in scores])
    parts = [dataset.for_target(target.name) for target in targets]
    if not (parts and (known := np.all([part.has_label[rows] for part in parts], axis=0)).any()):
        return None
    confidences = scores[targets[0].name][:, :-1].max(axis=1).reshape(len(rows), -1)
    classes, boxes, *masks = (target.decode(scores[target.name]) for target in targets)
    classes, boxes = classes.reshape(len(rows), -1), boxes.reshape(len(rows), -1, 4)
    found, true_classes, of_boxes, of_masks = [], [], [], []
    for image, row in zip(np.flatnonzero(known), rows[known], strict=True):
        kept = suppress(confidences[image], boxes[image])
        slots, own = np.flatnonzero(has_object(parts[0].labels[row])), boxes[image, kept]
        true_classes.append(parts[0].labels[row, slots, 4].astype(int))
        of_boxes.append(box_overlaps(own[:, None], parts[1].labels[row, slots]))
        if masks:
            instances = _within(own, masks[0].shape[-1]) & masks[0][image]
            truth = parts[2].labels[row] == 1 + slots[:, None, None]
            of_masks.append(mask_overlaps(instances[:, None], truth))
        nearest = true_classes[-1][of_boxes[-1].argmax(1)] if len(slots) else np.full(len(own), -1)
        predicted = confidences[image, kept], classes[image, kept], own
        found.append((np.full(len(own), row), *predicted, nearest, of_boxes[-1].max(1, initial=0)))
    columns = list(zip(*found, strict=True))
    metrics = {
        name: mean_average_precision(columns[1], columns[2], true_classes, overlaps)
        for name, overlaps in zip(detection_metrics(targets), (of_boxes, of_masks), strict=False)
    }
    rows, confidences, classes, boxes, nearest, overlaps = map(np.concatenate, columns)
    names = targets[0].class_names or []
    return Detections(
        rows, confidences, classes, boxes, nearest, overlaps, names, len(found), metrics
    )


def suppress(confidences: np.ndarray, boxes: np.ndarray) -> list[int]:
    """Non-maximum suppression: the boxes that no more confident one overlaps."""
    kept: list[int] = []
    for cell in np.argsort(-confidences)[: (confidences >= LEAST_CONFIDENCE).sum()]:
        if not (box_overlaps(boxes[kept], boxes[cell]) > SUPPRESSION_OVERLAP).any():
            kept.append(int(cell))
    return kept


def _within(boxes: np.ndarray, side: int) -> np.ndarray:
    """(boxes, side, side). A pixel's leeway forgives a box that is slightly tight."""
    places, (left, top, right, bottom) = np.arange(side) + 0.5, boxes.T[..., None]
    columns = (places > left - 1) & (places < right + 1)
    rows = (places > top - 1) & (places < bottom + 1)
    return np.asarray(rows[:, :, None] & columns[:, None])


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
