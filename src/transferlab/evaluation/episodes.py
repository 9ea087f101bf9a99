"""Drawing k-way n-shot episodes."""

from dataclasses import dataclass

import numpy as np

from transferlab.datasets.image_set import ImageSet
from transferlab.datasets.labelled_set import LabelledSet
from transferlab.errors import TransferlabError


@dataclass(frozen=True)
class EpisodeList:
    support: np.ndarray
    """(episodes, ways, shots) example numbers."""
    queries: np.ndarray
    """(episodes, queries) example numbers, shuffled so that a place gives nothing away."""
    answers: np.ndarray
    """(episodes, queries): each query's class, from 0 to ways − 1."""

    def first(self, count: int | None) -> "EpisodeList":
        return EpisodeList(self.support[:count], self.queries[:count], self.answers[:count])


def require_examples(examples: LabelledSet, needed: int, purpose: str) -> None:
    counts = np.bincount(examples.labels)
    if counts.min() < needed:
        name = examples.class_names[counts.argmin()]
        raise TransferlabError(
            f"class {name} has {counts.min()} {examples.unit}; {purpose} needs {needed}"
        )


def draw_episodes(
    examples: LabelledSet,
    ways: int,
    shots: int,
    queries: int,
    count: int,
    within_group: bool,
    random: np.random.Generator,
) -> EpisodeList:
    """`queries` is for each class. `within_group` takes an episode's classes from one group."""
    purpose = f"an episode of {shots} shots and {queries} queries"
    require_examples(examples, shots + queries, purpose)
    groups = examples.class_groups if within_group else np.zeros(len(examples.class_names))
    pools = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    if len(largest := max(pools, key=len)) < ways:
        names = ", ".join(examples.class_names[largest[:10]]) + ", ..." * (len(largest) > 10)
        where = "the largest group has" if within_group else "there are"
        raise TransferlabError(
            f"{ways} ways are asked for, but {where} {len(largest)} classes: {names}"
        )
    pools = [pool for pool in pools if len(pool) >= ways]
    members = [np.flatnonzero(examples.labels == label) for label in range(len(groups))]
    drawn = np.empty((count, ways, shots + queries), np.int32)
    for episode in drawn:
        classes = random.choice(pools[random.integers(len(pools))], ways, replace=False)
        episode[:] = [random.permutation(members[label])[: shots + queries] for label in classes]
    return _shuffled(drawn, shots, random)


def published_trials(images: ImageSet, random: np.random.Generator) -> EpisodeList:
    return _shuffled(images.trials, 1, random)


def _shuffled(drawn: np.ndarray, shots: int, random: np.random.Generator) -> EpisodeList:
    queries = drawn[:, :, shots:].reshape(len(drawn), -1)
    order = random.random(queries.shape).argsort(axis=1)
    answers = (order // (drawn.shape[2] - shots)).astype(np.int16)
    return EpisodeList(drawn[:, :, :shots], np.take_along_axis(queries, order, axis=1), answers)
