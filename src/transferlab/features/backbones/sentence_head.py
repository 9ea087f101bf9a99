"""From the vectors of a text's tokens to one vector, as a sentence model declares."""

from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from transferlab.errors import unknown
from transferlab.features.backbones.loading import NoSafetensors
from transferlab.features.backbones.sentence_settings import POOLING_SWITCHES, SentenceSettings
from transferlab.storage import read_json

ACTIVATIONS = ("Identity", "Tanh", "ReLU", "GELU", "SiLU", "Sigmoid")


class SentenceHead:
    def __init__(self, settings: SentenceSettings, device: str) -> None:
        self.poolings = settings.poolings
        self.steps = [
            _dense(folder, device) if kind == "Dense" else functional.normalize
            for kind, folder in settings.later_modules
        ]

    def __call__(self, tokens: Tensor, mask: Tensor) -> Tensor:
        """`tokens` is texts × positions × width, and `mask` says which of them are pooled."""
        vectors = torch.cat([_pool(way, tokens, mask[..., None]) for way in self.poolings], dim=1)
        for step in self.steps:
            vectors = step(vectors)
        return vectors


def _pool(way: str, tokens: Tensor, mask: Tensor) -> Tensor:
    positions = mask * torch.arange(1, mask.shape[1] + 1, device=mask.device)[:, None]
    match way:
        case "cls":
            return tokens.take_along_dim(mask.int().argmax(dim=1, keepdim=True), dim=1)[:, 0]
        case "lasttoken":
            return tokens.take_along_dim(positions.argmax(dim=1, keepdim=True), dim=1)[:, 0]
        case "max":
            return tokens.masked_fill(~mask, -torch.inf).amax(dim=1)
        case "mean":
            return (tokens * mask).sum(dim=1) / mask.sum(dim=1)
        case "mean_sqrt_len_tokens":
            return (tokens * mask).sum(dim=1) / mask.sum(dim=1).sqrt()
        case "weightedmean":
            return (tokens * positions).sum(dim=1) / positions.sum(dim=1)
    raise ValueError(unknown("pooling", way, POOLING_SWITCHES.values()))


def _dense(folder: Path, device: str) -> Callable[[Tensor], Tensor]:
    config = read_json(folder / "config.json")
    activation = config.get("activation_function", "Tanh").rpartition(".")[2]
    if activation not in ACTIVATIONS:
        raise ValueError(unknown("activation", activation, ACTIVATIONS))
    if not (folder / "model.safetensors").exists():
        raise NoSafetensors(f"{folder.name} has no model.safetensors")
    if config.get("use_residual"):
        raise ValueError(f"{folder.name} has a residual connection, which is not supported")
    linear = nn.Linear(config["in_features"], config["out_features"], config.get("bias", True))
    nn.ModuleDict({"linear": linear}).load_state_dict(load_file(folder / "model.safetensors"))
    return nn.Sequential(linear, getattr(nn, activation)()).to(device)
