"""The finished jobs of a study, as the jobs that come after them read them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from transferlab.comparison.outcome import Outcome, weigh
from transferlab.comparison.prepared import PreparedData
from transferlab.comparison.scorer import Scorer
from transferlab.comparison.trial import Trial
from transferlab.comparison.unlabelled.adapting import SourceScores
from transferlab.datasets.table import Table
from transferlab.evaluation.metrics import MetricName
from transferlab.features.blocks import FeatureBlocks
from transferlab.jobs import Context, Job
from transferlab.model.method import Method
from transferlab.options import MethodOptions
from transferlab.studies.compare.count import CountFeatures
from transferlab.studies.compare.cross_validate import CrossValidate, stored_trial
from transferlab.studies.compare.example_files import stored_examples
from transferlab.studies.compare.lineup import ListedMethod
from transferlab.studies.compare.rank import RankBackbones, stored_ranking
from transferlab.studies.originals import StoredOriginals


@dataclass(frozen=True)
class Preparation:
    data: Job
    features: Mapping[str, CountFeatures]
    ranking: RankBackbones | None
    originals: Sequence[StoredOriginals] = ()
    """For each backbone, if some method fine-tunes."""

    def read(self, context: Context) -> PreparedData:
        data, ranking = context.folders[self.data], stored_ranking(context, self.ranking)
        counts = {
            name: FeatureBlocks.read(context.folders[job]) for name, job in self.features.items()
        }
        table, originals = Table.read(data), [one.read(context) for one in self.originals]
        return PreparedData.of_counts(table, stored_examples(data), counts, ranking, originals)


@dataclass(frozen=True)
class Trials:
    preparation: Preparation
    evaluations: Sequence[CrossValidate]
    methods: Sequence[Method[MethodOptions]]
    """Their code is run again, and so is part of the key."""
    expected_weights: Mapping[str, float]

    def read(self, context: Context) -> tuple[PreparedData, Outcome]:
        prepared, trials = self.preparation.read(context), _trials(self.evaluations, context)
        candidates = list({job.method.name: job.candidate for job in self.evaluations}.values())
        return prepared, weigh(candidates, trials, prepared.examples, self.expected_weights)


@dataclass(frozen=True)
class SourceTrials:
    """For a study with no target."""

    preparation: Preparation
    sample: Job
    evaluations: Sequence[CrossValidate]
    methods: Sequence[tuple[ListedMethod, ListedMethod]]
    metric: MetricName | None

    def read(self, context: Context) -> tuple[PreparedData, SourceScores]:
        scorer = Scorer.of(stored_examples(context.folders[self.sample]), self.metric)
        pairs = [(method.candidate, plain.candidate) for method, plain in self.methods]
        scores = SourceScores.of(pairs, _trials(self.evaluations, context), scorer)
        return self.preparation.read(context), scores


def _trials(evaluations: Sequence[CrossValidate], context: Context) -> dict[str, Trial]:
    by_seed: dict[str, list[Trial]] = {}
    for job in evaluations:
        by_seed.setdefault(job.method.name, []).append(stored_trial(context.folders[job]))
    return {name: Trial.of_seeds(trials) for name, trials in by_seed.items()}
