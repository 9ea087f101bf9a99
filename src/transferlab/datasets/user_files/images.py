"""A user's image folders: a folder for each class."""

import hashlib
import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from transferlab.datasets.user_files.examples import Examples, check_examples, class_numbers
from transferlab.datasets.user_files.names import listed, name_key, usual_spellings
from transferlab.errors import TransferlabError

SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".avif"}
# Photographs that Pillow cannot read. Skipping them as strays would drop data.
UNREADABLE_SUFFIXES = {".heic", ".heif", ".dng", ".cr2", ".cr3", ".nef", ".arw"}
SYSTEM_FILES = {"__MACOSX", "Thumbs.db", "desktop.ini"}
MOST_PIXELS = 150_000_000
MOST_IMAGES = 200_000
THUMBNAIL_SIDE = 48
# Decoding at a fraction of full size is much quicker, and no backbone here looks closer.
DECODED_SIDE = 512


def find_images(folder: Path) -> tuple[list[Path], list[str]]:
    """The images at any depth, in order, and a notice of any other files."""
    images, strays = list[Path](), list[Path]()
    for path in walk(folder):
        if path.suffix.lower() in UNREADABLE_SUFFIXES:
            raise TransferlabError(f"{path}: this kind of image cannot be read; convert it to JPEG")
        (images if path.suffix.lower() in SUFFIXES else strays).append(path)
        if len(images) + len(strays) > MOST_IMAGES:
            raise TransferlabError(
                f"{folder} has more than {MOST_IMAGES:,} files, which is the limit"
            )
    if not images:
        raise TransferlabError(f"{folder} holds no images")
    names = listed((path.relative_to(folder).as_posix() for path in strays), 5)
    return images, [f"{folder.name}: not images, and so not used: {names}."] if strays else []


def walk(folder: Path, above: tuple[Path, ...] = ()) -> list[Path]:
    """Follows links to folders, but not in circles."""
    found: list[Path] = []
    for path in sorted(folder.iterdir()) if folder.resolve() not in above else ():
        if not path.name.startswith(".") and path.name not in SYSTEM_FILES:
            found += walk(path, (*above, folder.resolve())) if path.is_dir() else [path]
        if len(found) > MOST_IMAGES:
            break
    return found


def open_image(path: Path) -> Image.Image:
    """Upright, in 8-bit colour, with any transparency on white."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as stored:
            if stored.width * stored.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            stored.draft(None, (DECODED_SIDE, DECODED_SIDE))
            image = ImageOps.exif_transpose(stored)
    except Image.DecompressionBombError as error:
        raise TransferlabError(
            f"{path} has more than {MOST_PIXELS:,} pixels, which is the limit"
        ) from error
    except (OSError, SyntaxError, ValueError) as error:
        raise TransferlabError(f"{path} is not a readable image: {error}") from error
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255 instead of scaling them
        values = np.nan_to_num(np.asarray(image, float))
        top = next((top for top in (1, 255, 65535) if values.max() <= top), values.max())
        image = Image.fromarray((values * 255 / top).round().clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def thumbnail(image: Image.Image) -> np.ndarray:
    return np.asarray(image.resize((THUMBNAIL_SIDE, THUMBNAIL_SIDE), Image.Resampling.BILINEAR))


def read_examples(folders: Sequence[Path]) -> tuple[list[Path], np.ndarray, list[str], Examples]:
    """For the target's folder and then the sources': paths, thumbnails, class keys and examples."""
    paths, classes, places, domains, notices = [], [], [], [], []
    for index, folder in enumerate(folders):
        images, strays = find_images(folder)
        inner = [path.relative_to(folder) for path in images]
        if loose := [path.name for path in inner if len(path.parts) == 1]:
            if len(loose) == len(inner):
                raise TransferlabError(
                    f"{folder} needs a folder for each class, with its images inside"
                )
            strays.append(
                f"{folder.name}: in no class's folder, and so not used: {listed(loose, 5)}."
            )
        inner = [path for path in inner if len(path.parts) > 1]
        used = {path.parts[0] for path in inner} | SYSTEM_FILES
        if empty := [p.name for p in sorted(folder.glob("[!.]*/")) if p.name not in used]:
            strays.append(f"{folder.name}: no images in {listed(empty)}.")
        paths += [folder / path for path in inner]
        classes += [path.parts[0] for path in inner]
        places += [f"{folder.name}/{path.as_posix()}" for path in inner]
        domains += [index] * len(inner)
        notices += strays
    thumbnails = np.array([thumbnail(open_image(path)) for path in paths])
    spellings = usual_spellings(classes[: domains.count(0)])
    keys = [name_key(name) for name in classes]
    labels = class_numbers(keys, list(spellings))
    if strangers := Counter(key for key, label in zip(keys, labels, strict=True) if label < 0):
        notices.append(
            f"Only in the source, and so used for pretraining alone: {listed(strangers)}."
        )
    contents = [hashlib.sha256(pixels.tobytes()).hexdigest() for pixels in thumbnails]
    groups = np.unique(contents, return_inverse=True)[1]
    names = list(spellings.values())
    examples = Examples(
        labels, labels >= 0, np.array(domains), groups, names, places, np.empty(0, int), notices
    )
    check_examples(examples, str(folders[0]), "images")
    return paths, thumbnails, keys, examples
