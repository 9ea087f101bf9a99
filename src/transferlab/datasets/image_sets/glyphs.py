"""Letters of several scripts, drawn in the DejaVu fonts that matplotlib ships. No digits."""

import unicodedata
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from transferlab.datasets.dataset import Dataset
from transferlab.datasets.files import Packaged
from transferlab.datasets.image_set import ImageSet

FILES = tuple(
    Packaged("matplotlib", f"mpl-data/fonts/ttf/DejaVu{family}{style}.ttf")
    for family, slanted in (("Sans", "Oblique"), ("SansMono", "Oblique"), ("Serif", "Italic"))
    for style in ("", "-Bold", f"-{slanted}", f"-Bold{slanted}")
)
SCRIPTS = {
    "latin": range(0x41, 0x7B),
    "phonetic": range(0x250, 0x2B0),
    "greek": range(0x391, 0x3CA),
    "cyrillic": range(0x410, 0x450),
    "armenian": range(0x531, 0x587),
    "georgian": range(0x10D0, 0x10F1),
    "hebrew": range(0x5D0, 0x5EB),
    "lao": range(0xE81, 0xEAF),
}
SIDE = 64
# Letters are kept or dropped at this size, so that every size has the same ones.
JUDGED_AT = 28
FEWEST_FONTS = 4
LOOK_ALIKE_COSINE = 0.9
_UNASSIGNED = "\u0378"


def load(files: Mapping[str, Path], size: int) -> Dataset:
    fonts = [ImageFont.truetype(files[file.name], 48) for file in FILES]
    missing = [_draw(font, _UNASSIGNED, JUDGED_AT) for font in fonts]
    # Starting from the digits drops the letters that resemble one, such as O and the Cyrillic Ze.
    shapes = [_shape(_draw(fonts[0], digit, JUDGED_AT)) for digit in "0123456789"]
    images, classes = list[np.ndarray](), list[str]()
    for script, codes in SCRIPTS.items():
        for letter in filter(str.isalpha, map(chr, codes)):
            drawn = {
                font: image
                for font, box in zip(fonts, missing, strict=True)
                if ((image := _draw(font, letter, JUDGED_AT)) != box).any()
            }
            if len(drawn) < FEWEST_FONTS:
                continue
            if max(shapes @ (shape := _shape(next(iter(drawn.values()))))) > LOOK_ALIKE_COSINE:
                continue
            shapes.append(shape)
            images += (
                drawn.values() if size == JUDGED_AT else (_draw(f, letter, size) for f in drawn)
            )
            classes += [f"{script}/{unicodedata.name(letter).lower()}"] * len(drawn)
    return ImageSet.of(np.stack(images), classes)


def _draw(font: ImageFont.FreeTypeFont, letter: str, size: int) -> np.ndarray:
    """Centred, and filling the share of the image that a handwritten digit does."""
    canvas = Image.new("L", (128, 128))
    ImageDraw.Draw(canvas).text((32, 32), letter, fill=255, font=font)
    ink = canvas.crop(canvas.getbbox())
    side = round(max(ink.size) * 1.4)
    square = Image.new("L", (side, side))
    square.paste(ink, ((side - ink.width) // 2, (side - ink.height) // 2))
    return np.asarray(square.resize((size, size), Image.Resampling.LANCZOS))


def _shape(image: np.ndarray) -> np.ndarray:
    return np.asarray(image.ravel() / np.linalg.norm(image.astype(float)))
