"""One setting of a method, with the vectors that it works on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from transferlab.datasets.image_set import ImageSet
from transferlab.datasets.text_set import TextSet
from transferlab.errors import TransferlabError
from transferlab.evaluation.episodes import EpisodeList
from transferlab.features.embedding import FetchBackbone
from transferlab.jobs import Context
from transferlab.methods.fewshot.episode import Episodes
from transferlab.methods.fewshot.options import ClassifierOptions
from transferlab.model.method import Method
from transferlab.studies.fewshot.draw import Classes
from transferlab.studies.fewshot.prepare import ReadExamples, in_mode
from transferlab.studies.fewshot.pretrained import BackboneVectors

if TYPE_CHECKING:
    from transferlab.studies.fewshot.embed import NetworkVectors
    from transferlab.studies.fewshot.pretrain import Pretrain


@dataclass(frozen=True)
class Pool:
    """A set's examples, at the size that the classifier wants, and the encoder's vectors."""

    data: ReadExamples
    vectors: NetworkVectors | BackboneVectors | None


@dataclass(frozen=True)
class Solver:
    classifier: Method[ClassifierOptions]
    """Its `values` are all that are swept, the encoder's too."""
    network: Pretrain | None
    backbone: FetchBackbone | None
    tasks: Sequence[Pool]
    validation: Pool | None
    base: tuple[Classes, Pool] | None
    """The examples of `pretrain_on`, for a classifier that asks for some."""

    def prepare(self, pool: Pool, context: Context) -> Episodes:
        """What all episodes on one set share, with no episode yet."""
        import torch

        code, options, device = self.classifier.code, self.classifier.options, context.device
        examples = None if self.backbone else pool.data.read(context)
        images = encoder = weights = None
        if self.network:
            trained = context.result(self.network)
            encoder = trained.network(device)
            if trained.difference_weights is not None:
                weights = torch.from_numpy(trained.difference_weights).to(device)
        if isinstance(examples, ImageSet):
            pixels = in_mode(examples.images, trained.sees_colour) if encoder else examples.images
            images = torch.from_numpy(pixels).to(device)
        if pool.vectors:
            embeddings = torch.from_numpy(pool.vectors.read(context)).to(device)
        elif isinstance(examples, TextSet):
            embeddings = code.embed_texts(examples.texts, options).to(device)
        else:
            embeddings = code.embed(images, options)
        none = torch.empty(0, dtype=torch.long)
        shared = Episodes(embeddings, none, none, none, 0, images, encoder, weights)
        if self.base and (vectors := self.base[1].vectors):
            base = vectors.read(context)[self.base[0].read(context)[1]]
            shared = replace(shared, base=torch.from_numpy(base).to(device))
        return shared

    def logits(self, shared: Episodes, stored: EpisodeList, task: str) -> np.ndarray:
        """(episodes, queries, ways)"""
        from transferlab.methods.fewshot.solving import solve

        code, options = self.classifier.code, self.classifier.options
        logits = solve(code.classify, _with_episodes(shared, stored), options)
        if logits.isnan().any():
            raise Diverged(f"the logits on task {task} are NaN; lower learning_rate")
        return np.asarray(logits.detach().float().cpu().numpy())

    def is_transductive(self, shared: Episodes, stored: EpisodeList) -> bool:
        """As it declares, or as it turns out to be."""
        from transferlab.methods.fewshot.solving import looks_at_other_queries

        code, options = self.classifier.code, self.classifier.options
        episodes = _with_episodes(shared, stored)
        return options.transductive or looks_at_other_queries(code.classify, episodes, options)


def _with_episodes(shared: Episodes, stored: EpisodeList) -> Episodes:
    import torch

    device, (_, ways, shots) = shared.embeddings.device, stored.support.shape
    return replace(
        shared,
        support_rows=torch.from_numpy(stored.support).flatten(1).to(device),
        support_labels=torch.arange(ways, device=device).repeat_interleave(shots),
        query_rows=torch.from_numpy(stored.queries).to(device),
        ways=ways,
    )


class Diverged(TransferlabError):
    pass
