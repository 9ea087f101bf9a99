import re
import shutil

import pytest

from docs.generate_parameters import PAGE, page
from tests.support.problems import tickets
from tests.support.study_folder import ROOT, StudyFolder
from transferlab.pipeline.plan import make_plan

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_parameter_reference_matches_the_schema():
    assert PAGE.read_text(encoding="utf-8") == page(), "run docs/generate_parameters.py"


def test_links_lead_to_files():
    for path in PAGES:
        for link in re.findall(r"\]\((?!http|#)([^)#]+)", path.read_text(encoding="utf-8")):
            assert (path.parent / link).exists(), f"{path.name}: {link}"


def blocks(name, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / "docs" / name).read_text(), re.S)


@pytest.mark.parametrize("name", ["tradaboost.md", "studies.md"])
def test_the_python_examples_run(name):
    namespace = {}
    exec("\n".join(blocks(name, "python")), namespace)
    assert namespace["model"].n_features_in_ > 0


def test_the_commands_for_your_own_data_run(tmp_path, monkeypatch):
    for name, count in (("new", 12), ("old", 60), ("unseen", 3)):
        tickets(count, count).to_csv(tmp_path / f"{name}.csv", index=False)
    output = StudyFolder(tmp_path, HF_HUB_OFFLINE="1", HF_HOME=str(tmp_path)).run(
        "bash", "-ec", *blocks("own-data.md", "sh")
    )
    assert "Recommended: " in output
    assert len((tmp_path / "labelled.csv").read_text().splitlines()) == 4
    monkeypatch.chdir(tmp_path)
    exec(*blocks("own-data.md", "python"), {})


def test_the_development_tasks_are_a_valid_study(tmp_path):
    shutil.copy(ROOT / "benchmarks/development.yaml", tmp_path / "params.yaml")
    assert make_plan(tmp_path).studies.keys() == {"text", "numbers", "characters"}
