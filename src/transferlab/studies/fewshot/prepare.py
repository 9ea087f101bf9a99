"""The jobs that decode an image set into arrays."""

from abc import abstractmethod

from transferlab.datasets.image_set import ImageSet
from transferlab.datasets.named import Dataset
from transferlab.studies.jobs import Context, Job


class ReadImages(Job):
    stage = "data"

    size: int

    @property
    @abstractmethod
    def is_private(self) -> bool:
        """Whether the report, which goes into git, must show none of the images."""

    @abstractmethod
    def load(self, context: Context) -> ImageSet: ...

    def run(self, context: Context) -> None:
        self.load(context).write(context.output)


class ReadImageSet(ReadImages):
    dataset: Dataset

    @property
    def is_private(self) -> bool:
        return self.dataset.is_private

    def load(self, context: Context) -> ImageSet:
        images: ImageSet = self.dataset.code.load(context.files, self.size)
        return images
