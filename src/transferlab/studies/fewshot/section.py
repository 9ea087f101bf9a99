"""A `few-shot` study's part of the report."""

from dataclasses import replace
from functools import cache

import numpy as np

from transferlab.datasets.image_set import ImageSet
from transferlab.evaluation.episodes import EpisodeList
from transferlab.options import BASELINE
from transferlab.report.published import published_table
from transferlab.report.results import Results
from transferlab.report.section import Section
from transferlab.storage import read_arrays
from transferlab.studies.fewshot import figures
from transferlab.studies.fewshot.ablation import add_ablation
from transferlab.studies.fewshot.evaluate import SolveEpisodes
from transferlab.studies.fewshot.published import published
from transferlab.studies.fewshot.summary import FewShotSummary
from transferlab.studies.jobs import Context


def write_section(job: FewShotSummary, context: Context) -> None:
    @cache
    def predictions(method: str) -> list[dict[str, np.ndarray]]:
        return [read_arrays(seed / "predictions.npz") for seed in job.folders_of(context, method)]

    def episode_scores(task: str, shots: float, method: str) -> np.ndarray:
        return np.array([seed[f"accuracy.{task}.{shots:g}"] for seed in predictions(method)])

    results = job.results(context, [task.name for task in job.tasks], "accuracy", "shots")
    results = replace(results, episode_scores=episode_scores)
    section = Section(context.output, job.name, results, _protocol(job))
    section.tables += published_table(results, published(job.tasks))
    add_ablation(section, results, _first_seed(job))
    if job.encoders:
        _add_encoder_figures(section, job, context, results)
    section.write()


def _first_seed(job: FewShotSummary) -> list[SolveEpisodes]:
    return [evaluation for evaluation in job.evaluations if evaluation.seed == job.seeds[0]]


def _add_encoder_figures(
    section: Section, job: FewShotSummary, context: Context, results: Results
) -> None:
    losses: dict[str, list[np.ndarray]] = {}
    for trained in job.encoders:
        curve = read_arrays(context.folders[trained] / "training.npz")["losses"]
        losses.setdefault(trained.encoder.name, []).append(curve)
    section.add_figure("training", figures.training_curves(losses), "A line for each seed.")
    # The pictures are of the first task with the most ways, and of the first seed.
    drawn = max(job.tasks, key=lambda drawn: drawn.task.ways or 0)
    if not results.budgets(drawn.name):
        return
    name, shots = drawn.name, int(results.budgets(drawn.name)[0])
    images = ImageSet.read(context.folders[drawn.data])
    stored = EpisodeList(**read_arrays(context.folders[drawn] / f"{shots}.npz"))
    best = results.best(name, shots) or BASELINE
    winner = next(evaluation for evaluation in job.evaluations if evaluation.method.name == best)
    found = read_arrays(context.folders[winner] / "predictions.npz")[f"first.{name}.{shots}"]
    if not drawn.data.is_private:
        section.add_figure(
            "episode",
            figures.episode(images, stored, found),
            f"The worst of the first {len(found)} episodes of {name} for {best}. Each column is a "
            "class; a shaded query was taken for the class whose number it shows.",
        )
    rows = np.ones(len(images.labels), bool)
    if drawn.is_held_out:
        rows = np.isin(images.class_groups, drawn.hold_out)[images.labels]
        images = images.of_groups(list(drawn.hold_out))
    embeddings = {
        made.encoder.encoder.name: np.load(context.folders[made] / f"{drawn.data.name}.npy")[rows]
        for made in job.embeddings
        if made.encoder.seed == job.seeds[0]
    }
    section.add_figure(
        "ways-and-shots",
        figures.ways_and_shots(images, embeddings, stored.support.shape[1]),
        f"Cosine prototypes on {drawn.task.images} with each encoder's first seed; "
        f"{figures.SWEEP_EPISODES} further episodes a point.",
    )
    shown = (winner.encoder or job.encoders[0]).encoder.name
    section.add_figure(
        "embeddings",
        figures.embedding_map(images, embeddings[shown]),
        f"A t-SNE map of classes that the {shown} encoder never saw.",
    )


def _protocol(job: FewShotSummary) -> list[str]:
    tasks = [
        f"{drawn.name} ("
        + (f"{drawn.task.ways} classes" if drawn.task.ways else "the published trials")
        + (" within one group" if drawn.task.within_group else "")
        + f" of {drawn.task.images})"
        for drawn in job.tasks
    ]
    first = job.tasks[0]
    fewer = [
        f"{solved.method.name} runs on the first {count} episodes only, and is compared on those."
        for solved in _first_seed(job)
        if (count := solved.method.options.episodes) and count < first.episodes
    ]
    return [
        f"Encoders train on {job.pretrain_on} at {first.source.size} pixels. "
        f"A repeat is a training seed ({len(job.seeds)} in all).",
        f"Tasks: {'; '.join(tasks)}.",
        f"All methods solve the same {first.episodes:,} stored episodes for each task and "
        f"budget, with {first.queries} queries a class. Test classes are not rotated.",
        "An image's embedding is the mean over five slightly shifted views of it.",
        *fewer,
    ]
