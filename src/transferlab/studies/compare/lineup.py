"""From the `methods:` of a study of a user's files to the candidates that are compared."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from transferlab.comparison.candidate import Candidate
from transferlab.errors import ParameterError, unknown
from transferlab.methods.fewshot import adapter
from transferlab.methods.fewshot.options import ClassifierOptions
from transferlab.methods.instance import source_only
from transferlab.model.catalog import MethodEntry, resolve_methods
from transferlab.model.lineup import with_baselines
from transferlab.model.method import Method
from transferlab.model.recipe import Recipe
from transferlab.model.sweeps import is_sweep
from transferlab.options import BASELINE, MethodOptions


@dataclass(frozen=True)
class ListedMethod:
    method: Method[MethodOptions]
    features: str
    baseline: str | None = None
    """What its gain is against: the target alone, with the same features and learner."""

    @property
    def candidate(self) -> Candidate:
        method = self.method
        sweep = [Recipe(setting.module, setting.options) for setting in method.sweep]
        return Candidate(method.name, self.features, Recipe(method.module, method.options), sweep)


def resolve(
    entries: Mapping[str, MethodEntry],
    packages: Sequence[str],
    features: Collection[str],
    usual_features: str,
    path: str,
    folder: Path | None,
) -> list[ListedMethod]:
    listed = []
    for name, entry in entries.items():
        settings, place = dict(entry or {}), f"{path}.{name}"
        if not re.fullmatch(r"[A-Za-z0-9][\w+-]{0,80}", name, re.ASCII):
            raise ParameterError(place, "a name holds letters, digits, '+' and '-'")
        kind, used = "", settings.get("use", name)
        if not is_sweep(used):
            kind, _, used = str(used).rpartition("+")
        if (kind := kind or usual_features) not in features:
            raise ParameterError(place, unknown("features", kind, features))
        found = resolve_methods(
            {name: settings | {"use": used}}, packages, MethodOptions, path, folder, sweeps=True
        )
        listed.append(ListedMethod(_on_stored_features(found[name], place), kind))
    return listed


def _on_stored_features(method: Method[MethodOptions], path: str) -> Method[MethodOptions]:
    options = method.options
    if not isinstance(options, ClassifierOptions):
        return method
    if options.transductive or not options.uses_encoder or options.trains_encoder:
        raise ParameterError(path, "only an inductive classifier of embeddings can be used here")
    if options.base_examples:
        raise ParameterError(path, "it needs the `pretrain_on` of a `few-shot` study")
    wrapped = adapter.Options(classifier=method.module, settings=options.model_dump(mode="json"))
    sweep = [_on_stored_features(setting, path) for setting in method.sweep]
    return replace(method, module=adapter.__name__, options=wrapped, sweep=sweep)


def with_their_baselines(listed: list[ListedMethod]) -> list[ListedMethod]:
    """`target-only` must be among them."""
    lineup = []
    for kind in dict.fromkeys(entry.features for entry in listed):
        lineup += _with_baselines([entry for entry in listed if entry.features == kind])
    return [_against_pixels(entry, lineup) for entry in lineup]


def _against_pixels(entry: ListedMethod, lineup: list[ListedMethod]) -> ListedMethod:
    """A small network that was trained on the source is not to be set against a large backbone."""
    if entry.features != "source" or entry.baseline or entry.method.name == BASELINE:
        return entry
    recipe = entry.candidate.recipe
    alike = (one for one in lineup if one.features == "pixels" and one.candidate.recipe == recipe)
    return replace(entry, baseline=next((one.method.name for one in alike), None))


def _with_baselines(alike: list[ListedMethod]) -> list[ListedMethod]:
    """For lineup with the same features. Other features' baselines carry those in their name."""
    kind, methods = alike[0].features, {entry.method.name: entry.method for entry in alike}
    prefix = "" if BASELINE in methods else f"{kind}+"
    own = {BASELINE if name == prefix + BASELINE else name: name for name in methods}
    every, against = with_baselines({key: methods[name] for key, name in own.items()})
    if getattr(every[BASELINE].options, "learner", None) == "linear":
        # The source's own model is fitted with no target row, so no baseline has its default cost.
        against |= {key: BASELINE for key in own if every[key].options == source_only.Options()}
    names = {key: own.get(key, prefix + key) for key in every}
    needed = {against[key] for key in own if every[key].options.uses_source and key != BASELINE}
    return [
        ListedMethod(
            replace(method, name=names[key]),
            kind,
            names[against[key]] if method.options.uses_source and key != BASELINE else None,
        )
        for key, method in every.items()
        if key in own or key in needed
    ]


def with_source_only(lineup: list[ListedMethod]) -> list[ListedMethod]:
    """No method may be recommended for its source rows unless those alone beat chance."""
    takers = [e for e in lineup if e.method.options.uses_source and e.method.name != BASELINE]
    if not takers or any(entry.candidate.is_source_alone for entry in lineup):
        return lineup
    first, taken = takers[0], {entry.method.name for entry in lineup}
    options = source_only.Options(learner=first.method.options.baseline_learner or "linear")
    name = "source-only" + "-test" * ("source-only" in taken)
    return [*lineup, replace(first, method=Method(name, source_only.__name__, options))]


def with_unadapted(
    listed: list[ListedMethod], path: str
) -> list[tuple[ListedMethod, ListedMethod]]:
    """For a study with no target: each method, with `source-only` on its features and learner."""
    if not listed:
        raise ParameterError(path, "at least one is needed, such as `adapt`")
    plain: dict[str, ListedMethod] = {}
    pairs = []
    for entry in listed:
        method, place = entry.method, f"{path}.{entry.method.name}"
        if method.options.uses_target_labels:
            raise ParameterError(place, "it needs target labels, and there is no `target`")
        options, *others = (_unadapted(setting.options) for setting in method.settings)
        if any(other != options for other in others):
            problem = "list a method for each learner or cost; the source's folds then choose"
            raise ParameterError(place, problem)
        if (key := entry.features + options.model_dump_json()) not in plain:
            name = f"source-only-for-{method.name}"
            plain[key] = ListedMethod(Method(name, source_only.__name__, options), entry.features)
        pairs.append((entry, plain[key]))
    return pairs


def _unadapted(options: MethodOptions) -> source_only.Options:
    return source_only.Options(learner=options.baseline_learner or "linear")
