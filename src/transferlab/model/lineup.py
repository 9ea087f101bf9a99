"""A study's methods, each with its features and with the baseline that its gain is against.

A baseline has the method's features and learner, and lacks only the transfer.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path
from types import ModuleType

from transferlab.errors import ParameterError, TransferlabError, unknown
from transferlab.methods.fewshot import adapter
from transferlab.methods.fewshot.options import ClassifierOptions
from transferlab.methods.instance import source_only, target_only
from transferlab.model.catalog import METHOD_PACKAGES, MethodEntry, resolve_methods
from transferlab.model.method import Method
from transferlab.model.sweeps import is_sweep, method_of
from transferlab.options import BASELINE, LearnerEntry, MethodOptions
from transferlab.validation import SWEEP

AnyMethod = Method[MethodOptions]


@dataclass(frozen=True)
class Lineup:
    methods: Mapping[str, AnyMethod]
    baselines: Mapping[str, str]
    """For each method but `target-only`."""

    @classmethod
    def of(
        cls,
        entries: Mapping[str, MethodEntry],
        features: Collection[str],
        usual_features: str,
        path: str,
        folder: Path | None,
        packages: Sequence[str] = METHOD_PACKAGES,
        further: Mapping[str, tuple[str, type[MethodOptions]]] = {},
    ) -> "Lineup":
        """From `methods:` in params.yaml, at `path`, with any baseline that it lacks.

        A method's name, or its `use`, may start with one of the `features` and a `+`.
        """
        methods, missing = {}, dict.fromkeys({BASELINE} - set(entries))
        for name, entry in {**missing, **entries}.items():
            settings, place = dict(entry or {}), f"{path}.{name}"
            if not re.fullmatch(r"[A-Za-z0-9][\w+-]{0,80}", name, re.ASCII):
                raise ParameterError(place, "a name holds letters, digits, '+' and '-'")
            kind, used = name.rpartition("+")[0], settings.get("use", name)
            if not is_sweep(used):
                own, _, used = str(used).rpartition("+")
                kind = own or kind
            if kind and kind not in features:
                raise ParameterError(place, unknown("features", kind, features))
            block = {name: settings | {"use": used}}
            found = resolve_methods(block, packages, MethodOptions, path, folder, further, True)
            methods[name] = replace(_on_rows(found[name], place), features=kind or usual_features)
        return _Baselines(methods).lineup()

    def with_source_only(self, method: AnyMethod) -> tuple["Lineup", str]:
        """With the source's model on that method's features and learner, and that model's name."""
        baselines = _Baselines(self.methods)
        if (name := baselines.plain(method, source_only)) in self.methods:
            return self, name
        added = baselines.methods[name]
        return self.adding(added, baselines.untaught(added)), name

    def prefix(self, method: AnyMethod) -> str:
        """What starts the name of a method that is added with that one's features."""
        return _Baselines(self.methods).prefix(method)

    def adding(self, method: AnyMethod, baseline: str = BASELINE) -> "Lineup":
        return Lineup(
            {**self.methods, method.name: method}, {**self.baselines, method.name: baseline}
        )


def plain_method(
    name: str, module: ModuleType, learners: Sequence[LearnerEntry], features: str
) -> AnyMethod:
    """`target-only` or `source-only`. Among several learners it chooses, as its method does."""
    settings = {"learner": {SWEEP: list(learners)} if len(learners) > 1 else learners[0]}
    found = method_of(name, module.__name__, settings, name, module.Options.model_validate)
    return replace(found, features=features)


class _Baselines:
    def __init__(self, listed: Mapping[str, AnyMethod]) -> None:
        self.methods = dict(listed)

    def lineup(self) -> Lineup:
        against = {
            name: self.with_settings(alone)
            for name, method in list(self.methods.items())
            if (alone := _without_source(method))
        }
        for name, method in list(self.methods.items()):
            options = method.options
            is_transfer = options.uses_source or options.transductive
            if (
                name not in (BASELINE, *against)
                and is_transfer
                and (found := self._nearest(method))
            ):
                against[name] = found
        kinds = list(dict.fromkeys(method.features for method in self.methods.values()))
        ordered = sorted(self.methods.values(), key=lambda method: kinds.index(method.features))
        for method in ordered:  # another baseline shows what its learner or its features add
            against.setdefault(method.name, self.untaught(method))
        baselines = {one.name: against[one.name] for one in ordered if one.name != BASELINE}
        return Lineup({method.name: method for method in ordered}, baselines)

    def untaught(self, method: AnyMethod) -> str:
        """`target-only` on its features, or if there is none, the study's own."""
        own = f"{self.prefix(method)}{BASELINE}"
        return own if own in {*self.methods} - {method.name} else BASELINE

    def _nearest(self, method: AnyMethod) -> str | None:
        """`target-only` with its learner; for adapting with no target labels, `source-only`."""
        options, learners = method.options, method.learners
        adapts = options.rivals_source_only
        if not (learners or adapts or self.prefix(method)):
            return None
        return self.plain(method, source_only if adapts else target_only)

    def plain(self, method: AnyMethod, module: ModuleType) -> str:
        """The name of that module's method with the same features and learner. It may be added."""
        learners = method.learners or ["linear"]
        for name in (BASELINE, *self.methods):
            other = self.methods[name]
            is_plain = isinstance(other.options, module.Options) or (
                name == BASELINE and module is target_only
            )
            if is_plain and (other.features, other.learners) == (method.features, learners):
                return name
        stem, first = module.__name__.rpartition(".")[2].replace("_", "-"), learners[0]
        used = first if isinstance(first, str) else first.get("estimator", first["use"])
        word = str(used).rpartition(".")[2].lower() if len(learners) == 1 else "swept"
        names = [stem] * (learners == ["linear"]) + [f"{stem}-{word}"]
        return self._add(plain_method(stem, module, learners, method.features), names)

    def with_settings(self, wanted: AnyMethod) -> str:
        """The name of the method that has these settings. It is added if there is none."""

        def identity(method: AnyMethod) -> object:
            return method.features, [(s.module, s.options.model_dump()) for s in method.settings]

        alike = (name for name, one in self.methods.items() if identity(one) == identity(wanted))
        return next(alike, None) or self._add(wanted, [wanted.name])

    def _add(self, method: AnyMethod, names: list[str]) -> str:
        """Under the first of these names that is free."""
        candidates = chain(names, (f"{names[-1]}-{n}" for n in count(2)))
        prefixed = (self.prefix(method) + name for name in candidates)
        name = next(name for name in prefixed if name not in self.methods)
        self.methods[name] = replace(method, name=name)
        return name

    def prefix(self, method: AnyMethod) -> str:
        return "" if method.features == self.methods[BASELINE].features else f"{method.features}+"


def _without_source(method: AnyMethod) -> AnyMethod | None:
    """By the settings that it declares, with the same sweep but for the options that they fix."""
    if not method.options.uses_source:
        return None
    name = method.options.name_without_source or f"{BASELINE}-{method.name.rpartition('+')[2]}"
    settings: list[AnyMethod] = []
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
            settings.append(Method(name, method.module, options, (), values))
    sweep = settings if len(settings) > 1 else ()
    return replace(settings[0], sweep=sweep, values={}, features=method.features)


def _on_rows(method: AnyMethod, path: str) -> AnyMethod:
    """A few-shot classifier takes the labelled rows as one support set."""
    options = method.options
    if not isinstance(options, ClassifierOptions):
        return method
    if options.transductive or not options.uses_encoder or options.trains_encoder:
        raise ParameterError(path, "only an inductive classifier of embeddings can be used here")
    if options.base_examples:
        raise ParameterError(path, "it needs the `pretrain_on` of a `few-shot` study")
    if options.reads_names:
        raise ParameterError(
            path, "a classifier gets the classes' names only in a `few-shot` study"
        )
    wrapped = adapter.Options(classifier=method.module, settings=options.model_dump(mode="json"))
    sweep = [_on_rows(setting, path) for setting in method.sweep]
    return replace(method, module=adapter.__name__, options=wrapped, sweep=sweep)
