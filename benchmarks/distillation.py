"""A small network taught by a backbone on Caltech-101, beside the same one trained as long alone.

python benchmarks/distillation.py FOLDER [--validation]

FOLDER becomes a study folder, so a second call repeats only the timing.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import torch
from ruamel.yaml import YAML
from threadpoolctl import threadpool_limits

import transferlab
from transferlab.datasets.download import fetch
from transferlab.datasets.objects import caltech101
from transferlab.datasets.sources import Sources
from transferlab.datasets.squares import square
from transferlab.features.backbones.hub import pin_backbone
from transferlab.features.backbones.loading import quick_inference
from transferlab.features.pretrained import Pretrained
from transferlab.methods.multitask.options import INPUT_SIDES
from transferlab.pipeline.run import run_study_folder
from transferlab.pipeline.scaffold import create_study_folder
from transferlab.storage import read_json

TEACHER, TEACHER_SIDE = "facebook/dinov2-small", 140
# Chosen on the validation images of seed 0, but for the steps, which the running time set.
STUDY = {
    "kind": "pseudo-tasks",
    "dataset": "caltech101",
    "colour": True,
    "budgets": [15],
    "seeds": [0, 1, 2],
    "unlabelled": 6000,
    "backbone": {"name": TEACHER, "image_size": TEACHER_SIDE},
    "generator": {"components": 64, "whitening": 0},
    "training": {"optimiser": "muon", "steps": 3000, "learning_rate": 0.012, "weight_decay": 0.3},
    "methods": {
        "target-only": {},
        "taught": {"use": "pseudo-tasks-unlabelled", "generator": "backbone", "weight": 10},
        "teacher": {"use": "pseudo-linear", "generator": "backbone"},
    },
}
TIMED_IMAGES, ROUNDS = 256, 3


def scores(folder, validation):
    if not (folder / "Snakefile").exists():
        create_study_folder(folder)
    study = STUDY | {"validation": validation}
    YAML().dump({"studies": {"distillation": study}}, folder / "params.yaml")
    run_study_folder(folder, cores=1)
    for method, values in transferlab.results(folder, "distillation").scores.groupby("method"):
        each = ", ".join(f"{value:.1%}" for value in values.value)
        print(f"{method}: {values.value.mean():.1%} ({each})")
    for gain in read_json(folder / "reports/distillation/summary.json")["gains"]:
        print(gain["method"], gain["verdict"])


def speeds(folder):
    """In processor time. The network's includes all its shifted views, and its readout."""
    model = transferlab.load(folder / "reports/distillation/models/taught")
    trunk, readout = model.reader.encoder, model.blend.members[0].fitted.predictor
    archive = fetch(Sources(folder).locate(caltech101.ARCHIVE))
    every = caltech101.load({caltech101.ARCHIVE.name: archive}).table.images
    images = every[np.linspace(0, len(every) - 1, TIMED_IMAGES, dtype=int)]
    backbone = pin_backbone(TEACHER).model_copy(update={"image_size": TEACHER_SIDE})
    teacher = Pretrained.of(backbone).encoder("images")
    side = INPUT_SIDES[trunk.architecture]
    squares = torch.from_numpy(np.array([square(one, side, trunk.colour) for one in images]))
    pixels = teacher.inputs(images)

    def teacher_alone():
        with quick_inference("cpu"):
            return [teacher.vectors(batch) for batch in pixels.split(4)]

    pairs = {
        "from pixels": (teacher_alone, lambda: readout.scores(trunk.embed(squares))),
        "from JPEG files": (
            lambda: teacher.embed(images),
            lambda: readout.scores(trunk.embed_images(images)),
        ),
    }
    for title, pair in pairs.items():
        slow, quick = np.median([list(map(_milliseconds, pair)) for _ in range(ROUNDS)], axis=0)
        print(f"{title}: teacher {slow:.1f} ms an image, network {quick:.2f}: {slow / quick:.1f}×")


def _milliseconds(work):
    started = time.process_time()
    work()
    return 1e3 * (time.process_time() - started) / TIMED_IMAGES


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--validation", action="store_true", help="score on spare images")
    arguments = parser.parse_args()
    scores(arguments.folder.absolute(), arguments.validation)
    with threadpool_limits(1):
        speeds(arguments.folder.absolute())
