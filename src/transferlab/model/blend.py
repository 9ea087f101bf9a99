"""Fitted methods whose predictions are averaged. A single method is a blend of one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from transferlab.datasets.inputs import VectorInput
from transferlab.datasets.targets.target import Calibration
from transferlab.features.kinds import FEATURES
from transferlab.model.readers import Cases
from transferlab.model.recipe import Fitted
from transferlab.parts import Part

# The features of a million rows take gigabytes, and longer to make than those of each block.
ROWS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Member(Part):
    tag = "member"

    features: str
    fitted: Fitted
    calibration: Calibration
    weight: float


@dataclass(frozen=True)
class Blend(Part):
    tag = "blend"

    members: Sequence[Member]

    def predictions(
        self, cases: Cases, rows: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """For some of the cases, or all. Also those that every member finds unfamiliar."""
        starts = range(0, len(cases.table if rows is None else rows), ROWS_AT_ONCE)
        spans = (slice(start, start + ROWS_AT_ONCE) for start in starts)
        found = [self._predictions(cases, span if rows is None else rows[span]) for span in spans]
        predictions, unfamiliar = map(np.concatenate, zip(*found, strict=True))
        return predictions, unfamiliar

    def _predictions(self, cases: Cases, rows: slice | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        total, unfamiliar, shared = np.zeros(()), np.ones((), bool), dict[int, np.ndarray]()
        raw_inputs = None if cases.raw_inputs is None else cases.raw_inputs.rows(rows)
        plain = cases.table.rows(rows)
        for member in self.members:
            kind, fitted, table = FEATURES[member.features], member.fitted, plain
            if kind.vectors:
                table = plain.beside(VectorInput(cases.vectors(kind.vectors)[rows]))
            if (source := fitted.source_model) and id(source) not in shared:
                blocks = source.featuriser.blocks(table, kind.tokens)
                shared[id(source)] = source.scores(replace(blocks, raw_inputs=raw_inputs))
            blocks = replace(fitted.featuriser.blocks(table, kind.tokens), raw_inputs=raw_inputs)
            scores = fitted.scores(blocks, shared.get(id(source)))
            total = total + member.weight * member.calibration.predictions(scores)
            unfamiliar = unfamiliar & fitted.featuriser.unfamiliar(blocks)
        return total, unfamiliar
