"""What `transferlab.compare` returns."""

from dataclasses import asdict, dataclass
from html import escape
from typing import Any

import pandas as pd

from transferlab.comparison.findings import Findings
from transferlab.comparison.shift import UnlabelledFindings
from transferlab.model.model import Model


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    """A table of rows has the index of the data frame that they came from, if they did."""

    findings: Findings | UnlabelledFindings
    """The scores, gains and sentences, under the keys of `transferlab compare --json`."""
    methods: pd.DataFrame
    """Each method's held-out score and loss, and its weight in the model."""
    predictions: pd.DataFrame
    """The recommended model's prediction for each labelled target row, while it was held out.
    With no target, the same as `unlabelled`."""
    model: Model
    unlabelled: pd.DataFrame | None = None
    """The model's prediction for each of the `unlabelled` rows."""
    label_first: pd.DataFrame | None = None
    """Those of them that are most worth labelling, in that order."""

    @property
    def verdict(self) -> str:
        """`helps`, `hurts`, `equivalent` or `inconclusive`; with no target, `unknown`."""
        return self.findings.verdict

    def to_dict(self) -> dict[str, Any]:
        """What `transferlab compare --json` prints."""
        return asdict(self.findings)

    def __repr__(self) -> str:
        table = self.methods.to_string(index=False, float_format="{:.4g}".format)
        return "\n".join([*self._lead, "", table, "", *self._small_print])

    def _repr_html_(self) -> str:
        table = self.methods.to_html(index=False, float_format="{:.4g}".format, na_rep="")
        lead, notes = (
            "".join(f"<p>{escape(line)}</p>" for line in lines)
            for lines in (self._lead, self._small_print)
        )
        return f"<div>{lead}{table}<small>{notes}</small></div>"

    @property
    def _lead(self) -> list[str]:
        if not (count := len(self.findings.label_first)):
            return self.findings.summary
        step = f"Label the {count} in `label_first`, add them to the target, and compare once more."
        return [*self.findings.summary, step]

    @property
    def _small_print(self) -> list[str]:
        return [*self.findings.data, *self.findings.notices]
