"""MAML's inner loop (Finn et al. 2017): a few gradient steps on the encoder and a new head.

Batch-norm keeps its stored statistics, so no query is looked at.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from pydantic import Field

from transferlab.methods.fewshot.episode import Episodes
from transferlab.methods.fewshot.options import InnerLoopOptions, NetworkLoop

if TYPE_CHECKING:
    from torch import Tensor


class Options(NetworkLoop, InnerLoopOptions):
    trains_encoder: ClassVar[bool] = True

    episodes: int | None = Field(100, ge=1, description="Run on the first episodes only.")


def classify(episodes: Episodes, options: Options) -> Tensor:
    import torch

    from transferlab.methods.fewshot.inner_loop import adapted_logits
    from transferlab.methods.networks import as_input

    assert episodes.encoder is not None and episodes.images is not None
    encoder, membership, logits = episodes.encoder.eval(), episodes.membership(), []
    for rows in zip(episodes.support_rows, episodes.query_rows, strict=True):
        support, queries = (as_input(episodes.images[part]) for part in rows)
        logits.append(adapted_logits(encoder, support, membership, queries, options))
    return torch.stack(logits)
