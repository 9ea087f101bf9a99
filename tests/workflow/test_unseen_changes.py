"""A change that no file of DVC's shows, or that no FILES lists, never leaves stale results."""

import os
import re
import sqlite3
from contextlib import closing

import pyarrow
import pyarrow.parquet
import pytest

from tests.support.study_folder import StudyFolder
from transferlab.errors import TransferlabError
from transferlab.pipeline.run import run_study_folder
from transferlab.pipeline.scaffold import create_study_folder

STUDY = """\
device: cpu
studies:
  rings: {kind: domains, dataset: rings, labels: [30], repeats: 2, methods: {target-only: {}}}
"""
DATASET = """\
import sqlite3
from pathlib import Path

import numpy as np

from transferlab.datasets.domain_pair import DomainPair
from transferlab.datasets.files import Local
from transferlab.datasets.table import Table

FILES = []

def load(files, task):
    import pyarrow.parquet

    points = np.random.default_rng(0).uniform(-1, 1, (200, 2))
    inside = np.linalg.norm(points, axis=1) < READ
    return DomainPair(Table.of(200, numbers=points), inside, np.arange(200) < 100)
"""


def make_folder(path, reading="0.8"):
    create_study_folder(path)
    (path / "params.yaml").write_text(STUDY)
    (path / "datasets").mkdir()
    (path / "datasets/rings.py").write_text(DATASET.replace("READ", reading))
    return StudyFolder(path)


def upgrade(folder, library):
    """Its version is read from the first record of it on the path."""
    record = folder.path.with_name("upgrades") / f"{library}-99.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text(f"Name: {library}\nVersion: 99\n")
    paths = [str(record.parent), folder.environment.get("PYTHONPATH")]
    folder.environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))


def test_an_upgrade_reruns_in_this_repository_what_uses_the_library(folder):
    upgrade(folder, "torch")
    rerun = folder.jobs_run_by("dvc", "repro")
    assert "letters/pretrain/prototypical.seed0" in rerun
    assert "posts/data/rec-vs-talk" not in rerun
    assert folder.jobs_run_by("snakemake") == []
    assert folder.is_clean_for_dvc()


@pytest.mark.parametrize("is_of_release_0_2", [False, True])
def test_an_upgrade_reruns_a_study_folder(tmp_path, is_of_release_0_2):
    folder = make_folder(tmp_path / "study")
    if is_of_release_0_2:
        stages = (folder.path / "dvc.yaml").read_text().partition("  # It runs first")[0]
        (folder.path / "dvc.yaml").write_text(re.sub(r', "?.transferlab/[^]]+', "", stages))
    run_study_folder(folder.path)
    assert folder.jobs_run_by("dvc", "repro") == []
    assert "snakemake" not in folder.run("dvc", "repro")
    upgrade(folder, "matplotlib")
    assert folder.jobs_run_by("dvc", "repro") == ["rings/summarise/rings"]
    assert "matplotlib 99" in (folder.path / "reports/rings/provenance.json").read_text()


def write_sqlite(path, radius):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(f"drop table if exists t; create table t as select {radius}")


UNLISTED = {
    "datasets/radius.txt": (
        lambda path, radius: path.write_text(str(radius)),
        'float(Path(__file__).with_name("radius.txt").read_text())',
    ),
    "radius.db": (
        write_sqlite,
        'sqlite3.connect("radius.db").execute("select * from t").fetchone()[0]',
    ),
    "data/radius.parquet": (
        lambda path, radius: pyarrow.parquet.write_table(pyarrow.table({"r": [radius]}), path),
        'pyarrow.parquet.read_table("data/radius.parquet")["r"][0].as_py()',
    ),
}


@pytest.mark.parametrize("name", UNLISTED)
def test_a_change_to_an_unlisted_file_stops_the_run_until_it_is_listed(tmp_path, name):
    write, reading = UNLISTED[name]
    folder = make_folder(tmp_path / "study", reading)
    write(folder.path / name, 0.8)
    folder.run("dvc", "repro")
    before = folder.scores()
    (folder.path / "data/notes.txt").write_text("This is read by nothing.")
    assert folder.jobs_run_by("dvc", "repro") == []
    write(folder.path / name, 0.6)
    for engine in (["dvc", "repro"], ["snakemake"]):
        assert f"Files changed since: {name}." in folder.run(*engine, fails=True)
    with pytest.raises(TransferlabError, match=r"datasets/rings\.py .* FILES"):
        run_study_folder(folder.path)
    folder.replace("datasets/rings.py", "FILES = []", f"FILES = [Local({name!r})]")
    folder.run("snakemake")
    assert folder.scores() != before


def test_data_is_not_read_again_while_no_file_changes(tmp_path):
    counted = f"(open({str(tmp_path / 'reads')!r}, 'a').write('x') * 0.8)"
    folder = make_folder(tmp_path / "study", counted)
    for engine in (["snakemake"], ["dvc", "repro"], ["transferlab", "run"]):
        folder.run(*engine)
    assert (tmp_path / "reads").read_text() == "x"
