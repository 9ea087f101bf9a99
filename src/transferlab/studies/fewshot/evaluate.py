"""The job that runs one classifier on every stored episode, with one encoder or none."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from transferlab.datasets.image_set import ImageSet
from transferlab.errors import TransferlabError
from transferlab.evaluation.episodes import EpisodeList
from transferlab.methods.fewshot.episode import Episodes
from transferlab.methods.fewshot.options import ClassifierOptions
from transferlab.storage import read_arrays, write_arrays
from transferlab.studies.evaluation import Evaluation, Scores
from transferlab.studies.jobs import Context
from transferlab.studies.named import Method

if TYPE_CHECKING:
    from transferlab.studies.fewshot.draw import DrawEpisodes
    from transferlab.studies.fewshot.embed import Embed
    from transferlab.studies.fewshot.prepare import ReadImages
    from transferlab.studies.fewshot.pretrain import Pretrain

SHOWN_EPISODES = 20


class SolveEpisodes(Evaluation):
    stage = "finetune"
    neural = True

    method: Method[ClassifierOptions]
    tasks: Sequence[tuple[DrawEpisodes, ReadImages]]
    """Each with its images, at the size that the classifier wants."""
    encoder: Pretrain | None
    embeddings: Embed | None

    def run(self, context: Context) -> None:
        import torch

        from transferlab.methods.fewshot.solving import solve

        options, scores, predictions = self.method.options, Scores(self.method), {}
        pools = {data: self._pool(context, data) for data in dict(self.tasks).values()}
        for drawn, data in self.tasks:
            task = drawn.name
            for path in sorted(context.folders[drawn].glob("*.npz")):
                stored = EpisodeList(
                    **{k: v[: options.episodes] for k, v in read_arrays(path).items()}
                )
                _, ways, shots = stored.support.shape
                episodes = pools[data](
                    support_rows=torch.from_numpy(stored.support).flatten(1).to(context.device),
                    support_labels=torch.arange(ways, device=context.device).repeat_interleave(
                        shots
                    ),
                    query_rows=torch.from_numpy(stored.queries).to(context.device),
                    ways=ways,
                )
                logits = solve(self.method.code.classify, episodes, options)
                if logits.isnan().any():
                    raise TransferlabError(
                        f"the logits on task {task} are NaN; lower learning_rate"
                    )
                found = logits.argmax(dim=-1).cpu().numpy().astype(np.int16)
                accuracy = float((found == stored.answers).mean())
                scores.add(task, shots, self.seed, "accuracy", accuracy, found.size)
                predictions[f"accuracy.{task}.{shots}"] = (found == stored.answers).mean(axis=1)
                predictions[f"first.{task}.{shots}"] = found[:SHOWN_EPISODES]
        scores.write(context.output)
        write_arrays(context.output / "predictions.npz", **predictions)

    def _pool(self, context: Context, data: ReadImages) -> Callable[..., Episodes]:
        """`Episodes`, with what all episodes on one image set share already given."""
        import torch

        from transferlab.studies.fewshot.encoder_files import read_difference_weights, read_encoder

        device = context.device
        images = torch.from_numpy(ImageSet.read(context.folders[data]).images).to(device)
        if not (self.encoder and self.embeddings):
            embeddings = self.method.code.embed(images, self.method.options)
            return partial(Episodes, embeddings, images=images)
        stored = np.load(context.folders[self.embeddings] / f"{data.name}.npy")
        return partial(
            Episodes,
            torch.from_numpy(stored).to(device),
            images=images,
            encoder=read_encoder(context.folders[self.encoder], device),
            difference_weights=read_difference_weights(context.folders[self.encoder], device),
        )
