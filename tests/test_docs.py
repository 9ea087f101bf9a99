import re
import shutil
import textwrap
import zipfile

import pytest

from docs.generate_parameters import PAGE, page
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


def test_the_worked_example_runs_and_prints_what_the_manual_shows(
    real_files, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with zipfile.ZipFile(real_files["Bike-Sharing-Dataset.zip"]) as archive:
        archive.extract("hour.csv")
    (making, using), namespace = blocks("own-data.md", "python"), {}
    exec(making, namespace)
    output = StudyFolder(tmp_path).run("bash", "-ec", *blocks("own-data.md", "sh"))
    (shown,) = blocks("own-data.md", "text")
    # Another processor may move a figure's last digits.
    assert re.sub(r"[\d.]+", "", shown.split("\n", 1)[1]) in re.sub(r"[\d.]+", "", output)
    assert len((tmp_path / "labelled.csv").read_text().splitlines()) == 1 + 8534
    exec(using, namespace)
    assert namespace["result"].verdict == "helps"


def test_the_study_in_the_backbones_page_is_valid(tmp_path):
    (study,) = blocks("backbones.md", "yaml")
    (tmp_path / "params.yaml").write_text("studies:\n" + textwrap.indent(study, "  "))
    methods = {job.method for job in make_plan(tmp_path).jobs.values()}
    assert {"mini+source-only", "words+target-only"} < methods


def test_the_development_tasks_are_a_valid_study(tmp_path):
    shutil.copy(ROOT / "benchmarks/development.yaml", tmp_path / "params.yaml")
    assert make_plan(tmp_path).studies.keys() == {"text", "numbers", "characters"}
