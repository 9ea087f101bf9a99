"""Study folders are run through a Unix shell, and their jobs rely on its signals and renames."""

import sys

from transferlab.errors import TransferlabError


def require_unix() -> None:
    if sys.platform == "win32":
        raise TransferlabError(
            "on Windows, study folders need WSL; `transferlab.compare` in Python works without it"
        )
