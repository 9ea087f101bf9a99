"""Starting Snakemake in a study folder from Python."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from transferlab.datasets.sources import MIRROR_VARIABLE, is_address
from transferlab.errors import TransferlabError


def launch(folder: Path, arguments: Sequence[str] = (), output: IO[str] | None = None) -> int:
    """Returns Snakemake's exit status."""
    if not (folder / "Snakefile").is_file():
        raise TransferlabError(f"{folder} is not a study folder; `transferlab init` makes one")
    environment = dict(os.environ)
    if (mirror := environment.get(MIRROR_VARIABLE)) and not is_address(mirror):
        environment[MIRROR_VARIABLE] = str(Path(mirror).expanduser().resolve())
    command = [sys.executable, "-m", "snakemake", *arguments]
    return subprocess.run(command, cwd=folder, env=environment, stdout=output).returncode
