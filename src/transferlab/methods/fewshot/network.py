"""The encoder that every pretraining method trains."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from transferlab.methods.fewshot.augmentation import views
from transferlab.methods.fewshot.bodies import BODIES
from transferlab.methods.networks import as_input

PIXELS_PER_BATCH = 128 * 28 * 28


class Encoder(nn.Module):
    def __init__(
        self,
        image_size: int,
        widths: Sequence[int],
        dimensions: int,
        network: str = "conv-4",
        channels: int = 1,
        photos: bool = False,
    ) -> None:
        super().__init__()
        self.photos = photos
        self.arguments = {
            "image_size": image_size,
            "widths": list(widths),
            "dimensions": dimensions,
            "network": network,
            "channels": channels,
            "photos": photos,
        }
        self.blocks, outputs = BODIES[network](image_size, channels, widths)
        self.projection = nn.Linear(outputs, dimensions)

    def forward(self, images: Tensor) -> Tensor:
        """(images, channels, height, width) -> (images, dimensions)"""
        embeddings: Tensor = self.projection(self.blocks(images).flatten(1))
        return embeddings

    @torch.no_grad()
    def embed(self, images: Tensor) -> Tensor:
        """Unit embeddings of bytes, each the mean over a few views of its image.

        Batch-norm uses the statistics stored in training, so each image stands alone.
        """
        self.eval()
        sums = []
        for batch in images.split(max(1, PIXELS_PER_BATCH // images.shape[1:3].numel())):
            seen = [self(view) for view in views(as_input(batch), self.photos)]
            sums.append(functional.normalize(torch.stack(seen), dim=-1).sum(dim=0))
        return functional.normalize(torch.cat(sums), dim=-1)
