"""The job that trains one method's networks at each share of the training rows, and scores them."""

from collections.abc import Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np
import torch
from torch import Tensor

from transferlab.errors import TransferlabError
from transferlab.evaluation.splits import generator
from transferlab.methods.multitask.options import Training
from transferlab.methods.multitask.trainer import Network, train_tasks
from transferlab.storage import read_arrays, write_arrays, write_json
from transferlab.studies.context import Context
from transferlab.studies.scores import Scores
from transferlab.studies.weights import CheckpointFile, write_tensors

VALIDATION_SHARE = 0.08


def draw_rows(groups: np.ndarray, share: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Training and validation rows, both within the share. A group, such as a person, is in one."""
    ranks = generator("rows", seed).permutation(groups.max() + 1)[groups]
    rows = np.argsort(ranks, kind="stable")[: round(share * len(groups))]
    held_out = ranks[rows] <= ranks[rows[: 1 + int(VALIDATION_SHARE * len(rows))]].max(initial=0)
    if held_out.all():
        raise TransferlabError(f"a share of {share} leaves no rows to train on")
    return rows[~held_out], rows[held_out]


def run(context: Context) -> None:
    parameters, device = context.parameters, context.device
    problem, scores = import_module(parameters["module"]), Scores(parameters["method"])
    training, test = (
        read_arrays(context.inputs["data"] / f"{part}.npz") for part in ("training", "test")
    )
    data = {name: torch.from_numpy(array).to(device) for name, array in training.items()}
    test_images, stops = torch.from_numpy(test["images"]).to(device), []
    for share in parameters["budgets"]:
        rows = draw_rows(training["groups"], share, parameters["seed"])
        outputs: dict[str, Tensor] = {}
        for names in parameters["networks"]:
            title = f"{share:g}.{'+'.join(names)}"
            network, steps = _train(context, problem.model, data, *rows, names, share, title)
            outputs |= {
                task: found.cpu()
                for task, found in problem.model.predict(network, test_images).items()
            }
            write_tensors(context.output / f"{title}.safetensors", network.state_dict())
            for (name, task), step in zip(
                network.tasks.items(), network.stopped_at.tolist(), strict=True
            ):
                if task.may_stop:
                    stops.append({"share": share, "task": name, "step": step, "steps": steps})
        metrics, shown = problem.score(outputs, test)
        for metric, value in metrics.items():
            scores.add(
                parameters["task"], share, parameters["seed"], metric, value, len(test_images)
            )
    scores.write(context.output)
    write_json(context.output / "stops.json", stops)
    write_arrays(context.output / "shown.npz", **shown)


def _train(
    context: Context,
    model: Any,
    data: Mapping[str, Tensor],
    rows: np.ndarray,
    held_out: np.ndarray,
    names: list[str],
    share: float,
    title: str,
) -> tuple[Network, int]:
    method, seed = context.parameters["method"], context.parameters["seed"]
    settings = Training(**context.parameters["training"])
    settings = settings.model_copy(update={"steps": max(1, round(settings.steps * share**0.5))})
    # Every method of a seed starts from the same weights, and meets the same batches.
    torch.manual_seed(seed)
    trunk, every = model.make_trunk(), model.make_tasks()
    may_stop = method["early_stopping"] and any(not every[name].may_stop for name in names)
    tasks = {
        name: replace(
            every[name],
            weight=method["weights"].get(name, every[name].weight) if len(names) > 1 else 1.0,
            may_stop=may_stop and every[name].may_stop,
        )
        for name in names
    }
    network, watched = Network(trunk, tasks), any(task.may_stop for task in tasks.values())
    train_tasks(
        network,
        lambda random: model.training_batch(data, random.choice(rows, settings.batch_size), random),
        settings,
        method["weighting"],
        seed,
        context.device,
        model.training_batch(data, held_out[:512], generator("validation")) if watched else None,
        CheckpointFile(context.checkpoints, title),
    )
    return network, settings.steps
