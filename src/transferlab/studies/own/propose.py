"""From a user's files to the settings of a study. Reading them here makes errors come at once."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from transferlab.datasets.user_files import images, tables
from transferlab.errors import TransferlabError
from transferlab.features.backbones.hub import pin_backbone

IMAGE_BACKBONE = "facebook/dinov2-small"
ACCURACY_MARGIN = 0.02
SOURCE_METHODS = (
    "weighted-pooled",
    "shrink-to-source",
    "feature-augmentation",
    "pooled",
    "source-only",
)


def propose_table_study(
    inputs: Sequence[Path],
    label: str | None,
    task: Any,
    group: str | None,
    ignore: Sequence[str],
    backbone: str | None,
) -> dict[str, Any]:
    found, _, examples = tables.read_tables(
        inputs[0], inputs[1:], label=label, task=task, group=group, ignore=ignore
    )
    layout = found.model_dump(include={"label", "task", "group", "columns"})
    if backbone and not found.columns.text:
        raise TransferlabError(
            f"--backbone is for text and images, and {inputs[0]} has no text column"
        )
    methods: dict[str, Any] = {"target-only": {}}
    if len(inputs) > 1:
        methods |= {name: {} for name in SOURCE_METHODS} | {"tradaboost": {"rounds": 5}}
    if examples.classes and len(examples.unlabelled):
        methods["self-training"] = {}
    # For numbers, a difference that does not matter is a small part of the labels' spread.
    scale = 1 if examples.classes else examples.labels[examples.labelled].std()
    study = {"kind": "own-table", **layout, "margin": float(f"{ACCURACY_MARGIN * scale:.2g}")}
    if backbone:
        study["backbone"] = pin_backbone(backbone).model_dump(exclude_none=True)
    return study | {"methods": methods}


def propose_image_study(inputs: Sequence[Path], backbone: str | None) -> dict[str, Any]:
    _, _, keys, examples = images.read_examples(inputs)
    # The question is what a source adds to the backbone; or, with none, what the backbone adds.
    methods: dict[str, Any] = {
        "target-only": {"use": "pixels+prototypes"},
        "backbone+prototypes": {},
    }
    if len(inputs) > 1:
        methods = {"target-only": {"use": "backbone+prototypes"}}
    methods["backbone+finetune"] = {}
    if len(examples.source):
        methods |= {f"backbone+{name}": {} for name in ("weighted-pooled", "pooled", "source-only")}
        methods["backbone+tradaboost"] = {"rounds": 5}
    copied = set(examples.groups[examples.is_target])
    sizes = Counter(
        key for key, group in zip(keys, examples.groups, strict=True) if group not in copied
    )
    if sum(size >= 2 for size in sizes.values()) >= 2:
        methods["source+prototypes"] = {}
    pinned = pin_backbone(backbone or IMAGE_BACKBONE).model_dump(exclude_none=True)
    return {"kind": "own-images", "backbone": pinned, "margin": ACCURACY_MARGIN, "methods": methods}
