"""The job that trains one method's networks at each share of the training rows, and scores them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from transferlab.errors import TransferlabError
from transferlab.evaluation.splits import generator
from transferlab.methods.multitask.options import NetworkOptions, Training
from transferlab.storage import read_arrays, write_arrays, write_json
from transferlab.studies.evaluation import Evaluation, Scores
from transferlab.studies.jobs import Context
from transferlab.studies.multitask.prepare import ReadAnnotated
from transferlab.studies.named import Method

if TYPE_CHECKING:
    from torch import Tensor

    from transferlab.methods.multitask.trainer import Network

VALIDATION_SHARE = 0.08


def draw_rows(groups: np.ndarray, share: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Training and validation rows, both within the share. A group, such as a person, is in one."""
    ranks = generator("rows", seed).permutation(groups.max() + 1)[groups]
    rows = np.argsort(ranks, kind="stable")[: round(share * len(groups))]
    held_out = ranks[rows] <= ranks[rows[: 1 + int(VALIDATION_SHARE * len(rows))]].max(initial=0)
    if held_out.all():
        raise TransferlabError(f"a share of {share} leaves no rows to train on")
    return rows[~held_out], rows[held_out]


class TrainNetworks(Evaluation):
    stage = "train"
    neural = True

    method: Method[NetworkOptions]
    """Its module has the data set's `model`, and scores that model's outputs."""
    data: ReadAnnotated
    task: str
    budgets: Sequence[float]
    training: Training

    def run(self, context: Context) -> None:
        import torch

        from transferlab.studies.weights import write_tensors

        problem, scores, device = self.method.code, Scores(self.method), context.device
        training, test = (
            read_arrays(context.folders[self.data] / f"{part}.npz") for part in ("training", "test")
        )
        data = {name: torch.from_numpy(array).to(device) for name, array in training.items()}
        test_images, stops = torch.from_numpy(test["images"]).to(device), []
        for share in self.budgets:
            rows = draw_rows(training["groups"], share, self.seed)
            outputs: dict[str, Tensor] = {}
            for names in self.method.options.networks:
                title = f"{share:g}.{'+'.join(names)}"
                network, steps = self._train(context, data, *rows, names, share, title)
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
                scores.add(self.task, share, self.seed, metric, value, len(test_images))
        scores.write(context.output)
        write_json(context.output / "stops.json", stops)
        write_arrays(context.output / "shown.npz", **shown)

    def _train(
        self,
        context: Context,
        data: Mapping[str, Tensor],
        rows: np.ndarray,
        held_out: np.ndarray,
        names: list[str],
        share: float,
        title: str,
    ) -> tuple[Network, int]:
        import torch

        from transferlab.methods.multitask.trainer import Network, train_tasks
        from transferlab.studies.weights import CheckpointFile

        model, options, seed = self.method.code.model, self.method.options, self.seed
        steps = max(1, round(self.training.steps * share**0.5))
        settings = self.training.model_copy(update={"steps": steps})
        # Every method of a seed starts from the same weights, and meets the same batches.
        torch.manual_seed(seed)
        trunk, every = model.make_trunk(), model.make_tasks()
        may_stop = options.early_stopping and any(not every[name].may_stop for name in names)
        tasks = {
            name: replace(
                every[name],
                weight=options.weights.get(name, every[name].weight) if len(names) > 1 else 1.0,
                may_stop=may_stop and every[name].may_stop,
            )
            for name in names
        }
        network, watched = Network(trunk, tasks), any(task.may_stop for task in tasks.values())
        train_tasks(
            network,
            lambda random: model.training_batch(
                data, random.choice(rows, settings.batch_size), random
            ),
            settings,
            options.weighting,
            seed,
            context.device,
            model.training_batch(data, held_out[:512], generator("validation"))
            if watched
            else None,
            CheckpointFile(context.checkpoints, title),
        )
        return network, settings.steps
