import json
import re
import shutil
import subprocess

import pandas as pd
import pytest
from PIL import Image

from transferlab.cli.export import export
from transferlab.errors import TransferlabError
from transferlab.report.latex import as_latex
from transferlab.report.tables import TextTable
from transferlab.storage import read_json, write_json


@pytest.fixture
def clone(built, tmp_path):
    """It has no params.yaml and no results/."""
    return shutil.copytree(built / "reports", tmp_path / "clone/reports").parent


def test_every_form_is_made_from_the_kept_files_and_stays_out_of_git(clone):
    export(clone)
    out, summary = clone / "export", read_json(clone / "reports/sides/summary.json")
    for table in (TextTable(**table) for table in summary["tables"]):
        stem = f"sides/tables/{table.name}"
        assert (out / f"{stem}.tex").read_text() == as_latex(table)
        assert (out / f"{stem}.md").read_text(encoding="utf-8") == table.as_markdown()
        assert pd.read_csv(out / f"{stem}.csv").shape == (len(table.rows), len(table.columns))
    for stem in ["overview/gains", *(f"sides/figures/{one['name']}" for one in summary["figures"])]:
        assert b"/FontFile" in (out / f"{stem}.pdf").read_bytes()
        assert Image.open(out / f"{stem}.png").convert("L").getextrema()[0] < 50
    page = (out / "index.html").read_text(encoding="utf-8")
    assert 'src="data:image/svg' in page and not re.findall(r'src="(?!data:)', page)
    assert all((out / link).is_file() for link in re.findall(r'href="(?!#|data:)([^"]+)', page))
    subprocess.run(["git", "init", "-q", clone], check=True)
    assert b"export" not in subprocess.check_output(["git", "status", "--short"], cwd=clone)


def test_a_table_that_has_left_the_report_leaves_the_export_and_a_user_s_files_stay(clone):
    for figure in clone.rglob("*.svg"):
        figure.unlink()
    (clone / "reports/index.html").unlink()
    (paper := clone / "paper").mkdir()
    (paper / "main.tex").write_text("mine")
    export(clone, paper)
    assert (paper / "alone/tables/error.tex").exists()
    shutil.rmtree(clone / "reports/alone")
    write_json(paper / ".exported.json", [*read_json(paper / ".exported.json"), "../kept"])
    (clone / "kept").touch()
    export(clone, paper)
    assert not (paper / "alone/tables/error.tex").exists()
    assert (paper / "main.tex").read_text() == "mine" and (clone / "kept").exists()
    assert not (paper / ".gitignore").exists()


def renamed_table(clone):
    path = clone / "reports/alone/summary.json"
    summary = json.loads(path.read_bytes())
    summary["tables"][0]["name"] = "../../../outside"
    write_json(path, summary)


FAULTS = {
    "has no report": lambda clone: shutil.rmtree(clone / "reports"),
    "sides/summary.json is damaged": lambda c: (c / "reports/sides/summary.json").write_text("{"),
    "alone/summary.json is damaged": renamed_table,
    "gains.svg is damaged": lambda c: (c / "reports/overview/gains.svg").write_text("<svg"),
    "graph.svg, which is missing": lambda c: (c / "reports/overview/graph.svg").unlink(),
    "index.html is not from an export": lambda c: (c / "out/index.html").write_text("mine"),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_fault_is_named_and_nothing_is_written(clone, cause):
    (clone / "out").mkdir()
    FAULTS[cause](clone)
    with pytest.raises(TransferlabError, match=cause):
        export(clone, clone / "out")
    assert [path.read_text() for path in (clone / "out").iterdir()] in ([], ["mine"])


def test_it_does_not_write_into_the_report(clone):
    with pytest.raises(TransferlabError, match="which each run rewrites"):
        export(clone, clone / "reports/paper")
