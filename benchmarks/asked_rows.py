"""Whether following the advice of `compare --unlabelled` does harm.

    python benchmarks/asked_rows.py [--half held-out] [--draws 5]

The rows that it asks for get their labels, as a round of labelling. That model's accuracy on
further rows is set beside that with no labels, and with as many random rows.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import pandas as pd
from pairs import pair_named
from text_cases import questions, review_texts

import transferlab

POOL, TESTED = 600, 1000


def table(name, draw):
    pair = pair_named(name)
    source, target = (
        frame.rename(columns={pair.label: "label"}) for frame in (pair.source, pair.target)
    )
    return source.sample(min(len(source), 3000), random_state=draw), target


def sentiment(source, target, draw):
    return review_texts().loc[source], review_texts().loc[target]


def intents(part, draw):
    """Ten intents. The shorter half of the questions is the source, and the longer the target."""
    rows = questions("train")
    rows = rows[rows.label.isin(sorted(set(rows.label))[part::7][:10])]
    is_long = rows.text.str.len() > rows.text.str.len().median()
    return rows[~is_long].sample(150, random_state=draw), rows[is_long]


CASES = {
    "development": {
        "adult": partial(table, "adult"),
        "shoppers": partial(table, "shoppers"),
        "dvd-to-electronics": partial(sentiment, "dvd", "electronics"),
        "kitchen-to-electronics": partial(sentiment, "kitchen", "electronics"),
        "intents": partial(intents, 2),
    },
    "held-out": {
        "bank": partial(table, "bank"),
        "heart-hungary": partial(table, "heart-hungary"),
        "books-to-kitchen": partial(sentiment, "books", "kitchen"),
        "dvd-to-books": partial(sentiment, "dvd", "books"),
        "other intents": partial(intents, 0),
    },
}


def measure(half, name, draw):
    source, target = CASES[half][name](draw)
    target = target.sample(frac=1, random_state=draw).reset_index(drop=True).astype({"label": str})
    pool = target[: min(POOL, len(target) // 2)]
    test, source = target[len(pool) :][:TESTED], source.astype({"label": str})
    compare = partial(
        transferlab.compare, source=source, backbone="none", metric="accuracy", progress=False
    )

    def accuracy(result):
        return (result.model.predict(test) == test.label).mean()

    first = compare(unlabelled=pool.drop(columns="label"))
    asked = pool.label[first.label_first.index]
    return {
        "case": name,
        "no labels": accuracy(first),
        "asked": accuracy(first.with_labels(asked)),
        "random": accuracy(compare(pool.assign(label=pool.label[: len(asked)]))),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--half", choices=CASES, default="development")
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--cores", type=int, default=2)
    given = parser.parse_args()
    with ProcessPoolExecutor(given.cores) as pool:
        cases = [
            (given.half, name, draw) for name in CASES[given.half] for draw in range(given.draws)
        ]
        rows = pd.DataFrame(pool.map(measure, *zip(*cases, strict=True)))
    means = pd.concat([rows, rows.assign(case="all")]).groupby("case", sort=False).mean()
    print((100 * means).round(1).to_string())
