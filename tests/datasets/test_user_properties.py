"""A random clean table, written out in any mix of ways, reads back the same."""

import csv
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.user_files import as_text, as_workbook, numbers_of, saved
from transferlab.datasets.user_files.new_rows import read_new_rows
from transferlab.datasets.user_files.sheet import read_sheet
from transferlab.datasets.user_files.tables import read_tables
from transferlab.errors import TransferlabError

WORDS = ["card", "late", "café", "total", "refund,", '"now"', "why;", "order", "help", "again"]


def clean_table(random):
    count = int(random.integers(25, 60))
    return {
        "town": random.choice(["Oslo", "San José", "Lyon, Rhône"], count).tolist(),
        "text": [" ".join(random.choice(WORDS, random.integers(5, 9))) for _ in range(count)],
        "cost": random.uniform(-500, 9000, count).round(2).tolist(),
        "size": [None if random.random() < 0.2 else int(n) for n in random.integers(1, 900, count)],
        "day": [
            date(2025, 1, 13) + timedelta(int(n))
            for n in [0, *random.integers(400, size=count - 1)]
        ],
        "team": random.permutation((["NA", "Crédit", "Food, drink"] * count)[:count]).tolist(),
    }


def written_rows(table, random):
    """The rows as one user would type them, with which of them are cases."""

    def pick(*choices):
        return choices[random.integers(len(choices))]

    grouping, decimal = pick(("", "."), (",", "."), (".", ","), ("\u00a0", ","), ("", ","))
    money, unit = pick("{}", "{} €", "${}", "CHF {}"), pick("{}", "{} kg", "{}cm")
    gap = pick("", "unknown", "n/a", "k. A.", "-")
    days = pick("%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y")
    marks = str.maketrans({",": grouping, ".": decimal})
    spell = {
        "cost": lambda value: money.format(f"{value:,.2f}".translate(marks)),
        "size": lambda value: gap if value is None else unit.format(value),
        "day": lambda value: value.strftime(days),
    }
    names = random.permutation(list(table)).tolist()
    rows = [
        list(row) for row in zip(*(map(spell.get(n, str), table[n]) for n in names), strict=True)
    ]
    header = [pick(str, str.upper, " {} ".format)(name) for name in names]
    marked = [(row, True) for row in rows]
    for extra in ([], [""] * len(names), header):
        if random.random() < 0.3:
            marked.insert(random.integers(len(marked)), (extra, False))
    if random.random() < 0.5:
        total = {"cost": spell["cost"](sum(table["cost"])), "town": pick("Total", "Jumla", "")}
        marked.append(([total.get(name, "") for name in names], False))
    if random.random() < 0.4:
        marked.append((["Source: the March export"], False))
    above = pick([], [], [["Tickets"], []], [["Exported", "today"]])
    return [*above, header, *(row for row, _ in marked)], [is_case for _, is_case in marked]


def saved_somehow(folder, rows, random):
    if random.random() < 0.2:
        return saved(folder, "t.xlsx", as_workbook(rows))
    text = as_text(
        rows,
        random.choice(list(",;\t|")),
        lineterminator=random.choice(["\n", "\r\n"]),
        quoting=int(random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    )
    return saved(
        folder, "t.csv", text.encode(random.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    )


def assert_same(found, expected):
    assert found.texts == expected.texts
    assert list(map(found.levels, range(len(found)))) == list(
        map(expected.levels, range(len(found)))
    )
    np.testing.assert_array_equal(found.numbers, expected.numbers)


@pytest.mark.parametrize("seed", range(60))
def test_any_mix_of_ways_to_write_a_table_reads_back_the_same(tmp_path, seed):
    random = np.random.default_rng(seed)
    clean = clean_table(random)
    _, answers = read_tables(clean, label="team")
    expected = answers.table
    assert numbers_of(expected, "cost").tolist() == clean["cost"]
    assert [answers.target.class_names[label] for label in answers.labels] == clean["team"]
    rows, is_case = written_rows(clean, random)
    path = saved_somehow(tmp_path, rows, random)
    layout, dataset = read_tables(path, label="team")
    table = dataset.table
    assert_same(table, expected)
    assert dataset.target.class_names == answers.target.class_names
    assert dataset.labels.tolist() == answers.labels.tolist()
    new = read_new_rows(path, layout.columns)
    assert not new.blank[is_case].any()
    are_cases = np.array(is_case)[~new.blank]
    # A note that stands in the column of texts could be data.
    assert all(text.startswith("Source") for text in new.table.rows(~are_cases).texts)
    assert_same(new.table.rows(are_cases), expected)


@pytest.mark.parametrize("seed", range(20))
def test_without_its_header_any_table_is_refused(tmp_path, seed):
    random = np.random.default_rng(seed)
    clean = clean_table(random)
    names = [*random.choice(list(clean)[:-1], random.integers(1, 4), replace=False), "team"]
    rows = [list(row) for row in zip(*(clean[name] for name in names), strict=True)]
    with pytest.raises(TransferlabError, match="the header is missing"):
        read_tables(saved_somehow(tmp_path, rows, random), label=rows[0][-1])


@pytest.mark.parametrize("seed", range(5))
def test_a_data_frame_reads_like_its_csv_and_its_parquet(tmp_path, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(clean_table(random))
    frame = frame.assign(flag=frame["cost"] > 900, narrow=(frame["cost"] % 7).astype("float32"))
    frame.to_csv(tmp_path / "t.csv", index=False)
    frame.to_parquet(tmp_path / "t.parquet")
    layout, dataset = read_tables(frame, label="team")
    expected = dataset.table
    for name in ("t.csv", "t.parquet"):
        found = read_tables(tmp_path / name, label="team")
        assert found[0] == layout
        assert_same(found[1].table, expected)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(*[st.text("ab é,;\t\"'\n=", max_size=8)] * 2), min_size=1, max_size=6),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_cells_survive_any_dialect(tmp_path_factory, rows, delimiter, encoding):
    rows = [[first, second, "x"] for first, second in rows]
    content = as_text([["one", "two", "label"], *rows], delimiter).encode(encoding)
    sheet = read_sheet(saved(tmp_path_factory.mktemp("cells"), "t.csv", content), ["label"])
    found = [[cell.strip() for cell in sheet[name].tolist()] for name in ("one", "two")]
    assert found == [[row[index].strip() for row in rows] for index in (0, 1)]
