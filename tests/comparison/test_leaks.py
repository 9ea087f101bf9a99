"""Columns that give the label away, and columns whose effect only the source shows."""

import numpy as np
import pandas as pd
import pytest

import transferlab
from transferlab.comparison.leaks import find_leaks
from transferlab.datasets.user_files.tables import read_tables

RANDOM = np.random.default_rng(0)
SCORE, NOISE = RANDOM.normal(size=(2, 120)).round(3)
CLASSES = np.where(SCORE > 0, "left", "stayed")


@pytest.fixture(autouse=True)
def same_draws_in_any_order():
    RANDOM.bit_generator.state = np.random.default_rng(1).bit_generator.state


def leaks_in(columns, label=CLASSES, **settings):
    _, dataset = read_tables(columns | {"y": label}, label="y", **settings)
    metric = dataset.target.default_metric(dataset.labels)
    return [leak.column for leak in find_leaks(dataset, dataset.target, metric)]


@pytest.mark.parametrize(
    ("column", "label"),
    [
        (SCORE, CLASSES),
        (np.where(SCORE > 0, 50 * SCORE, 0), CLASSES),
        (np.where(SCORE > 0, np.where(NOISE > 0, "closed", "gone"), "open"), CLASSES),
        (np.datetime64("2026-01-01") + np.argsort(np.argsort(SCORE)), CLASSES),
        (np.exp(SCORE), SCORE + 0.05 * NOISE),
    ],
)
def test_a_column_that_predicts_almost_perfectly_is_found(column, label):
    assert leaks_in({"x": column.astype(str), "noise": NOISE}, label) == ["x"]


def test_a_merely_good_column_is_no_leak():
    columns = {"x": SCORE + 0.4 * NOISE, "noise": NOISE}
    assert leaks_in(columns) == leaks_in(columns, SCORE) == []


def test_an_only_column_and_a_text_are_no_leaks():
    texts = [f"customer {n} wrote that they {word}" for n, word in enumerate(CLASSES)]
    assert leaks_in({"x": SCORE}) == leaks_in({"text": texts, "noise": NOISE}) == []


def test_a_column_that_only_knows_the_groups_is_no_leak():
    columns = {"who": np.arange(120) // 4, "height": NOISE[:30].repeat(4), "noise": SCORE}
    assert leaks_in(columns, CLASSES[:30].repeat(4)) == ["height", "who"]
    assert leaks_in(columns, CLASSES[:30].repeat(4), group="who") == []


def test_among_many_columns_none_fits_a_few_labels_by_chance():
    columns = {f"x{n}": RANDOM.normal(size=10) for n in range(1000)}
    assert leaks_in(columns, ["a", "b"] * 5) == []


def test_the_verdict_begins_with_a_leak():
    found = transferlab.compare({"refund": SCORE, "age": NOISE, "y": CLASSES}, label="y").to_dict()
    assert [leak["column"] for leak in found["leaks"]] == ["refund"]
    assert found["leaks"][0]["score"] > 0.97
    assert found["summary"][0].startswith("The column 'refund' alone predicts the label almost")


def test_a_source_that_helps_brings_the_effect_of_a_column_that_only_it_varies():
    def orders(count, speeds):
        rows = pd.DataFrame(RANDOM.normal(size=(count, 8)).round(2), columns=list("abcdefgh"))
        speed = RANDOM.choice(speeds, count)
        fee = rows.sum(axis=1) + 6 * (speed == "express") + RANDOM.normal(0, 1, count)
        return rows.assign(speed=speed, fee=fee)

    target, source = orders(20, ["normal"]), orders(600, ["normal", "express"])
    model, new = transferlab.compare(target, source=source, label="fee").model, source[:50]
    normal, express = (model.predict(new.assign(speed=one)) for one in ("normal", "express"))
    assert np.mean(express - normal) == pytest.approx(6, rel=0.3)
