"""What `compare` adds to the methods that are listed: baselines, and a test of the source."""

from collections.abc import Collection, Sequence

from transferlab.errors import ParameterError
from transferlab.methods.instance import source_only, target_only
from transferlab.model.lineup import AnyMethod, Lineup, plain_method
from transferlab.options import BASELINE


def for_blending(lineup: Lineup, listed: Collection[str], has_source: bool) -> Lineup:
    """Every baseline joins the blend, so one is added only where a verdict needs it."""
    methods = lineup.methods
    baselines = {
        name: _own_baseline(method, lineup) or lineup.baselines[name]
        for name, method in methods.items()
        if name in listed and name != BASELINE
    }
    needed = {baselines[name] for name in baselines if methods[name].options.uses_source}
    kept = {name: methods[name] for name in methods if name in {BASELINE, *listed, *needed}}
    lineup = Lineup(kept, {name: own for name, own in baselines.items() if own in kept})
    takers = [kept[name] for name in kept if kept[name].teacher == "source" and name != BASELINE]
    if not (has_source and takers) or any(method.is_source_alone for method in kept.values()):
        return lineup
    # No method may be recommended for its source rows unless those alone beat chance.
    name = lineup.prefix(takers[0]) + "source-only"
    name += "-test" * (name in kept)
    return lineup.adding(_unadapted(name, takers[0]), baselines[takers[0].name])


def _own_baseline(method: AnyMethod, lineup: Lineup) -> str | None:
    others = list(lineup.methods.values())
    if method.features == "source" and not method.options.uses_source:
        # A small network that was trained on the source is not to be set against a large backbone.
        alike = (
            one for one in others if one.features == "pixels" and one.options == method.options
        )
    elif method.options == source_only.Options():
        # It is fitted with no target row, so no baseline has its default cost.
        alike = (one for one in others if one.features == method.features and _is_linear(one))
    else:
        return None
    return next((one.name for one in alike), None)


def _is_linear(method: AnyMethod) -> bool:
    return isinstance(method.options, target_only.Options) and method.options.learner == "linear"


def before_adapting(methods: Sequence[AnyMethod], path: str) -> dict[str, AnyMethod]:
    """With no target: for each method, `source-only` on its features and learner."""
    if not methods:
        raise ParameterError(path, "at least one is needed, such as `adapt`")
    distinct: dict[str, AnyMethod] = {}
    found = {}
    for method in methods:
        place = f"{path}.{method.name}"
        if method.options.uses_target_labels:
            raise ParameterError(place, "it needs target labels, and there is no `target`")
        if len(method.learners) > 1:
            problem = "list a method for each learner or cost; the source's folds then choose"
            raise ParameterError(place, problem)
        plain = _unadapted(f"source-only-for-{method.name}", method)
        found[method.name] = distinct.setdefault(f"{plain.features}{plain.learners}", plain)
    return found


def _unadapted(name: str, method: AnyMethod) -> AnyMethod:
    return plain_method(name, source_only, method.learners[:1] or ["linear"], method.features)
