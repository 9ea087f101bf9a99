"""Checksums of files and folders, and remembering them so that large data is read once."""

import contextlib
import hashlib
import shutil
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from stat import S_ISDIR

from transferlab.storage import checksum, read_json, write_json

# Some file systems tell times only this finely, so a younger file could change unseen.
SETTLED_SECONDS = 2
MEMORY = ".transferlab/checksums"


def content_checksum(path: Path) -> str:
    """Of a file; or of a folder's files and their names, hidden ones aside."""
    if not path.is_dir():
        return checksum(path)
    return _digest([(item.name, content_checksum(item)) for item in _visible(path)])


def remembered_checksum(path: Path, study_folder: Path) -> str:
    return remembered_checksums([path], study_folder)[0]


def remembered_checksums(paths: Sequence[Path], study_folder: Path) -> list[str]:
    """As git does, trust checksums while the files' sizes and times of change stay the same.

    The paths share one entry in the memory, so that a job's files take one look-up.
    """
    states = [state for path in paths for state in _states(path)]
    state, name = _digest(states), _digest([str(path.absolute()) for path in paths])
    memory = study_folder / f"{MEMORY}/{name}.json"
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        return list(read_json(memory)[state])
    settled_before = time.time_ns() - SETTLED_SECONDS * 10**9
    found = list(map(content_checksum, paths))
    if all(changed < settled_before for *_, changed in states) and memory.parents[1].is_dir():
        with contextlib.suppress(OSError):  # the folder may be read-only
            write_json(memory, {state: found})
    return found


def forget_checksums(study_folder: Path) -> None:
    shutil.rmtree(study_folder / MEMORY, ignore_errors=True)


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()


def _states(path: Path) -> Iterator[tuple[str, int, int, int, int]]:
    status = path.stat()
    yield path.name, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    for item in _visible(path) if S_ISDIR(status.st_mode) else ():
        yield from _states(item)


def _visible(folder: Path) -> list[Path]:
    # By name, since paths on Windows sort without regard to case.
    return sorted(folder.glob("[!.]*"), key=lambda item: item.name)
