"""The job that filters and pools every image. Nothing is fitted, so all splits share it."""

from transferlab.jobs import Context, Job
from transferlab.progress import track
from transferlab.storage import read_arrays
from transferlab.studies.array_file import read_rows, write_rows
from transferlab.studies.pseudo.prepare import ReadPictures


class FilterImages(Job[None]):
    stage = "features"

    data: ReadPictures

    def run(self, context: Context) -> None:
        import torch

        from transferlab.features.gabor import as_bytes, filter_image, pool_bands

        count = len(read_arrays(context.folders[self.data] / "labels.npz")["labels"])
        images = read_rows(context.folders[self.data] / "images.npy", track(range(count), "images"))
        maps = (
            as_bytes(pool_bands(filter_image(torch.from_numpy(image) / 255))) for image in images
        )
        write_rows(context.output / "maps.npy", count, (pooled.numpy() for pooled in maps))
