"""The model's answers for the `--unlabelled` rows, and which of them to label first."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from transferlab.comparison.prepared import PreparedData
from transferlab.comparison.unlabelled.label_first import label_first
from transferlab.comparison.unlabelled.space import Space
from transferlab.model.model import Model

if TYPE_CHECKING:
    import pandas as pd

PREDICTIONS = "tables/predictions.csv"
"""Where a study publishes them."""


@dataclass(frozen=True)
class NewRows:
    answers: np.ndarray
    predictions: pd.DataFrame
    """As `predict` gives them, after each one's `row` or `path`. Its index numbers the examples."""
    label_first: np.ndarray
    space: Space

    @classmethod
    def of(
        cls, prepared: PreparedData, model: Model, unadapted: np.ndarray | None = None
    ) -> NewRows | None:
        """A row is also in doubt where the model's answer is not the `unadapted` one."""
        examples = prepared.examples
        if not len(rows := examples.new):
            return None
        cases = prepared.cases(rows)
        answers, unsure = model.assess(cases)
        predictions = model.tabulate(cases, answers, unsure).set_index(rows)
        places = list(map(examples.number_or_path, rows.tolist()))
        predictions.insert(0, "path" if examples.are_images else "row", places)
        space = Space.of(prepared, model.blend.members[0].features)
        both = answers if unadapted is None else (answers + unadapted) / 2
        return cls(answers, predictions, label_first(prepared, space, both), space)

    @property
    def places_to_label(self) -> list[int | str]:
        return list(self.predictions.loc[self.label_first].iloc[:, 0].tolist())
