"""What a `few-shot` study's report says of its protocol and its encoders."""

from collections.abc import Iterator
from pathlib import Path

from transferlab.features.embedding import FetchBackbone
from transferlab.jobs import Context
from transferlab.storage import read_json
from transferlab.studies.fewshot.draw import DrawEpisodes
from transferlab.studies.fewshot.evaluate import SolveEpisodes
from transferlab.studies.fewshot.prepare import ReadImages
from transferlab.studies.fewshot.solver import Solver
from transferlab.studies.fewshot.summary import FewShotSummary


def backbone_of(solved: SolveEpisodes) -> str:
    """A sweep may have several to choose from."""
    return " or ".join(dict.fromkeys(map(_encoder_name, solved.solvers)))


def protocol(job: FewShotSummary, context: Context) -> list[str]:
    first = job.tasks[0]
    lines = [
        f"Tasks: {'; '.join(f'{drawn.name} ({_classes(drawn)})' for drawn in job.tasks)}.",
        f"All methods solve the same {first.episodes:,} stored episodes for each task and "
        f"budget, with {first.queries} queries a class.",
        *_encoders(job, context),
    ]
    if job.validation and any(solved.validation for solved in job.evaluations):
        lines.append(
            f"Sweeps are chosen for each number of shots on {job.validation.episodes:,} episodes "
            f"of {_classes(job.validation)}, which no task shares."
        )
    return lines + [
        f"{solved.method.name} runs on the first {count} episodes only, and is compared on those."
        for solved in job.first_seed
        if (count := solved.method.options.episodes) and count < first.episodes
    ]


def _encoders(job: FewShotSummary, context: Context) -> Iterator[str]:
    if network := next((solver.network for solver in job.solvers if solver.network), None):
        channels = read_json(context.folders[network] / "encoder.json")["channels"]
        yield (
            f"Our own encoders train on {job.pretrain_on}, and see every image at "
            f"{network.data.size} pixels, in {'colour' if channels == 3 else 'grey'}. "
            "A repeat is a training seed "
            f"({len(job.seeds)} in all). An image's embedding comes from a few views of it."
        )
    if any(isinstance(data, ReadImages) and data.normalise for data in job.sets):
        yield "Each image is centred and scaled by the moments of its own ink."
    if backbones := {solver.backbone: None for solver in job.solvers if solver.backbone}:
        names = [
            _backbone_name(one) + (f", commit {commit[:7]}" if commit and not one.weights else "")
            for one in backbones
            for commit in [one.pinned(context).revision]
        ]
        yield (
            f"Pretrained backbones are frozen, so no seed changes them: {'; '.join(names)}. "
            "What a backbone was trained on may resemble or include the test classes."
        )


def _classes(drawn: DrawEpisodes) -> str:
    task = drawn.task
    return (
        (f"{task.ways} classes" if task.ways else "the published trials")
        + " within one group" * task.within_group
        + f" of {'the held-out groups of ' * drawn.classes.held_out}{task.name}"
        + (f", from at most {task.per_class} examples of each" if task.per_class else "")
    )


def _encoder_name(solver: Solver) -> str:
    if solver.backbone:
        return _backbone_name(solver.backbone)
    return solver.network.encoder.options.network if solver.network else "none"


def _backbone_name(job: FetchBackbone) -> str:
    name, side = job.backbone.name, job.backbone.image_size
    return (Path(name).name if job.weights else name) + (f" at {side} px" if side else "")
