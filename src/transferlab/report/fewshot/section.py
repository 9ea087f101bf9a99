"""A `few-shot` study's part of the report."""

from dataclasses import replace

import numpy as np

from transferlab.datasets.image_set import ImageSet
from transferlab.jobs import Context
from transferlab.options import BASELINE
from transferlab.report.fewshot import figures
from transferlab.report.fewshot.ablation import add_ablation
from transferlab.report.fewshot.published import published
from transferlab.report.fewshot.wording import backbone_of, protocol
from transferlab.report.published import published_table
from transferlab.report.results import Results
from transferlab.report.section import Section
from transferlab.storage import read_arrays
from transferlab.studies.fewshot.draw import DrawEpisodes
from transferlab.studies.fewshot.evaluate import EPISODES_FILE, SolveEpisodes
from transferlab.studies.fewshot.summary import FewShotSummary

SHOWN_EPISODES = 20


def write_section(job: FewShotSummary, context: Context) -> None:
    results = Results.of(job, context, [task.name for task in job.tasks], "accuracy", "shots")
    backbones = {solved.method.name: backbone_of(solved) for solved in job.first_seed}
    results = replace(results, shared_unit="episode", backbones=backbones)
    section = Section(context.output, job.name, results, protocol(job, context), "Pretraining")
    section.findings += [
        f"{method.name} is marked transductive though it does not declare so: its answers change "
        "when an episode has fewer queries."
        for method in (solved.method for solved in job.first_seed)
        if method.name in results.transductive and not method.options.transductive
    ]
    section.tables += published_table(results, published(job.tasks))
    add_ablation(section, results, job.first_seed)
    _add_training_curves(section, job, context)
    _add_encoder_figures(section, job, context, results)
    section.write()


def _add_training_curves(section: Section, job: FewShotSummary, context: Context) -> None:
    losses: dict[str, list[np.ndarray]] = {}
    networks = dict.fromkeys(solver.network for solver in job.solvers if solver.network)
    for trained in networks:
        curve = read_arrays(context.folders[trained] / "training.npz")["losses"]
        losses.setdefault(trained.encoder.name, []).append(curve)
    if losses:
        caption = "A line for each seed, and for each setting of a sweep."
        section.add_figure("training", figures.training_curves(losses), caption)


def _add_encoder_figures(
    section: Section, job: FewShotSummary, context: Context, results: Results
) -> None:
    """Of the first task with the most ways, at its fewest shots, and of the first seed."""
    drawn = max(job.tasks, key=lambda drawn: drawn.task.ways or 0)
    if not results.budgets(drawn.name):
        return
    name, shots = drawn.name, int(results.budgets(drawn.name)[0])
    best = results.best(name, shots) or BASELINE
    # The best method comes last, so that its setting of a swept encoder is the one shown.
    ranked = sorted(job.first_seed, key=lambda solved: solved.method.name == best)
    chosen = {
        solved.method.name.rpartition("+")[0]: solved
        for solved in ranked
        if solved.method.options.uses_encoder and drawn in solved.tasks
    }
    if not chosen:
        return
    stored, whole = drawn.read(context)[shots], drawn.classes.data.read(context)
    if drawn.classes.data.may_be_shown and isinstance(whole, ImageSet):
        kept = read_arrays(context.folders[ranked[-1]] / EPISODES_FILE)
        found = kept[f"answers.{name}.{shots}"][:SHOWN_EPISODES]
        section.add_figure(
            "episode",
            figures.episode(whole, stored, found),
            f"The worst of the first {len(found)} episodes of {name} for {best}. Each column is a "
            "class; a shaded query was taken for the class whose number it shows.",
        )
    examples, rows = drawn.classes.read(context)
    embeddings = {
        encoder: _vectors(solved, drawn, shots, context)[rows] for encoder, solved in chosen.items()
    }
    section.add_figure(
        "ways-and-shots",
        figures.ways_and_shots(examples, embeddings, stored.support.shape[1]),
        f"Cosine prototypes on {drawn.task.name} with each encoder's first seed; "
        f"{figures.SWEEP_EPISODES} further episodes a point.",
    )
    shown = best.rpartition("+")[0] or next(iter(embeddings))
    section.add_figure(
        "embeddings",
        figures.embedding_map(examples, embeddings[shown]),
        f"A t-SNE map of some classes of {name}, as the {shown} encoder embeds them.",
    )


def _vectors(
    solved: SolveEpisodes, drawn: DrawEpisodes, shots: int, context: Context
) -> np.ndarray:
    setting = read_arrays(context.folders[solved] / EPISODES_FILE)[f"setting.{drawn.name}.{shots}"]
    vectors = solved.solvers[int(setting)].tasks[solved.tasks.index(drawn)].vectors
    assert vectors
    return vectors.read(context)
