"""Interruptions and mistakes end in a repair or a clear error, never in a wrong result."""

import json
import os
import signal

from tests.support.waiting import wait_for

BOOSTING = "src/transferlab/methods/instance/tradaboost.py"
AFTER_BOOSTING = ["posts/summarise/posts", "posts/tradaboost/rec-vs-talk.tradaboost.seed0"]


def start_and_hold_in_boosting(folder):
    """Start a run, whose boosting job then waits for as long as the file `hold` exists."""
    pause = (
        "    import os, time\n"
        "    open('reached', 'w').close()\n"
        "    while os.path.exists('hold'):\n"
        "        time.sleep(0.05)\n"
    )
    folder.replace(BOOSTING, "    problem.require_source()\n", pause)
    (folder.path / "hold").touch()
    process = folder.start("snakemake", "--cores", "2")
    wait_for((folder.path / "reached").exists)
    return process


def test_a_second_run_is_refused_and_a_killed_one_resumes(folder):
    folder.edit(lambda studies: studies["posts"]["methods"].update(pooled={}))
    process = start_and_hold_in_boosting(folder)
    try:
        wait_for(lambda: list(folder.path.glob("results/posts/fit/*pooled*/job.json")))
        assert "another run is in progress" in folder.run("snakemake", fails=True)
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
        (folder.path / "hold").unlink()
    assert folder.jobs_run_by("snakemake", "--cores", "2") == AFTER_BOOSTING
    assert "pooled" in folder.scores()["posts"]


def test_code_that_is_edited_in_mid_job_is_not_filed_under_the_old_key(folder):
    process = start_and_hold_in_boosting(folder)
    folder.replace(BOOSTING, "n_estimators=options.rounds", "n_estimators=1")
    (folder.path / "hold").unlink()
    assert "changed after the run began" in process.communicate()[0]
    assert process.returncode != 0
    assert len(list(folder.path.glob("results/posts/tradaboost/*/job.json"))) == 1


def test_a_failure_names_the_job_the_cause_and_the_log(folder):
    folder.replace(BOOSTING, "    problem.require_source()\n", "    1 / 0\n")
    output = folder.run("snakemake", fails=True)
    assert "Job posts/tradaboost/rec-vs-talk.tradaboost.seed0 failed: ZeroDivisionError" in output
    log = output.split("Its log is ")[1].splitlines()[0]
    assert "Traceback" in (folder.path / log).read_text()


def test_a_job_that_is_killed_is_named(folder):
    kill = "    import os\n    os.kill(os.getpid(), 9)\n"
    folder.replace(BOOSTING, "    problem.require_source()\n", kill)
    last = folder.run("transferlab", "run", fails=True).splitlines()[-1]
    assert last.startswith("Job posts/tradaboost/rec-vs-talk.tradaboost.seed0-")
    assert "failed: signal 9 ended it" in last


def test_edited_records_and_cached_figures_are_never_published(folder):
    chart = (folder.path / "reports/overview/graph.svg").read_bytes()
    (folder.path / ".transferlab/overview/graph.svg").write_bytes(chart[:100])
    (folder.path / "reports/posts/provenance.json").write_text("[]")
    (record,) = folder.path.glob("results/posts/tradaboost/*/job.json")
    for seconds in (12345, 54321):
        record.write_text(json.dumps(json.loads(record.read_text()) | {"seconds": seconds}))
        assert "job.json has been changed" in folder.run("snakemake")
    assert (folder.path / "reports/overview/graph.svg").read_bytes() == chart
    provenance = json.loads((folder.path / "reports/posts/provenance.json").read_text())
    assert provenance["stages"]["tradaboost"]["seconds"] < 1000
    kept = folder.path.glob(".transferlab/damaged/posts/*/*/job.json")
    assert sorted(json.loads(path.read_text())["seconds"] for path in kept) == [12345, 54321]


def test_a_budget_that_is_declined_in_part_has_no_score_and_the_others_run(folder):
    decline = (
        "    if problem.seed == 1 and problem.is_target.mean() < 0.12:\n"
        "        raise Declined('too few labels')\n"
    )
    folder.replace(BOOSTING, "    problem.require_source()\n", decline)
    folder.replace("params.yaml", "budgets: [0.1]", "budgets: [0.1, 0.2]")
    folder.run("snakemake")
    budgets = [row["budget"] for row in folder.rows("posts") if row["method"] == "tradaboost"]
    assert budgets == ["0.2"] * 3
    page = (folder.path / "reports/README.md").read_text()
    assert "| tradaboost | declined | **0." in page
    assert "tradaboost declined: too few labels." in page


def test_edited_and_truncated_artifacts_are_rebuilt(folder):
    before = folder.scores()
    (published,) = folder.path.glob("results/posts/summarise/*/results.csv")
    published.write_text(published.read_text().replace("0.", "0.0"))
    (scores,) = folder.path.glob("results/posts/tradaboost/*/result.json")
    scores.write_bytes(scores.read_bytes()[:20])
    (folder.path / "reports/letters/results.csv").write_text("edited")
    assert folder.jobs_run_by("snakemake") == AFTER_BOOSTING
    assert folder.scores() == before


def test_bad_parameters_stop_the_run_with_one_line(folder):
    assert "dvc exp run -S" in folder.run("snakemake", "--config", "device=cpu", fails=True)
    folder.replace("params.yaml", "rounds: 3", "round: 3")
    lines = [
        line for line in folder.run("snakemake", fails=True).splitlines() if "profile" not in line
    ]
    assert len(lines) == 1
    assert (
        "studies.posts.methods.tradaboost.round: unknown key 'round'; did you mean 'rounds'"
        in lines[0]
    )


def test_with_keep_going_a_failed_study_leaves_the_others_and_is_marked(folder):
    folder.replace(BOOSTING, "    problem.require_source()\n", "    1 / 0\n")
    before = folder.scores()
    folder.replace("params.yaml", "learning_rate: 0.001", "learning_rate: 0.5")
    assert "ZeroDivisionError" in folder.run("transferlab", "run", "--keep-going", fails=True)
    assert folder.scores().keys() == {"letters"}
    assert folder.scores()["letters"] != before["letters"]
    assert "| posts | **Failed**" in (folder.path / "reports/README.md").read_text()
    assert "<b>Failed</b>" in (folder.path / "reports/index.html").read_text()
    folder.run("git", "checkout", "src", "params.yaml")
    assert folder.jobs_run_by("snakemake") == []
    assert folder.scores() == before


def test_a_file_that_cannot_be_fetched_leaves_the_other_studies_to_finish(folder, tmp_path):
    (tmp_path / "SHA256SUMS").touch()
    folder.environment["TRANSFERLAB_MIRROR"] = str(tmp_path)
    before = folder.scores()
    reviews = {"kind": "domains", "dataset": "reviews", "tasks": ["books-to-dvd"], "methods": {}}
    folder.edit(lambda studies: studies.insert(0, "a-new", reviews))
    folder.replace("params.yaml", "repeats: 3", "repeats: 2")
    output = folder.run("snakemake", "--cores", "1", fails=True)
    assert "put it in the study folder as data/domain_sentiment_data.tar.gz" in output
    assert folder.scores().keys() == {"letters", "posts"}
    assert folder.scores()["posts"] != before["posts"]
    assert "| a-new | **Failed**" in (folder.path / "reports/README.md").read_text()


def test_a_full_disk_publishes_nothing_and_loses_nothing(folder):
    before = folder.scores()
    fill = (
        "    import resource\n"
        "    if __import__('os').path.exists('full'):\n"
        "        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
    )
    folder.replace(BOOSTING, "    problem.require_source()\n", fill)
    (folder.path / "full").touch()
    assert "failed: OSError" in folder.run("snakemake", fails=True)
    assert folder.scores() == before
    (folder.path / "full").unlink()
    assert folder.jobs_run_by("snakemake") == AFTER_BOOSTING


def test_clean_lists_and_removes_old_jobs_only(folder):
    folder.replace("params.yaml", "rounds: 3", "rounds: 2")
    folder.run("snakemake")
    (folder.path / ".transferlab/store/notes.txt").write_text("mine")
    files = {path for path in folder.path.rglob("*") if path.is_file()}
    listing = folder.run("transferlab", "clean", "--dry-run")
    assert "2 job folders" in listing
    assert all(path.exists() for path in files)
    folder.run("transferlab", "clean", "--yes")
    listed = [folder.path / line for line in listing.splitlines()[:2]]
    removed = {path for path in files if not path.exists()}
    assert removed == {path for path in files if any(map(path.is_relative_to, listed))} != set()
    assert folder.jobs_run_by("snakemake") == []
