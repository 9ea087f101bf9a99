"""Embeddings of images, each of which is seen whole."""

from collections.abc import Sequence
from functools import cached_property
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn import functional

from transferlab.features.backbones.loading import load, load_network, quick_inference
from transferlab.progress import track

BATCH_ON_CPU, BATCH_ELSEWHERE = 4, 32


class ImageEncoder:
    strict = True
    """Whether the checkpoint must match its class."""

    def __init__(self, folder: Path, device: str, side: int | None = None) -> None:
        config = load("AutoConfig", folder)
        if config.model_type == "vit_mae":
            config.mask_ratio = 0.0  # it would hide most of each image, at random
        projected = "CLIPVisionModelWithProjection"  # AutoModel would drop the projection
        kind = projected if projected in (config.architectures or ()) else "AutoModel"
        self.network = load_network(kind, folder, config, device, self.strict)
        self.device, self.side = device, side
        self.has_two_towers = hasattr(self.network, "get_image_features")
        if self.network.main_input_name != "pixel_values" and not self.has_two_towers:
            raise ValueError("it is not an encoder of images")
        self.processor = load("AutoImageProcessor", folder)

    def embed(self, images: Sequence[Image.Image]) -> np.ndarray:
        if not len(images):
            return self.embed([Image.new("RGB", self._size)])[:0]
        size = BATCH_ON_CPU if self.device == "cpu" else BATCH_ELSEWHERE
        with quick_inference(self.device):
            for start in track(range(0, len(images), size), "batches"):
                found = self.vectors(self.inputs(images[start : start + size])).cpu()
                if not start:
                    vectors = np.empty((len(images), found.shape[1]), np.float32)
                vectors[start : start + size] = found.numpy()
        return vectors

    def inputs(self, images: Sequence[Image.Image]) -> Tensor:
        """Each is squeezed to size, where the processor would cut off its edges."""
        resample = int(self.processor.resample)
        whole = [image.convert("RGB").resize(self._size, resample) for image in images]
        made = self.processor(whole, do_resize=False, do_center_crop=False, return_tensors="pt")
        # Convolutions are quicker in this layout.
        pixels: Tensor = made.pixel_values.to(self.device, memory_format=torch.channels_last)
        return pixels

    def vectors(self, pixels: Tensor) -> Tensor:
        """Of unit length. Gradients pass."""
        run = self.network.get_image_features if self.has_two_towers else self.network
        outputs = run(pixel_values=pixels, **self._resizing)
        return functional.normalize(self._pooled(outputs).float())

    @cached_property
    def _size(self) -> tuple[int, int]:
        """The width and height of what the network takes. Processors declare it in many ways."""
        if self.side:
            return self.side, self.side
        height, width = self.processor(images=Image.new("RGB", (64, 64))).pixel_values[0].shape[-2:]
        return width, height

    @cached_property
    def _resizing(self) -> dict[str, bool]:
        """Some transformers must be told to stretch their positions to another size."""
        key = "interpolate_pos_encoding"
        embeddings = (m for m in self.network.modules() if type(m).__name__.endswith("Embeddings"))
        takes_it = any(key in signature(module.forward).parameters for module in embeddings)
        return {key: True} if self.side and takes_it else {}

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
