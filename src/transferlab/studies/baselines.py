"""What each method's gain is measured against: the same learner, without the transfer."""

from collections.abc import Mapping, Sequence
from itertools import chain, count
from types import ModuleType

from transferlab.methods.instance import source_only, target_only
from transferlab.options import BASELINE, LearnerEntry, MethodOptions
from transferlab.studies.named import Method
from transferlab.studies.sweeps import method_of
from transferlab.studies.validation import SWEEP

Methods = Mapping[str, Method[MethodOptions]]


def with_baselines(methods: Methods) -> tuple[Methods, dict[str, str]]:
    """The methods with any baseline that they lack, and the name of each one's baseline.

    A baseline with another learner is itself set against `target-only`, to show what that adds.
    Adaptation with no target labels is set against `source-only`.
    """
    every = dict(methods) if BASELINE in methods else {BASELINE: _baseline(BASELINE), **methods}
    against = {}
    for name, method in methods.items():
        learners = _learners(method)
        adapts = method.options.transductive and not method.options.uses_target_labels
        if adapts and not learners:
            learners = ["linear"]
        if not learners or not method.options.uses_source:
            continue
        plain = source_only if adapts else target_only
        if not (found := _with_learners(every, learners, plain)):
            found = _free_name(learners, every, plain)
            every[found] = _baseline(found, learners, plain)
        against[name] = found
    return every, {name: against.get(name, BASELINE) for name in every if name != BASELINE}


def _learners(method: Method[MethodOptions]) -> list[LearnerEntry]:
    """More than one where a sweep chooses it. The baseline then has the same choice."""
    learners = [setting.options.baseline_learner for setting in method.settings]
    return list({repr(learner): learner for learner in learners if learner}.values())


def _baseline(
    name: str, learners: Sequence[LearnerEntry] = ("linear",), plain: ModuleType = target_only
) -> Method[MethodOptions]:
    settings = {"learner": {SWEEP: list(learners)} if len(learners) > 1 else learners[0]}
    return method_of(name, plain.__name__, settings, name, plain.Options.model_validate)


def _with_learners(methods: Methods, learners: list[LearnerEntry], plain: ModuleType) -> str | None:
    for name in (BASELINE, *methods):
        is_the_baseline = name == BASELINE and plain is target_only
        is_plain = is_the_baseline or isinstance(methods[name].options, plain.Options)
        if is_plain and _learners(methods[name]) == learners:
            return name
    return None


def _free_name(learners: list[LearnerEntry], taken: Methods, plain: ModuleType) -> str:
    learner, stem = learners[0], plain.__name__.rpartition(".")[2].replace("_", "-")
    used = learner if isinstance(learner, str) else learner.get("estimator", learner["use"])
    word = str(used).rpartition(".")[2].lower() if len(learners) == 1 else "swept"
    names = chain([stem] * (learners == ["linear"]), [f"{stem}-{word}"])
    numbered = (f"{stem}-{word}-{n}" for n in count(2))
    return next(name for name in chain(names, numbered) if name not in taken)
