"""The job that summarises a `few-shot` study."""

from functools import cache

import numpy as np

from transferlab.report.section import Section
from transferlab.storage import read_arrays
from transferlab.studies.context import Context
from transferlab.studies.gather import gather


def run(context: Context) -> None:
    parameters = context.parameters

    @cache
    def predictions(method: str, seed: int) -> dict[str, np.ndarray]:
        return read_arrays(context.inputs[f"scores/{method}.seed{seed}"] / "predictions.npz")

    def episode_scores(task: str, shots: float, method: str) -> np.ndarray:
        key = f"accuracy.{task}.{shots:g}"
        return np.array([predictions(method, seed)[key] for seed in parameters["seeds"]])

    tasks = [task["name"] for task in parameters["tasks"]]
    results = gather(context, tasks, "accuracy", "shots", episode_scores=episode_scores)
    Section(context.output, parameters["study"], results, _protocol(context)).write()


def _protocol(context: Context) -> list[str]:
    parameters = context.parameters
    tasks = [
        f"{task['name']} is "
        + (f"{task['ways']}-way" if task["ways"] else "the published trials")
        + (" within one group" if task["within_group"] else "")
        + f" on {task['images']}"
        for task in parameters["tasks"]
    ]
    return [
        f"Encoders train on {parameters['pretrain_on']} at {parameters['image_size']} pixels. "
        f"A repeat is a training seed; there are {len(parameters['seeds'])}.",
        f"Tasks: {'; '.join(tasks)}.",
        f"All methods solve the same {parameters['episodes']:,} stored episodes for each task and "
        f"budget, with {parameters['queries']} queries a class. Test classes are not rotated.",
    ]
