"""The jobs that decode an image set into arrays."""

from abc import abstractmethod

from transferlab.datasets.image_set import ImageSet
from transferlab.studies.jobs import Context, Job
from transferlab.studies.named import Dataset


class ReadImages(Job):
    stage = "data"

    size: int

    @abstractmethod
    def load(self, context: Context) -> ImageSet: ...

    def run(self, context: Context) -> None:
        self.load(context).write(context.output)


class ReadImageSet(ReadImages):
    dataset: Dataset

    def load(self, context: Context) -> ImageSet:
        images: ImageSet = self.dataset.code.load(context.files, self.size)
        return images
