"""Ranking several backbones by LogME, and whether cross-validation agrees.

Each fold takes the backbone that leads on its own training rows, for every method alike. So the
choice has seen no row that is scored, and both sides of the verdict have the same features.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from transferlab.comparison.cross_validation import FoldEstimator, Selection
from transferlab.comparison.scorer import Scorer
from transferlab.datasets.dataset import Dataset
from transferlab.datasets.inputs import ImageInput
from transferlab.datasets.sampling import generator
from transferlab.datasets.table import Table
from transferlab.evaluation.logme import logme_of_labels
from transferlab.evaluation.recipes import FeatureJobs, Features
from transferlab.evaluation.splitters import Splitter, in_strata
from transferlab.features.blocks import BackboneSource, FeatureBlocks
from transferlab.features.kinds import Vectors
from transferlab.jobs import Context, Job
from transferlab.methods.instance import source_only, target_only
from transferlab.model.lineup import plain_method

MOST_ROWS = 2000


@dataclass(frozen=True)
class Ranking:
    """Backbones are known by their places among those that were given."""

    logmes: list[float]
    scores: list[float]
    """Of a linear model on each, cross-validated."""
    clearly_better: list[int]
    """Those whose out-of-fold loss is lower than the chosen one's by more than chance."""
    by_repeat: Mapping[int, int]
    """For the folds whose training rows choose another, that one."""
    vectors: Mapping[Vectors, Mapping[int, np.ndarray]]
    """Each kind, of those that are chosen anywhere."""

    @property
    def chosen(self) -> int:
        return int(np.argmax(self.logmes))


class RankBackbones(Job[Ranking]):
    stage = "features"

    selection: Selection
    embeddings: Sequence[BackboneSource]
    splitter: Splitter
    seeds: Sequence[int]
    metric: str | None
    poolings: Sequence[Vectors] = ()

    def run(self, context: Context) -> Ranking:
        dataset = self.selection.read(context)
        embeddings = [one.vectors(context) for one in self.embeddings]

        def logmes(rows: np.ndarray) -> list[float]:
            rows = in_strata(dataset, _without_copies(dataset, rows), generator("logme"))[
                :MOST_ROWS
            ]
            labels = dataset.labels[rows]
            return [logme_of_labels(one[rows], labels, dataset.target) for one in embeddings]

        splits = [list(self.splitter.splits(dataset, seed)) for seed in self.seeds]
        overall = logmes(dataset.scored)
        chosen = int(np.argmax(overall))
        choices = {
            split.repeat: int(np.argmax(logmes(np.setdiff1d(dataset.scored, split.test))))
            for of_seed in splits
            for split in of_seed
        }
        module = target_only if len(dataset.labelled) else source_only
        probe = plain_method("a linear model", module, ["linear"], "backbone")
        tables = (Table.of(len(one), vectors=one.astype(float)) for one in embeddings)
        estimators = (FoldEstimator(probe, Features(FeatureBlocks.of(t, "none"))) for t in tables)
        tried = [estimator.out_of_fold(dataset, splits[0]) for estimator in estimators]
        scorer = Scorer.of(dataset, self.metric, tried[0].tested)
        predictions = list(map(scorer.calibrated, tried))
        contrasts = (scorer.contrast(one, predictions[chosen]) for one in predictions)
        used = sorted({chosen, *choices.values()})
        vectors: dict[Vectors, dict[int, np.ndarray]] = {
            kind: {number: self.embeddings[number].vectors(context, kind) for number in used}
            for kind in self.poolings
        }
        return Ranking(
            overall,
            list(map(scorer.score, predictions)),
            [other for other, found in enumerate(contrasts) if found.outcome == "helps"],
            {repeat: other for repeat, other in choices.items() if other != chosen},
            vectors | {"backbone": {number: embeddings[number] for number in used}},
        )

    def vectors(self, context: Context, kind: Vectors = "backbone") -> np.ndarray:
        ranking = context.result(self)
        return ranking.vectors[kind][ranking.chosen]


@dataclass(frozen=True, kw_only=True)
class RankedFeatureJobs(FeatureJobs):
    ranking: RankBackbones
    kind: Vectors = "backbone"

    def features(self, context: Context) -> Features:
        ranking, blocks = context.result(self.ranking), context.result(self.blocks)
        of_each = ranking.vectors[self.kind]
        own = blocks.vectors[:, : -of_each[ranking.chosen].shape[1]]  # the table's

        def on(number: int) -> Features:
            raw = self.embeddings[number].raw_inputs(context) if self.embeddings else None
            vectors = np.hstack([own, of_each[number]], dtype=float)
            return Features(replace(blocks, vectors=vectors, raw_inputs=raw))

        each = {number: on(number) for number in of_each}
        others = {repeat: each[number] for repeat, number in ranking.by_repeat.items()}
        return replace(each[ranking.chosen], by_repeat=others)


def _without_copies(dataset: Dataset, rows: np.ndarray) -> np.ndarray:
    """Rows with the same text or image have the same vector, whatever their other columns hold."""
    table, images = dataset.table, dataset.table.of_kind(ImageInput)
    same = images[0].copies() if images else table.texts if table.has_text else dataset.groups
    return np.array(sorted({str(same[row]).casefold(): row for row in rows}.values()))
