"""Making a study folder."""

import shutil
import subprocess
from pathlib import Path

from transferlab.pipeline.bundled import DEMO, PROFILES

DVC_CONFIG = "[core]\n    analytics = false\n    check_update = false\n"
FILES = {
    ".gitignore": "/results/\n/logs/\n/.snakemake/\n/.transferlab/\n/dvc_plots/\n__pycache__/\n",
    ".dvcignore": "__pycache__/\n",
    ".dvc/.gitignore": "/config.local\n/tmp\n/cache\n",
    "data/README.md": "A data file that is put here is used in place of its download.\n",
    "methods/README.md": "A method of your own goes here, as one Python file. "
    "See transferlab's docs/extending.md.\n",
}


def create_study_folder(folder: Path) -> None:
    """Everything but params.yaml."""
    folder.mkdir(parents=True, exist_ok=True)
    config = DVC_CONFIG + ("" if _ensure_git(folder) else "    no_scm = true\n")
    files = FILES | {".dvc/config": config}
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    shutil.copytree(
        PROFILES, folder / "profiles", copy_function=shutil.copyfile, dirs_exist_ok=True
    )
    for name in ("dvc.yaml", "Snakefile"):  # the last marks the folder as complete
        shutil.copyfile(DEMO / name, folder / name)


def _ensure_git(folder: Path) -> bool:
    """DVC wants a git repository that tracks the folder: the enclosing one, or a new one."""
    if not shutil.which("git"):
        return False
    git = ["git", "-C", str(folder)]
    check = subprocess.run([*git, "check-ignore", "-q", "dvc.yaml"], capture_output=True)
    if check.returncode == 1:  # inside a repository, and not ignored by it
        return True
    is_new = not (folder / ".git").exists()
    if subprocess.run([*git, "init", "-q"], capture_output=True).returncode:
        return False
    if is_new:  # until there is a commit, `dvc exp show` shows nothing at all
        author = ["-c", "user.name=transferlab", "-c", "user.email=transferlab@localhost"]
        empty = ["commit", "--allow-empty", "--no-verify", "--no-gpg-sign", "-m", "Start a study"]
        subprocess.run([*git, *author, *empty], capture_output=True)
    return True
