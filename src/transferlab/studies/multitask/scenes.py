"""One network learns a scene's `tasks` together, by default all; `target-only` learns each alone.

This file turns its outputs into detections, and scores them.
"""

from collections.abc import Mapping

import numpy as np
from torch import Tensor

from transferlab.evaluation.detection import box_overlaps, mask_overlaps, mean_average_precision
from transferlab.methods.multitask import scenes as model
from transferlab.studies.multitask.scored import Predictions, Scored

__all__ = ["model", "score"]

LEAST_SCORE = 0.05
SAME_OBJECT = 0.3
SHOWN_SCENES = 8
DIGITS = [str(digit) for digit in range(model.CLASSES)]


def suppress(scores: np.ndarray, boxes: np.ndarray) -> list[int]:
    """The cells that remain once each has silenced the weaker ones that overlap it."""
    kept: list[int] = []
    for cell in np.argsort(-scores)[: (scores >= LEAST_SCORE).sum()]:
        if not (box_overlaps(boxes[kept], boxes[cell]) > SAME_OBJECT).any():
            kept.append(int(cell))
    return kept


def _within(boxes: np.ndarray, side: int) -> np.ndarray:
    """(boxes, side, side). A pixel's leeway forgives a box that is slightly tight."""
    places, (left, top, right, bottom) = np.arange(side) + 0.5, boxes.T[..., None]
    columns = (places > left - 1) & (places < right + 1)
    rows = (places > top - 1) & (places < bottom + 1)
    return np.asarray(rows[:, :, None] & columns[:, None])


def score(outputs: Mapping[str, Tensor], test: Mapping[str, np.ndarray]) -> Scored:
    """The metrics that the tasks in `outputs` allow, and a few scenes' predictions to draw."""
    metrics, predictions, side = {}, [], test["images"].shape[-1]
    scene, place = np.nonzero(test["classes"] >= 0)
    true_boxes = test["boxes"][scene, place]
    column, row = ((true_boxes[:, :2] + true_boxes[:, 2:]) // (2 * model.CELL)).astype(int).T
    cell = row * (side // model.CELL) + column
    # Each task by itself, at the cell of each true digit.
    if "classification" in outputs:
        chances = outputs["classification"].softmax(dim=1).flatten(2).numpy()[:, : model.CLASSES]
        named, truth = chances[scene, :, cell].argmax(axis=1), test["classes"][scene, place]
        metrics["class_accuracy"] = (named == truth).mean()
        predictions.append(Predictions("classification", scene, truth, named, DIGITS))
    if "location" in outputs:
        boxes = model.decode_boxes(outputs["location"]).numpy()
        metrics["box_iou"] = box_overlaps(boxes[scene, cell], true_boxes).mean()
        predictions.append(Predictions("location", scene, true_boxes, boxes[scene, cell]))
    ink = np.zeros(test["images"].shape, bool)
    if "segmentation" in outputs:
        ink = (outputs["segmentation"].numpy() > 0) & (test["images"] >= 128)
        metrics["mask_iou"] = mask_overlaps(ink, test["masks"] > 0).mean()
        true_ink, found_ink = (mask.reshape(len(ink), -1) for mask in (test["masks"] > 0, ink))
        predictions.append(Predictions("segmentation", np.arange(len(ink)), true_ink, found_ink))
    if not {"classification", "location"} <= outputs.keys():
        return Scored(metrics, predictions)
    scores, classes, truths, of_boxes, of_masks, shown = [], [], [], [], [], []
    for index, present in enumerate(test["classes"] >= 0):
        kept = suppress(chances[index].max(axis=0), boxes[index])
        scores.append(chances[index].max(axis=0)[kept])
        classes.append(chances[index].argmax(axis=0)[kept])
        truths.append(test["classes"][index, present])
        found = boxes[index, kept]
        of_boxes.append(box_overlaps(found[:, None], test["boxes"][index, present]))
        true_masks = test["masks"][index] == 1 + np.flatnonzero(present)[:, None, None]
        of_masks.append(mask_overlaps((_within(found, side) & ink[index])[:, None], true_masks))
        shown.append(np.column_stack([np.full(len(kept), index), scores[-1], classes[-1], found]))
    metrics["box_ap50"] = mean_average_precision(scores, classes, truths, of_boxes)
    if "segmentation" in outputs:
        metrics["mask_ap50"] = mean_average_precision(scores, classes, truths, of_masks)
    detections = np.concatenate(shown)
    nearest = [truth[each.argmax(axis=1)] for truth, each in zip(truths, of_boxes, strict=True)]
    overlaps = np.concatenate([each.max(axis=1) for each in of_boxes])
    predictions.append(
        Predictions(
            "detection",
            detections[:, 0].astype(int),
            np.concatenate(nearest),
            np.concatenate(classes),
            DIGITS,
            {"confidence": np.concatenate(scores), "overlap": overlaps},
        )
    )
    pictures = {"images": test["images"][:SHOWN_SCENES], "ink": ink[:SHOWN_SCENES]}
    pictures["detections"] = np.concatenate(shown[:SHOWN_SCENES])
    return Scored(metrics, predictions, pictures)
