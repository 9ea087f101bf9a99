"""ANIL's inner loop (Raghu et al. 2020): a few gradient steps on a new head."""

from __future__ import annotations

from typing import TYPE_CHECKING

from transferlab.methods.fewshot.episode import Episodes
from transferlab.methods.fewshot.options import InnerLoopOptions

if TYPE_CHECKING:
    from torch import Tensor


class Options(InnerLoopOptions):
    pass


def classify(episodes: Episodes, options: Options) -> Tensor:
    from transferlab.methods.fewshot.inner_loop import adapted_head

    return episodes.queries() @ adapted_head(episodes.support(), episodes.membership(), options).mT
