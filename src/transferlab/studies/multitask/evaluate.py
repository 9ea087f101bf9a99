"""The job that trains one method's networks at each share of the training rows, and scores them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from transferlab.datasets.sampling import generator
from transferlab.errors import TransferlabError
from transferlab.evaluation.loop import Evaluation
from transferlab.evaluation.scores import Scores, ValidationCurve
from transferlab.jobs import Context
from transferlab.methods.multitask.options import NetworkOptions, Training
from transferlab.model.method import Method
from transferlab.storage import read_arrays, write_arrays, write_json
from transferlab.studies.multitask.prepare import ReadAnnotated
from transferlab.studies.multitask.scored import METRICS, Scored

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


class AnnotatedEvaluation(Evaluation):
    stage = "train"

    data: ReadAnnotated
    task: str
    budgets: Sequence[float]

    def parts(self, context: Context) -> list[dict[str, np.ndarray]]:
        folder = context.folders[self.data]
        return [read_arrays(folder / f"{part}.npz") for part in ("training", "test")]


class TrainNetworks(AnnotatedEvaluation):
    neural = True

    method: Method[NetworkOptions]
    """Its module has the data set's `model`, and scores that model's outputs."""
    trainings: Sequence[Training]
    """One for each of the method's settings."""

    def run(self, context: Context) -> Scores:
        import torch

        from transferlab.methods.checkpoints import write_tensors

        (training, test), scores, stops = self.parts(context), Scores.of(self.method), []
        data = {name: torch.from_numpy(part).to(context.device) for name, part in training.items()}
        for share in self.budgets:
            case = self.task, share, self.seed
            rows, held_out = draw_rows(training["groups"], share, self.seed)
            candidates = [
                [
                    self._train(context, data, rows, held_out, names, share, number)
                    for names in setting.options.networks
                ]
                for number, setting in enumerate(self.method.settings)
            ]
            best = 0
            if sweep := self.method.sweep:
                curve = self._validate(candidates, data, held_out, context.device)
                best = sweep.index(scores.choose(*case, sweep, curve))
            for network in candidates[best]:
                title = f"{share:g}.{'+'.join(network.tasks)}"
                write_tensors(context.output / f"{title}.safetensors", network.state_dict())
                steps = _at_share(self.trainings[best], share).steps
                stops += [
                    {"share": share, "task": name, "step": int(step), "steps": steps}
                    for (name, task), step in zip(
                        network.tasks.items(), network.stopped_at, strict=True
                    )
                    if task.may_stop
                ]
            scored = self._score(candidates[best], test, context.device)
            for metric, value in scored.metrics.items():
                scores.add(*case, metric, value, len(test["images"]))
            for output, tested, truth, found, classes, further in scored.predictions:
                columns = {"output": np.array(output), **further}
                scores.keep(
                    self.task, share, self.seed, tested, truth, found, classes, "", **columns
                )
        write_json(context.output / "stops.json", stops)
        write_arrays(context.output / "shown.npz", **scored.shown)
        return scores

    def _score(
        self, networks: list[Network], rows: Mapping[str, np.ndarray], device: str
    ) -> Scored:
        import torch

        problem, images = self.method.code, torch.from_numpy(rows["images"]).to(device)
        outputs = {
            task: found.cpu()
            for network in networks
            for task, found in problem.model.predict(network, images).items()
        }
        scored: Scored = problem.score(outputs, rows)
        return scored

    def _validate(
        self,
        candidates: list[list[Network]],
        data: Mapping[str, Tensor],
        held_out: np.ndarray,
        device: str,
    ) -> ValidationCurve:
        """By the first of the data set's metrics that the method's tasks allow; then by loss."""
        import torch

        model = self.method.code.model
        framed = model.as_test(data, held_out, generator("validation"))
        validation = {name: array.cpu().numpy() for name, array in framed.items()}
        found = [self._score(networks, validation, device).metrics for networks in candidates]
        metric = next(name for name in METRICS[self.data.name] if name in found[0])
        images, targets = model.training_batch(data, held_out[:512], generator("validation"))
        with torch.no_grad():
            losses = [
                sum(float(one.losses(one.features(images), targets).sum()) for one in networks)
                for networks in candidates
            ]
        scores = [each[metric] for each in found]
        return ValidationCurve(metric, "held-back training rows", scores, losses)

    def _train(
        self,
        context: Context,
        data: Mapping[str, Tensor],
        rows: np.ndarray,
        held_out: np.ndarray,
        names: list[str],
        share: float,
        number: int,
    ) -> Network:
        """`number` is that of the method's setting."""
        import torch

        from transferlab.methods.checkpoints import CheckpointFile
        from transferlab.methods.multitask.trainer import Network, train_tasks

        model, options = self.method.code.model, self.method.settings[number].options
        settings, seed = _at_share(self.trainings[number], share), self.seed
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
            CheckpointFile(context.checkpoints, f"{share:g}.{'+'.join(names)}.{number}")
            if context.checkpoints
            else None,
        )
        return network


def _at_share(training: Training, share: float) -> Training:
    return training.model_copy(update={"steps": max(1, round(training.steps * share**0.5))})
