"""The finished cross-validation jobs of a study, for the jobs that come after them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from transferlab.comparison.outcome import Outcome, weigh
from transferlab.comparison.prepared import PreparedData
from transferlab.comparison.trial import Fitter, Trial
from transferlab.datasets.table import Table
from transferlab.features.counts import Counts
from transferlab.options import MethodOptions
from transferlab.studies.compare.count import CountFeatures
from transferlab.studies.compare.cross_validate import CrossValidate, stored_trial
from transferlab.studies.compare.example_files import stored_examples
from transferlab.studies.jobs import Context, Job
from transferlab.studies.named import Method


@dataclass(frozen=True)
class Trials:
    data: Job
    features: Mapping[str, CountFeatures]
    evaluations: Sequence[CrossValidate]
    methods: Sequence[Method[MethodOptions]]
    """Their code is run again, and so is part of the key."""
    expected_weights: Mapping[str, float]

    def read(self, context: Context) -> tuple[PreparedData, Outcome]:
        folders = context.folders
        examples = stored_examples(folders[self.data])
        fitters = {n: Fitter(examples, Counts.read(folders[j])) for n, j in self.features.items()}
        candidates = {job.method.name: job.candidate for job in self.evaluations}
        trials = {
            name: Trial.of_seeds(
                [stored_trial(folders[job]) for job in self.evaluations if job.method.name == name]
            )
            for name in candidates
        }
        prepared = PreparedData(Table.read(folders[self.data]), examples, fitters)
        return prepared, weigh(list(candidates.values()), trials, examples, self.expected_weights)
