"""The jobs that parse one task: what they all leave, and the one for a named data set."""

from abc import abstractmethod

import numpy as np

from transferlab.datasets.domain_pair import DomainPair
from transferlab.datasets.named import Dataset
from transferlab.errors import TransferlabError
from transferlab.storage import write_arrays, write_json
from transferlab.studies.jobs import Context, Job


class ReadDomains(Job):
    """Its name is the task's."""

    stage = "data"

    @abstractmethod
    def load(self, context: Context) -> DomainPair: ...

    def run(self, context: Context) -> None:
        pair = self.load(context)
        labels, is_target = np.asarray(pair.labels), np.asarray(pair.is_target, bool)
        groups = pair.table.groups() if pair.groups is None else np.asarray(pair.groups)
        names = list(pair.row_names) or [f"row {n + 1}" for n in range(len(pair.table))]
        if {labels.shape, is_target.shape, groups.shape, (len(names),)} != {(len(pair.table),)}:
            raise TransferlabError(
                f"task {self.name} has {len(pair.table)} rows, but not as many labels, domains, "
                "groups or names"
            )
        if is_target.all() or not is_target.any():
            raise TransferlabError(f"the data of task {self.name} holds only one domain")
        if labels.dtype.kind == "f" and not np.isfinite(labels).all():
            raise TransferlabError(f"task {self.name} has a label that is missing or infinite")
        if labels.dtype.kind == "f" and not pair.numeric and (labels % 1).any():
            raise TransferlabError(f"task {self.name} has fractions for classes; set numeric=True")
        pair.table.write(context.output)
        write_arrays(
            context.output / "rows.npz",
            labels=labels.astype(float) if pair.numeric else _numbered(labels),
            is_target=is_target,
            groups=_numbered(groups),
            test_on_other_groups=pair.test_on_other_groups,
            share_a_scale=pair.share_a_scale,
        )
        write_json(context.output / "row_names.json", names)
        write_json(context.output / "notes.json", list(pair.notes))


class ReadDataset(ReadDomains):
    dataset: Dataset

    def load(self, context: Context) -> DomainPair:
        pair = self.dataset.code.load(context.files, self.name)
        if not isinstance(pair, DomainPair):
            raise TransferlabError(f"its data set's `load` gave no DomainPair, but {type(pair)}")
        return pair


def _numbered(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1]
