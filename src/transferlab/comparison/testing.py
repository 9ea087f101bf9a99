"""Scoring the finished model, once, on a test file that had no part in choosing it."""

from pathlib import Path
from typing import Any

import numpy as np

from transferlab.comparison.prepared import PreparedData
from transferlab.comparison.scorer import Scorer, interval
from transferlab.comparison.verdict import TestScore
from transferlab.datasets.table import Table
from transferlab.datasets.user_files.examples import class_numbers
from transferlab.datasets.user_files.layout import Layout
from transferlab.datasets.user_files.names import name_key
from transferlab.errors import TransferlabError
from transferlab.model.model import Model


def read_test_labels(
    given: Any, layout: Layout | None, class_names: list[str]
) -> tuple[Any, np.ndarray, np.ndarray]:
    """What to give the model, its rows' labels, and which rows have one. Images have no layout."""
    if layout is None:
        from transferlab.datasets.user_files.images import classes_in

        class_of, _ = classes_in(Path(given))
        keys, known = map(name_key, class_of.values()), list(map(name_key, class_names))
        labels = class_numbers(list(keys), known)
        return [Path(given) / path for path in class_of], labels, np.ones(len(labels), bool)
    from transferlab.datasets.user_files.new_rows import read_labels

    found = read_labels(given, layout, class_names, layout.encoding)
    if not found.has_label.any():
        raise TransferlabError(f"no row of the test file has a label in column {layout.label!r}")
    return given, found.values, found.has_label


def score_test(
    given: Any, layout: Layout | None, model: Model, scorer: Scorer, prepared: PreparedData
) -> tuple[TestScore, list[str]]:
    """The score, and what there is to say about the file."""
    rows, labels, used = read_test_labels(given, layout, model.class_names)
    cases = model.inputs.read(rows, layout.encoding if layout else None)
    answers, labels = model.assess(cases)[0], labels[used]
    answered = scorer.answered(answers[used], model.preferences, labels)
    if np.isnan(score := scorer.metric.score(answered)):
        raise TransferlabError(f"the test file needs two classes for {scorer.metric.title}")
    ends = interval(scorer.draws([answered], np.arange(len(labels))))
    notices = []
    if model.class_names and (strangers := int((labels < 0).sum())):
        notices.append(f"{strangers} test rows are of a class that the model lacks, and so missed.")
    if layout and (seen := _count_seen(cases.table.rows(used), prepared)):
        notices.append(f"{seen} test rows repeat training rows, which flatters the test score.")
    return TestScore(score, ends, scorer.trivial_score(labels), len(labels)), notices


def _count_seen(test: Table, prepared: PreparedData) -> int:
    """0 where most training rows recur too, since different cases then look alike."""
    rows = np.flatnonzero(prepared.examples.has_label).tolist()
    known = {_content(prepared.table, row) for row in rows}
    if len(known) < len(rows) / 2:
        return 0
    return sum(_content(test, row) in known for row in range(len(test)))


def _content(table: Table, row: int) -> int:
    return hash((table.texts[row], *table.levels(row), table.numbers[row].tobytes()))
