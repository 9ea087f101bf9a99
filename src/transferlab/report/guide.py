"""The report's short guide to the methods."""

from transferlab.report.tables import TextTable

GUIDE = TextTable(
    "guide",
    "Which method, and when",
    ["family", "methods", "setting", "use it when"],
    [
        ["none", "target-only, plain-svm, hausdorff", "inductive", "Always, as the yardstick."],
        [
            "instance",
            "source-only, pooled",
            "inductive",
            "The source is in effect more of the same data.",
        ],
        [
            "instance",
            "weighted-pooled, tradaboost",
            "inductive",
            "Both domains have the same columns and labels, and target labels are few. Boosting "
            "also shows which source rows disagree with the target.",
        ],
        [
            "instance",
            "self-training",
            "transductive",
            "The rows to be labelled are already at hand, and fall into clear clusters.",
        ],
        [
            "feature",
            "feature-augmentation, coral",
            "inductive",
            "Some features mean something else in the target, or have shifted.",
        ],
        [
            "parameter",
            "shrink-to-source",
            "inductive",
            "The old model is good, and should be adjusted rather than replaced.",
        ],
        [
            "selection",
            "auto",
            "inductive",
            "You do not know whether the source is any good.",
        ],
        [
            "few-shot",
            "encoder + nearest, prototypes or finetune",
            "inductive; transductive with the entropy penalty",
            "New classes have a handful of images each, and many similar classes are labelled.",
        ],
        [
            "multi-task",
            "pseudo-tasks",
            "inductive",
            "A network has few labels, and you can compute useful features that need none.",
        ],
        [
            "multi-task",
            "tcdcn, boxes-and-masks",
            "inductive",
            "The same images carry several related labels, or one network must do several jobs.",
        ],
        [
            "multi-task",
            "mean-regularised, l21, trace-norm, dirty, robust",
            "inductive",
            "Many small regressions share their columns. In turn, these assume like weights, the "
            "same features, a few shared directions, and the last two with exceptions.",
        ],
    ],
    "An inductive method predicts each row by itself. A transductive one also looks at the other "
    "unlabelled test rows, so its score is not comparable.",
)
