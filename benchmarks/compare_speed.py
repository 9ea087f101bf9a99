"""The time and memory of `compare` and `predict`, through each interface, beside their peers.

    python benchmarks/compare_speed.py small --autogluon PYTHON
    python benchmarks/compare_speed.py large

`small` has every held-out table pair, with 200 labels or else 60. `large` has made-up rows.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from pairs import autogluon, draw

import transferlab
from transferlab.datasets.table_pairs import HELD_OUT

PLAIN_PREDICT = """
import sys, lightgbm, pandas
rows = pandas.read_csv(sys.argv[2], dtype={f"kind{n}": "category" for n in range(6)})
found = lightgbm.Booster(model_file=sys.argv[1]).predict(rows.drop(columns="y"))
pandas.Series(found).to_csv(sys.stdout, index=False)
"""


def cost(*command):
    """Seconds on the clock and of the CPU, and the largest process's peak in MB."""
    started, quiet = time.perf_counter(), subprocess.DEVNULL
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=quiet, stderr=quiet).pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**10


def command(top, label, out, *options):
    files = "--target", top / "new.csv", "--source", top / "old.csv"
    return cost("transferlab", "compare", *files, "--label", label, "--out", top / out, *options)


def small(top, arguments):
    """Both tools are whole processes that read files, fit, and predict the same unseen rows."""
    for name in HELD_OUT:
        case = draw(name, 200, 0) or draw(name, 60, 0)
        for file, rows in (("new", case.labelled), ("old", case.source), ("test", case.test)):
            rows.to_csv(top / f"{file}.csv", index=False)
        options = ["--task", case.task, "--test", top / "test.csv"]
        options += ["--group", case.group] if case.group else []
        ours = command(top, case.label, name, *options)[1]
        kept = (arguments.keep or top) / f"{name}-{len(case.labelled)}-0"
        peer = autogluon(case, arguments.autogluon, kept)[1]
        print(
            f"{name}, CPU seconds: AutoGluon {peer:.1f}; the command {ours:.1f} "
            f"({peer / ours:.1f}×)",
            flush=True,
        )


def made_up(count, shift):
    random = np.random.default_rng(count)
    x, kinds = random.normal(size=(24, count)).round(3), random.integers(8, size=(6, count))
    signal = x[0] * x[1] + np.sin(2 * x[2]) + x[3] * (kinds[0] > 3) + shift * x[4]
    columns = {f"x{n}": values for n, values in enumerate(x)}
    columns |= {f"kind{n}": np.array(list("abcdefgh"))[codes] for n, codes in enumerate(kinds)}
    return pd.DataFrame(columns).assign(y=(signal + random.normal(size=count) / 2).round(3))


def large(top, _):
    made_up(200, 0.5).to_csv(top / "new.csv", index=False)
    for count in (100_000, 1_000_000):
        (rows := made_up(count, 0)).to_csv(top / "old.csv", index=False)
        clock, cpu, memory = command(top, "y", str(count))
        print(f"{count:,} source rows: {clock:.0f} s, {cpu:.0f} CPU s, {memory:.0f} MB", flush=True)
    sample = rows[:100_000].astype({f"kind{n}": "category" for n in range(6)})
    labels = sample.pop("y")
    # As many trees and leaves as one of our models has.
    settings = {"num_leaves": 63, "verbosity": -1}
    lightgbm.train(settings, lightgbm.Dataset(sample, labels), 150).save_model(top / "trees.txt")
    plain = cost(sys.executable, "-c", PLAIN_PREDICT, top / "trees.txt", top / "old.csv")
    ours = cost("transferlab", "predict", top / str(count), top / "old.csv")
    print(
        f"predict, {count:,} rows: {ours[1]:.1f} CPU s and {ours[2]:.0f} MB; pandas and LightGBM "
        f"{plain[1]:.1f} and {plain[2]:.0f}; {ours[1] / plain[1]:.2f} times the time"
    )
    model, times = transferlab.load(top / str(count)), []
    for row in rows[:200].to_dict("records"):
        started = time.process_time()
        model.predict(row)
        times.append(time.process_time() - started)
    print(f"predict, one row on a loaded model: {1000 * np.median(times):.1f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("case", choices=["small", "large"])
    parser.add_argument("--autogluon", help="The Python of an environment that has it.")
    parser.add_argument("--keep", type=Path, help="Its runs, as `tables.py` keeps them.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        {"small": small, "large": large}[arguments.case](Path(folder), arguments)
