"""The job that runs one classifier on every stored episode, with one encoder or none."""

from typing import Any

import numpy as np
import torch

from transferlab.datasets.image_set import ImageSet
from transferlab.errors import TransferlabError
from transferlab.evaluation.episodes import EpisodeList
from transferlab.methods.fewshot.episode import Episodes
from transferlab.methods.fewshot.solving import solve
from transferlab.storage import read_arrays, write_arrays
from transferlab.studies.context import Context, load_method
from transferlab.studies.fewshot.encoder_files import read_difference_weights, read_encoder
from transferlab.studies.scores import Scores

SHOWN_EPISODES = 20


def run(context: Context) -> None:
    method, options = load_method(context.parameters["method"])
    tasks, scores = context.parameters["tasks"], Scores(context.parameters["method"])
    pools = {name: _pool(context, name, method, options) for name in sorted(set(tasks.values()))}
    predictions = {}
    for task, name in tasks.items():
        for path in sorted(context.inputs[f"episodes/{task}"].glob("*.npz")):
            stored = EpisodeList(**{k: v[: options.episodes] for k, v in read_arrays(path).items()})
            _, ways, shots = stored.support.shape
            episodes = Episodes(
                support_rows=torch.from_numpy(stored.support).flatten(1).to(context.device),
                support_labels=torch.arange(ways, device=context.device).repeat_interleave(shots),
                query_rows=torch.from_numpy(stored.queries).to(context.device),
                ways=ways,
                **pools[name],
            )
            logits = solve(method.classify, episodes, options)
            if logits.isnan().any():
                raise TransferlabError(f"the logits on task {task} are NaN; lower learning_rate")
            found = logits.argmax(dim=-1).cpu().numpy().astype(np.int16)
            accuracy = float((found == stored.answers).mean())
            scores.add(task, shots, context.parameters["seed"], "accuracy", accuracy, found.size)
            predictions[f"accuracy.{task}.{shots}"] = (found == stored.answers).mean(axis=1)
            predictions[f"first.{task}.{shots}"] = found[:SHOWN_EPISODES]
    scores.write(context.output)
    write_arrays(context.output / "predictions.npz", **predictions)


def _pool(context: Context, name: str, method: Any, options: Any) -> dict[str, Any]:
    """What all episodes on one image set share."""
    device = context.device
    images = torch.from_numpy(ImageSet.read(context.inputs[f"data/{name}"]).images).to(device)
    if not options.uses_encoder:
        return {"images": images, "embeddings": method.embed(images, options)}
    embeddings = np.load(context.inputs["features"] / f"{name}.npy")
    return {
        "images": images,
        "embeddings": torch.from_numpy(embeddings).to(device),
        "encoder": read_encoder(context.inputs["encoder"], device),
        "difference_weights": read_difference_weights(context.inputs["encoder"], device),
    }
