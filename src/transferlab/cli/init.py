"""`transferlab init`"""

import shlex
import shutil
from pathlib import Path
from typing import Annotated

import typer

from transferlab.errors import TransferlabError
from transferlab.pipeline.bundled import DEMO
from transferlab.pipeline.scaffold import create_study_folder
from transferlab.pipeline.unix import require_unix


def init(folder: Annotated[Path, typer.Argument(help="A new or empty folder.")]) -> None:
    """Make a study folder that holds the offline demo."""
    require_unix()
    if folder.exists() and (
        folder.is_file() or {p.name for p in folder.iterdir()} - {".git", ".venv"}
    ):
        raise TransferlabError(f"{folder} is not empty; name a new folder")
    create_study_folder(folder)
    shutil.copyfile(DEMO / "params.yaml", folder / "params.yaml")
    print(f"Made {folder}. Next: transferlab run {shlex.quote(str(folder))}")
