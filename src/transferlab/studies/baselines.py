"""What each method's gain is measured against: `target-only` with the same learner."""

from collections.abc import Mapping
from itertools import chain, count

from transferlab.methods.instance import target_only
from transferlab.options import BASELINE, LearnerEntry, MethodOptions
from transferlab.studies.named import Method

Methods = Mapping[str, Method[MethodOptions]]


def with_baselines(methods: Methods) -> tuple[Methods, dict[str, str]]:
    """The methods with any baseline that they lack, and the name of each one's baseline.

    A baseline with another learner is itself set against `target-only`, to show what that adds.
    """
    every = dict(methods) if BASELINE in methods else {BASELINE: _baseline(BASELINE), **methods}
    against = {}
    for name, method in methods.items():
        learner = method.options.baseline_learner
        if learner is None or not method.options.uses_source:
            continue
        if not (found := _with_learner(every, learner)):
            found = _free_name(learner, every)
            every[found] = _baseline(found, learner)
        against[name] = found
    return every, {name: against.get(name, BASELINE) for name in every if name != BASELINE}


def _baseline(name: str, learner: LearnerEntry = "linear") -> Method[MethodOptions]:
    return Method(name, target_only.__name__, target_only.Options(learner=learner))


def _with_learner(methods: Methods, learner: LearnerEntry) -> str | None:
    for name in (BASELINE, *methods):
        options = methods[name].options
        is_baseline = name == BASELINE or isinstance(options, target_only.Options)
        if is_baseline and options.baseline_learner == learner:
            return name
    return None


def _free_name(learner: LearnerEntry, taken: Methods) -> str:
    used = learner if isinstance(learner, str) else learner.get("estimator", learner["use"])
    stem = f"{BASELINE}-{str(used).rpartition('.')[2].lower()}"
    return next(
        name for name in chain([stem], (f"{stem}-{n}" for n in count(2))) if name not in taken
    )
