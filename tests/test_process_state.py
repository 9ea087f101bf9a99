"""A Python call leaves its process as it was, and able to fork. Each has a fresh process."""

import os
import subprocess
import sys

import pytest
from scipy import sparse

from tests.support.backbones import save_noise, save_text_model
from tests.support.problems import as_problem, numeric_domains
from transferlab.methods.learners import trees

ROWS = """
import numpy as np, pandas as pd, transferlab

def rows(count):
    random = np.random.default_rng(count)
    y = np.arange(count) % 2
    words = [["card", "late"][label] for label in y]
    texts = [" ".join([word, *random.choice(["refund", "query"], 30)]) for word in words]
    return pd.DataFrame({"x": random.normal(size=count) + y, "text": texts, "y": y})

def fitted(method, columns, count=40, **more):
    target, source = (rows(n)[[*columns, "y"]] for n in (count, 2 * count))
    methods = {"target-only": method}
    return transferlab.compare(target, source, label="y", methods=methods, progress=False, **more)
"""
FORK = """
import os, signal, sys

def predicted(model):
    found = model.predict_proba(rows(12000))
    if torch := sys.modules.get("torch"):
        torch.ones(10**6).sum()  # as large as a real network's work, which uses threads
    return found

expected = predicted(model)
if not (child := os.fork()):
    signal.alarm(40)  # only so that a failure ends
    os._exit(int(not np.allclose(predicted(transferlab.load("model")), expected)))
sys.exit(os.waitpid(child, 0)[1] != 0)
"""
STATE = """
import csv, logging, os, random, warnings
import huggingface_hub.utils as hub, lightgbm, peft, threadpoolctl, torch, transformers

transferlab.compare, transferlab.load, transformers.BertModel  # imports add warnings' filters

def state():
    return {
        "python": random.getstate(),
        "numpy": repr(np.random.get_state()),
        "torch": torch.get_rng_state().tolist(),
        "flags": (torch.are_deterministic_algorithms_enabled(), torch.is_grad_enabled()),
        "threads": (torch.get_num_threads(), threadpoolctl.threadpool_info()),
        "loggers": [
            (logger.level, logger.handlers[:])
            for logger in map(logging.getLogger, ["", "transferlab.progress", "transformers"])
        ],
        "bars": (transformers.logging.is_progress_bar_enabled(), hub.are_progress_bars_disabled()),
        "filters": warnings.filters[:],
        "environment": dict(os.environ),
        "cells": csv.field_size_limit(),
    }

before = state()
rows(9).to_csv("new.csv", index=False)
fitted({"use": "embedding+target-only"}, ["text"], backbone="backbone").model.save("model")
transferlab.load("model").describe("new.csv")
transferlab.compare("target", "source", progress=False).model.predict("target")
assert not [name for name, value in state().items() if value != before[name]]
"""


def run(program, folder):
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    command = [sys.executable, "-c", ROWS + program]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


MODELS = {
    "trees": 'fitted({"learner": "trees"}, ["x"])',
    "lightgbm": 'fitted({"learner": {"use": "lightgbm.LGBMClassifier", "verbose": -1}}, ["x"])',
    "scikit-learn": 'fitted({"learner": "sklearn.ensemble.HistGradientBoostingClassifier"}, ["x"])',
    "network": 'fitted({"learner": {"use": "network", "blocks": 0, "epochs": 1}}, ["x"])',
    "backbone": 'fitted({"use": "embedding+target-only"}, ["text"], backbone="backbone")',
}


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere no fork is safe")
@pytest.mark.parametrize(
    "kind",
    [kind if kind == "trees" else pytest.param(kind, marks=pytest.mark.slow) for kind in MODELS],
)
def test_a_process_that_has_fitted_and_predicted_can_fork(tmp_path, kind):
    save_text_model(tmp_path / "backbone")
    run(f"(model := {MODELS[kind]}.model).save('model')" + FORK, tmp_path)


def test_many_rows_are_predicted_in_pieces_that_agree_with_the_whole(monkeypatch):
    features, labels, is_target, test, _ = numeric_domains(target=50)
    problem = as_problem(sparse.csr_array(features), labels, is_target)
    model = trees.fit(problem, problem.even_weights(), trees.Options())
    whole = model.scores(test)
    monkeypatch.setattr(trees, "ROWS_FOR_A_THREAD", 7)
    for rows in (test, sparse.csr_array(test)):
        assert (model.scores(rows) == whole).all()


def test_the_imports_of_a_first_call_draw_none_of_the_caller_s_numbers(tmp_path):
    program = """
import random
before = random.getstate()
fitted({"learner": "trees"}, ["x"])
assert random.getstate() == before
"""
    run(program, tmp_path)


@pytest.mark.slow
def test_texts_images_and_files_leave_the_caller_s_state(tmp_path):
    save_text_model(tmp_path / "backbone")
    for number in range(40):
        folder = tmp_path / ["target", "source"][number % 2] / "ab"[number // 20]
        folder.mkdir(parents=True, exist_ok=True)
        save_noise(folder / f"{number}.png", 30 + number, 32)
    run(STATE, tmp_path)
