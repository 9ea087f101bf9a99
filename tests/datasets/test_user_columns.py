"""What each column is taken for, the label included."""

import numpy as np
import pytest

from tests.support.user_files import beside_noise, read_columns
from transferlab.datasets.user_files.layout import Columns, Layout
from transferlab.datasets.user_files.new_rows import read_labels, read_new_rows
from transferlab.datasets.user_files.tables import read_tables, read_with_layout
from transferlab.errors import TransferlabError

RANDOM = np.random.default_rng(0)
FIRST = ["Anna", "Ben", "Chloé", "Dmitri", "Eve", "Farid", "Gus", "Hana"]
LAST = ["Ng", "van Dijk", "Okafor", "Silva", "Meyer", "Rossi", "Kim", "Shah", "Cruz", "Berg"]


def drawn(values, count=60):
    return RANDOM.choice(values, count).tolist()


def people(count):
    return [f"{a} {b}" for a, b in zip(drawn(FIRST, count), drawn(LAST, count), strict=True)]


def fate(name, columns, **settings):
    found = read_columns(columns, **settings)[0].columns
    kinds = (kind for kind in ("text", "numbers", "categories") if name in getattr(found, kind))
    return next(kinds, None) or {entry.column: entry.reason for entry in found.left_out}[name]


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("zip", RANDOM.integers(10_000, 99_999, 60), "categories"),
        ("PLZ", drawn([10115, 80331, 50667]), "categories"),
        ("Post Code", [f"SW{n} {n % 9}AA" for n in range(60)], "categories"),
        ("postcode", [f"{1000 + 37 * n} {['AB', 'KG'][n % 2]}" for n in range(60)], "categories"),
        ("where", drawn(["02134", "10001", "94105"]), "categories"),
        ("where", drawn([10115, 80331, 50667, 20095]), "categories"),
        ("store_id", drawn([3, 17, 22, 41]), "categories"),
        ("seat", [f"{n % 20}{'ABC'[n % 3]}" for n in drawn(30)], "categories"),
        ("room", drawn(["R1", "R12", "R101"]), "categories"),
        ("rooms", drawn(["1", "2", "3", "4+"]), "categories"),
        ("salary", drawn([45_000, 52_000, 61_500]), "numbers"),
        ("population", drawn([324_442, 397_021, 106_512]), "numbers"),
        ("zip_cd", drawn([1669, 5880, 9661]), "categories"),
        ("market cap", RANDOM.integers(10_000, 99_999, 60), "numbers"),
        ("children", drawn(["0", "1", "2", "unknown"]), "numbers"),
        ("x", [n * 1.5 if n % 3 else "haijulikani" for n in range(60)], "numbers"),
        ("body mass index", RANDOM.permutation(60) + 15, "numbers"),
        ("index", [*range(100, 500, 7), 107, 121], "numbers"),
        ("index", [*range(40), *range(20)], "an identifier"),
        ("Reynolds number", RANDOM.permutation(9000)[:60] + 100, "numbers"),
        ("temperature", range(20, 80), "numbers"),
        ("setting", range(20, 80), "numbers"),
        ("rpm", range(10_000, 40_000, 500), "numbers"),
        ("year", range(1960, 2020), "numbers"),
        ("key", drawn(["major", "minor"]), "categories"),
        ("Unnamed: 3", RANDOM.normal(size=60), "numbers"),
        ("Unnamed: 0", range(60), "an identifier"),
        ("customerId", RANDOM.permutation(9000)[:60], "an identifier"),
        ("ticket", range(5001, 5061), "an identifier"),
        ("Order No.", RANDOM.permutation(90_000)[:60] + 100_000, "an identifier"),
        ("card", [str(10**18 + n**3 * 10**6) for n in RANDOM.permutation(60)], "an identifier"),
        ("phone", [f"+49 170 {n} 4455" for n in range(100, 160)], "an identifier"),
        ("at", [f"{n % 24}:{n:02}" for n in range(60)], "numbers"),
        ("street", [f"{n % 20} {['Mill Lane', 'Oak Road'][n % 2]}" for n in range(60)], "text"),
        ("who", people(200), "categories"),
        ("Name", [f"{name}, Dr. A." for name in people(200)], "categories"),
        ("home", drawn([f"San {name}" for name in LAST + FIRST], 30), "categories"),
        (
            "担当",
            drawn([a + b for a in "佐鈴高田伊渡山中" for b in ("藤太郎", "木花", "橋一")], 40),
            "categories",
        ),
        ("about", [name.lower() for name in people(200)], "text"),
        ("title", people(200), "text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_column_is_known_by_its_values(name, cells, expected):
    assert fate(name, {name: cells}) == expected


def test_short_phrases_are_text_if_there_is_nothing_else():
    layout = read_tables({"who": people(40), "team": ["a", "b"] * 20}, label="team")[0]
    assert layout.columns.text == ["who"]


def test_a_counter_is_kept_only_if_the_label_follows_it():
    steps = np.arange(1, 61)
    curve = np.sin(steps / 10) + RANDOM.normal(0, 0.1, 60)
    assert fate("epoch", {"epoch": steps, "loss": curve}, label="loss") == "numbers"
    assert fate("n", {"n": steps, "loss": RANDOM.normal(size=60)}, label="loss") == "an identifier"
    assert fate("n", {"n": steps, "team": ["a"] * 30 + ["b"] * 30}) == "an identifier"
    assert fate("load", {"load": steps, "team": ["held"] * 30 + ["broke"] * 30}) == "numbers"


def test_only_a_true_copy_of_the_label_is_left_out():
    fraud, flag = np.arange(500) < 12, np.arange(500) < 16
    assert fate("flag", {"flag": flag * 1, "team": fraud * 1}) == "numbers"
    assert fate("flag", {"flag": fraud, "team": fraud * 1}) == "a copy of the label"
    net, area = RANDOM.uniform(100, 900, 60).round(2), RANDOM.integers(20, 200, 60)
    gross = {"gross": (net * 1.19).round(2), "price": net}
    assert fate("gross", gross, label="price") == "a copy of the label"
    rents = {"area": area, "price": area * 10 + RANDOM.integers(-3, 4, 60)}
    assert fate("area", rents, label="price") == "numbers"


@pytest.mark.parametrize(
    ("name", "values", "task"),
    [
        ("x", "0 1", "classification"),
        ("x", "0 1 2 3 4", "classification"),
        ("x", "200 404 500", "classification"),
        ("x", "101 102 103", "classification"),
        ("slot", "09:00 09:30 11:00", "classification"),
        ("x", "01 04 07", "classification"),
        ("price_class", "10 20 30", "classification"),
        ("cost_center", "101 102 103", "classification"),
        ("price band", "1 2 3", "classification"),
        ("network", "3G 4G 5G", "classification"),
        ("Abteilung", "4 5 6 7", "classification"),
        ("target", "0 0 0 0 0 0 1 1 2", "classification"),
        ("x", "4 5 6 7", "regression"),
        ("x", "0.5 1.5 2.25", "regression"),
        ("x", "100 150 200 250 300", "regression"),
        ("x", "0 0 0 0 0 1 1 1 1 2 2 2 3 3 4", "regression"),
        ("x", "0 2 3 4 4 5 5 5 6 6 6 6 7 7 7 8 8 9 10 11 12", "regression"),
        ("x", "$10 $20 $30", "regression"),
        ("Kaufpreis", "99 149 199", "regression"),
        ("days in queue", "1 2 3", "regression"),
        ("distance to store", "4 9 12 30", "regression"),
        ("type of fee", "10 20 30", "classification"),
        ("class size", "1 2 3", "regression"),
        ("number of teams", "0 1 2", "regression"),
        ("defects", "0 1 2 3", "regression"),
    ],
)
def test_the_task_is_told_from_the_label_s_name_and_values(name, values, task):
    assert read_columns({name: values.split() * 10}, name)[0].task == task


def test_a_task_that_both_leave_open_is_asked_for():
    with pytest.raises(TransferlabError, match=r"10, 20, 30, which could be.*--task"):
        read_columns({"x": [10, 20, 30] * 10}, "x")
    assert read_columns({"x": [10, 20, 30] * 10}, "x", task="regression")[0].task == "regression"


def test_words_cannot_be_regressed():
    with pytest.raises(TransferlabError, match=r"row 2.*'low' is not a number"):
        read_columns({"x": ["low", "high"] * 10}, "x", task="regression")


@pytest.mark.parametrize(
    "labels",
    [
        *(["urgent", "billing", f"urgent{mark}billing"] for mark in [*";,|/+ _-、", ", ", " and "]),
        ["billing", "tech", "urgent;billing", "urgent;tech"],
        ["a, b", "b, c", "a, c"],
        [["urgent"], ["card fee"], ["urgent", "card fee"]],
        ["1", "2", "1;2"],
    ],
    ids=str,
)
def test_labels_that_combine_others_are_tags(labels):
    layout, dataset = read_columns({"team": labels * 10})
    assert (layout.task, dataset.labels[len(labels) - 1].sum()) == ("tags", 2)
    assert dataset.target.width in (2, 3)


@pytest.mark.parametrize(
    "labels",
    [
        ["Food, drink", "Travel", "Home, garden"],
        ["Food", "Food, organic", "Travel"],
        ["billing/refund", "billing/invoice", "tech/login", "billing"],
        ["North", "East", "North East"],
        ["low", "medium", "high", "medium-high"],
        ["card", "payment", "card payment", "card arrival", "lost or stolen"],
        ["good", "very good", "not good"],
        ["A", "A+", "A-"],
        ["Paris, France", "Lyon, France", "Rome, Italy"],
    ],
    ids=str,
)
def test_a_class_may_have_a_separator_in_its_name(labels):
    assert set(read_columns({"team": labels * 10})[1].target.class_names) == set(labels)


def test_classes_that_are_spelt_differently_in_the_source_are_the_target_s():
    target = beside_noise({"team": [">50K", "Billing", "07"] * 4})
    source = beside_noise({"team": [">50K.", "billing.", 7, "Invoices", "Legal"]})
    layout, dataset = read_tables(target, [source], label="team")
    assert dataset.target.class_names == ["07", ">50K", "Billing"]
    assert dataset.labels[12:].tolist() == [1, 2, 0, -1, -1]
    mapped = layout.model_copy(update={"classes": {"invoices": "Billing"}})
    assert read_with_layout(target, [source], mapped).labels[12:].tolist() == [1, 2, 0, 2, -1]
    test = read_labels(beside_noise({"team": ["Invoices", "", "Legal"]}), mapped, dataset.targets)[
        "team"
    ]
    assert (test.values[[0, 2]].tolist(), test.has_label.tolist()) == ([2, -1], [True, False, True])


def test_columns_that_only_one_file_has():
    target = beside_noise({"new": ["x", "y"] * 5, "zone": ["01", "02"] * 5, "site": ["A"] * 10})
    source = beside_noise({"old": range(4), "zone": [1, 2] * 2, "site": ["B"] * 4})
    layout, dataset = read_tables(target, [source, source], label="team")
    table = dataset.table
    assert {entry.column: entry.reason for entry in layout.columns.left_out} == {
        "site": "the same in every row",
        "old": "not in the target",
    }
    assert (table.levels(0), table.levels(10)) == (["new=x"], [])
    assert dataset.domains.tolist() == [0] * 10 + [1] * 4 + [2] * 4
    assert dataset.places[15] == "source 2, row 3"


@pytest.mark.parametrize(
    ("own", "old", "kind"),
    [
        ("A", ["A", "B"], "categories"),
        (0, [0, 1, 7], "numbers"),
        ("", ["2,5 kg", "3,25 kg"], "numbers"),
        ("n/a", ["24.03.2026 10:30", "01.02.2025 09:00"], "dates"),
        ("", [[1, 2], [3, 4]], "vectors"),
    ],
)
def test_a_column_that_only_the_source_varies_is_kept(own, old, kind):
    target, source = beside_noise({"x": [own] * 20}), beside_noise({"x": old * 30})
    columns = read_tables(target, [source], label="team")[0].columns
    assert "x" in getattr(columns, kind)
    new = read_new_rows(source, columns)
    assert not new.notices
    assert len({(*new.table.levels(n), *new.table.numbers[n, 1:]) for n in range(60)}) == len(old)
    assert np.isfinite(new.table.numbers).all()


def test_what_only_the_source_varies_may_still_be_useless():
    labels, sentences = drawn(["a", "b"]), [f"this is the note on case {n}" for n in range(60)]
    source = {"ref": [f"K-{n}" for n in range(60)], "was": labels, "note": sentences}
    target = beside_noise(dict.fromkeys(source, [""] * 60) | {"text": sentences})
    layout, _ = read_tables(target, [beside_noise(source | {"team": labels})], label="team")
    assert {entry.column: entry.reason for entry in layout.columns.left_out} == {
        "ref": "an identifier",
        "was": "a copy of the label",
        "note": "empty",
    }


@pytest.mark.parametrize(
    ("old", "new", "is_kept"),
    [
        (["B"], ["A"], False),
        (["B"], ["A", "C"], False),
        (["B"], ["A", "B"], True),
        (["A", "B"], ["A"], True),
        (["A", "B"], [""], False),
        (["A", "B"], None, False),
    ],
)
def test_the_unlabelled_rows_say_whether_such_a_column_is_of_use(old, new, is_kept):
    target, source = beside_noise({"plan": ["A"] * 20}), beside_noise({"plan": old * 20})
    rows = beside_noise({"plan": new * 20} if new else {"other": range(20)})
    layout, _ = read_tables(target, [source], unlabelled=rows, label="team")
    assert ("plan" in layout.columns.used) == is_kept


def filled_in(rows, in_class, filled, strays=0, cell=lambda n: 10.5 + n, gap=""):
    """The first rows are of one class. The last ones have the stray cells."""
    cells = [cell(n) if n < filled or n >= rows - strays else gap for n in range(rows)]
    return beside_noise({"x": cells, "team": ["left"] * in_class + ["stayed"] * (rows - in_class)})


@pytest.mark.parametrize(
    ("files", "is_copy"),
    [
        ([filled_in(60, 15, 15)], True),
        ([filled_in(60, 15, 15, cell=lambda n: f"2026-03-{n + 1:02}", gap="N/A")], True),
        ([filled_in(60, 15, 15, cell=lambda n: f"it was too dear by {n} euros")], True),
        ([filled_in(60, 15, 15, cell=lambda n: ["price", "moved"][n % 2], gap="-")], True),
        ([filled_in(600, 150, 60, strays=1)], True),
        ([filled_in(60, 15, 15, strays=5)], False),
        # With few labels, a rare class or a common one, chance does as much.
        ([filled_in(60, 3, 3)], False),
        ([filled_in(12, 6, 5)], False),
        ([filled_in(200, 190, 45)], False),
        ([filled_in(5000, 2500, 100)], False),
        # The source confirms it, or shows that it was chance.
        ([filled_in(60, 3, 3), filled_in(400, 20, 20)], True),
        ([filled_in(60, 3, 0), filled_in(400, 20, 20)], True),
        ([filled_in(60, 6, 6), filled_in(400, 40, 8, strays=40)], False),
        ([filled_in(60, 6, 6), filled_in(400, 40, 0)], True),
        ([filled_in(100, 30, 30), filled_in(400, 40, 8, strays=40)], True),
    ],
)
def test_a_column_that_is_filled_in_for_one_class_copies_the_label(files, is_copy):
    columns = read_tables(files[0], files[1:], label="team")[0].columns
    assert ([entry.reason for entry in columns.left_out] == ["a copy of the label"]) == is_copy


def test_a_shared_surname_or_town_does_not_relate_rows():
    towns = [f"Town{n}" for n in range(40)]
    target = beside_noise({"town": drawn(towns, 300), "who": people(300)})
    source = {"town": drawn(towns, 500), "team": drawn(["a", "b"], 500)}
    layout = Layout(
        label="team",
        task="classification",
        columns=Columns(numbers=["noise"], categories=["town", "who"]),
    )
    assert len(set(read_with_layout(target, [source], layout).groups)) == 800
