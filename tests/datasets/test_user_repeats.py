"""Which rows of a user's tables are one case."""

import numpy as np
import pandas as pd
import pytest

from tests.support.pictures import photo
from transferlab.comparison.testing import count_seen
from transferlab.datasets.user_files.images import read_image_files, read_images
from transferlab.datasets.user_files.new_rows import read_new_rows
from transferlab.datasets.user_files.tables import read_tables
from transferlab.datasets.user_files.twins import find_twins

RANDOM = np.random.default_rng(0)
TOSSES = RANDOM.choice(["keep", "drop"], 40)


@pytest.fixture(autouse=True)
def same_draws_in_any_order():
    RANDOM.bit_generator.state = np.random.default_rng(1).bit_generator.state


def groups_of(target, *sources):
    return read_tables(target, sources, label="y")[1].groups


def filed(texts, labels):
    return {"text": texts, "seconds": RANDOM.uniform(1, 30, len(texts)).round(1), "y": labels}


@pytest.mark.parametrize("form", ["w{}", "old cup{}", "外正重都{}", "สวัสดีครับ{}", "so " * 15 + "{}"])
@pytest.mark.parametrize("times", [2, 6])
def test_a_repeated_text_is_one_case(form, times):
    texts = [form.format(chr(0x4E00 + n) if "外" in form else f"x{n}x") for n in range(40)]
    labels = np.tile(TOSSES, times)
    labels[::9] = "keep"  # those who label do not always agree
    assert groups_of(filed(texts * times, labels)).tolist() == [*range(40)] * times


@pytest.mark.parametrize("phrase", ["no comment", "the customer gave no reason " * 3])
def test_a_stock_phrase_among_messages_is_no_repeat(phrase):
    texts = [f"parcel {n} is late" for n in range(40)] * 2 + [phrase] * 15
    groups = groups_of(filed(texts, [*TOSSES, *TOSSES, *["keep"] * 15]))
    assert groups.tolist() == [*range(40), *range(55)]


@pytest.mark.parametrize("as_classes", [False, True])
def test_rows_of_one_product_are_different_cases_if_their_labels_are_their_own(as_classes):
    products, prices = np.arange(240) % 40, RANDOM.normal(size=240).round(3)
    sales = 2 * RANDOM.normal(size=40)[products] + prices
    rows = {"product": [f"steel kettle mark {n}" for n in products], "price": prices}
    assert len(set(groups_of(rows | {"y": sales > 0 if as_classes else sales}))) == 240


def measured(count):
    rows = pd.DataFrame(RANDOM.lognormal(0, 1, (count, 3)) * [1, 30, 9000], columns=list("abc"))
    rows.loc[::7, "b"] = np.nan
    return rows.round(4).assign(
        kind=RANDOM.choice(list("pq"), count), y=RANDOM.choice(TOSSES, count)
    )


def to_digits(rows):
    return rows.assign(**{name: rows[name].map("{:.3g}".format).map(float) for name in "abc"})


@pytest.mark.parametrize(
    ("own", "old"),
    [
        (lambda rows: rows, lambda rows: rows.round(2)),
        (lambda rows: rows.round(1), lambda rows: rows),
        (lambda rows: rows.round({"a": 1, "c": -2}), lambda rows: rows.round({"b": 0})),
        (lambda rows: rows, lambda rows: rows.assign(a=np.floor(rows.a * 1000 + 0.5) / 1000)),
        (lambda rows: rows, to_digits),
        (lambda rows: rows, lambda rows: rows.astype({"c": "float32"}).astype({"c": float})),
        (lambda rows: rows, lambda rows: rows.round(1).drop(columns="b")),
        (lambda rows: rows.assign(kind="new"), lambda rows: rows.round(2)),
    ],
)
def test_a_source_row_that_is_a_target_row_but_for_rounding_is_a_copy(own, old):
    rows = measured(300)
    groups = groups_of(own(rows[:60]), old(rows[30:]))
    assert groups[30:60].tolist() == groups[60:90].tolist()
    assert len(set(groups)) >= 298  # rounding can make a different row agree too


def test_rounded_copies_are_found_among_rows_that_are_not_rounded():
    rows = measured(300)
    groups = groups_of(rows[:60], pd.concat([rows[60:], rows[:20].round(1)]))
    assert groups.tolist() == [*range(300), *range(20)]


@pytest.mark.parametrize("decimals", [0, 1])
def test_different_rows_of_a_coarse_table_are_no_copies(decimals):
    ages = RANDOM.uniform(20, 70, 1100)
    rows = pd.DataFrame({"age": ages, "sex": RANDOM.choice(["f", "m"], 1100)})
    rows["y"] = RANDOM.choice(TOSSES, 1100)
    assert len(set(groups_of(rows[:100].round(decimals), rows[100:].round(0)))) == 1100


def test_rounding_does_not_merge_rows_whose_columns_go_together():
    sizes = RANDOM.uniform(0, 3, (1100, 1)) + RANDOM.normal(0, 0.03, (1100, 5))
    rows = pd.DataFrame(sizes, columns=list("abcde")).assign(y=RANDOM.choice(TOSSES, 1100))
    groups = groups_of(rows[:100].round(3), rows[100:].round(1))
    assert not np.isin(groups[:100], groups[100:]).any()


def test_a_few_twins_are_found_in_a_large_file_by_a_rare_text():
    texts, rows = np.r_[:50, :100_000], np.arange(100_050)
    found = find_twins([texts, texts % 10], [], rows[:50], rows[50:], have_equals=False)
    assert found.tolist() == [[*range(50, 100)], [*range(50)]]


def seen_among(test, training, **settings):
    layout, dataset = read_tables(training, label="y", **settings)
    labels = np.searchsorted(dataset.target.class_names, test["y"])
    return count_seen(read_new_rows(test, dataset.columns).table, labels, dataset, layout)


def test_test_rows_repeat_training_rows_by_the_same_rule():
    rows, texts = measured(100), [f"parcel {n} is late" for n in range(40)]
    assert seen_among(rows[50:].round(2), rows[:60]) == 10
    assert seen_among(rows[59:60], rows[:60]) == 1
    rows["kind"] = [f"shop {n % 10}" for n in range(100)]
    assert seen_among(rows[60:], rows[:60], group="kind") == 0
    assert seen_among(filed(texts[25:], TOSSES[25:]), filed(texts[:30], TOSSES[:30])) == 5
    coarse = {"plan": RANDOM.choice(list("pqr"), 40), "y": TOSSES}
    assert seen_among(coarse, coarse) == 0


def test_test_images_repeat_training_images_by_the_same_rule(tmp_path):
    for n in range(6):
        (folder := tmp_path / "new" / "ab"[n % 2]).mkdir(parents=True, exist_ok=True)
        photo(n).save(folder / f"{n}.png")
        photo(n + 4).resize((100, 75)).save(tmp_path / f"{n}.jpg")
    test = sorted(tmp_path.glob("*.jpg"))
    assert (
        count_seen(
            read_image_files(test, 0).table, np.zeros(6, int), read_images(tmp_path / "new"), None
        )
        == 2
    )


@pytest.mark.parametrize("form", ["{}.", "{} !", "Re: {}", "FW: Re: {}?"])
def test_a_reply_or_a_closing_mark_makes_no_other_text(form):
    texts = [f"parcel number {word} came late on that day" for word in "abcdefghijkl"]
    rows = {"text": texts + [form.format(text) for text in texts], "label": ["u", "v"] * 12}
    groups = read_tables(rows)[1].groups
    assert len(set(groups)) == 12 and (groups[:12] == groups[12:]).all()
