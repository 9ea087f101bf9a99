"""Catching a data set's plug-in that reads a file which is not in its FILES, and so in no key.

No hook sees what a library in C opens. So when any of the study folder's files has changed, the
plug-in's job is repeated, and must write what it wrote before.
"""

import contextlib
import hashlib
import os
import re
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from transferlab.errors import TransferlabError
from transferlab.pipeline.planned import PlannedJob
from transferlab.pipeline.store import RECORD, UNREADABLE, Store
from transferlab.plug_ins import DATASETS
from transferlab.storage import read_json, write_json

# What transferlab, Snakemake and DVC write or read.
OURS = {"results", "reports", "logs", "export", "dvc_plots", "dvc.lock", "dvc.yaml", "params.yaml"}
AGAIN = "--again"


def plug_in_of(job: PlannedJob) -> str | None:
    own = (name for name in job.modules if name.startswith(f"{DATASETS}."))
    return next((f"datasets/{name.partition('.')[2]}.py" for name in own), None)


def change_times(folder: Path) -> dict[str, int]:
    """Of the user's files, by their paths from `folder`."""
    found = {}
    for top, folders, files in os.walk(folder, followlinks=True):
        skipped = {"__pycache__", *(OURS if Path(top) == folder else ())}
        folders[:] = [name for name in folders if name[0] != "." and name not in skipped]
        if "pyvenv.cfg" in files:
            folders.clear()
        for path in (Path(top, name) for name in files if name not in skipped):
            with contextlib.suppress(OSError):  # a broken link
                found[path.relative_to(folder).as_posix()] = path.stat().st_ctime_ns
    return found


def remember(job: PlannedJob, store: Store, times: dict[str, int]) -> None:
    """That the job's folder is what it writes while the files are as they were at `times`."""
    write_json(_memory(job, store), [_state(job, store, times), max(times.values(), default=0)])


def require_same_data(jobs: Iterable[PlannedJob], folder: Path) -> None:
    """Of those that are finished. The plan must have been written for the jobs' processes."""
    store = Store(folder)
    reading = [job for job in jobs if plug_in_of(job) and store.is_finished(job.path)]
    times = change_times(folder) if reading else {}
    for job in reading:
        try:
            state, latest = read_json(_memory(job, store))
        except UNREADABLE:  # as in a clone
            state, latest = None, 0
        if state == _state(job, store, times):
            continue
        command = [sys.executable, "-m", "transferlab.pipeline", f"results/{job.path}/{RECORD}"]
        done = subprocess.run([*command, AGAIN], cwd=folder, capture_output=True, text=True)
        if done.returncode:
            newest = sorted((n for n in times if times[n] > latest), key=lambda n: -times[n])
            cause = re.search("failed: (.+)", done.stderr)
            raise TransferlabError(
                f"{plug_in_of(job)} no longer gives the data behind the results "
                f"({cause[1] if cause else 'its job was ended'}; see {job.log}). If it reads a "
                "file that is not in its FILES, list that there; if it draws at random, seed it. "
                f"Files changed since: {', '.join(newest[:5]) or 'none, but one may be gone'}."
            )


def _state(job: PlannedJob, store: Store, times: dict[str, int]) -> str:
    state = sorted(times.items()), store.record(job.path)["files"]
    return hashlib.sha256(ascii(state).encode()).hexdigest()


def _memory(job: PlannedJob, store: Store) -> Path:
    return store.private / "unlisted" / f"{job.path}.json"
