"""Writes an archive of what users store, on made-up rows, with its predictions.

It ran in a checkout of release 0.2.0, as `python make.py format-3.tar.xz`, and uses that
release's modules. An archive is never made again; a later format gets one of its own.
"""

import json
import subprocess
import sys
import tarfile
import tempfile
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from safetensors.torch import save
from transferlab.model.inputs import SourceEncoder

import transferlab
from tests.support.backbones import VISION, save_image_model, save_text_model
from tests.support.pictures import paint
from transferlab.features.pretrained import Pretrained
from transferlab.methods.fewshot.network import Encoder
from transferlab.parts import File

QUICK = {"blocks": 1, "epochs": 1, "head_steps": 10, "learning_rate": 0.01}
STUDIES = """\
studies:
  flats:
    kind: domains
    dataset: flats
    labels: [20]
    repeats: 2
    methods: {target-only: {}, pooled: {}}
"""


PLUG_IN = """\
import numpy as np

from transferlab.datasets.domain_pair import DomainPair
from transferlab.datasets.table import Table


def load(files, task):
    areas, noise = np.random.default_rng(0).uniform(30, 150, (2, 100))
    table = Table.of(100, numbers=areas[:, None])
    return DomainPair(table, 6 * areas + noise, np.arange(100) < 40, numeric=True)
"""


def flats(count, seed, rent=6.0):
    random = np.random.default_rng(seed)
    area, town = random.uniform(30, 150, count).round(1), random.choice(["Oslo", "Lyon"], count)
    share, days = random.integers(5, 90, count), random.integers(500, size=count)
    price = rent * area + 150 * np.sin(area / 15) + 80 * (town == "Oslo") + share
    return pd.DataFrame(
        {
            "area": [f"{value} m²" for value in area],
            "town": town,
            "sunlit": share / 100,
            "listed": (pd.Timestamp("2024-01-13") + pd.to_timedelta(days, "D")).strftime(
                "%d/%m/%Y"
            ),
            "price": (price + random.normal(0, 15, count)).round(),
        }
    )


def kinds(count, seed):
    rows = flats(count, seed)
    return rows.assign(price=pd.cut(rows.price, [0, 550, 750, 2000], labels=["low", "mid", "top"]))


def messages(count, seed):
    random, words = np.random.default_rng(seed), ["card", "late", "query", "refund"]
    texts = [" ".join(random.choice(words[: 3 + n % 2], 6)) + f" n{seed}x{n}" for n in range(count)]
    return pd.DataFrame({"text": texts, "label": ["other", "refund"] * (count // 2)})


def only(name, **settings):
    """A baseline that is so poor that the named method is in the model."""
    return {"target-only": {"cost": 1e-6}, name: settings}


def models(text_backbone, image_backbone):
    """Each model's arguments, and the input that it predicts."""
    numbers = {"target": flats(40, 0), "source": flats(200, 1, 5.5), "label": "price"}
    classes = {"target": kinds(45, 0), "source": kinds(200, 1), "label": "price"}
    texts = {"target": messages(30, 0), "source": messages(60, 1), "backbone": text_backbone}
    images = {"target": "photos", "source": "old-photos", "backbone": image_backbone}
    network = {"use": "embedding+target-only", "learner": {"use": "network", **QUICK}}
    forest = {"use": "sklearn.ensemble.RandomForestClassifier", "n_estimators": 3, "max_depth": 3}
    small = {"target-only": {"use": "source+prototypes"}}
    unlabelled = {"source": kinds(200, 1), "unlabelled": kinds(60, 0), "label": "price"}
    yield "trees-and-kernel", numbers, "flats.csv"
    pooled = only("pooled", learner={"use": "trees", "rounds": 10}, domain_flag=True)
    yield "classes", classes | {"metric": "balanced-accuracy", "methods": pooled}, "flats.csv"
    yield "estimator", classes | {"methods": {"target-only": {"learner": forest}}}, "flats.csv"
    augmented = only("feature-augmentation", learner={"use": "trees", "rounds": 20})
    yield "feature-augmentation", classes | {"methods": augmented}, "flats.csv"
    for method in ("tradaboost", "auto", "shrink-to-source"):
        yield method, classes | {"methods": only(method)}, "flats.csv"
    yield "class-shares", unlabelled | {"methods": {"class-shares": {}}}, "flats.csv"
    yield "embedding", texts, "messages.csv"
    yield "fine-tuned", texts | {"methods": {"target-only": network}}, "messages.csv"
    yield "images", images | {"source": None}, "new-photos"
    yield "image-backbone", images | {"methods": {"target-only": {}}}, "new-photos"
    yield "small-encoder", images | {"methods": small}, "new-photos"


def write_backbones(top):
    """By the names under which the models know them. Their weights are made up, and not stored."""
    save_text_model(top / "text")
    save_image_model(top / "image", "ViTModel", **VISION)
    return {f"made-up/{name}": top / name for name in ("text", "image")}


def _tiny_encoder(*_):
    """A trained one would take a megabyte."""
    shape = {"image_size": 48, "widths": [2, 2, 2, 2], "dimensions": 4}
    weights = save(Encoder(**shape).state_dict())
    return SourceEncoder(
        File("encoder.json", json.dumps(shape).encode()), File("encoder.safetensors", weights)
    )


def main(archive):
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        folders, kept = write_backbones(Path(scratch)), Path("stored")
        kept.mkdir()
        flats(8, 2).assign(town=["Oslo", "Lyon"] * 3 + ["Bern", None]).to_csv(kept / "flats.csv")
        messages(6, 2).to_csv(kept / "messages.csv", index=False)
        paint(Path("photos"), {"red": 6, "green": 6, "blue": 6}, noise=40)
        paint(Path("old-photos"), {"yellow": 6, "grey": 6, "blue": 6}, noise=40)
        paint(kept / "new-photos", {"red": 2, "green": 2, "yellow": 1}, noise=40)
        with (
            patch("transferlab.comparison.pictures.Pictures.pretrain", _tiny_encoder),
            patch.object(
                Pretrained,
                "of",
                lambda b: Pretrained(f"made-up/{Path(b.name).name}", "0" * 40, None),
            ),
            patch("transferlab.features.pretrained.model_folder", lambda name, *_: folders[name]),
        ):
            expected = {}
            for name, arguments, given in models(*map(str, folders.values())):
                model = transferlab.compare(**arguments).model
                model.save(kept / "models" / name)
                with chdir(kept):
                    described = model.describe(given, probabilities=bool(model.class_names))
                expected[f"models/{name}"] = {
                    "input": given,
                    "described": described.to_dict("list"),
                }
        _study_folders(kept, expected)
        (kept / "expected.json").write_text(json.dumps(expected))
        with tarfile.open(archive, "w:xz") as stream:
            stream.add(kept, ".", filter=_without_this_machine)


def _study_folders(kept, expected):
    def command(*words):
        subprocess.run(["transferlab", *map(str, words)], check=True)

    flats(40, 0).to_csv("new.csv", index=False)
    flats(200, 1, 5.5).to_csv("old.csv", index=False)
    files = "--target", "new.csv", "--source", "old.csv"
    command("compare", *files, "--label", "price", "--out", kept / "compared")
    described = transferlab.load(kept / "compared").describe(kept / "flats.csv")
    expected["compared"] = {"input": "flats.csv", "described": described.to_dict("list")}
    command("init", kept / "study")
    (kept / "study/params.yaml").write_text(STUDIES)
    (kept / "study/datasets").mkdir(exist_ok=True)
    (kept / "study/datasets/flats.py").write_text(PLUG_IN)
    command("run", kept / "study")
    for folder, study, method in (("compared", "own", "target-only"), ("study", "flats", "pooled")):
        predictions = transferlab.results(kept / folder, study).predictions(method)
        predictions.to_csv(kept / f"{folder}-{method}.csv", index=False)


def _without_this_machine(member):
    parts, is_receipt = set(Path(member.name).parts), member.name.endswith("compare.json")
    if parts & {".git", ".snakemake", "logs", "tmp"} or (
        ".transferlab/" in member.name and not is_receipt
    ):
        return None
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
