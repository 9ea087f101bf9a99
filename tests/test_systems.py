"""What must work on Windows, and without torch. Neither is tried for real: both are taken away."""

import os
import subprocess
import sys

import pytest

from tests.support.own_folder import write_rows
from tests.support.study_folder import StudyFolder
from transferlab.cli.main import main
from transferlab.errors import TransferlabError
from transferlab.methods.learners import trees

WITHOUT_UNIX = """
import os, signal, sys
import numpy as np, pandas as pd

for name in ("fcntl", "grp", "pwd", "resource", "termios", "snakemake", "dvc"):
    sys.modules[name] = None
for name in ("fork", "getuid", "killpg", "sched_getaffinity", "setsid"):
    vars(os).pop(name, None)
del signal.SIGKILL

import transferlab

rows = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 2)), columns=["a", "b"])
rows["y"] = np.where(rows.a > 0, "high", "low")
result = transferlab.compare(rows[:30], rows[30:], label="y", progress=False)
result.model.save(sys.argv[1])
assert (transferlab.load(sys.argv[1]).predict(rows) == rows.y).mean() > 0.9
transferlab.compare(source=rows[30:], unlabelled=rows[["a", "b"]][:30], label="y", progress=False)
transferlab.results
for estimator in (transferlab.TrAdaBoostClassifier, transferlab.TrAdaBoostRegressor):
    estimator(n_estimators=2).fit(rows[["a"]], (rows.a > 0) * 1, is_target=rows.index < 30)
assert "torch" not in sys.modules
"""


def test_python_needs_nothing_of_unix_and_a_table_nothing_of_torch(tmp_path):
    command = [sys.executable, "-c", WITHOUT_UNIX, tmp_path / "model"]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr


def test_the_command_needs_no_torch_for_a_table(tmp_path):
    (tmp_path / "torch.py").write_text("open(__file__ + '.imported', 'w'); raise ImportError")
    folder = StudyFolder(tmp_path)
    folder.environment["PYTHONPATH"] = os.pathsep.join([str(tmp_path), *sys.path])
    target, source = (write_rows(tmp_path / name, 10 + len(name)) for name in ("a.csv", "old.csv"))
    folder.run("transferlab", "compare", "--target", target, "--source", source, "--out", "out")
    assert not (tmp_path / "torch.py.imported").exists()


@pytest.mark.parametrize("command", ["init new", "run", "clean", "compare --target a --out new"])
def test_on_windows_the_pipelines_commands_ask_for_wsl(command, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["transferlab", *command.split()])
    monkeypatch.setattr("transferlab.pipeline.unix.sys", type("sys", (), {"platform": "win32"}))
    with pytest.raises(SystemExit, match=r"^Error: on Windows, study folders need WSL[^\n]*$"):
        main()
    assert not list(tmp_path.iterdir())


def test_lightgbm_without_openmp_says_what_to_install(monkeypatch, tmp_path):
    (tmp_path / "lightgbm.py").write_text("raise OSError('Library not loaded: libomp.dylib')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "lightgbm", raising=False)
    with pytest.raises(TransferlabError, match="brew install libomp"):
        trees._lightgbm()
