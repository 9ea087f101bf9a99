"""`compare` on the table pairs, beside pooled gradient boosting and AutoGluon, on unseen rows.

    python benchmarks/tables.py [--autogluon PYTHON --keep FOLDER] [--draws 5] [--development]

The loss is the RMSE, or Brier's score. AutoGluon runs on the first draw only, as it takes a minute
or more; `--keep` holds its answers for another run. Each draw is also run with the source's labels
shuffled, and with none of the source, which gives the truth that the verdict is checked against.
"""

import argparse
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from pairs import autogluon, draw, gradient_boosting

import transferlab
from transferlab.datasets.sampling import generator
from transferlab.datasets.table_pairs import DEVELOPMENT, PAIRS

BUDGETS = (60, 200)
MOST_USELESS_ROWS = 3000


def ours(case):
    """The verdict, the loss on unseen rows, and the CPU seconds."""
    started, settings = time.process_time(), {"task": case.task, "group": case.group}
    result = transferlab.compare(
        case.labelled, case.source, label=case.label, progress=False, **settings
    )
    seconds, model = time.process_time() - started, result.model
    if not case.classes:
        return result.verdict, case.loss(model.predict(case.test)), seconds
    answers = pd.DataFrame(model.predict_proba(case.test), columns=model.classes_)
    return result.verdict, case.loss(answers), seconds


def spoiled(case, kind, repeat):
    """The same labels, in an order that is random or follows an arbitrary wave in the numbers."""
    random = generator(kind, repeat)
    source = case.source.iloc[random.permutation(len(case.source))[:MOST_USELESS_ROWS]]
    order = random.normal(size=len(source))
    if kind == "irrelevant":
        numbers = source.drop(columns=case.label).select_dtypes("number")
        scores = ((numbers - numbers.mean()) / numbers.std()).fillna(0).to_numpy()
        across = scores @ random.normal(size=scores.shape[1]) / scores.shape[1] ** 0.5
        order = np.sin(3 * across + random.uniform(0, 6)) + 0.3 * order
    labels = np.sort(source[case.label].to_numpy())[np.argsort(np.argsort(order))]
    return replace(case, source=source.assign(**{case.label: labels}))


def measure(name, labels, repeat, arguments):
    if not (case := draw(name, labels, repeat)):
        return None
    row = {"pair": name, "labels": labels, "draw": repeat, "power": 1 if case.classes else 2}
    row["verdict"], row["ours"], row["seconds"] = ours(case)
    row["alone"] = ours(replace(case, source=None))[1]
    row["boosting"] = case.loss(gradient_boosting(case))
    for kind in ("shuffled", "irrelevant"):
        row[f"{kind} verdict"], row[kind], _ = ours(spoiled(case, kind, repeat))
    if arguments.autogluon and repeat == 0:
        folder = arguments.keep / f"{name}-{labels}-{repeat}"
        answers, row["peer seconds"] = autogluon(case, arguments.autogluon, folder)
        row["autogluon"] = case.loss(answers)
    return row


def print_losses(rows):
    means = rows.groupby(["half", "pair", "labels"]).mean(numeric_only=True)
    ratios = pd.DataFrame(
        {
            "loss": means.ours,
            "÷ best of boosting and alone": means.ours / np.minimum(means.boosting, means.alone),
            "shuffled ÷ alone": means.shuffled / means.alone,
        }
    )
    if "autogluon" in rows:
        first = rows[rows.draw == 0].set_index(["half", "pair", "labels"])
        ratios["÷ AutoGluon"] = first.ours / first.autogluon
        ratios["× as fast"] = first["peer seconds"] / first.seconds
    print(ratios.round(3).to_string())
    geometric = np.exp(np.log(ratios.drop(columns="loss")).groupby(["half", "labels"]).mean())
    print(geometric.round(3).to_string())


def print_verdicts(rows):
    """A gain is in the loss that the verdict is about: Brier's score, or the squared error."""
    large = rows[1 - (rows.ours / rows.alone) ** rows.power >= 0.1]
    for (half, labels), own in large.groupby(["half", "labels"]):
        found = (own.verdict == "helps").sum()
        print(
            f"{half}, {labels} labels: helps in {found} of {len(own)} draws that gain 10% or more"
        )
    for kind in ("shuffled", "irrelevant"):
        print(
            f"{kind} source: helps in {(rows[f'{kind} verdict'] == 'helps').sum()} of {len(rows)}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--autogluon", help="The Python of an environment that has it.")
    parser.add_argument("--keep", type=Path, default=Path("autogluon-answers"))
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--development", action="store_true", help="Only those pairs.")
    arguments = parser.parse_args()
    cases = product(
        DEVELOPMENT if arguments.development else PAIRS, BUDGETS, range(arguments.draws)
    )
    with ProcessPoolExecutor(arguments.cores) as pool:
        futures = [pool.submit(measure, *case, arguments) for case in cases]
    rows = pd.DataFrame([row for future in futures if (row := future.result())])
    rows["half"] = np.where(rows.pair.isin(list(DEVELOPMENT)), "development", "held-out")
    print_losses(rows)
    print_verdicts(rows)
