"""How a sentence model is to be used, by the files that sentence-transformers saves with it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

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
