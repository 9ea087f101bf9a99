"""The job that refits the recommended method on all labels, and saves it."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np

from transferlab.datasets.checksums import content_checksum
from transferlab.errors import TransferlabError
from transferlab.evaluation.selection import fit_sharpness
from transferlab.methods.frozen import freeze
from transferlab.storage import write_arrays
from transferlab.studies.context import Context
from transferlab.studies.own.choice import choose
from transferlab.studies.own.example_files import stored_examples
from transferlab.studies.own.model_description import write_description
from transferlab.studies.own.protocol import Fold, Learner

COVERAGE = 0.9


def run(context: Context) -> None:
    examples, folder = stored_examples(context.inputs["data"]), context.output
    choice, labels = choose(context, examples), examples.labels[examples.labelled]
    method = choice.recommended
    learner = Learner(context, examples, method)
    fitted = learner.fit(
        Fold(0, 0, labels[:0], examples.labelled, examples.source, examples.unlabelled)
    )
    if (frozen := freeze(fitted.model, fitted.problem)) is None:
        raise TransferlabError(f"{method['name']} is not linear once fitted on all rows; remove it")
    arrays, held_out = dict(vars(frozen)), choice.held_out[method["name"]]
    backbone = (
        context.parameters["backbone"] if method["features"] in ("table", "backbone") else None
    )
    if backbone and Path(backbone["name"]).is_absolute():
        backbone = backbone | {"sha256": content_checksum(Path(backbone["name"]))}
    description: dict[str, Any] = {
        "method": method["name"],
        "features": method["features"],
        "backbone": backbone,
        "columns": context.parameters["layout"].get("columns"),
        "classes": examples.class_names,
    }
    if examples.classes:
        description["sharpness"] = fit_sharpness(held_out, labels)
    else:
        description["reach"] = float(np.quantile(np.abs(held_out[..., 0] - labels), COVERAGE))
    if method["features"] != "table":
        vectors = learner.counts.vectors[examples.labelled]
        arrays["prototypes"], description["least_similarity"] = familiarity(vectors, labels)
    if method["features"] == "source":
        for name in ("encoder.json", "encoder.safetensors"):
            shutil.copyfile(context.inputs["features/source"] / name, folder / name)
    fitted.featuriser.write(folder)
    write_arrays(folder / "weights.npz", **arrays)
    write_description(folder, description)


def familiarity(vectors: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, float]:
    """Each class's direction, and the cosine below which an image is like none of them.

    An image's likeness to the other classes shows what an unknown class would score.
    """
    own = np.eye(labels.max() + 1, dtype=bool)[labels]
    sums = own.T @ vectors
    prototypes = sums / np.linalg.norm(sums, axis=1, keepdims=True)
    company = own.sum(axis=0)[labels] > 1
    rest = (sums[labels] - vectors)[company]
    alike = np.quantile((rest * vectors[company]).sum(axis=1) / np.linalg.norm(rest, axis=1), 0.05)
    unlike = np.quantile(np.where(own, -1, vectors @ prototypes.T).max(axis=1), 0.95)
    return prototypes, float(min(alike, (alike + unlike) / 2))
