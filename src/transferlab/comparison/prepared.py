"""A user's examples, with each kind of features that some candidate runs on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from transferlab.comparison.candidate import Candidate
from transferlab.comparison.folds import Folding, in_class_order
from transferlab.comparison.trial import Fitter, Trial
from transferlab.datasets.table import Table
from transferlab.datasets.user_files.examples import Examples
from transferlab.evaluation.splits import generator
from transferlab.features.counts import Counts
from transferlab.features.kinds import FEATURES, Vectors
from transferlab.features.pretrained import Pretrained
from transferlab.model.inputs import Cases
from transferlab.progress import track


@dataclass(frozen=True)
class PreparedData:
    table: Table
    """For images, it has rows but no columns."""
    examples: Examples
    fitters: Mapping[str, Fitter]

    @classmethod
    def of(
        cls,
        table: Table,
        examples: Examples,
        candidates: Sequence[Candidate],
        vectors: Mapping[Vectors, np.ndarray],
    ) -> "PreparedData":
        kinds = {
            candidate.features: FEATURES[candidate.features].vectors for candidate in candidates
        }
        fitters = {
            name: Fitter(examples, Counts.of_kind(table, name, vectors[kind] if kind else None))
            for name, kind in kinds.items()
        }
        return cls(table, examples, fitters)

    def cross_validate(
        self, candidates: Sequence[Candidate], folding: Folding, seed: int
    ) -> dict[str, Trial]:
        folds = list(folding.deal(self.examples, seed))
        return {
            candidate.name: self.fitters[candidate.features].cross_validate(candidate, folds)
            for candidate in track(candidates, "methods")
        }

    def cases(self, rows: np.ndarray) -> Cases:
        """Some of the examples, as a model takes them."""

        def vectors(kind: Vectors) -> np.ndarray:
            name = next(name for name in self.fitters if FEATURES[name].vectors == kind)
            return np.asarray(self.fitters[name].counts.vectors[rows])

        return Cases(self.table.rows(rows), np.zeros(len(rows), bool), [], {}, vectors)


def embed_texts(
    table: Table, examples: Examples, backbone: Pretrained, characters: int, device: str = "cpu"
) -> np.ndarray:
    """Every labelled target row, and other rows at random up to so many characters; else NaN."""
    random, lengths = generator("embedded rows"), np.array(list(map(len, table.texts)))
    source = in_class_order(examples, examples.source, random)
    spare = random.permutation(examples.unlabelled)
    # Unlabelled rows only serve one method, and so get a smaller part.
    limits = (source, characters), (spare, characters // 4)
    taken = (rows[lengths[rows].cumsum() <= limit] for rows, limit in limits)
    rows = np.concatenate([examples.labelled, *taken])
    found = backbone.embed_texts([table.texts[row] for row in rows], device)
    return scattered(found, rows, len(table))


def scattered(vectors: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    every = np.full((count, vectors.shape[1]), np.nan, vectors.dtype)
    every[rows] = vectors
    return every
