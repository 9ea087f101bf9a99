"""The job that summarises a `few-shot` study."""

from functools import cache

import numpy as np

from transferlab.datasets.image_set import ImageSet
from transferlab.evaluation.episodes import EpisodeList
from transferlab.options import BASELINE
from transferlab.report.published import published_table
from transferlab.report.results import Results
from transferlab.report.section import Section
from transferlab.storage import read_arrays
from transferlab.studies.context import Context
from transferlab.studies.fewshot import figures
from transferlab.studies.fewshot.ablation import add_ablation
from transferlab.studies.fewshot.published import published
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
    section = Section(context.output, parameters["study"], results, _protocol(context))
    section.tables += published_table(results, published(parameters))
    add_ablation(section, results, parameters["classifiers"])
    if encoders := list(dict.fromkeys(m.partition("+")[0] for m in results.methods if "+" in m)):
        _add_encoder_figures(section, context, results, encoders)
    section.write()


def _add_encoder_figures(
    section: Section, context: Context, results: Results, encoders: list[str]
) -> None:
    parameters, inputs = context.parameters, context.inputs
    losses = {
        name: [
            read_arrays(inputs[f"pretrain/{name}.seed{seed}"] / "training.npz")["losses"]
            for seed in parameters["seeds"]
        ]
        for name in encoders
    }
    section.add_figure("training", figures.training_curves(losses), "A line for each seed.")
    # The pictures are of the first task with the most ways, and of the first seed.
    task = max(parameters["tasks"], key=lambda task: task["ways"] or 0)
    seed = parameters["seeds"][0]
    if not results.budgets(task["name"]):
        return
    name, shots = task["name"], int(results.budgets(task["name"])[0])
    images = ImageSet.read(inputs[f"data/{task['images']}.{parameters['image_size']}"])
    stored = EpisodeList(**read_arrays(inputs[f"episodes/{name}"] / f"{shots}.npz"))
    best = results.best(name, shots) or BASELINE
    predictions = read_arrays(inputs[f"scores/{best}.seed{seed}"] / "predictions.npz")
    found = predictions[f"first.{name}.{shots}"]
    section.add_figure(
        "episode",
        figures.episode(images, stored, found),
        f"The worst of the first {len(found)} episodes of {name} for {best}. Each column is a "
        "class; a shaded query was taken for the class whose number it shows.",
    )
    rows = np.ones(len(images.labels), bool)
    if task["images"] == parameters["pretrain_on"]:  # only the held-out groups are for testing
        rows = np.isin(images.class_groups, parameters["hold_out"])[images.labels]
        images = images.of_groups(parameters["hold_out"])
    embeddings = {
        encoder: np.load(inputs[f"features/{encoder}.seed{seed}"] / f"{task['images']}.npy")[rows]
        for encoder in encoders
    }
    section.add_figure(
        "ways-and-shots",
        figures.ways_and_shots(images, embeddings, stored.support.shape[1]),
        f"Cosine prototypes on {task['images']} with each encoder's first seed; "
        f"{figures.SWEEP_EPISODES} further episodes a point.",
    )
    shown = best.partition("+")[0] if "+" in best else encoders[0]
    section.add_figure(
        "embeddings",
        figures.embedding_map(images, embeddings[shown]),
        f"A t-SNE map of classes that the {shown} encoder never saw.",
    )


def _protocol(context: Context) -> list[str]:
    parameters = context.parameters
    tasks = [
        f"{task['name']} ("
        + (f"{task['ways']} classes" if task["ways"] else "the published trials")
        + (" within one group" if task["within_group"] else "")
        + f" of {task['images']})"
        for task in parameters["tasks"]
    ]
    fewer = [
        f"{method['name']} runs on the first {count} episodes only, and is compared on those."
        for method in parameters["classifiers"]
        if (count := method["options"]["episodes"]) and count < parameters["episodes"]
    ]
    return [
        f"Encoders train on {parameters['pretrain_on']} at {parameters['image_size']} pixels. "
        f"A repeat is a training seed ({len(parameters['seeds'])} in all).",
        f"Tasks: {'; '.join(tasks)}.",
        f"All methods solve the same {parameters['episodes']:,} stored episodes for each task and "
        f"budget, with {parameters['queries']} queries a class. Test classes are not rotated.",
        "An image's embedding is the mean over five slightly shifted views of it.",
        *fewer,
    ]
