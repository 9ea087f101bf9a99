"""Solving 20-way episodes from stored features, in CPU time beside easyfsl 1.5.

    pip install --no-deps easyfsl==1.5.0
    python benchmarks/episodes.py [EMBEDDINGS.npy]

EMBEDDINGS is a features job's array for `omniglot-evaluation`, of 13,180 rows. Without it,
made-up clusters are used.

easyfsl is adapted in two ways. torchvision, which it imports but does not use here, is replaced by
an empty stand-in. Its sampler fails on torch 2.13, so its DataLoader is given our stored episodes;
its data set, collate function and classifiers are its own.
"""

import sys
import time
from statistics import median
from unittest.mock import MagicMock

import numpy as np
import torch
from torch.utils.data import DataLoader

from transferlab.datasets.image_set import ImageSet
from transferlab.evaluation.episodes import EpisodeSplitter
from transferlab.methods.fewshot.classifiers import finetune, prototypes
from transferlab.methods.fewshot.episode import Episodes, unit
from transferlab.methods.fewshot.solving import solve

for name in ("", ".models", ".models.resnet", ".datasets", ".transforms"):
    sys.modules.setdefault(f"torchvision{name}", MagicMock())

from easyfsl.datasets import FeaturesDataset  # noqa: E402
from easyfsl.methods import Finetune, SimpleShot, TransductiveFinetuning  # noqa: E402
from easyfsl.samplers import TaskSampler  # noqa: E402

EPISODES, WAYS, QUERIES = 200, 20, 5
STEPS, RATE, SCALE = 25, 1e-3, 10.0


def peer(model, embeddings, labels, drawn):
    """Logits in our order of classes, the total time, and the time inside the classifier."""
    shots, sampler = drawn.shape[-1] - QUERIES, TaskSampler.__new__(TaskSampler)
    sampler.n_way, sampler.n_shot, sampler.n_query = WAYS, shots, QUERIES
    loader = DataLoader(
        FeaturesDataset(labels.tolist(), embeddings, []),
        batch_sampler=drawn.reshape(EPISODES, -1).tolist(),
        collate_fn=sampler.episodic_collate_fn,
    )
    found, inside, started = [], 0.0, time.process_time()
    with torch.no_grad():
        for support, support_labels, queries, _, _ in loader:
            entered = time.process_time()
            model.process_support_set(support, support_labels)
            found.append((model(queries), support_labels))
            inside += time.process_time() - entered
    total = time.process_time() - started
    return torch.stack([logits[:, order[::shots]] for logits, order in found]), total, inside


def our_solution(method, episodes, options):
    """Logits, and the median time of several runs, since one is too short to measure well."""
    times = []
    for _ in range(5):
        started = time.process_time()
        logits = solve(method.classify, episodes, options)
        times.append(time.process_time() - started)
    return logits / getattr(options, "scale", 1), median(times)


def main(shots):
    torch.set_num_threads(1)
    torch.manual_seed(0)
    torch.optim.Adam([torch.zeros(1)])  # the first one imports much, which is not easyfsl's cost
    labels = np.arange(659).repeat(20)
    if len(sys.argv) > 1:
        embeddings = torch.from_numpy(np.load(sys.argv[1]))
    else:
        embeddings = unit(torch.randn(659, 128)[labels] + torch.randn(len(labels), 128))
    dataset = ImageSet.of(np.zeros((len(labels), 1, 1), np.uint8), labels)
    (drawn,) = EpisodeSplitter("benchmark", WAYS, [shots + QUERIES], 0, EPISODES).splits(dataset, 0)
    rows = torch.from_numpy(drawn.support)
    support_labels = torch.arange(WAYS).repeat_interleave(shots)
    support, queries = rows[..., :shots].flatten(1), rows[..., shots:].flatten(1)
    episodes = Episodes(embeddings, support, support_labels, queries, WAYS)
    ours = {"steps": STEPS, "learning_rate": RATE, "scale": SCALE}
    theirs = {"fine_tuning_steps": STEPS, "fine_tuning_lr": RATE, "temperature": SCALE}
    transductive = finetune.Options(**ours, similarity="distance", entropy=1)
    contests = [
        ("prototypes", prototypes, prototypes.Options(), SimpleShot()),
        ("fine-tuning", finetune, finetune.Options(**ours), Finetune(**theirs)),
        ("transductive", finetune, transductive, TransductiveFinetuning(**theirs)),
    ]
    print(f"{EPISODES} episodes, {WAYS} ways, {shots} shots, {QUERIES} queries a class, one thread")
    for name, method, options, model in contests:
        logits, seconds = our_solution(method, episodes, options)
        expected, total, inside = peer(model, embeddings, labels, drawn.support)
        difference = (logits - expected).abs().max().item()
        same = (logits.argmax(dim=-1) == expected.argmax(dim=-1)).float().mean().item()
        print(
            f"{name:13}{seconds:7.3f} s, easyfsl {total:6.2f} s: {total / seconds:5.1f}× "
            f"({inside / seconds:.1f}× its classifier alone); logits differ by {difference:.0e}, "
            f"and {same:.2%} of predictions agree"
        )
        if difference > 2e-3:
            sys.exit("The logits do not agree.")


if __name__ == "__main__":
    for shots in (1, 5):
        main(shots)
