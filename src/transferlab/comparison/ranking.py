"""Ranking several backbones by LogME, and whether cross-validation agrees.

Each fold takes the backbone that leads on its own training rows, for every method alike. So the
choice has seen no row that is scored, and both sides of the verdict have the same features.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from transferlab.comparison.calibrating import calibrate
from transferlab.comparison.candidate import Candidate
from transferlab.comparison.contrast import contrast
from transferlab.comparison.folds import Fold, Folding, in_class_order
from transferlab.comparison.scorer import Scorer
from transferlab.comparison.trial import Fitter
from transferlab.datasets.sampling import generator
from transferlab.datasets.table import Table
from transferlab.datasets.user_files.examples import Examples
from transferlab.evaluation.logme import logme_of_labels
from transferlab.evaluation.metrics import MetricName
from transferlab.features.blocks import FeatureBlocks
from transferlab.features.raw_inputs import RawInputs
from transferlab.methods.instance import source_only, target_only
from transferlab.model.recipe import Recipe

MOST_ROWS = 2000


@dataclass(frozen=True)
class Ranking:
    """Backbones are known by their places among those that were given."""

    logmes: list[float]
    scores: list[float]
    """Of a linear model on each, cross-validated."""
    clearly_better: list[int]
    """Those whose held-out loss is lower than the chosen one's by more than chance."""
    dissent: list[tuple[int, int]]
    """The folds whose training rows choose another, each with that one."""
    vectors: Mapping[int, np.ndarray]
    """Of those that are chosen anywhere."""

    @property
    def chosen(self) -> int:
        return int(np.argmax(self.logmes))

    def in_folds(self, fitter: Fitter, originals: Sequence[RawInputs] = ()) -> Fitter:
        """`fitter` has the chosen backbone's vectors. `originals` has none, or each backbone's."""

        def counts(other: int, vectors: np.ndarray) -> FeatureBlocks:
            own = originals[other] if originals else None
            return replace(fitter.counts, vectors=vectors.astype(float), originals=own)

        others = {
            other: Fitter(fitter.examples, counts(other, vectors))
            for other, vectors in self.vectors.items()
            if other != self.chosen
        }
        return replace(fitter, by_fold={fold: others[other] for fold, other in self.dissent})


def rank_backbones(
    embeddings: Sequence[np.ndarray],
    table: Table,
    examples: Examples,
    folding: Folding,
    seeds: Sequence[int],
    metric: MetricName | None,
) -> Ranking:
    def logmes(rows: np.ndarray) -> list[float]:
        rows = in_class_order(examples, _without_repeats(rows, table, examples), generator("logme"))
        rows = rows[:MOST_ROWS]
        return [
            logme_of_labels(vectors[rows], examples.labels[rows], examples.classes)
            for vectors in embeddings
        ]

    dealt = [list(folding.deal(examples, seed)) for seed in seeds]
    overall = logmes(examples.scored)
    chosen = int(np.argmax(overall))
    choices = [
        (fold.number, int(np.argmax(logmes(np.setdiff1d(examples.scored, fold.test)))))
        for folds in dealt
        for fold in folds
    ]
    dissent = [(fold, other) for fold, other in choices if other != chosen]
    scorer = Scorer.of(examples, metric)
    answers = [_held_out(vectors, examples, dealt[0]) for vectors in embeddings]
    contrasts = (contrast(a, answers[chosen], scorer.labels, scorer.groups) for a in answers)
    return Ranking(
        overall,
        list(map(scorer.score, answers)),
        [other for other, found in enumerate(contrasts) if found.is_better],
        dissent,
        {number: embeddings[number] for number in {chosen, *(other for _, other in dissent)}},
    )


def _without_repeats(rows: np.ndarray, table: Table, examples: Examples) -> np.ndarray:
    """Rows with the same text have the same vector, whatever their other columns hold."""
    same = examples.groups if examples.are_images else table.texts
    return np.array(sorted({str(same[row]).casefold(): row for row in rows}.values()))


def _held_out(vectors: np.ndarray, examples: Examples, folds: Sequence[Fold]) -> np.ndarray:
    method = target_only if len(examples.labelled) else source_only
    probe = Candidate("a linear model", "backbone", Recipe(method.__name__, method.Options()))
    counts = FeatureBlocks.of_kind(Table.of(len(vectors)), probe.features, vectors)
    trial = Fitter(examples, counts).cross_validate(probe, folds)
    calibration = calibrate(trial.scores, examples.labels[examples.scored], trial.is_calibrated)
    return calibration.answers(trial.scores)
