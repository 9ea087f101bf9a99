"""Errors at ratio 0.01 in Dai, Yang, Xue and Yu, "Boosting for Transfer Learning" (ICML 2007)."""

from transferlab.report.published import Published

PAPER_CROSSOVER = 0.1

_COMMON = (
    "The paper leaves open the features, C, the starting weights and the form of a hypothesis."
)
_NEWSGROUPS = f"{_COMMON} It lists no groups; ours match its sizes within 5 rows."
_REUTERS = f"{_COMMON} It does not give its sub-categories; the split is ours, and smaller."
_MUSHROOM = f"{_COMMON} Our source is the tapering stalks, as its table of sizes implies."

# Task -> target only, pooled, TrAdaBoost.
_ERRORS = {
    "rec-vs-talk": (0.222, 0.127, 0.080, _NEWSGROUPS),
    "rec-vs-sci": (0.240, 0.164, 0.097, _NEWSGROUPS),
    "sci-vs-talk": (0.234, 0.177, 0.125, _NEWSGROUPS),
    "orgs-vs-people": (0.494, 0.285, 0.280, _REUTERS),
    "orgs-vs-places": (0.423, 0.440, 0.315, _REUTERS),
    "people-vs-places": (0.412, 0.255, 0.216, _REUTERS),
    "edible-vs-poisonous": (0.127, 0.135, 0.071, _MUSHROOM),
}

PUBLISHED = [
    Published(task, 0.01, f"Dai 2007, {name}", value, ours, differences)
    for task, (alone, pooled, boosted, differences) in _ERRORS.items()
    for name, value, ours in (
        ("target only", alone, "plain-svm"),
        ("pooled", pooled, "pooled"),
        ("TrAdaBoost", boosted, "tradaboost-paper"),
    )
]
