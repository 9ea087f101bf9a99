"""Exactly the jobs that a change affects run again, under either engine."""

import shutil

from tests.support.archives import newsgroup_posts, tar_bytes

SNAKEMAKE, DVC = ("snakemake",), ("dvc", "repro")
FINE_TUNING = ["letters/finetune/prototypical+finetune.seed0", "letters/summarise/letters"]
POSTS_SUMMARY = "posts/summarise/posts"


def set_fine_tuning_rate(folder, rate):
    folder.edit(lambda s: s["letters"]["classifiers"]["finetune"].update(learning_rate=rate))


def test_the_engines_agree_on_what_is_done(folder):
    assert folder.is_clean_for_dvc()
    assert folder.jobs_run_by(*SNAKEMAKE) == []
    assert folder.is_clean_for_dvc()
    assert folder.run("git", "status", "--porcelain") == ""


def test_a_fine_tuning_parameter_reruns_only_fine_tuning_and_changing_back_is_free(folder):
    before = folder.scores()
    set_fine_tuning_rate(folder, 0.5)
    assert folder.jobs_run_by(*SNAKEMAKE) == FINE_TUNING
    changed = folder.scores()
    assert changed["letters"] != before["letters"]
    assert changed["posts"] == before["posts"]
    set_fine_tuning_rate(folder, 0.25)
    assert folder.jobs_run_by(*DVC) == FINE_TUNING
    set_fine_tuning_rate(folder, 0.5)
    assert folder.jobs_run_by(*SNAKEMAKE, "--dry-run") == []
    assert folder.jobs_run_by(*SNAKEMAKE) == []
    assert folder.scores() == changed
    set_fine_tuning_rate(folder, 0.001)
    assert folder.jobs_run_by(*DVC) == []
    assert folder.scores() == before
    assert folder.is_clean_for_dvc()


def test_touching_files_losing_metadata_and_editing_comments_run_nothing(folder):
    shutil.rmtree(folder.path / ".snakemake")
    # Last stage first, so that every input ends up newer than what was made from it.
    for path in sorted(folder.path.glob("results/**/*"), reverse=True):
        path.touch()
    for path in [*folder.path.glob("src/**/*.py"), *folder.path.glob("data/*")]:
        path.touch()
    folder.replace("params.yaml", "studies:", "# A comment.\nstudies:")
    folder.replace(
        "src/transferlab/evaluation/budgets.py",
        '"""The splitters',
        '# Why.\n"""Reworded. The splitters',
    )
    assert folder.jobs_run_by(*SNAKEMAKE) == []
    assert folder.jobs_run_by(*DVC) == []


def test_adding_runs_only_the_new_work_and_removing_unpublishes(folder):
    before = folder.rows("posts")
    folder.edit(lambda studies: studies["posts"]["methods"].update(pooled={}))
    assert folder.jobs_run_by(*DVC) == ["posts/fit/rec-vs-talk.pooled.seed0", POSTS_SUMMARY]
    folder.edit(lambda studies: studies["posts"]["methods"].pop("tradaboost"))
    folder.edit(lambda studies: studies["posts"]["seeds"].append(1))
    assert folder.jobs_run_by(*SNAKEMAKE) == [
        "posts/fit/rec-vs-talk.pooled.seed1",
        "posts/fit/rec-vs-talk.target-only-linear.seed1",
        "posts/fit/rec-vs-talk.target-only.seed1",
        POSTS_SUMMARY,
    ]
    after = folder.rows("posts")
    assert {row["method"] for row in after} == {"target-only", "target-only-linear", "pooled"}
    assert all(row in after for row in before if row["method"] == "target-only")
    assert len(after) == 18
    assert "tradaboost" not in (folder.path / "reports/README.md").read_text()


def test_a_removed_study_leaves_the_reports(folder):
    (folder.path / "reports/letters/notes.txt").write_text("mine")
    shutil.copytree(folder.path / "reports/letters", folder.path / "reports/submitted")
    folder.edit(lambda studies: studies.pop("letters"))
    assert folder.jobs_run_by(*DVC) == []
    assert [path.name for path in (folder.path / "reports/letters").iterdir()] == ["notes.txt"]
    assert "letters" not in (folder.path / "reports/README.md").read_text()
    assert not (folder.path / "results/letters").exists()
    assert (folder.path / "reports/submitted/results.csv").exists()
    assert folder.is_clean_for_dvc()


def test_a_helper_module_or_a_data_file_reruns_what_depends_on_it(folder):
    boosting = "posts/tradaboost/rec-vs-talk.tradaboost.seed0"
    folder.replace("src/transferlab/methods/boosting/rounds.py", "CUT = 0.1", "CUT = 0.2")
    assert folder.jobs_run_by(*DVC) == [POSTS_SUMMARY, boosting]
    before = folder.scores()
    (folder.path / "data/20news-bydate.tar.gz").write_bytes(tar_bytes(newsgroup_posts(seed=1)))
    assert folder.jobs_run_by(*DVC) == [
        "posts/data/rec-vs-talk",
        "posts/features/rec-vs-talk",
        "posts/fit/rec-vs-talk.distance",
        "posts/fit/rec-vs-talk.target-only-linear.seed0",
        "posts/fit/rec-vs-talk.target-only.seed0",
        POSTS_SUMMARY,
        boosting,
    ]
    assert folder.scores()["posts"] != before["posts"]


def test_one_core_gives_the_results_of_two(fresh, finished):
    assert len(fresh.jobs_run_by(*SNAKEMAKE, "--cores", "1")) == 15
    assert fresh.scores() == finished.scores()
