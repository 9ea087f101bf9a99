"""Edits, damage, kills and checkouts in a random order never end otherwise than a clean run.

To search further: `FAULT_SEEDS="1 2 3" FAULT_ROUNDS=12 pytest tests/workflow/test_random_faults.py`
"""

import contextlib
import os
import random
import shutil
import signal
import sys
import time

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file, save_file

import transferlab
from tests.support.backbones import WORDS, save_text_model
from tests.support.study_folder import StudyFolder
from tests.support.waiting import wait_for
from transferlab.datasets.checksums import content_checksum
from transferlab.errors import TransferlabError
from transferlab.features.embedding import TEXTS_IN_A_CHUNK
from transferlab.pipeline.compare_folder import Inputs, write_study
from transferlab.pipeline.run import run_study_folder

SEEDS = os.environ.get("FAULT_SEEDS", "0").split()
ROUNDS = int(os.environ.get("FAULT_ROUNDS", "4"))
FORKS = (
    "from pathlib import Path; from transferlab.pipeline import run; run.run_study_folder(Path())"
)
ENGINES = [("snakemake",), ("dvc", "repro"), (sys.executable, "-c", FORKS)]
METHODS = ["target-only", "pooled", "mine"]
PLUG_IN = """\
from transferlab.methods.instance import target_only
from transferlab.options import MethodOptions

class Options(MethodOptions):
    pass

def fit(problem, options):
    return target_only.fit(problem, target_only.Options(cost={cost}))
"""


def reviews(count, seed):
    generator = np.random.default_rng(seed)
    words = generator.choice(WORDS[5:], (count, 8))
    stars = (words == "refund").sum(axis=1) + generator.normal(size=count) / 2
    return pd.DataFrame({"text": list(map(" ".join, words)), "y": stars.round(3)})


NEW_ROWS = reviews(5, 0).drop(columns="y")


def published(path):
    results = transferlab.results(path, "own")
    frames = [results.scores, *map(results.predictions, METHODS)]
    return [frame.to_csv() for frame in frames]


def model_answers(path):
    return transferlab.load(path).predict(NEW_ROWS).tolist()


class Story:
    """A study with a backbone in two parts, a sweep, a plug-in and a saved model."""

    def __init__(self, top, seed):
        self.top, self.random, self.clean_runs = top, random.Random(seed), {}
        self.backbone = top / "backbone"
        save_text_model(self.backbone)
        reviews(20, 1).to_csv(top / "new.csv", index=False)
        reviews(TEXTS_IN_A_CHUNK + 20, 2).to_csv(top / "old.csv", index=False)
        study = {"kind": "own-table", "label": "y", "task": "regression", "folds": 2, "repeats": 1}
        study |= {"columns": {"text": ["text"]}, "backbone": {"name": str(self.backbone)}}
        study |= {"parts": 2, "methods": {name: {} for name in METHODS}}
        write_study(top / "study", Inputs(top / "new.csv", [top / "old.csv"]), study)
        self.folder = StudyFolder(top / "study")
        self.folder.replace("params.yaml", "device: auto", "device: cpu")
        self.edit_sweep()
        self.edit_plug_in()
        self.commits = []

    def edit_sweep(self):
        costs = {"cost": {"sweep": self.random.sample([0.001, 0.01, 0.1, 1.0, 10.0], 2)}}
        self.folder.edit(lambda studies: studies["own"]["methods"].update(pooled=costs))

    def edit_plug_in(self):
        code = PLUG_IN.format(cost=round(self.random.uniform(0.01, 1), 3))
        (self.folder.path / "methods/mine.py").write_text(code)

    def edit_labels(self):
        rows = pd.read_csv(path := self.folder.path / "data/target.csv")
        rows.loc[self.random.randrange(len(rows)), "y"] += 1
        rows.to_csv(path, index=False)

    def edit_weights(self):
        weights = load_file(path := self.backbone / "model.safetensors")
        weights["embeddings.word_embeddings.weight"][self.random.randrange(5, len(WORDS))] *= -1
        save_file(weights, path, {"format": "pt"})

    def damage_a_job(self):
        self._flip_a_bit("results/own/*/*/*.np*")

    def damage_the_model(self):
        self._flip_a_bit("reports/own/model/*")

    def _flip_a_bit(self, pattern):
        if files := sorted(self.folder.path.glob(pattern)):
            content = bytearray((file := self.random.choice(files)).read_bytes())
            content[len(content) // 2] ^= 1
            file.write_bytes(content)

    def check_out_with_git(self):
        self.folder.run("git", "checkout", "--quiet", "--force", self.random.choice(self.commits))

    def check_out_with_dvc(self):
        self.check_out_with_git()
        # It may fail, as for a commit whose jobs DVC never recorded.
        self.folder.start("dvc", "checkout", "--force").communicate()

    def kill(self, engine):
        """Soon after one of its jobs starts."""
        logs, started = self.folder.path / "logs", self.random.randint(1, 4)
        shutil.rmtree(logs, ignore_errors=True)
        process = self.folder.start(*engine)
        wait_for(lambda: process.poll() is not None or len(list(logs.rglob("*.log"))) >= started)
        time.sleep(self.random.random() / 2)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()

    def run(self, engine):
        self.folder.run(*engine)
        assert (published(self.folder.path), model_answers(self.folder.path)) == self.clean_run()
        self.folder.run("git", "add", "--all")
        self.folder.run("git", "commit", "--quiet", "--allow-empty", "--message", "Results")
        self.commits.append(self.folder.run("git", "rev-parse", "HEAD").strip())

    def require_right_model_or_none(self):
        try:
            answers = model_answers(self.folder.path)
        except TransferlabError:
            return
        assert answers == self.clean_run()[1]

    def clean_run(self):
        """In a new folder, so that it owes nothing to any key."""
        names = ["params.yaml", "methods/mine.py", "data/target.csv", "data/source-1.csv"]
        files = [self.backbone, *(self.folder.path / name for name in names)]
        if (state := tuple(map(content_checksum, files))) not in self.clean_runs:
            clean = self.top / f"clean-{len(self.clean_runs)}"
            for name in names:
                (clean / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(self.folder.path / name, clean / name)
            run_study_folder(clean, 1)
            self.clean_runs[state] = published(clean), model_answers(clean)
        return self.clean_runs[state]

    def deck(self, cards):
        """Each comes once before any comes again."""
        while True:
            yield from self.random.sample(cards, len(cards))


@pytest.mark.parametrize("seed", SEEDS)
def test_every_run_ends_as_a_clean_one_would(tmp_path, seed):
    story = Story(tmp_path, int(seed))
    edits = story.deck(
        [story.edit_sweep, story.edit_plug_in, story.edit_labels, story.edit_weights]
    )
    accidents = [story.damage_a_job, story.damage_the_model]
    accidents = story.deck([*accidents, story.check_out_with_git, story.check_out_with_dvc])
    killed, finishing = story.deck(ENGINES), story.deck(ENGINES)
    story.run(ENGINES[-1])
    for _ in range(ROUNDS):
        steps = [(next(edits),), (next(accidents),), (story.kill, next(killed))]
        # A kill finds work to interrupt only after the edit.
        steps.insert(story.random.randrange(3), steps.pop(1))
        for step, *arguments in [*steps, (story.run, next(finishing))]:
            print(step.__name__, *arguments)
            step(*arguments)
            story.require_right_model_or_none()
    assert len({tuple(answers) for _, answers in story.clean_runs.values()}) > 1
