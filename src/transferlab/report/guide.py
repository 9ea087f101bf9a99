"""The report's short guide to the methods that its studies ran."""

import re
from collections.abc import Iterable

from transferlab.options import BASELINE
from transferlab.report.tables import TextTable

# Family, a pattern for its methods' names, and when to use them.
ADVICE = [
    ("no transfer", "target-only|plain-svm|hausdorff", "Always, as the yardstick."),
    ("instance", "source-only|pooled", "The source is in effect more of the same data."),
    (
        "instance",
        "weighted-pooled|tradaboost.*",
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
        "pseudo-.+",
        "A network has few labels, and you can compute useful features that need none.",
    ),
    (
        "multi-task",
        "tcdcn.*|with-.+|boxes.*",
        "The same images carry several related labels, or one network must do several jobs.",
    ),
    (
        "multi-task",
        "mean-regularised|l21|trace-norm|dirty|robust",
        "Many small regressions share their columns, and have like weights, the same useful "
        "features or a few directions in common.",
    ),
    ("other", ".*", "It was added or renamed in params.yaml; the provenance has its settings."),
]


def guide(methods: Iterable[tuple[str, bool]]) -> TextTable:
    """`methods` are names, each with whether it is transductive."""
    placed: dict[tuple[int, bool], list[str]] = {}
    for name, transductive in dict.fromkeys([(BASELINE, False), *methods]):
        entry = next(n for n, (_, pattern, _) in enumerate(ADVICE) if re.fullmatch(pattern, name))
        placed.setdefault((entry, transductive), []).append(name)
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
