"""A user's examples, with each kind of features that some candidate runs on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from transferlab.comparison.candidate import Candidate
from transferlab.comparison.folds import Folding
from transferlab.comparison.ranking import Ranking
from transferlab.comparison.trial import Fitter, Trial
from transferlab.datasets.table import Table
from transferlab.datasets.user_files.examples import Examples
from transferlab.features.backbones.settings import Backbone
from transferlab.features.blocks import FeatureBlocks
from transferlab.features.kinds import FEATURES, Vectors
from transferlab.features.raw_inputs import RawInputs
from transferlab.model.inputs import Cases
from transferlab.progress import track


@dataclass(frozen=True)
class PreparedData:
    table: Table
    """For images, it has rows but no columns."""
    examples: Examples
    fitters: Mapping[str, Fitter]
    ranking: Ranking | None = None
    """If there were several backbones."""

    @classmethod
    def of(
        cls,
        table: Table,
        examples: Examples,
        candidates: Sequence[Candidate],
        vectors: Mapping[Vectors, np.ndarray],
        ranking: Ranking | None = None,
        originals: Sequence[RawInputs] = (),
    ) -> "PreparedData":
        kinds = {
            candidate.features: FEATURES[candidate.features].vectors for candidate in candidates
        }
        counts = {
            name: FeatureBlocks.of_kind(table, name, vectors[kind] if kind else None)
            for name, kind in kinds.items()
        }
        return cls.of_counts(table, examples, counts, ranking, originals)

    @classmethod
    def of_counts(
        cls,
        table: Table,
        examples: Examples,
        counts: Mapping[str, FeatureBlocks],
        ranking: Ranking | None,
        originals: Sequence[RawInputs] = (),
    ) -> "PreparedData":
        fitters = {name: Fitter(examples, found) for name, found in counts.items()}
        for name in fitters:
            if FEATURES[name].is_pretrained:
                fitters[name] = with_backbones(fitters[name], ranking, originals)
        return cls(table, examples, fitters, ranking)

    def backbone(self, backbones: Sequence[Backbone]) -> Backbone | None:
        """The one among those given whose vectors are in use."""
        return backbones[self.ranking.chosen if self.ranking else 0] if backbones else None

    def cross_validate(
        self,
        candidates: Sequence[Candidate],
        folding: Folding,
        seed: int,
        sample: Examples | None = None,
    ) -> dict[str, Trial]:
        """With `sample`, only the rows that have labels there take part."""
        folds = list(folding.deal(sample or self.examples, seed))
        return {
            candidate.name: self.fitters[candidate.features].cross_validate(candidate, folds)
            for candidate in track(candidates, "methods")
        }

    def cases(self, rows: np.ndarray) -> Cases:
        """Some of the examples, as a model takes them."""

        def vectors(kind: Vectors) -> np.ndarray:
            name = next(name for name in self.fitters if FEATURES[name].vectors == kind)
            return np.asarray(self.fitters[name].counts.vectors[rows])

        every = (fitter.counts.originals for fitter in self.fitters.values())
        originals = next((replace(one.rows(rows), kept=None) for one in every if one), None)
        return Cases(self.table.rows(rows), np.zeros(len(rows), bool), [], {}, vectors, originals)


def with_backbones(
    fitter: Fitter, ranking: Ranking | None, originals: Sequence[RawInputs]
) -> Fitter:
    """For pretrained features. If a method fine-tunes, there are `originals` for each backbone."""
    if originals:
        chosen = originals[ranking.chosen if ranking else 0]
        fitter = replace(fitter, counts=replace(fitter.counts, originals=chosen))
    return ranking.in_folds(fitter, originals) if ranking else fitter
