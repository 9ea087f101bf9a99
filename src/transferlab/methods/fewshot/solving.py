"""Running a classifier over many episodes, a batch at a time."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import torch
from torch import Tensor

from transferlab.methods.fewshot.episode import Episodes
from transferlab.progress import track

Options = TypeVar("Options")

# Sized so that a batch's working tensors stay in a CPU's cache.
NUMBERS_PER_BATCH = 400_000


def solve(
    classify: Callable[[Episodes, Options], Tensor], episodes: Episodes, options: Options
) -> Tensor:
    """Logits (episodes, queries, ways)."""
    count, support = episodes.support_rows.shape
    size = (support + episodes.query_rows.shape[1]) * episodes.embeddings.shape[1]
    step = max(1, NUMBERS_PER_BATCH // size)
    logits = []
    for start in track(range(0, count, step), "batches of episodes"):
        rows = slice(start, start + step)
        batch = replace(
            episodes, support_rows=episodes.support_rows[rows], query_rows=episodes.query_rows[rows]
        )
        logits.append(classify(batch, options))
    return torch.cat(logits)
