"""The jobs that make a task's features, as far as that needs no fitting."""

from transferlab.datasets.table import Table
from transferlab.errors import TransferlabError
from transferlab.studies.domains.prepare import ReadDomains
from transferlab.studies.jobs import Context, Job

BACKBONE_FILE = "backbone.json"
"""What the report calls the backbone, if there is one."""


class Features(Job):
    """It writes `Counts`."""

    stage = "features"

    data: ReadDomains


class CountWords(Features):
    """The data's own words, levels and numbers."""

    def run(self, context: Context) -> None:
        from transferlab.datasets.image_files import has_images
        from transferlab.features.counts import Counts

        if has_images(context.folders[self.data]):
            raise TransferlabError("images need a `backbone`, such as facebook/dinov2-small")
        Counts.of(Table.read(context.folders[self.data])).write(context.output)
