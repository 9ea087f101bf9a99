"""The tables of a report on unlabelled rows: which to label, and how they have shifted."""

from pathlib import Path

from transferlab.comparison.prepared import PreparedData
from transferlab.comparison.tabulating import source_columns
from transferlab.comparison.unlabelled.adapting import SourceScores
from transferlab.comparison.unlabelled.new_rows import PREDICTIONS, NewRows
from transferlab.comparison.unlabelled.sentences import HARDER_THAN_MOST
from transferlab.comparison.unlabelled.shift import DomainShift
from transferlab.comparison.wording import plain
from transferlab.model.model import Model
from transferlab.report.predictions import write_predictions
from transferlab.report.section import Section
from transferlab.report.tables import TextTable


def add_new_rows(
    section: Section, folder: Path, prepared: PreparedData, new: NewRows, model: Model
) -> None:
    (folder / PREDICTIONS).parent.mkdir(exist_ok=True)
    with (folder / PREDICTIONS).open("w", encoding="utf-8", newline="") as stream:
        write_predictions(new.predictions, stream, bool(model.class_names))
    chosen, unit = new.predictions.loc[new.label_first], prepared.examples.unit
    answers = (found if model.class_names else plain(found, 4) for found in chosen.prediction)
    rows = [
        [*_shown(prepared, row), answer] for row, answer in zip(chosen.index, answers, strict=True)
    ]
    note = (
        f"Uncertain, and spread over the unlabelled {unit}; the most useful first. Once they have "
        f"labels, give them to compare as --target. {HARDER_THAN_MOST} Every prediction is in "
        f"{PREDICTIONS}."
    )
    titles = [*_titles(prepared), "predicted"]
    table = TextTable("label-first", f"The {unit} to label first", titles, rows, note)
    section.tables.insert(0, table)


def _titles(prepared: PreparedData) -> list[str]:
    return ["path"] if prepared.examples.are_images else ["row", "content"]


def _shown(prepared: PreparedData, row: int) -> list[str]:
    place = str(prepared.examples.number_or_path(row))
    return [place] if prepared.examples.are_images else [place, prepared.table.excerpt(row)]


def shift_tables(prepared: PreparedData, shift: DomainShift) -> list[TextTable]:
    examples = prepared.examples
    row_at = {examples.number_or_path(row): row for row in examples.new.tolist()}
    tables = [
        TextTable(
            "shifts",
            "The columns that differ",
            ["column", "source", "new data", "difference"],
            [[one.column, one.source, one.target, f"{one.size:.2f}"] for one in shift.columns],
            "Numbers are the median, with the range of the middle 80%. A difference of 0 means "
            "alike, and 1 no overlap.",
        ),
        TextTable(
            "class-shares",
            "The classes' shares",
            ["class", "source", "if classes look the same", "if the rule is the same", "predicted"],
            [
                [
                    one.name,
                    *(f"{share:.0%}" for share in (one.source, *one.estimates, one.predicted)),
                ]
                for one in shift.class_shares
            ],
            "The first estimate holds if each class looks as it does in the source; "
            "the second, if the label follows from a row as it does there. Neither need be so.",
        ),
        TextTable(
            "unlike",
            f"The {examples.unit} least like the source",
            _titles(prepared),
            [_shown(prepared, row_at[place]) for place in shift.unlike_rows],
            f"Further from the source than 99% of its own {examples.unit} are from the rest of it. "
            "Of large sets, a sample is looked at.",
            folded=True,
        ),
    ]
    return [table for table in tables if table.rows]


def methods_table(scores: SourceScores, chosen: str) -> TextTable:
    rows = [
        [str(name), plain(float(score), 4), plain(float(loss), 4), "chosen" * bool(weight)]
        for name, score, loss, weight in zip(*source_columns(scores, chosen).values(), strict=True)
    ]
    titles = ["method", f"{scores.scorer.metric.title} on the source", "squared error", "note"]
    note = (
        "Each method's features and learner, cross-validated on the source before any adapting. "
        "These are not scores on the new data."
    )
    return TextTable("methods", "The methods, on the source", titles, rows, note)
