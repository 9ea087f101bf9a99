"""Keeping files that hold a user's rows out of git."""

import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from transferlab.errors import TransferlabError
from transferlab.storage import write_bytes


def is_declared(folder: Path, comment: str) -> bool:
    return (path := folder / ".gitignore").is_file() and comment.encode() in path.read_bytes()


def ignore(folder: Path, lines: Sequence[str], pages: Sequence[str] = ()) -> None:
    """Add a comment and its patterns, once. Whoever deletes the patterns has chosen to share.

    `pages` will quote rows, but may be in git from before, and git ignores no file that it has.
    """
    if is_declared(folder, lines[0]):
        return
    if pages and shutil.which("git"):
        listing = ["git", "-C", str(folder), "ls-files", "--", *pages]
        if subprocess.run(listing, capture_output=True).stdout:
            raise TransferlabError(
                f"the report would quote your rows, and git tracks it. In {folder}, run "
                f"`git rm -r --cached --ignore-unmatch {' '.join(pages)}`, and try again."
            )
    path = folder / ".gitignore"
    content = path.read_bytes() if path.is_file() else b""
    added = "\n".join([*lines, ""]).encode()
    write_bytes(path, content + b"\n" * (content[-1:] not in b"\n") + added)
