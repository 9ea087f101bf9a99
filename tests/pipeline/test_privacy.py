"""git takes none of a user's rows, wherever a command writes them and whenever it stops."""

import subprocess

import pytest

from tests.support.own_folder import SECRET, make_own_folder, write_rows
from transferlab.cli.compare import compare
from transferlab.cli.export import export
from transferlab.errors import TransferlabError
from transferlab.pipeline import run
from transferlab.pipeline.scaffold import create_study_folder


def git(folder, *arguments):
    return subprocess.check_output(["git", "-C", folder, *arguments], text=True)


def taken_by_git(folder):
    git(folder, "add", "--all")
    return git(folder, "diff", "--cached", "--text")


def test_an_interruption_just_after_the_copying(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(run, "run_study_folder", interrupt)
    with pytest.raises(KeyboardInterrupt):
        compare(tmp_path / "out", write_rows(tmp_path / "new.csv", 10), label="y")
    assert SECRET in (tmp_path / "out/data/target.csv").read_text()
    assert SECRET not in taken_by_git(tmp_path / "out")


@pytest.mark.slow
def test_an_export_into_a_paper_s_repository(tmp_path):
    run.run_study_folder(folder := make_own_folder(tmp_path))
    # As it does the source's rows that help and hurt most.
    (folder / "reports/own/tables/rows.csv").write_text(SECRET)
    with (folder / "reports/index.html").open("a") as page:
        page.write(SECRET)
    (out := tmp_path / "paper/results").mkdir(parents=True)
    (out / ".gitignore").write_text("*.aux")
    (out / "main.aux").write_text(SECRET)
    (out / "notes.tex").write_text("my notes")
    git(out.parent, "init", "-q")
    export(folder, out)
    taken = taken_by_git(out.parent)
    assert SECRET in (out / "index.html").read_text()
    assert SECRET not in taken and "my notes" in taken
    (out / ".gitignore").write_text((out / ".gitignore").read_text().replace("/index.html", ""))
    export(folder, out)
    assert SECRET in taken_by_git(out.parent)


def test_a_report_that_git_already_tracks_is_not_given_rows(tmp_path):
    create_study_folder(folder := tmp_path / "out")
    (folder / "reports").mkdir()
    (folder / "reports/index.html").write_text("The demo")
    git(folder, "add", "--all")
    with pytest.raises(TransferlabError, match="git tracks it") as refusal:
        make_own_folder(tmp_path)
    git(folder, *str(refusal.value).split("`")[1].split()[1:])
    make_own_folder(tmp_path)
    assert "The demo" not in taken_by_git(folder)
