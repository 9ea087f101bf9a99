"""Interruptions and mistakes end in a repair or a clear error, never in a wrong result."""

import os
import signal
import time

BOOSTING = "src/transferlab/methods/instance/tradaboost.py"
AFTER_BOOSTING = ["posts/summarise/posts", "posts/tradaboost/rec-vs-talk.tradaboost.seed0"]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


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


def test_edited_and_truncated_artifacts_are_rebuilt(folder):
    before = folder.scores()
    (published,) = folder.path.glob("results/posts/summarise/*/results.csv")
    published.write_text(published.read_text().replace("0.", "0.0"))
    (scores,) = folder.path.glob("results/posts/tradaboost/*/scores.json")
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
