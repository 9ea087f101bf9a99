"""What each method's gain is measured against: the same learner, without the transfer."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, count
from types import ModuleType

from transferlab.errors import TransferlabError
from transferlab.methods.instance import source_only, target_only
from transferlab.model.method import Method
from transferlab.model.sweeps import method_of
from transferlab.options import BASELINE, LearnerEntry, MethodOptions
from transferlab.validation import SWEEP

Methods = Mapping[str, Method[MethodOptions]]


def with_baselines(methods: Methods) -> tuple[Methods, dict[str, str]]:
    """The methods with any baseline that they lack, and the name of each one's baseline.

    A baseline with another learner is itself set against `target-only`, to show what that adds.
    Adaptation with no target labels is set against `source-only`. A method that declares its
    settings `without_source` is set against those, and they against `target-only`.
    """
    every = dict(methods) if BASELINE in methods else {BASELINE: _baseline(BASELINE), **methods}
    against = {}
    for name, method in methods.items():
        if alone := _without_source(method):
            if not (found := _with_settings(every, alone)):
                found = _first_free([alone.name], every)
                every[found] = replace(alone, name=found)
            against[name] = found
    for name, method in list(every.items()):
        options, learners = method.options, _learners(method)
        adapts = options.transductive and not options.uses_target_labels
        if adapts and not learners:
            learners = ["linear"]
        if name in against or not learners or not (options.uses_source or options.transductive):
            continue
        plain = source_only if adapts else target_only
        if not (found := _with_learners(every, learners, plain)):
            found = _free_name(learners, every, plain)
            every[found] = _baseline(found, learners, plain)
        against[name] = found
    return every, {name: against.get(name, BASELINE) for name in every if name != BASELINE}


def _without_source(method: Method[MethodOptions]) -> Method[MethodOptions] | None:
    """With the same sweep, but for the options that it fixes."""
    if not method.options.uses_source:
        return None
    settings: list[Method[MethodOptions]] = []
    for setting in method.settings:
        if (options := setting.options.without_source) is None:
            return None
        if options.uses_source or options.transductive != setting.options.transductive:
            raise TransferlabError(
                f"the `without_source` of {method.name} must have `uses_source` False, and be "
                "transductive only if the method is"
            )
        fixed = {key for key, value in options if value != getattr(setting.options, key, None)}
        values = {k: text for k, text in setting.values.items() if k.split(".")[0] not in fixed}
        if all(options != other.options for other in settings):
            settings.append(Method(f"{BASELINE}-{method.name}", method.module, options, (), values))
    return replace(settings[0], sweep=settings if len(settings) > 1 else (), values={})


def _with_settings(methods: Methods, wanted: Method[MethodOptions]) -> str | None:
    def settings(method: Method[MethodOptions]) -> list[tuple[str, object]]:
        return [(setting.module, setting.options.model_dump()) for setting in method.settings]

    return next((name for name in methods if settings(methods[name]) == settings(wanted)), None)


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
    return _first_free([stem] * (learners == ["linear"]) + [f"{stem}-{word}"], taken)


def _first_free(names: list[str], taken: Methods) -> str:
    numbered = (f"{names[-1]}-{n}" for n in count(2))
    return next(name for name in chain(names, numbered) if name not in taken)
