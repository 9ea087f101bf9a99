"""Pairs of label columns, such as `nose_x` and `nose_y`, that are points in each row's image."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

import numpy as np

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.targets.coordinate import CoordinateTarget
from transferlab.datasets.user_files.image_cells import name_images
from transferlab.datasets.user_files.kinds import FEW_VALUES
from transferlab.datasets.user_files.layout import Layout
from transferlab.datasets.user_files.readings import NEARLY_ALL
from transferlab.datasets.user_files.sheet import Sheet
from transferlab.errors import TransferlabError

Pair = tuple[str, str]
# A labelling tool may put a point on the edge a little beyond it.
SLACK_IN_PIXELS = 1


def paired(names: Collection[str]) -> list[Pair]:
    """The names that differ only in one having an x where the other has a y."""
    by_key = {name.casefold(): name for name in names}
    return [
        (name, by_key[other])
        for key, name in by_key.items()
        for x in re.finditer("x", key)
        if (other := f"{key[: x.start()]}y{key[x.end() :]}") in by_key
    ]


def could_be_coordinates(sheet: Sheet, labels: Collection[str]) -> set[str]:
    """These are numbers, though whole ones under a name such as `y` would pass for classes."""
    if not (pairs := paired(labels)) or not any(map(name_images, sheet.columns.values())):
        return set()
    return {
        name
        for pair in pairs
        if all(sheet[n].are_mostly_numbers and len(sheet[n].keys[0]) > FEW_VALUES for n in pair)
        for name in pair
    }


def find_points(layout: Layout, dataset: Dataset) -> dict[str, str]:
    """The pairs of labels whose values are pixels: not shares, percentages or something else."""
    numbers = [n for n, task in (layout.labels | layout.related).items() if task == "regression"]
    if (images := dataset.table.images) is None or not (pairs := paired(numbers)):
        return {}
    found, sizes = [], images.sizes()
    for pair in pairs:
        points = np.column_stack([dataset.focused_on(name).labels for name in pair])
        known = np.isfinite(points / sizes).all(axis=1)
        points, shares = points[known], (points / sizes)[known]
        are_inside = known.any() and ((shares >= 0) & (shares <= 1)).all(1).mean() >= NEARLY_ALL
        if are_inside and (points.max() > 100 or shares.max() > 1 / 3):
            found.append(pair)
    return dict(found)


def with_points(dataset: Dataset, pairs: Mapping[str, str]) -> Dataset:
    """With those labels as shares of their images' sizes."""
    if not pairs:
        return dataset
    axes = {name: axis for pair in pairs.items() for axis, name in enumerate(pair)}
    targets, columns = list(dataset.targets), list(dataset.label_columns)
    assert dataset.table.images is not None
    sizes = dataset.table.images.sizes()
    for number, name in enumerate(target.name for target in dataset.targets):
        if name in axes:
            targets[number] = target = CoordinateTarget(name, axis=axes[name])
            columns[number] = as_shares(target, columns[number], sizes, dataset.places.__getitem__)
    return replace(dataset, targets=targets, label_columns=columns)


def as_shares(
    target: CoordinateTarget, pixels: np.ndarray, sizes: np.ndarray, place: Callable[[int], str]
) -> np.ndarray:
    """A row with no image has no such label. `place` says where a row is from."""
    ends = sizes[:, target.axis]
    outside = np.flatnonzero((pixels < -SLACK_IN_PIXELS) | (pixels > ends + SLACK_IN_PIXELS))
    for row in outside[np.isfinite(ends[outside])].tolist():
        raise TransferlabError(
            f"{place(row)}: {target.name!r} is {pixels[row]:g}, outside its image of "
            f"{sizes[row, 0]:g} by {sizes[row, 1]:g} pixels. Mend the cell, or empty it."
            + f" That goes for {len(outside):,} rows."
            * (len(outside) > 1)
        )
    return np.asarray((pixels / ends).clip(0, 1))
