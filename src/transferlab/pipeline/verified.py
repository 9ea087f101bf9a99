"""Remembering which files have matched their checksums, so that a run need not read gigabytes."""

import contextlib
import time
from pathlib import Path

from transferlab.datasets.checksums import SETTLED_SECONDS
from transferlab.storage import checksum, write_bytes


class VerifiedFiles:
    """As git does, it trusts a file while its size and its times of change stay the same."""

    def __init__(self, memory: Path) -> None:
        self._memory = memory
        self._earlier: set[str] = set()
        self._now: set[str] = set()
        with contextlib.suppress(OSError, ValueError):
            self._earlier.update(memory.read_text(encoding="ascii").splitlines())

    def has_checksum(self, file: Path, sha256: str) -> bool:
        status = file.stat()
        state = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        entry = f"{state} {sha256}"
        is_settled = time.time() - status.st_ctime > SETTLED_SECONDS
        if entry not in self._earlier and checksum(file) != sha256:
            return False
        if is_settled:
            self._now.add(entry)
        return True

    def save(self) -> None:
        write_bytes(self._memory, "\n".join(sorted(self._now)).encode())
