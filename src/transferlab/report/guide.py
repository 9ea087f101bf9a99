"""The report's short guide to the methods that its studies ran."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from transferlab.options import BASELINE
from transferlab.report.tables import TextTable

# Family, a pattern for what its methods `use`, and when to use them. The first match counts.
ADVICE = [
    ("no transfer", "target-only|plain-svm|hausdorff", "Always, as the yardstick."),
    ("instance", "source-only|pooled", "The source is in effect more of the same data."),
    (
        "instance",
        "weighted-pooled|tradaboost",
        "Both domains have the same columns and labels, and target labels are few. Boosting also "
        "shows which source rows disagree with the target.",
    ),
    ("instance", "self-training", "Many unlabelled rows are at hand, and they form clusters."),
    (
        "feature",
        "feature-augmentation|coral",
        "Some features mean something else in the target, or have shifted.",
    ),
    ("parameter", "shrink-to-source", "The old model is good, and needs adjusting, not replacing."),
    ("selection", "auto", "You do not know whether the source is any good."),
    (
        "few-shot",
        r".+\+.+",
        "New classes have a handful of images each, and an encoder can learn from many others.",
    ),
    (
        "multi-task",
        "pseudo-(tasks|tasks-unlabelled|linear)",
        "A network has few labels, and you can compute useful features that need none.",
    ),
    (
        "multi-task",
        "multi-task",
        "The same images carry several related labels, or one network must do several jobs.",
    ),
    (
        "multi-task",
        "mean-regularised|l21|trace-norm|dirty|robust",
        "Many small regressions share their columns, and have like weights, the same useful "
        "features or a few directions in common.",
    ),
    (
        "other",
        ".*",
        "It is your own, or a scikit-learn estimator; the provenance has its settings.",
    ),
]


def _entry(name: str, settings: Mapping[str, Any]) -> int:
    """The place in ADVICE of a method of the study that has these settings."""
    used, methods = name, settings["methods"]
    if name != BASELINE and settings["kind"] == "multi-task":
        used = "multi-task"
    elif name != BASELINE and isinstance(methods, dict):
        used = (methods.get(name) or {}).get("use", name)
    # A user's images put their features first, as in `backbone+pooled`.
    matches = (re.fullmatch(rf"(\w+\+)?({pattern})", used) for _, pattern, _ in ADVICE)
    return next(place for place, match in enumerate(matches) if match)


def guide(sections: Iterable[Mapping[str, Any]]) -> TextTable:
    """`sections` are the studies' summaries, each with its provenance."""
    placed = {(0, False): {BASELINE: None}}
    for section in sections:
        for gain in section["gains"]:
            entry = _entry(gain["method"], section["provenance"]["parameters"])
            placed.setdefault((entry, gain["transductive"]), {})[gain["method"]] = None
    rows = []
    for (entry, transductive), names in sorted(placed.items()):
        family, _, advice = ADVICE[entry]
        setting = "transductive" if transductive else "inductive"
        rows.append([family, setting, ", ".join(names), advice])
    note = (
        "An inductive method predicts each row by itself. A transductive one also looks at the "
        "other unlabelled test rows, so its score is not comparable."
    )
    columns = ["family", "setting", "methods", "use it when"]
    return TextTable("guide", "Which method, and when", columns, rows, note)
