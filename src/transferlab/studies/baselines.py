"""What each method's gain is measured against: `target-only` with the same learner."""

from collections.abc import Mapping, Sequence
from itertools import chain, count

from transferlab.methods.instance import target_only
from transferlab.options import BASELINE, LearnerEntry, MethodOptions
from transferlab.studies.named import Method
from transferlab.studies.sweeps import method_of
from transferlab.studies.validation import SWEEP

Methods = Mapping[str, Method[MethodOptions]]


def with_baselines(methods: Methods) -> tuple[Methods, dict[str, str]]:
    """The methods with any baseline that they lack, and the name of each one's baseline.

    A baseline with another learner is itself set against `target-only`, to show what that adds.
    """
    every = dict(methods) if BASELINE in methods else {BASELINE: _baseline(BASELINE), **methods}
    against = {}
    for name, method in methods.items():
        learners = _learners(method)
        if not learners or not method.options.uses_source:
            continue
        if not (found := _with_learners(every, learners)):
            found = _free_name(learners, every)
            every[found] = _baseline(found, learners)
        against[name] = found
    return every, {name: against.get(name, BASELINE) for name in every if name != BASELINE}


def _learners(method: Method[MethodOptions]) -> list[LearnerEntry]:
    """More than one where a sweep chooses it. The baseline then has the same choice."""
    learners = [setting.options.baseline_learner for setting in method.settings]
    return list({repr(learner): learner for learner in learners if learner}.values())


def _baseline(name: str, learners: Sequence[LearnerEntry] = ("linear",)) -> Method[MethodOptions]:
    settings = {"learner": {SWEEP: list(learners)} if len(learners) > 1 else learners[0]}
    return method_of(name, target_only.__name__, settings, name, target_only.Options.model_validate)


def _with_learners(methods: Methods, learners: list[LearnerEntry]) -> str | None:
    for name in (BASELINE, *methods):
        is_baseline = name == BASELINE or isinstance(methods[name].options, target_only.Options)
        if is_baseline and _learners(methods[name]) == learners:
            return name
    return None


def _free_name(learners: list[LearnerEntry], taken: Methods) -> str:
    learner = learners[0]
    used = learner if isinstance(learner, str) else learner.get("estimator", learner["use"])
    word = str(used).rpartition(".")[2].lower() if len(learners) == 1 else "swept"
    stem = f"{BASELINE}-{word}"
    return next(
        name for name in chain([stem], (f"{stem}-{n}" for n in count(2))) if name not in taken
    )
