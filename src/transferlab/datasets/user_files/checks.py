"""Checking that a user's labels can be learnt from, and saying where they are thin."""

from dataclasses import replace

import numpy as np

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.user_files.names import listed
from transferlab.errors import TransferlabError

MOST_CLASSES = 200
FEWEST_LABELS = 6


def checked(dataset: Dataset, title: str) -> Dataset:
    """Refuse what cannot be cross-validated, and add notices of what is merely thin."""
    labelled, names, notices = dataset.scored, dataset.target.class_names, list(dataset.notices)
    groups, labels, unit = dataset.groups[labelled], dataset.labels[labelled], dataset.unit
    hint = ". If they are quantities, give --task regression" * (
        all(map(str.isdecimal, names or "-"))
    )
    if names and len(names) > MOST_CLASSES:
        raise TransferlabError(
            f"{title} has {len(names)} classes; the limit is {MOST_CLASSES}{hint}"
        )
    if repeats := len(groups) - len(set(groups)):
        notices.append(
            f"{repeats} labelled {unit} repeat, or are grouped with, others; they stay together."
        )
    if shared := int(
        np.isin(dataset.groups[dataset.source], dataset.groups[dataset.labelled]).sum()
    ):
        notices.append(
            f"{shared} source {unit} match target {unit}, and never train for a test on those."
        )
    if names:
        sizes = np.array([len(set(groups[labels == number])) for number in range(len(names))])
        present = set(dataset.labels[dataset.source].tolist())
        thin = listed(np.array(names)[sizes == 1].tolist())
        # Where a class is rare, a few labels may well lack it. The source then has to teach it.
        if (sizes >= 2).sum() < 2 and (len(present) < 2 or not len(dataset.labelled)):
            raise TransferlabError(
                f"{title} needs two classes that each have at least 2 different {unit}; "
                + (f"there are too few in {thin}" if thin else f"its only class is {listed(names)}")
                + hint
            )
        if slips := [
            names[n]
            for n in np.flatnonzero(sizes == 1)
            if n not in present or not len(dataset.labelled)
        ]:
            notices.append(
                f"Too few {unit} to test on in {listed(slips)}: one each. Is that a typing slip?"
            )
        if present and (lacking := [name for n, name in enumerate(names) if n not in present]):
            notices.append(f"The source has no {unit} of {listed(lacking)}.")
    elif (labels == labels[0]).all():
        only = dataset.target.named(labels[:1])[0]
        shown = repr(only) if isinstance(only, str) else f"{only:g}"
        raise TransferlabError(f"every label in {title} is {shown}; there is nothing to learn")
    if len(set(groups)) < (4 if names else FEWEST_LABELS):
        raise TransferlabError(f"{title} has too few different labelled {unit}: {len(set(groups))}")
    return replace(dataset, notices=notices)
