"""The tables of a comparison's report: its methods, its mistakes, its columns and its source."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from transferlab.comparison import explaining
from transferlab.comparison.curve import Curve
from transferlab.comparison.outcome import Outcome
from transferlab.comparison.prepared import PreparedData
from transferlab.comparison.scorer import Scorer
from transferlab.comparison.tabulating import method_columns
from transferlab.comparison.verdict import BackboneFindings
from transferlab.comparison.wording import plain
from transferlab.evaluation.metrics import Metric, MetricName, row_losses
from transferlab.model.inputs import TableInputs
from transferlab.model.model import Model
from transferlab.report.section import Section
from transferlab.report.tables import TextTable
from transferlab.studies.compare import figures

MOST_MISTAKES, MOST_COLUMNS, MOST_SOURCE_ROWS = 50, 15, 20


class Details:
    def __init__(
        self, prepared: PreparedData, outcome: Outcome, model: Model, metric: MetricName
    ) -> None:
        self._prepared, self._outcome, self._model = prepared, outcome, model
        self._examples, self._scorer = prepared.examples, Scorer.of(prepared.examples, metric)
        self._rounds = self._scorer.rounds(outcome.recommended.held_out)

    def add_to(self, section: Section, curves: Sequence[Curve]) -> None:
        tables, names = [self._methods(), self._columns()], self._examples.class_names
        if names:
            ours = figures.confusion(self._rounds)
            baseline = figures.confusion(self._scorer.rounds(self._outcome.baseline.held_out))
            tables.append(_class_table(names, ours, baseline))
            caption = "What the recommended model predicts for held-out rows."
            section.add_figure("confusion", figures.confusion_figure(names, ours), caption)
        else:
            caption = "What the recommended model predicts for held-out rows."
            section.add_figure("predictions", figures.scatter_figure(self._rounds[0]), caption)
        figure = figures.curve_figure(curves, self._scorer.metric.title)
        section.add_figure(
            "learning-curve", figure, "The score with fewer labels, to show what more might add."
        )
        tables.append(self._mistakes())
        if len(self._examples.source):
            tables += [self._shifts(), self._disagreements()]
        by_fold = [replace(table, folded=True) for table in section.tables]
        section.tables = [table for table in tables if table.rows or table.folded] + by_fold

    def _methods(self) -> TextTable:
        columns = method_columns(self._outcome, self._scorer)
        rows = [
            [str(name), *(_figure(value) for value in (score, loss)), f"{weight:.0%}", str(note)]
            for name, score, loss, weight, note in zip(*columns.values(), strict=True)
        ]
        titles = [
            "method",
            self._scorer.metric.title,
            "squared error",
            "weight in the model",
            "note",
        ]
        note = "On held-out rows. A method with `target-only` in its name ignores the source."
        return TextTable("methods", "The methods", titles, rows, note.replace("`", ""))

    def _columns(self) -> TextTable:
        effects = list(explaining.column_effects(self._prepared, self._model).items())
        rows = [[name, f"{share:.0%}"] for name, share in effects[:MOST_COLUMNS]]
        note = (
            "Each column's share in how far the predictions move when it is shuffled. This is "
            "what the model goes by, which need not be a cause."
        )
        return TextTable("columns", "Which columns matter", ["column", "share"], rows, note)

    def _shifts(self) -> TextTable:
        examples = self._examples
        old, new = (examples.labels[rows] for rows in (examples.source, examples.labelled))
        rows = [
            [f"class {name!r}", *(f"{np.mean(labels == n):.0%}" for labels in (old, new)), ""]
            for n, name in enumerate(examples.class_names)
        ] or [["the label", explaining.spread(old), explaining.spread(new), ""]]
        inputs = self._model.inputs
        dates = inputs.columns.dates if isinstance(inputs, TableInputs) else ()
        rows += [
            [shift.column, shift.source, shift.target, f"{shift.size:.2f}"]
            for shift in explaining.column_shifts(self._prepared, dates)[:MOST_COLUMNS]
        ]
        note = (
            "Numbers are the median, with the range of the middle 80%. A difference of 0 means "
            "alike, and 1 no overlap; with few target rows, up to 0.2 can be chance."
        )
        titles = ["what", "source", "target", "difference"]
        return TextTable("shifts", "How source and target differ", titles, rows, note)

    def _mistakes(self) -> TextTable:
        first = self._rounds[0]
        order = np.argsort(-row_losses(first.answers, first.labels), kind="stable")
        wrong = order[first.decisions[order] != first.labels[order]]
        rows = [
            self._row(self._examples.labelled[n], first.decisions[n]) for n in wrong[:MOST_MISTAKES]
        ]
        note = f"{len(rows)} of {len(wrong)}, the worst first. Each was held out of training."
        titles = ["where", "label", "predicted", "content"]
        return TextTable("mistakes", "Mistakes", titles, rows, note, folded=True)

    def _disagreements(self) -> TextTable:
        found = explaining.disagreeing_rows(
            self._prepared, self._model, self._scorer, MOST_SOURCE_ROWS
        )
        note = (
            "The least trusted of up to 3,000 source rows. They are often mislabelled, or follow a "
            "rule that no longer holds."
        )
        titles, rows = (
            ["where", "label", "expected", "content"],
            [self._row(*pair) for pair in found],
        )
        return TextTable(
            "trust", "Source rows that disagree with the target", titles, rows, note, True
        )

    def _row(self, row: int, answer: float) -> list[str]:
        examples, names = self._examples, self._examples.class_names
        labels = (names[int(v)] if names else f"{v:.6g}" for v in (examples.labels[row], answer))
        return [examples.place(row), *labels, self._prepared.table.excerpt(row)]


def backbone_tables(found: BackboneFindings | None, metric: Metric) -> list[TextTable]:
    if found is None:
        return []
    rows = [
        [one.name, f"{one.logme:.3f}", _figure(one.cross_validated_score)] for one in found.ranking
    ]
    note = (
        "A higher LogME is better, and the first is used. The score is that of a linear model on "
        "the backbone's vectors alone. Each fold of the other tables chose by its training rows."
    )
    titles = ["backbone", "LogME", f"cross-validated {metric.title}"]
    return [TextTable("backbones", "The backbones", titles, rows, note)]


def _figure(value: str | float) -> str:
    return "" if value != value else plain(float(value), 4)


def _class_table(names: Sequence[str], ours: np.ndarray, baseline: np.ndarray) -> TextTable:
    rows = [
        [
            name,
            f"{ours[row].sum():.0f}",
            f"{ours[row, row] / ours[:, row].sum():.2f}"
            if ours[:, row].any()
            else "never predicted",
            *(f"{counts[row, row] / counts[row].sum():.2f}" for counts in (ours, baseline)),
        ]
        for row, name in enumerate(names)
    ]
    columns = ["class", "labelled", "precision", "recall", "recall without transfer"]
    return TextTable("classes", "The recommended model, class by class", columns, rows)
