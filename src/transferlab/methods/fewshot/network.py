"""The encoder that every pretraining method trains."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from transferlab.methods.fewshot.augmentation import turned_views, views
from transferlab.methods.fewshot.bodies import BODIES
from transferlab.methods.fewshot.episode import unit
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
        orientations: int = 1,
    ) -> None:
        super().__init__()
        self.photos, self.orientations, self.sees_colour = photos, orientations, channels == 3
        self.arguments = {
            "image_size": image_size,
            "widths": list(widths),
            "dimensions": dimensions,
            "network": network,
            "channels": channels,
            "photos": photos,
            "orientations": orientations,
        }
        self.blocks, outputs = BODIES[network](image_size, channels, widths)
        self.projection = nn.Linear(outputs, dimensions)

    def forward(self, images: Tensor) -> Tensor:
        """(images, channels, height, width) -> (images, dimensions)"""
        embeddings: Tensor = self.projection(self.blocks(images).flatten(1))
        return embeddings

    @torch.no_grad()
    def embed(self, images: Tensor) -> Tensor:
        """Unit embeddings of bytes, each from a few views of its image.

        Batch-norm uses the statistics stored in training, so each image stands alone.
        """
        self.eval()
        batches = images.split(max(1, PIXELS_PER_BATCH // images.shape[1:3].numel()))
        return unit(torch.cat([self._join_views(as_input(batch)) for batch in batches]))

    def _join_views(self, images: Tensor) -> Tensor:
        if self.orientations == 1:
            return unit(torch.stack([self(view) for view in views(images, self.photos)])).sum(dim=0)
        # A turned image is of another class, so its embedding is set beside the others, not added.
        turned = turned_views(images, self.photos, self.orientations)
        return torch.cat([unit(self(view)) for view in turned], dim=1)
