"""Finding the cause of a failure in what Snakemake, a scheduler or a job has written."""

import re
from collections.abc import Iterable
from pathlib import Path

from transferlab.pipeline.planned import PlannedJob

_EXCEPTION = r"\w*(?:Error|Exception)\b[^\n]*:\n"
# The most telling comes first.
_CAUSES = (
    r"^ +message: (?!None$)(.+?)(?: ?For further error details.*)?$",  # a scheduler's word on a job
    rf"^{_EXCEPTION}(?!{_EXCEPTION}|At least one job did not)(.+)",
    r"^\S+: error: (.+)",  # a wrong option, perhaps in a profile
    r"(\S.*)\s*\Z",
)


def cause_in(output: str) -> str:
    found = (re.search(pattern, output, re.MULTILINE) for pattern in _CAUSES)
    return next((match[1].strip() for match in found if match), "it gave no reason")


def failure_lines(job: PlannedJob, cause: str, log: str) -> str:
    return f"Job {job.title} failed: {cause}\nIts log is {log}"


def remote_failure(job: PlannedJob, engine_logs: Iterable[str]) -> str:
    """On a cluster, what a job says of its own failure does not reach the terminal."""
    if (log := Path(job.log)).is_file():
        opening = re.escape(f"Job {job.title} failed: ")
        if own := re.search(f"^{opening}(.+)", _read(log), re.MULTILINE):
            return failure_lines(job, own[1], job.log)
    for name in engine_logs:
        for report in _read(Path(name)).split("\nError in rule ")[:0:-1]:
            if re.search(rf"^ +output: results/{re.escape(job.path)}/", report, re.MULTILINE):
                return failure_lines(job, cause_in(report), name)
    return failure_lines(job, "the scheduler gave no reason", job.log)


def _read(log: Path) -> str:
    return log.read_text(encoding="utf-8", errors="replace")
