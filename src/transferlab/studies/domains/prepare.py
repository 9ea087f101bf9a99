"""The jobs that parse one task: what they all leave, and those for a named data set."""

from abc import abstractmethod

import numpy as np

from transferlab.datasets.domain_pair import DomainPair
from transferlab.datasets.files import Local
from transferlab.datasets.image_files import store_images
from transferlab.datasets.named import Dataset
from transferlab.datasets.table import Table
from transferlab.errors import TransferlabError
from transferlab.evaluation.kept_predictions import ROW_NAMES_FILE
from transferlab.jobs import Context, Job
from transferlab.storage import read_arrays, write_arrays, write_json
from transferlab.studies.domains.all_domains import DOMAINS_FILE, ReadAllDomains, groups_of

ORIGIN_ROWS = "origin_rows.npy"
CLASSES_FILE = "classes.json"


class ReadDomains(Job):
    """Its name is the task's."""

    stage = "data"

    @property
    def origin(self) -> Job:
        """The job whose texts or images a backbone embeds. `ORIGIN_ROWS` has ours among them."""
        return self

    @property
    def folders(self) -> list[Local]:
        """The user's, in which its images may lie."""
        return []

    @property
    def needs_backbone(self) -> bool:
        return False

    @abstractmethod
    def load(self, context: Context) -> DomainPair: ...

    def origin_rows(self, context: Context, count: int) -> np.ndarray:
        return np.arange(count)

    def run(self, context: Context) -> None:
        pair = self.load(context)
        labels, is_target = np.asarray(pair.labels), np.asarray(pair.is_target, bool)
        if pair.images is not None:
            store_images(pair.images, context.output, context.files)
        groups = groups_of(pair, context)
        names = list(pair.row_names) or [f"row {n + 1}" for n in range(len(pair.table))]
        sources = is_target if pair.sources is None else np.asarray(pair.sources)
        shapes = {labels.shape, is_target.shape, groups.shape, sources.shape, (len(names),)}
        if shapes != {(len(pair.table),)}:
            raise TransferlabError(
                f"task {self.name} has {len(pair.table)} rows, but not as many labels, domains, "
                "sources, groups or names"
            )
        if is_target.all() or not is_target.any():
            raise TransferlabError(f"the data of task {self.name} holds only one domain")
        if labels.dtype.kind == "f" and not np.isfinite(labels).all():
            raise TransferlabError(f"task {self.name} has a label that is missing or infinite")
        if labels.dtype.kind == "f" and not pair.numeric and (labels % 1).any():
            raise TransferlabError(f"task {self.name} has fractions for classes; set numeric=True")
        domains = np.zeros(len(labels), int)
        domains[~is_target] = 1 + _numbered(sources[~is_target])
        pair.table.write(context.output)
        np.save(context.output / ORIGIN_ROWS, self.origin_rows(context, len(labels)))
        write_arrays(
            context.output / "rows.npz",
            labels=labels.astype(float) if pair.numeric else _numbered(labels),
            is_target=is_target,
            groups=_numbered(groups),
            test_on_other_groups=pair.test_on_other_groups,
            share_a_scale=pair.share_a_scale,
            domains=domains,
        )
        write_json(context.output / ROW_NAMES_FILE, names)
        write_json(context.output / CLASSES_FILE, None if pair.numeric else _class_names(pair))
        write_json(context.output / "notes.json", list(pair.notes))


class ReadDataset(ReadDomains):
    dataset: Dataset

    @property
    def folders(self) -> list[Local]:
        return [file for file in self.dataset.files if isinstance(file, Local)]

    def load(self, context: Context) -> DomainPair:
        pair = self.dataset.code.load(context.files, self.name)
        if not isinstance(pair, DomainPair):
            raise TransferlabError(f"its data set's `load` gave no DomainPair, but {type(pair)}")
        return pair


class PickDomains(ReadDomains):
    """Two of a data set's domains."""

    every: ReadAllDomains
    source: str
    target: str

    @property
    def origin(self) -> Job:
        return self.every

    @property
    def needs_backbone(self) -> bool:
        return getattr(self.every.dataset.code, "NEEDS_BACKBONE", False)

    def load(self, context: Context) -> DomainPair:
        folder, rows = context.folders[self.every], self.origin_rows(context, 0)
        columns = {name: whole[rows] for name, whole in read_arrays(folder / DOMAINS_FILE).items()}
        return DomainPair(
            Table.read(folder).rows(rows),
            columns["labels"],
            columns["domains"] == self.target,
            columns["row_names"].tolist(),
            groups=columns["groups"],
        )

    def origin_rows(self, context: Context, count: int) -> np.ndarray:
        domains = read_arrays(context.folders[self.every] / DOMAINS_FILE)["domains"]
        return np.flatnonzero(np.isin(domains, [self.source, self.target]))


def _class_names(pair: DomainPair) -> list[str]:
    """In the order of `_numbered`."""
    found = np.unique(pair.labels).tolist()
    return [pair.class_names[int(one)] if len(pair.class_names) else str(one) for one in found]


def _numbered(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1]
