"""Which rows are cases: headers, blank rows, totals and notes."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tests.support.user_files import as_text, as_workbook, saved
from transferlab.datasets.targets.number import NumberTarget
from transferlab.datasets.user_files.layout import Columns, Layout
from transferlab.datasets.user_files.new_rows import read_labels, read_new_rows
from transferlab.datasets.user_files.sheet import read_sheet
from transferlab.datasets.user_files.tables import read_tables
from transferlab.errors import TransferlabError

RANDOM = np.random.default_rng(0)
HEADER = ["shop", "area", "price"]
ROWS = [
    [shop, int(RANDOM.integers(20, 90)), round(RANDOM.uniform(500, 3000), 2)]
    for shop in ["east"] * 12 + ["west"] * 9 + ["north"] * 11
]


def summary(word, rows=ROWS, statistic=np.sum):
    return [word, *(round(float(statistic([row[n] for row in rows])), 2) for n in (1, 2))]


def with_subtotals(word, statistic=np.sum):
    sections = [ROWS[:12], ROWS[12:21], ROWS[21:]]
    return [row for rows in sections for row in [*rows, summary(word, rows, statistic)]]


@pytest.mark.parametrize(
    "rows",
    [
        *([*ROWS, summary(word)] for word in ("Total", "Итого", "合計", "Jumla", "", "east")),
        [*ROWS, [], ["", "", summary("")[2]]],
        [*ROWS, ["", "Total", summary("")[2]]],
        [*ROWS, ["Total", summary("", statistic=np.mean)[1], summary("")[2]]],
        [*ROWS, ["Total (stale)", 9000, 90_000]],
        [*ROWS, summary("Average", statistic=np.mean)],
        [*ROWS, summary("Wastani", statistic=np.mean)],
        [
            *ROWS,
            summary("Summe"),
            summary("Ø", statistic=np.mean),
            summary("Höchst", statistic=max),
        ],
        [*ROWS, summary("Jumla"), [], ["Chanzo: ofisi"], ["* bei ni za mwaka jana"]],
        [*ROWS, [], ["Exported by the sales system"], ["32 rows"]],
        [*ROWS, summary("Total"), ["Source: registry", " 2024", " provisional"]],
        [*ROWS, ["```"]],
        [*ROWS, *map(summary, ["Min", "Max", "Mean"], [ROWS] * 3, [min, max, np.mean])],
        [*ROWS, ["", "", "all prices in euros"]],
        [summary("All shops"), *ROWS],
        [["-", "m²", "(EUR)"], *ROWS],
        [*ROWS[:12], [], ["West"], HEADER, *ROWS[12:]],
        with_subtotals("Subtotal"),
        with_subtotals("Average", np.mean),
        [*with_subtotals(""), summary("")],
        [*with_subtotals("Jumla ndogo"), summary("Jumla"), ["Chanzo: ofisi"]],
        [*ROWS[:12], summary("east Total", ROWS[:12]), *ROWS[12:]],
        [*ROWS[:12], [" SHOP", "Area", "price"], *ROWS[12:]],
    ],
    ids=lambda rows: str(next(row for row in rows[::-1] if row not in ROWS)),
)
def test_totals_and_notes_are_no_cases(tmp_path, rows):
    for path in (
        saved(tmp_path, "t.csv", as_text([HEADER, *rows], ";", comma=True)),
        saved(tmp_path, "t.xlsx", as_workbook([HEADER, *rows])),
    ):
        layout, dataset = read_tables(path, label="price")
        assert dataset.labels.tolist() == [row[2] for row in ROWS]
        assert "skipped as" in " ".join(dataset.notices)
        # Where a row could be a case, predicting it is the lesser harm.
        for row, is_blank in zip(rows, read_new_rows(path, layout.columns).blank, strict=True):
            if row in ROWS or row[:1] in (["Total"], ["Subtotal"], ["Source: registry"]):
                assert is_blank == (row not in ROWS)


@pytest.mark.parametrize(
    "rows",
    [
        *([["a", 1, 5], ["b", 2, 6], ["c", 3, 4], last] for last in (["total", 7, 2], ["d", 6, 5])),
        [*ROWS, ["Total", 55, 1500]],
        [*ROWS, ["south", "", 1500]],
        [*ROWS, ["south", "", ""]],
        [*ROWS, ["", 50, ""]],
        [*ROWS, ["mall", 5000, 900_000]],
        [*([f"the order {n} is late", n % 3, "x"] for n in range(9)), ["Note: it broke", 1, "y"]],
        [["a", 2**n, 3 * 2**n] for n in range(14)],
        [["my card is gone", 2, "x"], ["my card is back", 4, "y"], ["my total is off", 6, "x"]],
        [*([f"the order {n} is late", n % 3, "x"] for n in range(9)), ["where is it now", "", ""]],
    ],
    ids=lambda rows: str(rows[-1]),
)
def test_a_row_that_only_resembles_one_is_kept(tmp_path, rows):
    assert len(read_sheet(saved(tmp_path, "t.csv", as_text([HEADER, *rows])), HEADER)) == len(rows)


@pytest.mark.parametrize(
    ("rows", "label"),
    [
        (ROWS, "east"),
        (ROWS, str(ROWS[0][2])),
        ([row[1:] for row in ROWS], str(ROWS[0][1])),
        ([["Report"], [], *ROWS], "east"),
        ([["only one", 5, 7.5], *ROWS], "only one"),
        ([["thanks", "ham"], *([f"call me at {n} or so", "ham"] for n in range(9))], "ham"),
        ([[f"T-{n}", f"2026-01-{n + 1:02}", f"class {n // 2}x"] for n in range(1, 9)], "class 0x"),
        ([["Oslo", 3.2, "z"], *(["uv"[n % 2], n / 7, "pq"[n % 2]] for n in range(20))], "z"),
        ([[0, 1, 2], *([n % 2, n % 5, n % 3] for n in range(20))], "2"),
        ([["hi", "a"], ["bye", "b"]] * 9, "a"),
        ([[n % 2, (n + 1) % 3, f"name{'x' * n}"] for n in range(20)], "1"),
        ([["lone", ""], *(["ab"[n % 2], n * 1.5] for n in range(20))], "lone"),
    ],
)
def test_a_row_of_data_is_never_the_header(tmp_path, rows, label):
    for path in (
        saved(tmp_path, "t.csv", as_text(rows)),
        saved(tmp_path, "t.xlsx", as_workbook(rows)),
    ):
        with pytest.raises(TransferlabError, match="the header is missing"):
            read_tables(path, label=label)


def test_no_ordinary_table_loses_a_row():
    random = np.random.default_rng(1)
    makers = [
        lambda: int(random.poisson(1)),
        lambda: round(random.lognormal(3, 1.5), 2),
        lambda: int(random.choice([100, 150, 200, 300])),
        lambda: random.choice(["good", "average", "poor", "Max", "Min Park"]),
        lambda: " ".join(random.choice(["my", "total", "is", "late", "count", "on", "it"], 5)),
    ]
    for count in [3, 4, 6, 10, 40] * 40:
        table = {
            str(name): [None if random.random() < 0.1 else maker() for _ in range(count)]
            for name, maker in enumerate(random.choice(makers, random.integers(1, 5)))
        }
        assert all("skipped as blank" in notice for notice in read_sheet(table).notices), table


def test_a_source_needs_a_header_too(tmp_path):
    target = saved(tmp_path, "t.csv", as_text([["east", "area", "price"], *ROWS]))
    with pytest.raises(TransferlabError, match=r"s\.csv: the header is missing"):
        read_tables(target, [saved(tmp_path, "s.csv", as_text(ROWS))], label="east")


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (["message", "spam"], lambda n: [f"call me at {n} or so", ["spam", "ham"][n % 2]]),
        (["sms", "spam"], lambda n: [f"call me at {n} or so", ["spam", "ham"][n % 2]]),
        (["0", "1", "2"], lambda n: [n * 1.5 + 0.2, n % 5 / 7, n % 2]),
        (["2024", "2025", "side"], lambda n: [n * 1.5, n % 5, "ab"[n % 2]]),
        (["0", "1", "2", "side"], lambda n: [n * 1.5 + 0.2, n % 5 / 7, n % 3, "ab"[n % 2]]),
        ([*map(str, range(400, 600, 2)), "side"], lambda n: [*RANDOM.random(100), "ab"[n % 2]]),
        (["What did you make of it all?", "mood"], lambda n: [f"it was {n} of ten", "ab"[n % 2]]),
    ],
)
def test_an_unusual_header_is_still_one(tmp_path, header, row):
    path = saved(tmp_path, "t.csv", as_text([header, *map(row, range(20))]))
    assert len(read_tables(path, label=header[-1])[1].table) == 20


def test_one_column_keeps_its_commas_and_its_blank_rows(tmp_path):
    texts = ["", "hello, you", "", " ", "so, then"]
    for given in (
        saved(tmp_path, "t.csv", 'text\n\nhello, you\n""\n \nso, then\n\n'),
        saved(tmp_path, "t.xlsx", as_workbook([["text"], *([text] for text in texts)])),
        texts,
        pd.Series(texts),
    ):
        new = read_new_rows(given, Columns(text=["Text"]))
        assert new.table.texts == [text for text in texts if text.strip()]
        assert new.blank.tolist() == [True, False, True, True, False]


def test_every_form_of_input_gives_the_same_rows(tmp_path):
    lists = {
        "id": ["007", None, "9"],
        "x": [1.5, None, 3],
        "kind": ["A", None, "b"],
        "y": [1, None, None],
    }
    frame, columns = pd.DataFrame(lists), Columns(numbers=["x"], categories=["kind"])
    frame.to_csv(tmp_path / "t.csv", index=False)
    typed = frame.convert_dtypes().astype({"kind": "category"})
    for given in (
        lists,
        frame,
        typed,
        frame.to_dict("records"),
        pa.table(lists),
        tmp_path / "t.csv",
    ):
        new = read_new_rows(given, columns, keep=["ID"])
        np.testing.assert_array_equal(new.table.numbers[:, 0], [1.5, 3])
        assert list(map(new.table.levels, range(2))) == [["kind=a"], ["kind=b"]]
        assert (new.blank.tolist(), new.kept) == ([False, True, False], {"ID": ["007", "", "9"]})
        labels = read_labels(
            given, Layout(label="y", task="regression", columns=columns), [NumberTarget("y")]
        )["y"]
        assert (labels.values[0], labels.has_label.tolist()) == (1, [True, False, False])
    for given in ({"x": 1.5, "kind": "A", "tags": ["p", "q"]}, frame.iloc[0]):
        assert read_new_rows(given, columns).table.numbers.tolist() == [[1.5]]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ([], "has no rows"),
        ({"x": [1, 2], "kind": ["a"]}, "differ in length"),
        ({"x": [1, 2], "kind": "a"}, "mixes lists with single values"),
        ([[1, "a"]], "has no column names"),
        ({"x": 1}, "has no column 'kind'"),
        (7, "must be a path"),
    ],
)
def test_input_that_is_no_table_is_refused(given, message):
    with pytest.raises(TransferlabError, match=message):
        read_new_rows(given, Columns(numbers=["x"], categories=["kind"]))
