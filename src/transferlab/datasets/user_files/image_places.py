"""Where a table's images lie in a study folder, which must know that before it reads the table."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from transferlab.datasets.files import Local

SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".avif"}
# Photographs that Pillow cannot read. Skipping them as strays would drop data.
UNREADABLE_SUFFIXES = {".heic", ".heif", ".dng", ".cr2", ".cr3", ".nef", ".arw"}
MOST_IMAGES = 200_000
COPIES = ".images"
"""After a table's name: the folder in which `compare` keeps the images that the table names."""
_MADE_BY_RUNS = ("results", "reports")


def is_image_name(name: str) -> bool:
    suffix = name[name.rfind(".") :].lower()
    return suffix in SUFFIXES or suffix in UNREADABLE_SUFFIXES


def copies_folder(table: Path) -> Path:
    return table.with_name(table.name + COPIES)


def files_under(top: Path) -> Iterator[Path]:
    """At any depth, but for what is hidden and for studies' copies. It stops at `MOST_IMAGES`."""
    count = 0
    for folder, folders, files in os.walk(top, followlinks=True):
        if ".transferlab" in folders and Path(folder) != top:
            folders[:], files = [], []
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".")
            and name.removesuffix(COPIES) not in files
            and not Path(folder).resolve().is_relative_to(Path(folder, name).resolve())
        )
        yield from (Path(folder, name) for name in sorted(files) if not name.startswith("."))
        if (count := count + len(files) + 1) > MOST_IMAGES:
            return


def image_folders(tables: Sequence[Local], study_folder: Path) -> list[Local]:
    """The folders to watch for the images of these tables.

    A table's own folder of copies, if it has one. Or else whatever holds images in the top folder
    of its path, such as `data/`.
    """
    found: list[Path] = []
    for table in (Path(one.name) for one in tables):
        if (study_folder / copies_folder(table)).is_dir():
            found.append(copies_folder(table))
            continue
        is_plain = not table.is_absolute() and ".." not in table.parts
        top = Path(*table.parent.parts[:1]) if is_plain else table.parent
        inside = [path for path in sorted((study_folder / top).glob("[!.]*")) if _has_image(path)]
        if top.parts and not all(path.is_dir() for path in inside):
            found.append(top)
        else:
            found += [top / p.name for p in inside if top.parts or p.name not in _MADE_BY_RUNS]
    return [Local(path.as_posix()) for path in dict.fromkeys(found)]


def _has_image(path: Path) -> bool:
    if path.name.endswith(COPIES) and path.with_suffix("").is_file():  # another table's
        return False
    return any(is_image_name(one.name) for one in (files_under(path) if path.is_dir() else [path]))
