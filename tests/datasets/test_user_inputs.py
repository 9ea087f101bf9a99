"""Made-up files of the kinds that are easily misread."""

from pathlib import Path

import numpy as np
import pytest

from tests.support.user_files import numbers_of
from transferlab.datasets.user_files.new_rows import read_new_rows
from transferlab.datasets.user_files.tables import read_tables
from transferlab.errors import TransferlabError

INPUTS = Path(__file__).parent / "inputs"


def read(name, label):
    return read_tables(INPUTS / name, label=label)


def line(table, dataset, name, at):
    return np.polyval(np.polyfit(numbers_of(table, name), dataset.labels, 1), at)


def test_a_blank_row_keeps_its_place():
    new = read_new_rows(INPUTS / "houses-blank-row.csv", read("houses.csv", "price")[0].columns)
    assert new.blank.tolist() == [False, True, False]
    np.testing.assert_array_equal(new.table.numbers, [[1500, 0.05], [2500, 0.05]])
    assert new.table.levels(0) == ["garden=true", "zone=01"]


@pytest.mark.parametrize(
    ("name", "label"), [("rare-flags.csv", "fraud"), ("index-like-names.csv", "team")]
)
def test_rare_flags_and_measures_with_names_like_identifiers_are_kept(name, label):
    assert read(name, label)[0].columns.left_out == []


def test_a_total_above_a_footnote_is_skipped():
    _, dataset = read("total-and-footnote.csv", "price")
    table = dataset.table
    assert len(table) == 40
    np.testing.assert_allclose(line(table, dataset, "area", [25, 75]), [750, 2250], rtol=0.01)


def test_an_ordinary_last_row_is_kept():
    assert read("not-a-total.csv", "price")[1].labels[40] == 1234.5


def test_dots_beside_whole_amounts_group_thousands():
    _, dataset = read("dot-thousands.tsv", "rent")
    table = dataset.table
    assert dataset.labels[:3].tolist() == [411, 1593, 1284]
    assert line(table, dataset, "area", 190) == pytest.approx(1900, abs=10)


@pytest.mark.parametrize(
    ("name", "values"),
    [("units.csv", [55.7, 33.1, 69.5]), ("unknown-numbers.csv", [np.nan, np.nan, 2085.76])],
)
def test_units_and_unknowns_leave_a_column_numeric(name, values):
    np.testing.assert_array_equal(numbers_of(read(name, "team")[1].table, "x")[:3], values)


@pytest.mark.parametrize(
    ("name", "label", "classes"),
    [
        ("class-codes.csv", "team", ["101", "102", "103"]),
        ("stepped-prices.csv", "price", []),
        ("windows-1251.csv", "team", ["сбой", "счёт", "цена"]),
    ],
)
def test_classes(name, label, classes):
    assert (read(name, label)[1].target.class_names or []) == classes


@pytest.mark.parametrize("label", ["billing", "sales", "team", None])
def test_a_missing_header_is_named_and_no_cell_is_shown(label):
    with pytest.raises(TransferlabError, match="the header is missing") as caught:
        read("no-header.tsv", label)
    assert "refund" not in str(caught.value)
