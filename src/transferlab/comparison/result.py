"""What `transferlab.compare` returns."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from html import escape
from typing import TYPE_CHECKING, Any

from transferlab.comparison.outcome import Outcome
from transferlab.comparison.scorer import Scorer
from transferlab.comparison.tabulating import method_columns, row_columns
from transferlab.comparison.verdict import Findings
from transferlab.datasets.user_files.examples import Examples
from transferlab.model.model import Model

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class Result:
    findings: Findings
    """The scores, gains and sentences, under the keys of `transferlab compare --json`."""
    methods: pd.DataFrame
    """Each method's held-out score and loss, and its weight in the model."""
    predictions: pd.DataFrame
    """The recommended model's answer for each labelled target row, while it was held out.
    It has the index of a target that was a data frame."""
    model: Model

    @classmethod
    def of(
        cls, findings: Findings, outcome: Outcome, examples: Examples, model: Model, target: Any
    ) -> Result:
        import pandas as pd

        scorer = Scorer.of(examples, findings.metric)
        methods = pd.DataFrame(method_columns(outcome, scorer))
        index = examples.labelled
        if isinstance(target, pd.DataFrame):  # its first row is row 2, below the header
            index = target.index[examples.row_numbers[index] - 2]
        rows = pd.DataFrame(row_columns(outcome, scorer, examples, model.classes_), index)
        return cls(findings, methods, rows, model)

    @property
    def verdict(self) -> str:
        """`helps`, `hurts`, `equivalent` or `inconclusive`."""
        return self.findings.verdict

    def to_dict(self) -> dict[str, Any]:
        """What `transferlab compare --json` prints."""
        return asdict(self.findings)

    def __repr__(self) -> str:
        table = self.methods.to_string(index=False, float_format="{:.4g}".format)
        return "\n".join([*self.findings.summary, "", table, "", *self._small_print])

    def _repr_html_(self) -> str:
        table = self.methods.to_html(index=False, float_format="{:.4g}".format, na_rep="")
        lead, notes = (
            "".join(f"<p>{escape(line)}</p>" for line in lines)
            for lines in (self.findings.summary, self._small_print)
        )
        return f"<div>{lead}{table}<small>{notes}</small></div>"

    @property
    def _small_print(self) -> list[str]:
        return [*self.findings.data, *self.findings.notices]
