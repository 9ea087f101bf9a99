"""The outputs here have the forms that Snakemake 9 writes."""

from types import SimpleNamespace

import pytest

from transferlab.pipeline.failures import cause_in, remote_failure

LAST = "WorkflowError:\nAt least one job did not complete successfully.\n"
JOB = SimpleNamespace(title="a/fit/b", path="a/fit/b-1", log="b.log")


def job_error(path, message):
    return f"\nError in rule fit:\n    message: {message}\n    output: results/{path}/job.json\n"


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("Building DAG\nMissingRuleException:\nNo rule to produce x\n", "No rule to produce x"),
        (
            'RuleException:\nOSError in file "a.smk", line 3:\nNo space left\n  File "a.smk"\n'
            + job_error("a", None)
            + LAST,
            "No space left",
        ),
        (job_error("a", "It timed out.For further error details see") + LAST, "It timed out."),
        ("Traceback:\n  File\nImportError: no pulp\n\n", "ImportError: no pulp"),
        ("", "it gave no reason"),
    ],
)
def test_the_cause_is_picked_out(output, cause):
    assert cause_in(output) == cause


def test_on_a_cluster_a_jobs_own_cause_comes_before_the_schedulers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    errors = job_error(JOB.path, "status is: 'TIMEOUT'") + job_error("a/fit/c-2", "another")
    (tmp_path / "engine.log").write_text(errors)
    (tmp_path / JOB.log).write_text("a/fit/b: started\n")
    assert remote_failure(JOB, ["engine.log"]).splitlines() == [
        "Job a/fit/b failed: status is: 'TIMEOUT'",
        "Its log is engine.log",
    ]
    (tmp_path / JOB.log).write_text("Traceback\nJob a/fit/b failed: KeyError: 1\nIts log is\n")
    assert remote_failure(JOB, ["engine.log"]).startswith("Job a/fit/b failed: KeyError: 1\n")
