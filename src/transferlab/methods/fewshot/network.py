"""The Conv-4 encoder that every pretraining method trains."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from transferlab.errors import TransferlabError
from transferlab.methods.networks import as_input, pooled_blocks, warp

# About one pixel of 28, in coordinates from −1 to 1.
VIEWS = [(0.0, 0.0), (0.07, 0.07), (0.07, -0.07), (-0.07, 0.07), (-0.07, -0.07)]


class Encoder(nn.Module):
    def __init__(self, image_size: int, widths: Sequence[int], dimensions: int) -> None:
        super().__init__()
        side = image_size >> (len(widths) - 1)
        if not side:
            raise TransferlabError(
                f"{image_size}-pixel images are too small for {len(widths)} blocks"
            )
        # The last block does not pool, so the projection still sees where each stroke lies.
        self.blocks = nn.Sequential(
            *pooled_blocks(1, widths[:-1]),
            nn.Conv2d([1, *widths][-2], widths[-1], 3, padding=1, bias=False),
            nn.BatchNorm2d(widths[-1]),
            nn.ReLU(inplace=True),
        )
        self.projection = nn.Linear(widths[-1] * side**2, dimensions)

    def forward(self, images: Tensor) -> Tensor:
        """(images, 1, height, width) -> (images, dimensions)"""
        embeddings: Tensor = self.projection(self.blocks(images).flatten(1))
        return embeddings

    @torch.no_grad()
    def embed(self, images: Tensor) -> Tensor:
        """Unit embeddings of bytes, each the mean over an image and four shifted copies of it.

        Batch-norm uses the statistics stored in training, so each image stands alone.
        """
        self.eval()
        views = torch.tensor([[[1, 0, x], [0, 1, y]] for x, y in VIEWS], device=images.device)
        means = []
        for batch in images.split(32):
            copies = as_input(batch).repeat_interleave(len(views), dim=0)
            units = functional.normalize(self(warp(copies, views.repeat(len(batch), 1, 1))), dim=-1)
            means.append(units.view(len(batch), len(views), -1).sum(dim=1))
        return functional.normalize(torch.cat(means), dim=-1)
