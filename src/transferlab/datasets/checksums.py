"""Checksums of files and folders, and remembering them so that large data is read once."""

import contextlib
import hashlib
import time
from collections.abc import Iterator
from pathlib import Path

from transferlab.storage import checksum, read_json, write_json

# Some file systems tell times only this finely, so a younger file could change unseen.
SETTLED_SECONDS = 2


def content_checksum(path: Path) -> str:
    """Of a file; or of a folder's files and their names, hidden ones aside."""
    if not path.is_dir():
        return checksum(path)
    entries = [(item.name, content_checksum(item)) for item in _visible(path)]
    return hashlib.sha256(ascii(entries).encode()).hexdigest()


def remembered_checksum(path: Path, study_folder: Path) -> str:
    """As git does, trust a checksum while the files' sizes and times of change stay the same."""
    states = list(_states(path))
    state = hashlib.sha256(ascii(states).encode()).hexdigest()
    name = hashlib.sha256(bytes(path.absolute())).hexdigest()
    memory = study_folder / ".transferlab" / "checksums" / f"{name}.json"
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        return str(read_json(memory)[state])
    settled = time.time_ns() - max(changed for *_, changed in states) > SETTLED_SECONDS * 10**9
    found = content_checksum(path)
    if settled and memory.parents[1].is_dir():
        with contextlib.suppress(OSError):  # the folder may be read-only
            write_json(memory, {state: found})
    return found


def _states(path: Path) -> Iterator[tuple[str, int, int, int, int]]:
    status = path.stat()
    yield path.name, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    for item in _visible(path) if path.is_dir() else ():
        yield from _states(item)


def _visible(folder: Path) -> list[Path]:
    # By name, since paths on Windows sort without regard to case.
    return sorted(folder.glob("[!.]*"), key=lambda item: item.name)
