"""The method `compare`: all that the command does, inside the training rows of each split."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from transferlab.comparison import defaults
from transferlab.comparison.folds import Folding
from transferlab.comparison.outcome import weigh
from transferlab.comparison.prepared import PreparedData
from transferlab.comparison.refit import refit_blend
from transferlab.datasets.table import Table
from transferlab.datasets.user_files.examples import Examples
from transferlab.evaluation.splits import Split
from transferlab.features.blocks import FeatureBlocks
from transferlab.features.kinds import TABLE_FEATURES
from transferlab.jobs import Context
from transferlab.model.blend import Blend
from transferlab.model.catalog import METHOD_PACKAGES
from transferlab.model.inputs import Cases
from transferlab.model.recipe import Training
from transferlab.options import MethodOptions
from transferlab.studies.compare.lineup import resolve, with_their_baselines
from transferlab.studies.domains.evaluate import Attempt, FitAndScore


class Options(MethodOptions):
    family: ClassVar[str] = "selection"

    source: bool = Field(True, description="If false, it is run as with no `--source`.")

    @property
    def uses_source(self) -> bool:
        return self.source

    @property
    def imports(self) -> tuple[str, ...]:
        return defaults.MODULES


class CompareAndScore(FitAndScore):
    def attempt(
        self, context: Context, training: Training, split: Split, test: FeatureBlocks
    ) -> Attempt:
        table, rows = Table.read(context.folders[self.data]), split.training
        if not self.method.options.uses_source:
            rows, training = split.labelled, training.rows(training.is_target)
        blend, name = _compare(table.rows(rows), training)
        answers, _ = blend.answers(Cases(table.rows(split.test), np.zeros(len(test), bool)))
        found = answers.argmax(axis=1) if training.classes else answers[:, 0]
        return Attempt(found, chosen=name)


def _compare(table: Table, training: Training) -> tuple[Blend, str]:
    """With no backbone, as under `--backbone none`."""
    names, known = list(map(str, range(training.classes or 0))), np.ones(len(table), bool)
    domains = (~training.is_target).astype(int)
    examples = Examples(training.labels, known, domains, training.groups, names, [], domains, [])
    methods = defaults.table_methods(table, examples, has_backbone=False)
    lineup = with_their_baselines(
        resolve(methods, METHOD_PACKAGES, TABLE_FEATURES, "words", "", None)
    )
    candidates = [entry.candidate for entry in lineup]
    folding = Folding(defaults.FOLDS, defaults.repeats(examples), defaults.SOURCE_LIMIT)
    prepared = PreparedData.of(table, examples, candidates, vectors={})
    trials = prepared.cross_validate(candidates, folding, training.seed)
    outcome = weigh(candidates, trials, examples, defaults.expected_weights(methods, examples))
    return refit_blend(prepared, outcome), outcome.name_of(outcome.recommended)
