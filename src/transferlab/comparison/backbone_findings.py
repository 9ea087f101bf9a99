"""What there is to say about the backbones: their ranking, and what the chosen one adds."""

from collections.abc import Sequence

from transferlab.comparison.outcome import Outcome
from transferlab.comparison.ranking import Ranking
from transferlab.comparison.scorer import Scorer
from transferlab.comparison.verdict import BackboneFindings, RankedBackbone
from transferlab.comparison.wording import amount
from transferlab.evaluation.metrics import Metric
from transferlab.features.backbones.settings import Backbone
from transferlab.features.kinds import FEATURES


def about_ranking(
    ranking: Ranking | None, backbones: Sequence[Backbone], metric: Metric, rows: str
) -> tuple[BackboneFindings | None, list[str]]:
    """`rows` says whose labels they were ranked on."""
    if ranking is None:
        return None, []
    every = [
        RankedBackbone(backbone.name, backbone.revision, logme, score)
        for backbone, logme, score in zip(backbones, ranking.logmes, ranking.scores, strict=True)
    ]
    ranked = sorted(every, key=lambda one: -one.logme)
    best = max(ranked, key=lambda one: round(metric.sign * one.cross_validated_score, 12))
    lines = [f"Backbones by LogME on {rows}, with a linear model's cross-validated {metric.title}:"]
    lines += [
        f"  {one.name}: LogME {one.logme:.3f}, {amount(one.cross_validated_score, metric)}"
        for one in ranked
    ]
    if best is ranked[0]:
        lines.append("The first is used, and cross-validation agrees.")
    else:
        is_clear = every.index(best) in ranking.clearly_better
        how = "clearly; to use it, give it alone" if is_clear else "but that could be chance"
        lines.append(f"The first is used. Cross-validation prefers {best.name}, {how}.")
    return BackboneFindings(ranked, best is ranked[0]), lines


def about_pretraining(outcome: Outcome, scorer: Scorer) -> list[str]:
    """What a network adds is another question than what the source's rows add.

    Each figure is of the same method on other features.
    """
    metric, lines = scorer.metric, []
    methods = [outcome.candidates[name] for name in outcome.answers]
    alone = [one for one in methods if not one.recipe.options.uses_source]
    plain = [one for one in alone if FEATURES[one.features].vectors in (None, "pixels")]

    def change(names: list[str]) -> str:
        recipes = [outcome.candidates[name].recipe for name in names]
        if not (others := [one for one in plain if one.recipe in recipes]):
            return ""
        scores = {one.name: scorer.score(outcome.answers[one.name]) for one in alone}
        before = max(others, key=lambda one: metric.sign * scores[one.name])
        after = scores[names[recipes.index(before.recipe)]]
        return (
            f"takes {metric.title} from {amount(scores[before.name], metric)} on "
            f"{before.features} to {amount(after, metric)}, with the same method."
        )

    pretrained = [one.name for one in alone if FEATURES[one.features].is_pretrained]
    # For images with no source, this is the verdict itself.
    if (told := change(pretrained)) and all(map(outcome.is_baseline, pretrained)):
        lines.append(f"Apart from the source, the backbone {told}")
    if told := change([one.name for one in alone if one.features == "source"]):
        lines.append(f"A small network that was trained on the source {told}")
    return lines
