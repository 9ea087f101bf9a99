"""Small made-up data files, in the layouts of the real ones."""

import io
import tarfile
import zipfile

import numpy as np
from PIL import Image, ImageDraw

GROUPS = [
    "rec.autos",
    "rec.motorcycles",
    "rec.sport.baseball",
    "rec.sport.hockey",
    "talk.politics.guns",
    "talk.politics.misc",
    "talk.politics.mideast",
    "talk.religion.misc",
]


def tar_bytes(members):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return stream.getvalue()


def zip_bytes(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def image_bytes(image, kind="PNG"):
    stream = io.BytesIO()
    image.save(stream, kind)
    return stream.getvalue()


def newsgroup_posts(seed=0, posts=25):
    random = np.random.default_rng(seed)
    members = {}
    for index, group in enumerate(GROUPS):
        words = [f"{group[:3]}{n}" for n in range(15)] + [f"own{index}x{n}" for n in range(15)]
        words += [f"common{n}" for n in range(120)]
        for number in range(posts):
            post = f"Newsgroups: {group}\n\n{' '.join(random.choice(words, 14))} see {group} é\n"
            members[f"20news-bydate-train/{group}/{number}"] = post.encode("latin-1")
    return members


def character_images(top, seed, alphabets=2, characters=6, drawings=6):
    random = np.random.default_rng(seed)
    members = {}
    for alphabet in range(alphabets):
        for character in range(characters):
            stroke = random.uniform(15, 90, 10)
            for drawing in range(drawings):
                image = Image.new("1", (105, 105), 1)
                ImageDraw.Draw(image).line(list(stroke + random.normal(0, 9, 10)), 0, 5)
                name = f"{top}/Script{seed}{alphabet}/character{character:02}/{drawing}.png"
                members[name] = image_bytes(image)
    return members
