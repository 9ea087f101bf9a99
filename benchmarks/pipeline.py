"""What the pipeline itself costs, each figure beside the bare tool that it is built on.

    python benchmarks/pipeline.py

Run it in an active environment, after `snakemake` has finished in the repository root.
Give TRANSFERLAB_MIRROR, if any, as an absolute path.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from transferlab.pipeline.plan import make_plan
from transferlab.pipeline.scaffold import create_study_folder

ROOT = Path(__file__).parents[1]
STUDY = """\
studies:
  digits:
    kind: domains
    dataset: digits
    tasks: [mnist-to-digits]
    seeds: {seeds}
    repeats: {repeats}
    methods: {{target-only: {{}}, tradaboost: {{}}}}
"""
BARE = """\
rule all:
    input: expand("out/{{n}}", n=range({jobs}))
rule job:
    output: touch("out/{{n}}")
"""


def seconds(folder, *command):
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - started


def study_folder(path, seeds, repeats):
    create_study_folder(path)
    (path / "params.yaml").write_text(STUDY.format(seeds=list(range(seeds)), repeats=repeats))
    return path


def reuters(path, cores):
    """The published study, which needs its data: the time of a run from nothing."""
    create_study_folder(path)
    shutil.copy(ROOT / "params.yaml", path)
    return seconds(path, "snakemake", "reuters", "--cores", cores)


def bare_folder(path, jobs, finished):
    (path / "out").mkdir(parents=True)
    (path / "Snakefile").write_text(BARE.format(jobs=jobs))
    for number in range(jobs if finished else 0):
        (path / "out" / str(number)).touch()
    return path


def small_compare(top):
    """CPU seconds of the command, of its jobs under Snakemake, and of the same in Python."""
    random = np.random.default_rng(0)
    for name, count in (("new", 60), ("old", 500)):
        rows = pd.DataFrame(random.normal(size=(count, 5)), columns=list("abcde"))
        rows.assign(y=rows.a + random.normal(size=count)).to_csv(top / f"{name}.csv", index=False)
    command = "transferlab compare --target new.csv --source old.csv --out small"
    forked = cpu_seconds(top, *command.split())
    for made in ("results", "reports", ".transferlab"):
        shutil.rmtree(top / "small" / made)
    call = "import transferlab; transferlab.compare('new.csv', 'old.csv')"
    direct = cpu_seconds(top, sys.executable, "-c", call)
    return forked, cpu_seconds(top / "small", "snakemake"), direct


def cpu_seconds(folder, *command):
    before = os.times()
    seconds(folder, *command)
    after = os.times()
    return (
        after.children_user + after.children_system - before.children_user - before.children_system
    )


def report(what, ours, peer, theirs):
    print(f"{what}: {ours:.2f} s; {peer}: {theirs:.2f} s; ratio {ours / theirs:.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        top, plan = Path(name), ("snakemake", "--dry-run", "--cores", "2")
        ours = min(seconds(ROOT, "transferlab", "--help") for _ in range(3))
        report(
            "--help", ours, "importing typer", seconds(ROOT, sys.executable, "-c", "import typer")
        )
        forked, started, direct = small_compare(top)
        report("a small compare, in CPU time", forked, "its jobs under Snakemake", started)
        report("a small compare, in CPU time", forked, "in one process, with no report", direct)
        ours = seconds(study_folder(top / "many", 2500, 1), *plan)
        bare = seconds(bare_folder(top / "bare", 5000, False), *plan)
        report("planning 5,000 jobs", ours, "bare Snakemake", bare)
        jobs = len(make_plan(ROOT).jobs)
        bare = seconds(bare_folder(top / "done", jobs, True), "snakemake", "--cores", "2")
        report(f"a no-op of {jobs} jobs", seconds(ROOT, "snakemake"), "bare Snakemake", bare)
        one, two = (seconds(study_folder(top / n, 6, 30), "snakemake", "--cores", n) for n in "12")
        report("a tiny study on one core", one, "on two", two)
        one, two = (reuters(top / f"reuters-{n}", n) for n in "12")
        report("reuters on one core", one, "on two", two)
