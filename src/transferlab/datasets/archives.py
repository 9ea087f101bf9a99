"""Reading archive members by pattern. Nothing is extracted, so no member can write anywhere."""

import re
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from transferlab.errors import TransferlabError

Members = dict[tuple[str, ...], bytes]


def read_zip(path: Path, pattern: str) -> Members:
    """The members whose path ends in `pattern`, sorted by the pattern's groups."""

    def members() -> Iterator[tuple[tuple[str, ...], bytes]]:
        with zipfile.ZipFile(path) as archive:
            for member in archive.infolist():
                if not member.is_dir() and (groups := _match(pattern, member.filename)):
                    yield groups, archive.read(member)

    return _collect(members(), path.name, pattern)


def read_tar(stream: IO[bytes], name: str, pattern: str) -> Members:
    """The same for a compressed tar archive, which may itself lie inside another archive."""

    def members() -> Iterator[tuple[tuple[str, ...], bytes]]:
        with tarfile.open(fileobj=stream, mode="r|*") as archive:
            for member in archive:
                groups = _match(pattern, member.name) if member.isfile() else None
                if groups and (content := archive.extractfile(member)):
                    yield groups, content.read()

    return _collect(members(), name, pattern)


def _match(pattern: str, name: str) -> tuple[str, ...] | None:
    if any(part == "__MACOSX" or part.startswith("._") for part in name.split("/")):
        return None
    match = re.search(f"(?:^|/){pattern}$", name)
    return match.groups() if match else None


def _collect(members: Iterator[tuple[tuple[str, ...], bytes]], name: str, pattern: str) -> Members:
    try:
        found = dict(sorted(members))
    except (zipfile.BadZipFile, tarfile.TarError, EOFError) as error:
        raise TransferlabError(f"{name} is not a readable archive: {error}") from error
    if not found:
        raise TransferlabError(f"{name} has no member like {pattern}")
    return found
