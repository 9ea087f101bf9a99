"""Which features each method of a `domains` study runs on, and what it is set against."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import RootModel

from transferlab.errors import ParameterError, unknown
from transferlab.methods.instance import source_only
from transferlab.model.catalog import METHOD_PACKAGES, MethodEntry, resolve_methods
from transferlab.model.lineup import Methods, with_baselines
from transferlab.model.method import Method
from transferlab.options import BASELINE, SOURCE_BASELINE, MethodOptions
from transferlab.studies.domains import whole_comparison
from transferlab.validation import Name, validate

COMPARE = {"compare": (whole_comparison.__name__, whole_comparison.Options)}
USUAL, WORDS = "", "words"
"""The study's own `backbone`, if it has one; and the data's words and columns, even so."""


@dataclass(frozen=True)
class Lineup:
    methods: Methods
    features: Mapping[str, str]
    """For each method, what stands before the `+` in its name."""
    baselines: Mapping[str, str]

    @classmethod
    def of(
        cls, entries: Mapping[str, MethodEntry], offered: Collection[str], path: str, folder: Path
    ) -> "Lineup":
        """A gain is always against the same features, so each kind gets its own baselines."""
        by_features: dict[str, dict[str, MethodEntry]] = {USUAL: {}}
        for written, entry in entries.items():
            kind, _, name = written.rpartition("+")
            validate(RootModel[Name], name, f"{path}.{written}")
            if "+" in written and kind not in offered:
                raise ParameterError(f"{path}.{written}", unknown("features", kind, offered))
            by_features.setdefault(kind, {})[name] = entry
        methods, features, baselines = {}, {}, {}
        for kind, block in by_features.items():
            prefix = f"{kind}+" if kind else ""
            listed = resolve_methods(
                block, METHOD_PACKAGES, MethodOptions, path, folder, COMPARE, sweeps=True
            )
            found, against = _with_baselines(listed)
            for name, method in found.items():
                methods[prefix + name] = replace(method, name=prefix + name)
                features[prefix + name] = kind
                baselines[prefix + name] = prefix + against[name] if name in against else BASELINE
        del baselines[BASELINE]
        return cls(methods, features, baselines)

    def with_source_only(self) -> "Lineup":
        """Adapting is of no use if it trails that, whatever baseline it has of its own."""
        adapts = any(not method.options.uses_target_labels for method in self.methods.values())
        if SOURCE_BASELINE in self.methods or not adapts:
            return self
        plain = Method(SOURCE_BASELINE, source_only.__name__, source_only.Options())
        return Lineup(
            {**self.methods, SOURCE_BASELINE: plain},
            {**self.features, SOURCE_BASELINE: USUAL},
            {**self.baselines, SOURCE_BASELINE: BASELINE},
        )


def _with_baselines(listed: Methods) -> tuple[Methods, dict[str, str]]:
    """`compare` has many learners, so it is set against itself without the source."""
    whole = {n: m for n, m in listed.items() if isinstance(m.options, whole_comparison.Options)}
    users = [name for name, method in whole.items() if method.options.uses_source]
    alone = next((name for name in whole if name not in users), f"{BASELINE}-blend")
    if users and alone not in listed:
        options = whole_comparison.Options(source=False)
        listed = {**listed, alone: Method(alone, whole_comparison.__name__, options)}
    methods, baselines = with_baselines(listed)
    return methods, baselines | dict.fromkeys(users, alone)
