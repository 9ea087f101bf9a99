"""The vectors that saved models of formats 1 and 2 were fitted on, whatever a backbone declares."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from transferlab.features.backbones.images import ImageEncoder, first_token_or_mean
from transferlab.features.backbones.texts import TextEncoder
from transferlab.progress import track

MOST_TOKENS = 256


class FirstTokensEncoder(TextEncoder):
    """The mean of a text's first tokens, with no prompt."""

    strict = False

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        positions = getattr(self.network.config, "max_position_embeddings", MOST_TOKENS)
        cut = {"padding": True, "truncation": True, "max_length": min(MOST_TOKENS, positions)}

        def step(batch: Sequence[str]) -> Tensor:
            starts = [text[: 20 * MOST_TOKENS] for text in batch]
            inputs = self.tokenizer(starts, **cut, return_tensors="pt").to(self.device)
            hidden = self.network(**inputs).last_hidden_state
            return torch.sum(hidden * inputs.attention_mask[..., None], dim=1)

        order = np.argsort([len(text) for text in texts], kind="stable")
        return _in_batches([texts[row] for row in order], step)[np.argsort(order)]


class CroppingEncoder(ImageEncoder):
    """The first token, or the mean of the last maps, of the processor's own crop."""

    strict = False

    def embed(self, images: Sequence[Image.Image]) -> np.ndarray:
        def step(batch: Sequence[Image.Image]) -> Tensor:
            # Processors enlarge the short side, which would make a long thin image enormous.
            bounded = [
                image if max(image.size) <= 8 * min(image.size) else image.resize((224, 224))
                for image in batch
            ]
            inputs = self.processor(bounded, return_tensors="pt").to(self.device)
            return first_token_or_mean(self.network(**inputs).last_hidden_state)

        return _in_batches(images, step)


@torch.no_grad()
def _in_batches(items: Sequence[Any], step: Callable[[Sequence[Any]], Tensor]) -> np.ndarray:
    starts = track(range(0, len(items), 8), "batches")
    return np.concatenate([functional.normalize(step(items[n : n + 8])).cpu() for n in starts])
