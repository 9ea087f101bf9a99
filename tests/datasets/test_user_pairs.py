"""One column in two files: what training decided, and how other files are held to it."""

import numpy as np
import pandas as pd
import pytest

from tests.support.user_files import as_text, beside_noise, numbers_of, read_columns, saved
from transferlab.datasets.user_files.layout import Columns
from transferlab.datasets.user_files.new_rows import read_new_rows
from transferlab.datasets.user_files.tables import read_tables
from transferlab.errors import TransferlabError

RANDOM = np.random.default_rng(0)
WHOLE = RANDOM.integers(2, 60, 40).tolist()
DAYS = pd.date_range("2024-01-05", periods=40, freq="9D")
WRITTEN = {
    "whole": WHOLE,
    "percent": [f"{n}%" for n in WHOLE],
    "fraction": [n / 100 for n in WHOLE],
    "minutes": [f"{n} min" for n in WHOLE],
    "parts": [f"0h {n}m" for n in WHOLE],
    "ones": [n % 2 for n in WHOLE],
    "booleans": [bool(n % 2) for n in WHOLE],
    "yes": [["no", "yes"][n % 2] for n in WHOLE],
    "german": [["FALSCH", "WAHR"][n % 2] for n in WHOLE],
    "iso": DAYS.strftime("%Y-%m-%d").tolist(),
    "serial": (DAYS - pd.Timestamp("1899-12-30")).days.tolist(),
}
AGREE = [
    ("percent", "fraction"),
    ("minutes", "parts"),
    ("ones", "booleans"),
    ("ones", "yes"),
    ("booleans", "yes"),
    ("booleans", "german"),
]


def both_ways(pairs):
    return [*pairs, *(pair[::-1] for pair in pairs)]


def read_as(role, first, second):
    """The rows of the column `x` in two files, the second of which has this role."""
    target, other = (beside_noise({"x": WRITTEN[form]}) for form in (first, second))
    given = {"sources": [other]} if role == "source" else {"unlabelled": other}
    table = read_tables(target, label="team", **given)[1].table
    rows = [(table.levels(row), table.numbers[row].round(9).tolist()) for row in range(len(table))]
    return rows[:40], rows[40:]


@pytest.mark.parametrize("role", ["source", "unlabelled"])
@pytest.mark.parametrize(("first", "second"), [*both_ways(AGREE), ("iso", "serial")])
def test_two_ways_to_write_a_value_agree(role, first, second):
    one, other = read_as(role, first, second)
    assert one == other


@pytest.mark.parametrize("role", ["source", "unlabelled"])
@pytest.mark.parametrize(("first", "second"), both_ways([("whole", "percent"), ("whole", "parts")]))
def test_two_scales_are_refused(role, first, second):
    with pytest.raises(TransferlabError, match="another unit than the training rows"):
        read_as(role, first, second)


def test_written_dates_show_what_serial_numbers_are_but_only_in_training():
    one, other = read_as("source", "serial", "iso")
    assert one == other
    with pytest.raises(TransferlabError, match="'2024-01-05' is not a number"):
        read_as("unlabelled", "serial", "iso")


def test_a_percentage_that_could_be_either_scale_is_refused():
    columns = read_columns({"x": WRITTEN["fraction"]})[0].columns
    with pytest.raises(TransferlabError, match=r"'0\.4%' is in another unit"):
        read_new_rows({"x": "0.4%", "noise": 0}, columns)


def test_a_class_may_be_true_in_one_file_and_1_in_another():
    target, source = (beside_noise({"team": WRITTEN[form]}) for form in ("booleans", "ones"))
    labels = read_tables(target, [source], label="team")[1].labels
    assert labels[:40].tolist() == labels[40:].tolist() == WRITTEN["ones"]


def test_letters_that_only_resemble_flags_stay_apart():
    target = beside_noise({"x": ["n", "s", "t"] * 4})
    table = read_tables(target, [beside_noise({"x": [0, 1] * 2})], label="team")[1].table
    assert table.levels(12) == ["x=0"]


@pytest.mark.parametrize(
    ("training", "cell", "others"),
    [
        ([n / 8 for n in WHOLE], "1.250", ["2,75", "3,5"]),
        ([f"{n * 397:,}" if n % 2 else f"{n}.5" for n in WHOLE], "1,250", ["2,75", "3,5"]),
        ([f"{n},5" for n in WHOLE], "1.250 €", ["2.75 €", "3.5 €"]),
        (DAYS.strftime("%d/%m/%Y"), "02/11/2024", ["11/25/2024"]),
        (DAYS.strftime("%m/%d/%Y"), "02/11/2024", ["25.11.2024"]),
    ],
)
def test_no_other_row_or_column_changes_how_a_cell_is_read(training, cell, others):
    columns = read_columns({"x": training})[0].columns
    alone = read_new_rows({"x": cell, "noise": 0}, columns).table.numbers
    beside = read_new_rows({"x": cell, "noise": 0, "unknown": others[0]}, columns).table.numbers
    np.testing.assert_array_equal(beside, alone)
    with pytest.raises(TransferlabError, match=r"row 2, column 'x'.*could have"):
        read_new_rows({"x": [cell, *others], "noise": [0] * (1 + len(others))}, columns)


def test_a_file_with_semicolons_may_have_its_own_decimal_mark(tmp_path):
    columns = read_columns({"x": [n / 8 for n in WHOLE]})[0].columns
    path = saved(tmp_path, "t.csv", "x;noise\n1,125;0\n2,5;0\n")
    assert numbers_of(read_new_rows(path, columns).table, "x").tolist() == [1.125, 2.5]


def test_a_stray_cell_in_new_rows_is_missing_and_named():
    columns = read_columns({"x": WHOLE})[0].columns
    new = read_new_rows({"x": [5, "3 - 4", 7], "noise": [0] * 3}, columns)
    np.testing.assert_array_equal(numbers_of(new.table, "x"), [5, np.nan, 7])
    assert new.misread.tolist() == [False, True, False]
    assert new.notices == ["the input: in 'x', '3 - 4' counts as missing (row 3)."]


def test_a_used_column_that_is_empty_in_new_rows_is_named():
    columns = read_columns({"x": WHOLE})[0].columns
    (notice,) = read_new_rows({"x": [None] * 3, "noise": [0] * 3}, columns).notices
    assert "has nothing in 'x'" in notice


@pytest.mark.parametrize("encodings", both_ways([("utf-8", "cp1252")]))
def test_a_unit_is_the_same_in_a_code_page_that_was_guessed_wrongly(tmp_path, encodings):
    prices = RANDOM.uniform(100, 900, 150).round(2)
    rows = [["Revenue", "Churn"], *([f"£{price:.2f}", n % 2] for n, price in enumerate(prices))]
    one, other = (saved(tmp_path, f"{e}.csv", as_text(rows).encode(e)) for e in encodings)
    columns = read_tables(one, label="Churn")[0].columns
    assert read_new_rows(other, columns).table.numbers[:, 0].tolist() == prices.tolist()
    lone = saved(tmp_path, "lone.csv", as_text(rows[:2]).encode(encodings[1]))
    assert read_new_rows(lone, columns).table.numbers.tolist() == [[prices[0]]]


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([*WHOLE, -999, -999], [-999]),
        ([*(n * 1000 for n in WHOLE), -99], [-99]),
        ([*(n - 30 for n in WHOLE), -200, -200], [-200]),
        ([*WHOLE, *[999] * 400], [999]),
        ([*WHOLE, 998, 999, 999, -9999, -9999], [-9999, 998, 999]),
        ([*WHOLE, 99, 99], []),
        ([*WHOLE, 999], []),
        ([*WHOLE, -1, -1, 0], []),
        ([*WHOLE, 5000, 5000], []),
        ([*(n + 500 for n in WHOLE), 0, 0, 0], []),
        ([9, 19, 29, 99] * 10, []),
        ([*(n * 100 - 300 for n in WHOLE), -999, -999], [-999]),
        ([0, 1] * 20 + [-9, -9], [-9]),
        ([*(np.log(n) for n in WHOLE), *[np.log(1e-10)] * 5], []),
    ],
)
def test_a_code_that_recurs_far_outside_is_missing(values, codes):
    layout, dataset = read_columns({"x": values})
    table = dataset.table
    expected = np.where(np.isin(values, codes), np.nan, values)
    np.testing.assert_array_equal(numbers_of(table, "x"), expected)
    new = read_new_rows({"x": values[-1], "noise": 0}, layout.columns).table
    np.testing.assert_array_equal(numbers_of(new, "x"), expected[-1])


@pytest.mark.parametrize("frequency", ["D", "W", "M", "Q"])
def test_periods_are_dates_however_they_are_saved(tmp_path, frequency):
    periods = pd.period_range("2021-01-01", periods=20, freq=frequency)
    frame = pd.DataFrame({"when": periods, "team": ["a", "b"] * 10})
    frame.to_parquet(tmp_path / "t.parquet")
    frame.to_csv(tmp_path / "t.csv", index=False)
    days = (periods.start_time - pd.Timestamp(0)).days.tolist()
    for given in (frame, tmp_path / "t.parquet", tmp_path / "t.csv"):
        assert read_tables(given, label="team")[1].table.numbers[:, 0].tolist() == days


def test_letters_before_whole_numbers_are_a_code_unless_the_label_follows_them():
    amounts = RANDOM.permutation(900)[:60] + 100
    for label, numbers in ((amounts + RANDOM.normal(0, 50, 60), ["x"]), (RANDOM.random(60), [])):
        layout, dataset = read_columns({"x": [f"Q{n}" for n in amounts], "y": label}, "y")
        table = dataset.table
        assert layout.columns.numbers == ["noise", *numbers]
        assert not numbers or numbers_of(table, "x").tolist() == amounts.tolist()


def test_many_codes_are_classes_under_such_a_name():
    codes = RANDOM.integers(1000, 1045, 60)
    assert read_columns({"category": codes}, "category")[0].task == "classification"
    assert read_columns({"category": [*codes] * 2})[0].columns.categories == ["category"]
    assert read_columns({"label": RANDOM.integers(9000, size=60)}, "label")[0].task == "regression"


@pytest.mark.parametrize("last", ["#4512 my card is gone", "Note: it broke", "* help", "???"])
def test_a_last_row_that_could_be_a_text_is_predicted(tmp_path, last):
    rows = [["text", "team"], *([f"the order {n} is very late", "ab"[n % 2]] for n in range(9))]
    columns = read_tables(saved(tmp_path, "t.csv", as_text(rows)), label="team")[0].columns
    path = saved(tmp_path, "new.csv", as_text([*rows, [last, ""]]))
    assert read_new_rows(path, columns).table.texts[-1] == last
    assert read_tables(tmp_path / "t.csv", unlabelled=path, label="team")[1].table.texts[-1] == last


def test_a_code_that_one_column_shows_is_missing_in_the_others():
    columns = {
        "small": [*WHOLE, -200, -200],
        "large": [*(n * 40 for n in WHOLE), -200, -200],
        "signed": [*(n * 7 - 200 for n in WHOLE), -200, -200],
    }
    _, dataset = read_columns(columns, "large")
    table = dataset.table
    assert dataset.has_label.tolist() == [True] * 40 + [False] * 2
    assert numbers_of(table, "signed")[-1] == -200


def test_a_code_that_only_new_rows_have_is_missing():
    columns = read_columns({"x": WHOLE, "debt": [-50 * n for n in WHOLE]})[0].columns
    new = read_new_rows({"x": -999, "debt": -999, "noise": 0}, columns)
    assert np.isnan(numbers_of(new.table, "x"))
    assert numbers_of(new.table, "debt") == -999
    assert "'-999' counts as missing" in new.notices[0]


def test_a_code_is_no_class_and_has_no_say_in_the_task():
    dataset = read_columns({"y": [*WRITTEN["ones"], -999, -999]}, "y")[1]
    assert (dataset.target.class_names, dataset.has_label.sum()) == (["0", "1"], 40)
    assert "'-999' counts as missing" in dataset.notices[0]
    grades = [3, 4, 5, 6, 7, 8] * 7
    assert read_columns({"quality": [*grades, -999, -999]}, "quality")[0].task == "regression"


def test_a_label_is_not_cut_off_where_its_unit_changes():
    prices = [*(f"{n} Lac" for n in WHOLE), "1.2 Cr", "1.1 Cr", "1.5 Cr"]
    with pytest.raises(TransferlabError, match=r"'1\.2 Cr' is in another unit"):
        read_columns({"price": prices}, "price")
    assert read_columns({"price": prices[:-2]}, "price")[1].has_label.sum() == 40


@pytest.mark.parametrize("odd", ["900 - 1100", "2 acres"])
def test_a_lone_row_may_be_as_odd_as_training_rows_were(odd):
    columns = read_columns({"x": [*WHOLE, "30 - 40"]})[0].columns
    new = read_new_rows({"x": odd, "noise": 0}, columns)
    assert np.isnan(numbers_of(new.table, "x"))
    assert new.misread.tolist() == [True]
    for training, count in ((columns, 3), (read_columns({"x": WHOLE})[0].columns, 1)):
        with pytest.raises(TransferlabError, match=odd):
            read_new_rows({"x": [odd] * count, "noise": [0] * count}, training)


@pytest.mark.parametrize(("cell", "value"), [("40%", 0.4), ("55.7 kg", 55.7), ("9:30", 9.5)])
def test_a_model_of_the_last_release_reads_a_unit_as_it_did(cell, value):
    columns = Columns.model_validate_json('{"numbers": ["x"], "notations": {}}')
    assert read_new_rows([cell], columns).table.numbers.tolist() == [[value]]


@pytest.mark.parametrize(
    "name", ["students_per_class", "days_in_queue", "num_in_group", "red_channel", "age_group"]
)
def test_a_quantity_stays_one_though_its_name_ends_like_a_class(name):
    assert name in read_columns({name: WHOLE * 3})[0].columns.numbers


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("branch", RANDOM.integers(900, size=60).tolist(), "numbers"),
        ("dependents", [*"0012" * 24, *["3+"] * 4], "categories"),
        ("disk", [*["128GB", "256GB", "512GB"] * 30, *["1TB"] * 3], "categories"),
        ("plot", ["<= 1/4 acre", "> 1/4 acre"] * 9, "categories"),
        ("rooms", [*"1234" * 24, "3o"], "numbers"),
        ("stock_code", [*(str(n + 20_000) for n in WHOLE * 3), "85123A", "POST"], "categories"),
    ],
)
def test_what_recurs_among_codes_or_a_few_numbers_is_a_level(name, cells, kind):
    assert name in getattr(read_columns({name: cells})[0].columns, kind)


@pytest.mark.parametrize(("name", "form"), [("image", "{}_left"), ("x", "{}-A"), ("id", "{}.jpg")])
def test_a_suffix_does_not_make_an_identifier_a_quantity(name, form):
    sorted_by_class = {name: [form.format(n) for n in range(1000, 1060)], "team": sorted("ab" * 30)}
    assert [entry.column for entry in read_columns(sorted_by_class)[0].columns.left_out] == [name]


def test_numbers_that_are_many_in_a_column_of_words_are_levels():
    table = read_columns({"x": ["*"] * 76 + ["0", "1"] * 10 + ["7", "1.5"]})[1].table
    assert table.levels(97) == ["x=1.5"]


def test_texts_are_not_taken_for_units_or_titles(tmp_path):
    header, texts = ["text", "team"], ["(no subject)", *(f"order {n} is late" for n in range(8))]
    rows = [[text, ""] for text in texts]
    joined = [header, *rows[:3], [], *rows[3:6], header, *rows[6:]]
    new = read_new_rows(saved(tmp_path, "t.csv", as_text(joined)), Columns(text=["text"]))
    assert new.table.texts == texts


def test_a_rule_below_new_rows_is_no_category(tmp_path):
    path = saved(tmp_path, "t.csv", "city,area\n" + "Nice,5\nLyon,7\n" * 3 + "=====,\n")
    new = read_new_rows(path, Columns(categories=["city"], numbers=["area"]))
    assert new.blank.tolist() == [False] * 6 + [True]


@pytest.mark.parametrize("units", [["kg", ""], ["[kg]", "-"], ["-", "-"]])
def test_a_first_row_of_units_is_skipped(tmp_path, units):
    rows = [["mass", "team"], units, *([n, "ab"[n % 2]] for n in WHOLE)]
    _, dataset = read_tables(saved(tmp_path, "t.csv", as_text(rows)), label="team")
    table = dataset.table
    assert (len(table), dataset.target.class_names) == (40, ["a", "b"])
