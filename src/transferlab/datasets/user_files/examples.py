"""A user's rows or images of both domains, with their labels checked."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from transferlab.datasets.user_files.names import listed
from transferlab.errors import TransferlabError

MOST_CLASSES = 200
FEWEST_LABELS = 6


@dataclass(frozen=True)
class Examples:
    labels: np.ndarray
    """Numbers, or indices into `class_names`. Meaningless where `has_label` is False."""
    has_label: np.ndarray
    domains: np.ndarray
    """0 for the target, then 1, 2, … for the sources."""
    groups: np.ndarray
    class_names: list[str]
    """Empty in regression."""
    origins: list[str]
    """The title of each domain's table, and then of any unlabelled one; or each image's path."""
    row_numbers: np.ndarray
    """Each row's number in its table. Empty for images."""
    notices: list[str]
    new_count: int = 0
    """So many rows, the last ones, were given apart as unlabelled. They are of the target."""
    columns_json: str = ""
    """For tables, the `Columns` by which they were read, with every decision filled in."""

    def place(self, row: int) -> str:
        if self.are_images:
            return self.origins[row]
        table = -1 if row >= len(self.labels) - self.new_count else self.domains[row]
        return f"{self.origins[table]}, row {self.row_numbers[row]}"

    def number_or_path(self, row: int) -> int | str:
        return self.origins[row] if self.are_images else int(self.row_numbers[row])

    @property
    def are_images(self) -> bool:
        return not len(self.row_numbers)

    @property
    def unit(self) -> str:
        return "images" if self.are_images else "rows"

    @property
    def new(self) -> np.ndarray:
        """The rows of `--unlabelled`, for which predictions are wanted."""
        return np.arange(len(self.labels) - self.new_count, len(self.labels))

    @property
    def scored(self) -> np.ndarray:
        """The rows that are cross-validated: the labelled target rows, or with none the source."""
        return self.labelled if len(self.labelled) else self.source

    @property
    def is_target(self) -> np.ndarray:
        return np.asarray(self.domains == 0)

    @property
    def classes(self) -> int | None:
        return len(self.class_names) or None

    @property
    def labelled(self) -> np.ndarray:
        return np.flatnonzero(self.is_target & self.has_label)

    @property
    def source(self) -> np.ndarray:
        return np.flatnonzero(~self.is_target & self.has_label)

    @property
    def unlabelled(self) -> np.ndarray:
        return np.flatnonzero(self.is_target & ~self.has_label)


def class_numbers(keys: Sequence[str], known: Sequence[str]) -> np.ndarray:
    """Each key's place among the `known`, or −1."""
    number_of = {key: number for number, key in enumerate(known)}
    return np.array([number_of.get(key, -1) for key in keys], int)


def check_examples(examples: Examples, title: str) -> None:
    """Refuse what cannot be cross-validated, and add notices of what is merely thin."""
    labelled, names, notices = examples.scored, examples.class_names, examples.notices
    groups, labels, unit = examples.groups[labelled], examples.labels[labelled], examples.unit
    hint = ". If they are quantities, give --task regression" * (
        bool(names) and all(map(str.isdecimal, names))
    )
    if len(names) > MOST_CLASSES:
        raise TransferlabError(
            f"{title} has {len(names)} classes; the limit is {MOST_CLASSES}{hint}"
        )
    if repeats := len(groups) - len(set(groups)):
        notices.append(
            f"{repeats} labelled {unit} repeat, or are grouped with, others; they stay together."
        )
    if shared := int(
        np.isin(examples.groups[examples.source], examples.groups[examples.labelled]).sum()
    ):
        notices.append(
            f"{shared} source {unit} match target {unit}, and never train for a test on those."
        )
    if names:
        sizes = np.array([len(set(groups[labels == number])) for number in range(len(names))])
        thin = listed(np.array(names)[sizes < 2].tolist())
        if (sizes >= 2).sum() < 2:
            raise TransferlabError(
                f"{title} needs two classes that each have at least 2 different {unit}; "
                + (f"there are too few in {thin}" if thin else f"its only class is {listed(names)}")
                + hint
            )
        if thin:
            notices.append(f"Too few {unit} to test on in {thin}: one each. Is that a typing slip?")
        present = set(examples.labels[examples.source].tolist())
        if present and (lacking := [name for n, name in enumerate(names) if n not in present]):
            notices.append(f"The source has no {unit} of {listed(lacking)}.")
    elif len(set(labels)) == 1:
        raise TransferlabError(
            f"every label in {title} is {labels[0]:g}; there is nothing to learn"
        )
    if len(set(groups)) < (4 if names else FEWEST_LABELS):
        raise TransferlabError(f"{title} has too few different labelled {unit}: {len(set(groups))}")
