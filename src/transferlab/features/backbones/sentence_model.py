"""A sentence-transformers model's prompt, pooling and later layers, as its files declare them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from transferlab.errors import unknown
from transferlab.features.backbones.loading import NoSafetensors
from transferlab.storage import read_json

# Older files have a switch for each way of pooling. Several are joined in this order.
POOLING_SWITCHES = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
# These were trained with a prefix that only their model cards mention.
E5 = re.compile(r"\be5-(small|base|large)\b(?!-instruct)")
ACTIVATIONS = ("Identity", "Tanh", "ReLU", "GELU", "SiLU", "Sigmoid")


@dataclass(frozen=True)
class SentenceSettings:
    prompt: str
    most_tokens: int | None
    lower_case: bool
    poolings: list[str]
    pools_prompt: bool
    later_modules: list[tuple[str, Path]]
    """The kind and folder of each that follows the pooling."""

    @classmethod
    def read(cls, folder: Path) -> "SentenceSettings":
        """An encoder that declares nothing gives the mean of its tokens."""
        modules = [
            (module["type"].rpartition(".")[2], folder / module["path"])
            for module in _optional(folder / "modules.json")
        ]
        kinds = " ".join(kind for kind, _ in modules)
        if modules and not re.fullmatch("Transformer Pooling( Dense| Normalize)*", kinds):
            raise ValueError(
                f"its modules are {kinds}; only Dense and Normalize may follow Transformer Pooling"
            )
        pooling = read_json(modules[1][1] / "config.json") if modules else {}
        switched = [way for switch, way in POOLING_SWITCHES.items() if pooling.get(switch)]
        ways = pooling.get("pooling_mode") or switched or "mean"
        transformer = _optional(folder / "sentence_bert_config.json")
        return cls(
            _prompt(folder),
            transformer.get("max_seq_length"),
            transformer.get("do_lower_case", False),
            [ways] if isinstance(ways, str) else ways,
            pooling.get("include_prompt", True),
            modules[2:],
        )


def _prompt(folder: Path) -> str:
    declared = _optional(folder / "config_sentence_transformers.json")
    prompts = declared.get("prompts") or {}
    for purpose in (declared.get("default_prompt_name"), "classification", "Classification"):
        if purpose in prompts:
            return str(prompts[purpose])
    # The hub's cache keeps a model in <name>/snapshots/<commit>.
    named = folder.parents[1] if folder.parent.name == "snapshots" else folder
    return "query: " if E5.search(named.name) else ""


def _optional(path: Path) -> Any:
    return read_json(path) if path.exists() else {}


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
