"""The job that stores one task's episodes, after checking that no class of theirs is trained on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pydantic import Field

from transferlab.datasets.image_set import ImageSet
from transferlab.errors import TransferlabError, unknown
from transferlab.evaluation.episodes import draw_episodes, published_trials
from transferlab.evaluation.splits import generator
from transferlab.settings import Settings
from transferlab.storage import write_arrays
from transferlab.studies.fewshot.prepare import ReadImages
from transferlab.studies.jobs import Context, Job


class FewShotTask(Settings):
    images: str = Field(description="The image set that episodes come from: a name or a path.")
    ways: int | None = Field(
        None, ge=2, description="Classes in an episode. Left out: the set's published trials."
    )
    within_group: bool = Field(False, description="Take an episode's classes from one alphabet.")


class DrawEpisodes(Job):
    """Its name is the task's."""

    stage = "episodes"

    task: FewShotTask
    data: ReadImages
    source: ReadImages
    hold_out: Sequence[str]
    shots: Sequence[int]
    queries: int
    episodes: int

    @property
    def is_held_out(self) -> bool:
        """Whether the task has only the held-out groups of the set that is trained on."""
        return self.data is self.source and bool(self.hold_out)

    def run(self, context: Context) -> None:
        task, hold_out = self.task, list(self.hold_out)
        images, source = (ImageSet.read(context.folders[job]) for job in (self.data, self.source))
        for group in set(hold_out) - set(source.class_groups):
            raise TransferlabError(f"hold_out: {unknown('group', group, set(source.class_groups))}")
        rows = np.arange(len(images.labels))
        if self.is_held_out:
            rows = rows[np.isin(images.class_groups, hold_out)[images.labels]]
            images = images.of_groups(hold_out)
        require_unseen(images, source.of_groups(hold_out, keep=False))
        if task.ways is None:
            if not images.trials.size:
                raise TransferlabError(
                    f"{task.images} has no published trials; give the task `ways`"
                )
            lists = {1: published_trials(images, generator(self.name))}
        else:
            sizes = self.queries, self.episodes, task.within_group
            lists = {
                shots: draw_episodes(images, task.ways, shots, *sizes, generator(self.name, shots))
                for shots in self.shots
            }
        for shots, drawn in lists.items():
            in_whole_set = replace(drawn, support=rows[drawn.support], queries=rows[drawn.queries])
            write_arrays(context.output / f"{shots}.npz", **vars(in_whole_set))


def require_unseen(evaluation: ImageSet, training: ImageSet) -> None:
    """By name, and by pixels too, since a set such as Lake's runs renames its classes."""
    seen = {image.tobytes() for image in training.images}
    copied = [image.tobytes() in seen for image in evaluation.images]
    names = evaluation.class_names
    for name in sorted(
        {*names[evaluation.labels[copied]], *set(names) & set(training.class_names)}
    ):
        raise TransferlabError(f"evaluation class {name} is also in the pretraining images")
