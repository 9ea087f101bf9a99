"""`transferlab clean`"""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from transferlab.pipeline.unix import require_unix


def clean(
    folder: Annotated[Path, typer.Argument(help="A study folder.")] = Path(),
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list them.")] = False,
) -> None:
    """Delete the job folders that params.yaml no longer needs."""
    require_unix()
    from transferlab.pipeline.lock import run_lock
    from transferlab.pipeline.plan import make_plan
    from transferlab.pipeline.store import Store

    wanted = make_plan(folder.resolve()).jobs
    with run_lock(folder):
        old = Store(folder).old_folders(wanted)
        if not old:
            print("There is nothing to remove.")
            return
        size = sum(file.lstat().st_size for path in old for file in path.rglob("*"))
        print(*old, f"{len(old)} job folders, {size / 1e6:.1f} MB.", sep="\n")
        if not dry_run and (yes or typer.confirm("Remove them?", abort=True)):
            for path in old:
                shutil.rmtree(path)
            print("Removed.")
