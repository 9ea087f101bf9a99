"""Which images a `pseudo-tasks` study trains on, tests on and may use without their labels."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from transferlab.datasets.sampling import generator
from transferlab.errors import TransferlabError

HELD_OUT_EVERY = 5


@dataclass(frozen=True)
class SplitRule:
    budget: int
    seed: int
    validate: bool
    reserve: int
    test_images: int
    unlabelled: int


@dataclass(frozen=True)
class ImageSplit:
    labelled: np.ndarray
    unlabelled: np.ndarray
    test: np.ndarray


def held_out_places(labels: np.ndarray) -> np.ndarray:
    """For a sweep: a mask of every fifth labelled image of each class. Their order is random."""
    held_out = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        held_out[np.flatnonzero(labels == label)[::HELD_OUT_EVERY]] = True
    return held_out


def split_images(data: Mapping[str, np.ndarray], rule: SplitRule) -> ImageSplit:
    """The test images are the same for every seed and budget, so that settings can be chosen on
    the others: `validate` scores on those that are not labelled, and never touches the test set.
    """
    labels, budget, fixed = data["labels"], rule.budget, generator("test images")
    random, labelled, test, spare = generator("labelled images", rule.seed), [], [], []
    for label, name in enumerate(data["class_names"]):
        rows = fixed.permutation(np.flatnonzero(labels == label))
        count = min(rule.test_images, len(rows) - rule.reserve)
        if count < 1:
            raise TransferlabError(
                f"class {name} has {len(rows)} images; reserve is {rule.reserve}, "
                "and at least one more is needed for testing"
            )
        others = random.permutation(rows[count:])
        labelled.append(others[:budget])
        test.append(rows[:count])
        spare.append(others[budget : budget + rule.test_images])
    taken = np.concatenate([*labelled, *test, *(spare if rule.validate else [])])
    # A second copy of a test image is a test image too.
    free = np.flatnonzero(~np.isin(data["groups"], data["groups"][taken]))
    training = np.concatenate(labelled)
    scored = np.concatenate(spare if rule.validate else test)
    scored = scored[~np.isin(data["groups"][scored], data["groups"][training])]
    return ImageSplit(training, random.permutation(free)[: rule.unlabelled], scored)
