"""The job that stores one task's episodes, after checking that its classes serve nowhere else."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from transferlab.datasets.image_set import ImageSet
from transferlab.datasets.labelled_set import LabelledSet
from transferlab.datasets.sampling import generator
from transferlab.errors import TransferlabError, unknown
from transferlab.evaluation.episodes import EpisodeList, draw_episodes, published_trials
from transferlab.jobs import Context, Job
from transferlab.storage import read_arrays, write_arrays
from transferlab.studies.fewshot.prepare import ReadExamples, in_mode
from transferlab.studies.fewshot.sets import FewShotTask


@dataclass(frozen=True)
class Classes:
    """All of a set's classes, or those on one side of `hold_out`."""

    data: ReadExamples
    hold_out: Sequence[str] = ()
    held_out: bool = False

    def read(self, context: Context) -> tuple[LabelledSet, np.ndarray]:
        """Their examples, and the positions of those in the whole set."""
        whole = self.data.read(context)
        if not self.hold_out:
            return whole, np.arange(len(whole.labels))
        for group in set(self.hold_out) - set(whole.class_groups):
            raise TransferlabError(f"hold_out: {unknown('group', group, set(whole.class_groups))}")
        rows = np.flatnonzero(whole.in_groups(self.hold_out) == self.held_out)
        return whole.rows(rows), rows


class DrawEpisodes(Job[None]):
    """Its name is the task's."""

    stage = "episodes"

    task: FewShotTask
    classes: Classes
    apart_from: Sequence[tuple[str, Classes]]
    """What it may share no class with, each with its name for the message."""
    shots: Sequence[int]
    queries: int
    episodes: int

    def run(self, context: Context) -> None:
        examples, rows = self.classes.read(context)
        for place, others in self.apart_from:
            require_unseen(examples, others.read(context)[0], place)
        for shots, drawn in self._draw(examples).items():
            in_whole_set = replace(drawn, support=rows[drawn.support], queries=rows[drawn.queries])
            write_arrays(context.output / f"{shots}.npz", **vars(in_whole_set))

    def read(self, context: Context) -> dict[int, EpisodeList]:
        """By their shots, for a job that has this one among its fields."""
        paths = {int(path.stem): path for path in context.folders[self].glob("*.npz")}
        return {shots: EpisodeList(**read_arrays(paths[shots])) for shots in sorted(paths)}

    def _draw(self, examples: LabelledSet) -> dict[int, EpisodeList]:
        task = self.task
        if task.ways is None:
            if not (isinstance(examples, ImageSet) and examples.trials.size):
                raise TransferlabError(f"{task.name} has no published trials; give the task `ways`")
            return {1: published_trials(examples, generator(self.name))}
        sizes = self.queries, self.episodes, task.within_group
        return {
            shots: draw_episodes(examples, task.ways, shots, *sizes, generator(self.name, shots))
            for shots in self.shots
        }


def require_unseen(
    evaluation: LabelledSet, others: LabelledSet, place: str = "the pretraining set"
) -> None:
    """By name, and by content too, since a set such as Lake's runs renames its classes."""
    if isinstance(evaluation, ImageSet) and isinstance(others, ImageSet):
        colour = evaluation.images.ndim == others.images.ndim == 4
        evaluation = replace(evaluation, images=in_mode(evaluation.images, colour))
        others = replace(others, images=in_mode(others.images, colour))
    seen = set(others.contents())
    copied = [content in seen for content in evaluation.contents()]
    for name in sorted(set(evaluation.class_names) & set(others.class_names)):
        raise TransferlabError(f"evaluation class {name} is also in {place}")
    for name in sorted(evaluation.classes[copied]):
        raise TransferlabError(
            f"evaluation class {name} is also in {place}: they have {evaluation.unit} in common"
        )
