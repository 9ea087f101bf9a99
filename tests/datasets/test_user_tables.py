import io

import pandas as pd
import pytest

from tests.support.user_files import as_text, saved
from transferlab.datasets.user_files import grids
from transferlab.datasets.user_files.tables import read_tables
from transferlab.errors import TransferlabError

HEADER = ["Ticket ID", "Text", "Cost", "Channel", "Team"]
ROWS = [
    [
        f"T-{n}",
        f"Café order {n}, it's “late”;\nplease help",
        n * 1.25,
        ["mail", "chat"][n % 2],
        team,
    ]
    for n, team in enumerate(["NA", "None", "Crédit"] * 4)
]


def as_binary(method, **settings):
    stream = io.BytesIO()
    getattr(pd.DataFrame(ROWS, columns=HEADER), method)(stream, index=False, **settings)
    return stream.getvalue()


def read(*paths, label="team", group=None):
    return read_tables(paths[0], paths[1:], label=label, group=group)


CLEAN = as_text([HEADER, *ROWS])
VARIANTS = {
    "tabs.TSV": as_text([HEADER, *ROWS], "\t"),
    "semicolons é.csv": as_text([HEADER, *ROWS], ";", comma=True),
    "windows.csv": CLEAN.encode("cp1252"),
    "mark.csv": CLEAN.encode("utf-8-sig"),
    "unicode.txt": as_text([HEADER, *ROWS], "\t").encode("utf-16"),
    "blank.csv": as_text([[], HEADER, *ROWS[:3], [], [""] * 5, *ROWS[3:], []]),
    "title.csv": as_text([["Tickets, 2026"], ["Exported", "today"], [], HEADER, *ROWS]),
    "padded title.csv": as_text([["Tickets", "", "", "", ""], HEADER, *ROWS]),
    "trailing.csv": as_text([[*row, ""] for row in [HEADER, *ROWS]]),
    "total.csv": as_text([HEADER, *ROWS, ["Total", "", 82.5, "", ""]]),
    "summe.csv": as_text([HEADER, *ROWS, ["Gesamt", "", 82.5, "", ""]], ";", comma=True),
    "order.csv": as_text([row[::-1] for row in [HEADER, *ROWS]]),
    "case.csv": as_text([[f" {n.upper()} " for n in HEADER], [*ROWS[0][:4], " na "], *ROWS[1:]]),
    "book.xlsx": as_binary("to_excel", startrow=2, startcol=1),
    "columns.parquet": as_binary("to_parquet"),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, name):
    _, dataset = read(saved(tmp_path, name, VARIANTS[name]))
    table = dataset.table
    assert dataset.target.class_names == ["Crédit", "NA", "None"]
    assert dataset.labels.tolist() == [1, 2, 0] * 4
    assert table.texts == [" ".join(row[1].split()) for row in ROWS]
    assert table.numbers[:, 0].tolist() == [row[2] for row in ROWS]
    assert list(map(table.levels, range(12))) == [[f"channel={row[3]}"] for row in ROWS]


def test_dots_between_semicolons_could_be_thousands(tmp_path):
    with pytest.raises(TransferlabError, match="could have decimals or thousands"):
        read(saved(tmp_path, "t.csv", "area;team\n2.565;a\n612;b\n"))


def test_a_yes_in_the_first_row_is_not_a_header(tmp_path):
    with pytest.raises(TransferlabError, match="its columns are 'age', 'smoker', 'outcome'"):
        read(saved(tmp_path, "t.csv", "age,smoker,outcome\n34,Y,sick\n40,N,well\n"), label=None)


def test_cases_that_only_look_alike_are_not_repeats(tmp_path):
    rows = [[f"T-{n}", f"plan {n % 6}", "ab"[n % 2]] for n in range(60)]
    groups = read(saved(tmp_path, "t.csv", as_text([["id", "plan", "team"], *rows, rows[0]])))[
        1
    ].groups
    assert len(set(groups)) == 60
    assert groups[0] == groups[60]


def test_a_repeat_is_found_in_a_source_that_lacks_a_column(tmp_path):
    rows = [["team", "size", "channel"], *(["ab"[n % 2], n**1.5, f"c{n % 3}"] for n in range(30))]
    paths = (
        saved(tmp_path, "t.csv", as_text(rows)),
        saved(tmp_path, "s.csv", as_text(r[:2] for r in rows)),
    )
    groups = read(*paths)[1].groups
    assert groups[:30].tolist() == groups[30:].tolist()
    assert len(set(groups)) == 30


def test_a_stock_phrase_does_not_chain_all_customers_together(tmp_path):
    rows = [
        [f"c{n // 4}", f"word{n} is broken" if n % 4 else "thanks", "ab"[n // 4 % 2]]
        for n in range(40)
    ]
    path = saved(tmp_path, "t.csv", as_text([["customer", "text", "team"], *rows]))
    groups = read(path, group="customer")[1].groups.reshape(10, 4)
    assert (groups == groups[:, :1]).all()
    assert len(set(groups[:, 0])) == 10


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "t.csv",
            CLEAN.replace("Team", "Group"),
            "no column 'team'; its columns are 'Ticket ID', 'Text'",
        ),
        ("t.csv", CLEAN + "a,b,1,d,e,f\n", r"t\.csv, row 14: 6 cells, but the header has 5"),
        ("t.csv", CLEAN + 'a,"never closed,1,d,e\n', "row 14: a quotation mark"),
        ("t.csv", CLEAN.replace("Cost", "TEXT"), "two columns called 'Text'"),
        ("t.csv", as_text([HEADER, *ROWS[::3]]), "its only class is 'NA'"),
        ("t.csv", as_text([HEADER, *ROWS[:4]]), "too few in 'Crédit', 'None'"),
        ("t.csv", as_text([HEADER]), "a header but no rows"),
        ("t.csv", "", "is empty"),
        ("t.csv", bytes(range(256)), "not readable as text"),
        ("t.xlsx", CLEAN, "not a readable workbook"),
        ("t.parquet", CLEAN, "not a readable Parquet file"),
        ("t.pdf", CLEAN, "must be a .csv"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_broken_is_named(tmp_path, name, content, message):
    with pytest.raises(TransferlabError, match=message):
        read(saved(tmp_path, name, content))


@pytest.mark.parametrize("limit", ["bytes", "rows", "columns"])
def test_limits(tmp_path, monkeypatch, limit):
    monkeypatch.setitem(grids.MOST, limit, 4)
    with pytest.raises(TransferlabError, match=r"more than 4 \w+, which is the limit"):
        read(saved(tmp_path, "t.csv", CLEAN))


def test_identifiers_constants_and_copies_of_the_label_are_left_out(tmp_path):
    rows = [[*row, n + 1, f"2026-01-{n + 1:02}", n % 3 * 7, "same"] for n, row in enumerate(ROWS)]
    layout = read(
        saved(tmp_path, "t.csv", as_text([[*HEADER, "n", "When", "Code", "Site"], *rows]))
    )[0]
    assert {entry.column: entry.reason for entry in layout.columns.left_out} == {
        "Ticket ID": "an identifier",
        "n": "an identifier",
        "Code": "a copy of the label",
        "Site": "the same in every row",
    }
    assert layout.columns.used == ["Text", "Channel", "Cost", "When"]


def test_every_row_is_accounted_for_and_repeats_are_grouped(tmp_path):
    extra = [["T-90", "no label on this one", 1.0, "mail", ""], ["T-91", *ROWS[0][1:]]]
    old = [["O-1", ROWS[1][1].upper(), 9.0, "mail", "none"], ["O-2", "b c d", 1.0, "chat", "Legal"]]
    old += [["O-3", "e f g", 2.0, "chat", ""]]
    paths = [
        saved(tmp_path, f"{n}.csv", as_text([HEADER, *rows]))
        for n, rows in enumerate([ROWS + extra, old])
    ]
    dataset = read(*paths)[1]
    assert (len(dataset.labelled), list(dataset.unlabelled), list(dataset.source)) == (
        13,
        [12],
        [14],
    )
    assert dataset.groups[[13, 14]].tolist() == dataset.groups[[0, 1]].tolist()
    notices = " ".join(dataset.notices)
    for part in ("1 source rows have no label", "class: 'legal'", "no rows of 'Crédit', 'NA'"):
        assert part in notices
