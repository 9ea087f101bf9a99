"""One run at a time in a study folder."""

from contextlib import AbstractContextManager
from pathlib import Path

from filelock import FileLock, Timeout

from transferlab.errors import TransferlabError
from transferlab.pipeline.store import Store


def run_lock(folder: Path) -> AbstractContextManager[object]:
    """Held until the `with` block or the process ends. Snakemake's own would survive a kill."""
    private = Store(folder).private
    private.mkdir(parents=True, exist_ok=True)
    try:
        return FileLock(private / "run.lock", thread_local=False).acquire(blocking=False)
    except Timeout:
        raise TransferlabError(
            f"another run is in progress in {folder}; try again when it has ended"
        ) from None
