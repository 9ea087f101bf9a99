"""The job that reads all of a data set's domains, so that a backbone embeds each row once."""

from hashlib import sha256

import numpy as np

from transferlab.datasets.domain_pair import DomainPair
from transferlab.datasets.domain_set import DomainSet
from transferlab.datasets.image_files import ImageFiles, store_images
from transferlab.datasets.named import Dataset
from transferlab.errors import TransferlabError
from transferlab.jobs import Context, Job
from transferlab.storage import write_arrays

DOMAINS_FILE = "domains.npz"


class ReadAllDomains(Job):
    stage = "data"

    dataset: Dataset

    def run(self, context: Context) -> None:
        found = self.dataset.code.load(context.files)
        if not isinstance(found, DomainSet):
            raise TransferlabError(f"its data set's `load` gave no DomainSet, but {type(found)}")
        if found.images is not None:
            store_images(found.images, context.output, context.files)
        columns = {
            "labels": np.asarray(found.labels),
            "domains": np.asarray(found.domains),
            "row_names": np.asarray(found.row_names),
            "groups": groups_of(found, context),
        }
        for name, column in columns.items():
            if column.shape != (len(found.table),):
                raise TransferlabError(f"it has {len(found.table)} rows, but not as many {name}")
        found.table.write(context.output)
        write_arrays(context.output / DOMAINS_FILE, **columns)


def groups_of(found: DomainSet | DomainPair, context: Context) -> np.ndarray:
    """By default, rows that repeat one another. Any images must be in the job's output by now."""
    if found.groups is not None:
        return np.asarray(found.groups)
    if found.images is None:
        return found.table.groups()
    images = ImageFiles.read(context.output, context.files)
    pixels = [sha256(image.tobytes()).hexdigest() for image in images]
    return np.unique(pixels, return_inverse=True)[1]
