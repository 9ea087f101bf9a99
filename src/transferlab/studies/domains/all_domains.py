"""The job that reads all of a data set's domains, so that a backbone embeds each row once."""

import numpy as np

from transferlab.datasets.domain_set import DomainSet
from transferlab.datasets.named import Dataset
from transferlab.errors import TransferlabError
from transferlab.storage import write_arrays
from transferlab.studies.jobs import Context, Job

DOMAINS_FILE = "domains.npz"


class ReadAllDomains(Job):
    stage = "data"

    dataset: Dataset

    def run(self, context: Context) -> None:
        from transferlab.datasets.image_files import store_images

        found = self.dataset.code.load(context.files)
        if not isinstance(found, DomainSet):
            raise TransferlabError(f"its data set's `load` gave no DomainSet, but {type(found)}")
        columns = {
            "labels": np.asarray(found.labels),
            "domains": np.asarray(found.domains),
            "row_names": np.asarray(found.row_names),
            "groups": found.table.groups() if found.groups is None else np.asarray(found.groups),
        }
        for name, column in columns.items():
            if column.shape != (len(found.table),):
                raise TransferlabError(f"it has {len(found.table)} rows, but not as many {name}")
        found.table.write(context.output)
        write_arrays(context.output / DOMAINS_FILE, **columns)
        if found.images is not None:
            store_images(found.images, context.output, context.files)
