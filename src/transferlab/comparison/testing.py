"""Scoring the finished model, once, on a test file that had no part in choosing it."""

from pathlib import Path
from typing import Any

import numpy as np

from transferlab.comparison.cross_validation import HeldOutRows
from transferlab.comparison.findings import TestScore
from transferlab.comparison.scorer import Scorer, trivial_prediction
from transferlab.datasets.dataset import Dataset
from transferlab.datasets.decoding import white_level
from transferlab.datasets.image_files import ImageFiles
from transferlab.datasets.inputs import ImageInput
from transferlab.datasets.table import Table
from transferlab.datasets.user_files.layout import Layout
from transferlab.datasets.user_files.names import name_key
from transferlab.errors import TransferlabError
from transferlab.model.model import Model


def read_test_labels(
    given: Any, layout: Layout | None, dataset: Dataset
) -> tuple[Any, np.ndarray, np.ndarray]:
    """What to give the model, its rows' labels, and which rows have one. Images have no layout."""
    names = dataset.target.class_names or []
    if layout is None:
        from transferlab.datasets.user_files.images import class_numbers, classes_in

        class_of, _ = classes_in(Path(given))
        labels = class_numbers([*map(name_key, class_of.values())], [*map(name_key, names)])
        return [Path(given) / path for path in class_of], labels, np.ones(len(labels), bool)
    from transferlab.datasets.user_files.new_rows import read_labels

    # params.yaml lacks what reading measured, by which a stray −999 is told.
    layout = layout.model_copy(update={"columns": dataset.columns})
    found = read_labels(given, layout, dataset.target)
    if not found.has_label.any():
        raise TransferlabError(
            f"no row of the test file has a label in column {dataset.target.name!r}"
        )
    return given, found.values, found.has_label


def score_test(
    given: Any, layout: Layout | None, model: Model, scorer: Scorer, dataset: Dataset
) -> tuple[TestScore, list[str]]:
    """The score, and what there is to say about the file."""
    rows, labels, has_label = read_test_labels(given, layout, dataset)
    reading = model.reader.read(rows, layout.encoding if layout else None)
    labels, used = labels[has_label & ~reading.blank], has_label[~reading.blank]
    predictions, weights = model.assess(reading.cases)[0][used], np.ones(len(labels))
    if layout and layout.weight:
        from transferlab.datasets.user_files.new_rows import read_test_weights

        weights = read_test_weights(given, layout)[has_label & ~reading.blank]
    trivials = np.tile(trivial_prediction(dataset, scorer.name), (len(labels), 1))
    on_test = Scorer(
        scorer.target, scorer.name, HeldOutRows.once(len(labels)), labels, weights, trivials
    )
    if np.isnan(score := on_test.score(predictions, model.target)):
        raise TransferlabError(f"the test file needs two classes for {scorer.metric.title}")
    ends, notices = on_test.around(score, predictions, model.target), []
    if strangers := int((~model.target.is_known(labels)).sum()):
        notices.append(f"{strangers} test rows are of a class that the model lacks, and so missed.")
    test, unit = reading.cases.table.rows(used) if layout else rows, dataset.unit
    if seen := count_seen(test, labels, dataset, layout):
        notices.append(f"{seen} test {unit} repeat training {unit}, which flatters the test score.")
    return TestScore(score, ends, on_test.trivial_score, len(labels)), notices


def count_seen(
    test: Table | list[Path], labels: np.ndarray, dataset: Dataset, layout: Layout | None
) -> int:
    """The test rows or images that are copies of labelled ones, by the rule of the folds."""
    if isinstance(test, Table):
        from transferlab.datasets.user_files.repeats import repeats_training_rows

        assert layout
        return int(repeats_training_rows(test, labels, dataset, layout).sum())
    known = dataset.table.rows(dataset.has_label).images
    assert known is not None
    whites = np.r_[known.whites, np.full(len(test), white_level(test))]
    groups = ImageInput(ImageFiles.of([*known.paths, *test], whites)).copies()
    return int(np.isin(groups[len(known) :], groups[: len(known)]).sum())
