"""Fitted methods whose answers are averaged. A single method is a blend of one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from transferlab.features.kinds import FEATURES
from transferlab.model.inputs import Cases
from transferlab.model.recipe import Fitted
from transferlab.parts import Part

# The features of a million rows take gigabytes, and longer to make than those of each block.
ROWS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Calibration(Part):
    scale: float = 1.0
    shifts: np.ndarray | float = 0.0

    def answers(self, scores: np.ndarray) -> np.ndarray:
        """Each class's probability; or the predicted number, as it is."""
        if scores.shape[-1] == 1:
            return scores
        return np.asarray(softmax(self.scale * scores + self.shifts, axis=-1))


@dataclass(frozen=True)
class Member(Part):
    features: str
    fitted: Fitted
    calibration: Calibration
    weight: float


@dataclass(frozen=True)
class Blend(Part):
    members: Sequence[Member]
    least: float | None = None
    """No number is predicted below this."""

    def answers(self, cases: Cases) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities or numbers, and the rows that every member finds unfamiliar."""
        starts = range(0, len(cases.table), ROWS_AT_ONCE)
        blocks = [self._answers(cases, slice(start, start + ROWS_AT_ONCE)) for start in starts]
        answers, unfamiliar = map(np.concatenate, zip(*blocks, strict=True))
        return answers, unfamiliar

    def _answers(self, cases: Cases, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        total, unfamiliar, shared = np.zeros(()), np.ones((), bool), dict[int, np.ndarray]()
        originals = None if cases.originals is None else cases.originals.rows(rows)
        for member in self.members:
            kind, fitted = FEATURES[member.features], member.fitted
            table = cases.with_vectors(kind.vectors).rows(rows)
            if (source := fitted.source_model) and id(source) not in shared:
                counts = source.featuriser.count(table, kind.tokens)
                shared[id(source)] = source.scores(replace(counts, originals=originals))
            counts = replace(fitted.featuriser.count(table, kind.tokens), originals=originals)
            scores = fitted.scores(counts, shared.get(id(source)))
            total = total + member.weight * member.calibration.answers(scores)
            unfamiliar = unfamiliar & fitted.featuriser.unfamiliar(counts)
        return total if self.least is None else np.maximum(total, self.least), unfamiliar
