"""The job that reads a user's own folder of class folders as an image set."""

from hashlib import sha256

import numpy as np

from transferlab.datasets.files import Local
from transferlab.datasets.image_set import ImageSet
from transferlab.errors import TransferlabError
from transferlab.progress import logger, track
from transferlab.studies.fewshot.prepare import ReadImages
from transferlab.studies.jobs import Context


class ReadImageFolder(ReadImages):
    is_private = True

    folder: Local

    def load(self, context: Context) -> ImageSet:
        """Grey and square. A copy is left out, or it could be both a support image and a query."""
        from PIL import Image

        from transferlab.datasets.decoding import open_image, white_level
        from transferlab.datasets.user_files.images import classes_in
        from transferlab.datasets.user_files.names import name_key

        if not (top := context.files[self.folder.name]).is_dir():
            raise TransferlabError(f"{self.folder.name} must be a folder of class folders")
        class_of, notices = classes_in(top)
        white = white_level([top / path for path in class_of])
        kept: dict[bytes, tuple[Image.Image, str]] = {}
        for path in track(list(class_of), "images"):
            image = open_image(top / path, white)
            small = image.convert("L").resize((self.size, self.size), Image.Resampling.LANCZOS)
            kept.setdefault(sha256(image.tobytes()).digest(), (small, name_key(class_of[path])))
        if copies := len(class_of) - len(kept):
            notices.append(f"{top.name}: {copies} images are copies of others, and so not used.")
        for notice in notices:
            logger.info("%s", notice)
        images, classes = zip(*kept.values(), strict=True)
        return ImageSet.of(np.array(images), list(classes))
