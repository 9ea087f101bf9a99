"""The jobs that make a task's features, as far as that needs no fitting."""

from transferlab.datasets.table import Table
from transferlab.errors import TransferlabError
from transferlab.jobs import Context, Job
from transferlab.studies.domains.prepare import ReadDomains

BACKBONE_FILE = "backbone.json"
"""What the report calls the backbone, if there is one."""


class Features(Job):
    """It writes `FeatureBlocks`."""

    stage = "features"

    data: ReadDomains


class CountWords(Features):
    """The data's own words, levels and numbers."""

    def run(self, context: Context) -> None:
        from transferlab.datasets.image_files import has_images
        from transferlab.features.blocks import FeatureBlocks

        if has_images(context.folders[self.data]):
            raise TransferlabError("images need a `backbone`, such as facebook/dinov2-small")
        FeatureBlocks.of(Table.read(context.folders[self.data])).write(context.output)
