"""The job that stores one task's episodes, after checking that no class of theirs is trained on."""

from dataclasses import replace

import numpy as np

from transferlab.datasets.image_set import ImageSet
from transferlab.errors import TransferlabError, unknown
from transferlab.evaluation.episodes import draw_episodes, published_trials
from transferlab.evaluation.splits import generator
from transferlab.storage import write_arrays
from transferlab.studies.context import Context


def run(context: Context) -> None:
    task = context.parameters
    images, source = (ImageSet.read(context.inputs[name]) for name in ("data", "source"))
    for group in set(task["hold_out"]) - set(source.class_groups):
        raise TransferlabError(f"hold_out: {unknown('group', group, set(source.class_groups))}")
    rows = np.arange(len(images.labels))
    if task["images"] == task["pretrain_on"] and task["hold_out"]:
        rows = rows[np.isin(images.class_groups, task["hold_out"])[images.labels]]
        images = images.of_groups(task["hold_out"])
    require_unseen(images, source.of_groups(task["hold_out"], keep=False))
    if task["ways"] is None:
        if not images.trials.size:
            raise TransferlabError(
                f"{task['images']} has no published trials; give the task `ways`"
            )
        lists = {1: published_trials(images, generator(task["task"]))}
    else:
        sizes = task["queries"], task["episodes"], task["within_group"]
        lists = {
            shots: draw_episodes(
                images, task["ways"], shots, *sizes, generator(task["task"], shots)
            )
            for shots in task["shots"]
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
