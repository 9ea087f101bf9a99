"""`transferlab plan`"""

from pathlib import Path
from typing import Annotated

import typer

from transferlab.pipeline.unix import require_unix


def plan(folder: Annotated[Path, typer.Argument(help="A study folder.")] = Path()) -> None:
    """Check a study folder, and tell DVC what is stale. `dvc repro` starts with this."""
    require_unix()
    from transferlab.pipeline.collecting import lasting_objects

    with lasting_objects():
        from transferlab.pipeline.lock import run_lock
        from transferlab.pipeline.run import Run

        run = Run(folder.resolve())
    with run_lock(folder):
        run.prepare()
