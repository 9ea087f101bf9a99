"""Embeddings of images, each of which is seen whole."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from transferlab.datasets.decoding import open_image
from transferlab.features.backbones.loading import load, load_network, quick_inference
from transferlab.progress import track

BATCH_ON_CPU, BATCH_ELSEWHERE = 4, 32


class ImageEncoder:
    strict = True
    """Whether the checkpoint must match its class."""

    def __init__(self, folder: Path, device: str) -> None:
        config = load("AutoConfig", folder)
        if config.model_type == "vit_mae":
            config.mask_ratio = 0.0  # it would hide most of each image, at random
        projected = "CLIPVisionModelWithProjection"  # AutoModel would drop the projection
        kind = projected if projected in (config.architectures or ()) else "AutoModel"
        self.network = load_network(kind, folder, config, device, self.strict)
        self.device = device
        self.has_two_towers = hasattr(self.network, "get_image_features")
        if self.network.main_input_name != "pixel_values" and not self.has_two_towers:
            raise ValueError("it is not an encoder of images")
        self.processor = load("AutoImageProcessor", folder)

    def embed(self, paths: Sequence[tuple[Path, float]]) -> np.ndarray:
        """Each path comes with its level of white."""
        if not len(paths):
            with torch.no_grad():
                return self._vectors([Image.new("RGB", self._size)]).numpy()[:0]
        size = BATCH_ON_CPU if self.device == "cpu" else BATCH_ELSEWHERE
        with quick_inference(self.device):
            for start in track(range(0, len(paths), size), "batches"):
                found = self._vectors([self._whole(*pair) for pair in paths[start : start + size]])
                if not start:
                    vectors = np.empty((len(paths), found.shape[1]), np.float32)
                vectors[start : start + size] = found.numpy()
        return vectors

    @cached_property
    def _size(self) -> tuple[int, int]:
        """The width and height of what the network takes. Processors declare it in many ways."""
        height, width = self.processor(images=Image.new("RGB", (64, 64))).pixel_values[0].shape[-2:]
        return width, height

    def _whole(self, path: Path, white: float) -> Image.Image:
        """Squeezed to size, where the processor would cut off the edges."""
        return open_image(path, white).resize(self._size, int(self.processor.resample))

    def _vectors(self, images: list[Image.Image]) -> Tensor:
        inputs = self.processor(images, do_resize=False, do_center_crop=False, return_tensors="pt")
        # Convolutions are quicker in this layout.
        pixels = inputs.pixel_values.to(self.device, memory_format=torch.channels_last)
        run = self.network.get_image_features if self.has_two_towers else self.network
        return functional.normalize(self._pooled(run(pixel_values=pixels)).float()).cpu()

    def _pooled(self, outputs: Any) -> Tensor:
        """What the model's own classifier or text tower is given."""
        pooled = outputs.get("image_embeds", outputs.get("pooler_output"))
        # ViT's pooler is a dense layer that its classifier skips, and is often untrained.
        if pooled is None or hasattr(getattr(self.network, "pooler", None), "dense"):
            return first_token_or_mean(outputs.last_hidden_state)
        return torch.flatten(pooled, 1)


def first_token_or_mean(hidden: Tensor) -> Tensor:
    """Of a transformer's tokens, or of a convolutional network's last maps."""
    return hidden[:, 0] if hidden.ndim == 3 else hidden.mean(dim=(2, 3))
