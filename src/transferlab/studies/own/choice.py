"""Which method to recommend, from the held-out predictions of all of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from transferlab.datasets.user_files.examples import Examples
from transferlab.errors import TransferlabError
from transferlab.evaluation.selection import agreement_p_value
from transferlab.evaluation.splits import generator
from transferlab.options import BASELINE
from transferlab.storage import read_arrays, read_json
from transferlab.studies.own.protocol import row_losses
from transferlab.studies.own.untyped import Context

SIGNIFICANCE = 0.02


@dataclass(frozen=True)
class Choice:
    recommended: dict[str, Any]
    candidates: list[str]
    """The methods that it was picked from."""
    transfer: list[str]
    """The methods that the verdict is about."""
    held_out: dict[str, np.ndarray]
    """For each method that ran: scores (rounds of folds, labelled rows, classes or 1)."""
    losses: dict[str, np.ndarray]
    source_is_telling: bool


def choose(context: Context, examples: Examples) -> Choice:
    """The best in cross-validation, of those that can be saved; on a tie, the baseline.

    With several methods and few labels one of them wins by luck, so a method that uses the source
    is a candidate only if a model of the source alone does better than chance on the target.
    """
    described = {method["name"]: method for method in context.parameters["described"]}
    labels, held_out, savable = examples.labels[examples.labelled], {}, []
    for name in sorted(described, key=lambda name: name != BASELINE):
        folders = [context.inputs[f"scores/{name}.seed{s}"] for s in context.parameters["seeds"]]
        if all((folder / "held_out.npz").exists() for folder in folders):
            held_out[name] = np.vstack([read_arrays(f / "held_out.npz")["scores"] for f in folders])
            savable += [name] * read_json(folders[0] / "details.json")["can_be_saved"]
    if BASELINE not in savable:
        raise TransferlabError(f"{BASELINE} must be a linear method that applies to this data")
    losses = {name: row_losses(scores, labels).mean(axis=0) for name, scores in held_out.items()}
    probes = [name for name in held_out if described[name]["module"].endswith(".source_only")]
    telling = all(
        agreement_p_value(held_out[name].mean(axis=0), labels, generator("source")) <= SIGNIFICANCE
        for name in probes[:1]
    )
    from_source = [
        name for name in held_out if described[name]["uses_source"] and not examples.is_target.all()
    ]
    candidates = [
        name for name in savable if telling or name == BASELINE or name not in from_source
    ]
    best = min(candidates, key=lambda name: round(float(losses[name].mean()), 12))
    # With no source, what can transfer is a backbone's pretraining.
    pretrained = [
        n for n in held_out if described[n]["features"] != described[BASELINE]["features"]
    ]
    transfer = [name for name in from_source or pretrained if name != BASELINE]
    return Choice(described[best], candidates, transfer, held_out, losses, telling)
