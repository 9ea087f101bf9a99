"""Domains of pictures for settling the adaptation methods. No study scores any of them so."""

import io

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter

from transferlab.datasets.archives import read_tar, read_zip

SIDE = 112
# Many are easily taken for one another, as some classes of any real task are.
OBJECTS = [
    "chair",
    "windsor_chair",
    "wheelchair",
    "ketch",
    "schooner",
    "ferry",
    "crab",
    "crayfish",
    "lobster",
    "scorpion",
    "lotus",
    "water_lilly",
    "sunflower",
    "electric_guitar",
    "mandolin",
    "flamingo",
    "ibis",
    "emu",
    "cup",
    "ewer",
    "lamp",
    "chandelier",
    "ceiling_fan",
    "laptop",
    "cellphone",
    "camera",
    "stapler",
    "scissors",
    "wrench",
    "headphone",
    "umbrella",
]
# The first of CIFAR-FS's training classes.
SMALL_CLASSES = 31


def objects(archive):
    """Caltech-101 as `photos`; and five more things a class, each seen often in clutter."""
    random = np.random.default_rng(0)
    (inner,) = read_zip(archive, r"(101_ObjectCategories)\.tar\.gz").values()
    members = read_tar(io.BytesIO(inner), archive.name, r"([^/]+)/([^/]+)\.jpg")
    clutter = [content for (name, _), content in members.items() if name == "BACKGROUND_Google"]
    for label, name in enumerate(OBJECTS):
        pictures = [_opened(members[key]) for key in sorted(members) if key[0] == name]
        for picture in pictures[5:45]:
            yield "photos", label, picture
        for picture in pictures[:5]:
            for domain in ["views"] * 3 + ["dim-views"] * 4:
                view = _view(picture, _opened(clutter[random.integers(len(clutter))]), random)
                yield domain, label, view if domain == "views" else _dimmed(view)


def small_pictures(archive):
    """CIFAR-100 as it is, and others of its pictures grey and blurred."""
    (names,) = read_zip(archive, r"splits/bertinetto/(train)\.txt").values()
    members = read_zip(archive, r"data/([^/]+)/([^/]+)\.png")
    for label, name in enumerate(names.decode().split()[:SMALL_CLASSES]):
        pictures = [_opened(members[key]) for key in sorted(members) if key[0] == name]
        for picture in pictures[:55]:
            yield "small", label, picture
        for picture in pictures[55:80]:
            grey = picture.convert("L").convert("RGB")
            yield "small-grey", label, grey.filter(ImageFilter.GaussianBlur(1))


def _opened(content):
    image = Image.open(io.BytesIO(content)).convert("RGB")
    return image.resize((SIDE, SIDE), Image.Resampling.BICUBIC)


def _view(picture, clutter, random):
    size = random.integers(0.7 * SIDE, SIDE, 2)
    thing = picture.convert("RGBA").resize(tuple(size), Image.Resampling.BICUBIC)
    thing = thing.rotate(random.uniform(-25, 25), Image.Resampling.BICUBIC)
    scene = clutter.filter(ImageFilter.GaussianBlur(2))
    scene.paste(thing, tuple(map(int, random.integers(0, SIDE - size + 1))), thing)
    return scene.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if random.random() < 0.5 else scene


def _dimmed(picture):
    faded = ImageEnhance.Brightness(ImageEnhance.Color(picture).enhance(0.4)).enhance(0.7)
    return faded.filter(ImageFilter.GaussianBlur(0.8))
