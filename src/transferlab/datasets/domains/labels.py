"""Seven public sets with several labels. The source has only the related ones.

The wanted label is every second tag, from the commonest, or else the first number. The other labels
are the related ones. Both domains are random halves, so only the labels differ between them.
"""

from collections.abc import Mapping
from pathlib import Path

from transferlab.datasets import label_sets
from transferlab.datasets.dataset import Dataset
from transferlab.datasets.sampling import generator
from transferlab.datasets.user_files.layout import Task

FILES = label_sets.FILES
TASKS = tuple(label_sets.SETS)
MOST_ROWS = 4000


def load(files: Mapping[str, Path], task: str) -> Dataset:
    from transferlab.datasets.user_files.tables import read_tables
    from transferlab.datasets.user_pair import pair_of

    found = label_sets.SETS[task](files)
    label, *related = found.labels
    rows = found.inputs.join(found.labels)
    if found.are_tags:
        tags = list(found.labels.sum().sort_values(ascending=False, kind="stable").index)
        label, related = "tags", ["other tags"]
        columns = {label: found.joined(tags[::2]), related[0]: found.joined(tags[1::2])}
        rows = found.inputs.assign(**columns)
    rows = rows.take(generator("labels", task).permutation(len(rows))[:MOST_ROWS])
    tables = rows[::2], [rows[1::2].drop(columns=label)]
    kind: Task = "tags" if found.are_tags else "regression"
    return pair_of(*read_tables(*tables, label=label, task=kind, related=related))
