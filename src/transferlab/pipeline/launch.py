"""Running Snakemake in a study folder from Python, with short progress lines on standard error."""

import os
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from transferlab.datasets.sources import MIRROR_VARIABLE, is_address
from transferlab.errors import TransferlabError
from transferlab.pipeline.bundled import DEMO, PROFILES
from transferlab.pipeline.failures import cause_in
from transferlab.pipeline.parameters import read_parameters
from transferlab.storage import write_bytes

LOG = "logs/snakemake.log"
PROFILE = "profiles/default/config.yaml"
_PROGRESS = re.compile(r"(\d+) of (\d+) steps \(")
# A job's progress and failure, and the pipeline's own messages.
_OURS = re.compile(
    r"  [\w-]+/\w+/\S+: |Job \S+ failed: |Its log is |Error: |Rebuilding |Finishing "
)


def needs_snakemake(folder: Path) -> bool:
    """A folder of `compare`'s does not, while no rule or profile of its user's has a say.

    Its many small jobs are several times quicker in forks.
    """
    ours = {"Snakefile": DEMO / "Snakefile", PROFILE: PROFILES.parent / PROFILE}
    is_as_made = all(
        (folder / name).is_file() and (folder / name).read_bytes() == file.read_bytes()
        for name, file in ours.items()
    )
    if not is_as_made or os.environ.get("SNAKEMAKE_PROFILE"):
        return True
    return not all(study.saves_model for study in read_parameters(folder)[1].values())


def launch(folder: Path, arguments: Sequence[str] = ()) -> int:
    """Returns Snakemake's exit status."""
    if not (folder / "Snakefile").is_file():
        raise TransferlabError(f"{folder} is not a study folder; `transferlab init` makes one")
    environment = dict(os.environ)
    if (mirror := environment.get(MIRROR_VARIABLE)) and not is_address(mirror):
        environment[MIRROR_VARIABLE] = str(Path(mirror).expanduser().resolve())
    with subprocess.Popen(
        [sys.executable, "-m", "snakemake", *arguments],
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as process:
        lines, explained = [], False
        for line in process.stdout or ():
            lines.append(line)
            if progress := _PROGRESS.match(line):
                print(f"{progress[1]} of {progress[2]} jobs done", file=sys.stderr, flush=True)
            elif _OURS.match(line):
                explained |= line.startswith(("Job", "Error"))
                print(line, end="", file=sys.stderr, flush=True)
    if process.returncode and not explained:
        output, status = "".join(lines), process.returncode
        cause = cause_in(output) if status > 0 else f"signal {-status} ended it"
        write_bytes(folder / LOG, output.encode())
        raise TransferlabError(f"Snakemake failed: {cause} (its output is in {folder / LOG})")
    return process.returncode
