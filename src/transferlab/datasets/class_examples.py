"""The examples that episodes are drawn from: a benchmark's, a plug-in's or a user's."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from transferlab.datasets.dataset import Dataset, Places
from transferlab.datasets.files import Local
from transferlab.datasets.inputs import PixelInput
from transferlab.datasets.moments import normalise
from transferlab.datasets.reading import DatasetModule, Loader, ReadDataset
from transferlab.datasets.table import Table
from transferlab.datasets.targets.classes import ClassTarget
from transferlab.datasets.user_files.names import listed
from transferlab.errors import TransferlabError, unknown
from transferlab.jobs import Context
from transferlab.progress import logger

if TYPE_CHECKING:  # so that the key of a benchmark's jobs does not cover the readers of tables
    from transferlab.datasets.user_files.loaders import UserFiles

# For a backbone, from a data set that does not declare the `SIDE` of its images.
USUAL_SIDE = 224


@dataclass(frozen=True)
class PixelFormat:
    """How images are held for one of our own networks, or for a classifier with no encoder."""

    side: int
    colour: bool | None = None
    """If None, a set is in colour if any of its images is."""
    normalised: bool = False
    """Whether each character is centred and scaled by its ink. It must then be grey."""

    @property
    def side_read(self) -> int:
        """Normalising enlarges a small character, which needs finer pixels to start from."""
        return 2 * self.side if self.normalised else self.side

    def applied(self, pixels: PixelInput) -> PixelInput:
        pixels = pixels.in_mode(self.colour)
        if not self.normalised:
            return pixels
        return PixelInput(np.array([normalise(image, self.side) for image in pixels.values]))


@dataclass(frozen=True)
class ClassExamples(Loader):
    """Another loader's labelled images or texts. Every `pixels` gives the same rows."""

    source: DatasetModule | UserFiles
    per_class: int | None = None
    """Keep at most so many examples of each class."""
    pixels: PixelFormat | None = None
    """None for texts, and for a backbone, which takes images at their own size."""

    @property
    def folders(self) -> list[Local]:
        return self.source.folders

    @property
    def may_be_shown(self) -> bool:
        """Whether the report, which goes into git, may show any of the examples."""
        if not isinstance(self.source, DatasetModule) or self.source.is_private:
            return False
        return getattr(self.source.code, "MAY_BE_SHOWN", True)

    def load(self, files: Mapping[str, Path]) -> Dataset:
        source, side = self.source, self.pixels.side_read if self.pixels else None
        if isinstance(source, DatasetModule):
            side = side or getattr(source.code, "SIDE", USUAL_SIDE)
            dataset = replace(source, arguments=[side]).load(files)
        elif source.layout:
            dataset = _own_texts(source, files)
        else:
            grey = self.pixels is not None and self.pixels.colour is False
            dataset = _own_images(replace(source, side=side, grey=grey), files)
        if self.per_class:
            dataset = dataset.rows(sample_of_each_class(dataset.labels, self.per_class))
        if not self.pixels:
            return dataset
        return replace(
            dataset, table=Table(len(dataset), [self.pixels.applied(dataset.table.pixels)])
        )


def _own_images(source: UserFiles, files: Mapping[str, Path]) -> Dataset:
    found, name = replace(source, cross_validated=False).load(files), source.folders[0].name
    for notice in found.notices:
        logger.info("%s", notice)
    places = Places.of([f"{name}/{place.partition('/')[2]}" for place in found.places.names])
    # The second target's class names ignore case, so two folders' classes can be matched.
    dataset = replace(
        found, targets=found.targets[1:], label_columns=found.label_columns[1:], places=places
    )
    dataset = _without_copies(replace(dataset, notices=()))
    if copies := len(found) - len(dataset):
        logger.info("%s: %d images are copies of others, and so not used.", name, copies)
    return dataset


def _own_texts(source: UserFiles, files: Mapping[str, Path]) -> Dataset:
    found = source.load(files)
    assert source.target and found.columns
    name, texts = source.target.name, found.table.texts
    if not (rows := [row for row in found.labelled.tolist() if texts[row].strip()]):
        raise TransferlabError(
            f"{name} has no free text in its labelled rows; "
            f"beside the label it has {listed(found.columns.used)}"
        )
    logger.info("%s: the texts are from %s.", name, listed(found.columns.text))
    table = Table.of(len(rows), [texts[row] for row in rows])
    labels = ClassTarget.of("class", found.target.named(found.labels[rows]))
    places = [f"{name}, row {found.places.short(row)}" for row in rows]
    dataset = _without_copies(Dataset.of(table, [labels], row_names=places))
    if left_out := len(found) - len(dataset):
        logger.info(
            "%s: %d rows lack a label or a text, or repeat a text, and so are not used.",
            name,
            left_out,
        )
    return dataset


def _without_copies(dataset: Dataset) -> Dataset:
    """Of two copies, one could be in an episode's support set and the other among its queries."""
    return dataset.rows(np.sort(np.unique(dataset.groups, return_index=True)[1]))


def sample_of_each_class(labels: np.ndarray, most: int) -> np.ndarray:
    """Rows in order. The sample is random but fixed, and a larger one holds a smaller."""
    order = np.random.default_rng(0).permutation(len(labels))
    shuffled = labels[order]
    return np.sort(np.concatenate([order[shuffled == one][:most] for one in np.unique(labels)]))


@dataclass(frozen=True)
class ClassSubset:
    """All of a set's classes, or those on one side of a study's `hold_out`."""

    data: ReadDataset
    hold_out: Sequence[str] = ()
    """Groups of classes, such as alphabets."""
    is_held_out: bool = False
    """Whether it is these groups, and not all the others."""

    def read(self, context: Context) -> Dataset:
        """The whole set, in which only the rows of these classes are `labelled`."""
        dataset = context.result(self.data)
        groups = class_groups(dataset)
        for group in sorted(set(self.hold_out) - set(groups)):
            raise TransferlabError(f"hold_out: {unknown('group', group, set(groups))}")
        is_kept = np.isin(groups, self.hold_out) == self.is_held_out
        return dataset.with_labels_only(np.flatnonzero(is_kept[dataset.labels]))


def class_names(dataset: Dataset) -> np.ndarray:
    return np.array(dataset.target.class_names)


def class_groups(dataset: Dataset) -> np.ndarray:
    """Each class's group, such as its alphabet, from a name that is written `group/class`."""
    return np.array([name.rpartition("/")[0] for name in class_names(dataset)])


def class_members(dataset: Dataset, fewest: int = 0, purpose: str = "") -> dict[int, np.ndarray]:
    """The rows of each class that has any. It refuses one that has too few for the `purpose`."""
    classes = np.unique(dataset.labels[dataset.labelled]).tolist()
    members = {label: np.flatnonzero(dataset.labels == label) for label in classes}
    if not members:
        raise TransferlabError(f"no class is left for {purpose}")
    label, rows = min(members.items(), key=lambda item: len(item[1]))
    if len(rows) < fewest:
        name, unit = class_names(dataset)[label], dataset.unit
        raise TransferlabError(f"class {name} has {len(rows)} {unit}; {purpose} needs {fewest}")
    return members
