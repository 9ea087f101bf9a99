"""With several sources: a verdict for each, and which of them to use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from transferlab.comparison.cross_validation import OutOfFold
from transferlab.comparison.findings import judge
from transferlab.comparison.outcome import Outcome, weigh
from transferlab.comparison.preparation import PreparedJob
from transferlab.evaluation import verdicts
from transferlab.evaluation.splitters import KFold
from transferlab.jobs import Context
from transferlab.progress import track

# A source that does no harm is worth having, since the folds are few and may miss its use.
LEAST_HARM = 0.02


@dataclass(frozen=True)
class JudgedSources:
    verdicts: Mapping[int, tuple[verdicts.Outcome, float]]
    """By each one's number from 1: its verdict and its `loss_gain`, as if it were the only one."""
    kept: list[int]


class JudgeSources(PreparedJob[JudgedSources]):
    """The best source is kept; and then each next best, if it does the blend no harm."""

    splitter: KFold
    seed: int
    metric: str | None
    margin: float
    expected_weights: Mapping[str, float]

    def run(self, context: Context) -> JudgedSources:
        prepared = self.preparation.read(context)
        dataset = prepared.dataset
        methods = {one.name: one for one in self.preparation.methods if one.teacher != "related"}

        def tried(numbers: Sequence[int], with_source: bool) -> dict[str, OutOfFold]:
            seen = dataset.with_sources(numbers)
            splits = [split for split in self.splitter.splits(seen, self.seed) if not split.round]
            chosen = (one for one in methods.values() if one.options.uses_source == with_source)
            return {one.name: prepared.estimator(one).out_of_fold(seen, splits) for one in chosen}

        def outcome(*numbers: int) -> Outcome:
            found = baselines | tried(numbers, with_source=True)
            ordered = {name: found[name] for name in methods}
            seen = replace(prepared, dataset=dataset.with_sources(numbers))
            return weigh(seen, methods, ordered, self.splitter, self.metric, self.expected_weights)

        numbers = np.unique(dataset.domains[dataset.source]).tolist()
        baselines = tried(numbers, with_source=False)
        alone = {number: outcome(number) for number in track(numbers, "sources")}
        best, *others = sorted(
            numbers, key=lambda n: (not alone[n].source.is_admitted, _loss(alone[n]))
        ) or [0]
        kept = [best]
        least = _loss(alone[best]) if others else 0
        for number in (number for number in others if alone[number].source.is_admitted):
            if (loss := _loss(outcome(*kept, number))) < least * (1 + LEAST_HARM):
                kept, least = [*kept, number], min(least, loss)
        found = {
            n: judge(one, dataset.with_sources([n]), self.margin, len(numbers))
            for n, one in alone.items()
        }
        return JudgedSources(
            {n: (one.verdict, one.loss_gain) for n, one in found.items()}, sorted(kept)
        )


def _loss(outcome: Outcome) -> float:
    return outcome.scorer.loss(outcome.source.everything.held_out)
