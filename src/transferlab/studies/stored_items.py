"""What a data job has left for a backbone to read."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from transferlab.errors import TransferlabError


def stored_items(folder: Path, files: Mapping[str, Path]) -> Sequence[Any]:
    """The images that a job has stored; or else the texts of its table."""
    from transferlab.datasets.image_files import ImageFiles, has_images
    from transferlab.datasets.table import Table

    if has_images(folder):
        return ImageFiles.read(folder, files)
    if not any(texts := Table.read(folder).texts):
        raise TransferlabError("a backbone needs images or texts, and this data has neither")
    return texts
