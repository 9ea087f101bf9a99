"""Job folders: where they lie, whether they are intact, and moving them in and out of results/."""

import os
import re
import shutil
from collections.abc import Collection
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import TypedDict

from pydantic import JsonValue

from transferlab.datasets.checksums import forget_checksums, remembered_checksums
from transferlab.errors import TransferlabError
from transferlab.storage import checksum, read_json, sealed

RECORD = "job.json"
RECORD_FORMAT = 2
# Among a study's published files.
PROVENANCE = "provenance.json"
MODEL = "model/model.json"
# What reading an entry of a missing, cut or reshaped JSON file raises.
UNREADABLE = (FileNotFoundError, ValueError, KeyError, TypeError)


class JobRecord(TypedDict):
    """job.json, less its seal."""

    format: int
    job: str
    key: str
    parameters: dict[str, JsonValue]
    seed: JsonValue
    inputs: dict[str, str]
    data: dict[str, JsonValue]
    """Of every data file behind it, its inputs' too."""
    code: str
    versions: dict[str, str]
    device: str
    processor: str
    seconds: float
    peak_memory_mb: int
    files: dict[str, str]


class Store:
    """`results/` holds exactly today's plan; earlier jobs wait in `.transferlab/store/`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.results = folder / "results"
        self.private = folder / ".transferlab"
        self.shelf = self.private / "store"
        self.work = self.private / "work"
        self.gpu_locks = self.private / "gpus"
        self.plan_file = self.private / "plan.json"
        self.analyses = self.private / "source-code.json"

    def is_finished(self, path: str) -> bool:
        return (self.results / path / RECORD).is_file()

    def is_shelved(self, path: str) -> bool:
        return (self.shelf / path / RECORD).is_file()

    def record(self, path: str) -> JobRecord:
        record: JobRecord = read_json(self.results / path / RECORD)
        return record

    def damage(self, path: str, from_memory: bool = False) -> str | None:
        """What differs from the checksums that the job recorded, or None if nothing does.

        `from_memory` spares reading the files whose sizes and times have not changed.
        """
        try:
            record = self.record(path)
            if record["format"] > RECORD_FORMAT:
                raise TransferlabError(f"results/{path} was written by a newer transferlab")
            if not path.endswith(record["key"]):
                return f"{RECORD} belongs to another job"
            if record != sealed(record):
                return f"{RECORD} has been changed"
            expected = dict(record["files"])
        except UNREADABLE:
            return f"{RECORD} is missing or unreadable"
        folder = self.results / path
        files, found = [folder / name for name in expected], None
        with suppress(OSError):  # a missing file is named below
            found = remembered_checksums(files, self._folder) if from_memory else None
        found = found or [checksum(file) if file.is_file() else "" for file in files]
        for (name, recorded), sha256 in zip(expected.items(), found, strict=True):
            if sha256 != recorded:
                return f"{name} is missing or has been changed"
        return None

    def require_intact(self, path: str) -> None:
        if damage := self.damage(path):
            # A failing disk changes no file's times, so the next run must read everything.
            forget_checksums(self._folder)
            raise TransferlabError(f"results/{path}: {damage}. Run again to rebuild it.")

    def bring_back(self, path: str) -> None:
        if not self.is_finished(path) and self.is_shelved(path):
            move_folder(self.shelf / path, self.results / path)

    def set_aside(self, path: str) -> Path:
        """Keep a damaged folder, since it may hold somebody's edit."""
        places = (self.private / "damaged" / f"{path}{f'.{n}' if n else ''}" for n in count())
        destination = next(place for place in places if not place.exists())
        move_folder(self.results / path, destination)
        return destination

    def old_folders(self, wanted: Collection[str]) -> list[Path]:
        """Shelved jobs, and the checkpoints of unfinished ones, that are not `wanted`."""
        return [
            folder
            for top in (self.shelf, self.work)
            for study in sorted(top.glob("*/"))
            for folder in job_folders(study)
            if folder.relative_to(top).as_posix() not in wanted and not folder.is_symlink()
        ]

    def shelve_others(self, study: str, wanted: Collection[str]) -> None:
        """Move the study's job folders that are not `wanted` out of results/."""
        for folder in job_folders(self.results / study):
            path = folder.relative_to(self.results).as_posix()
            if path not in wanted and self.is_finished(path):
                move_folder(folder, self.shelf / path)
        remove_empty_folders(self.results / study)


def job_folders(study_folder: Path) -> list[Path]:
    folders = study_folder.glob("*/*/")
    return sorted(folder for folder in folders if re.search(r"-[0-9a-f]{16}$", folder.name))


def move_folder(source: Path, destination: Path) -> None:
    if destination.exists():
        shutil.rmtree(destination)
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(source, destination)


def remove_empty_folders(top: Path) -> None:
    for name, _, files in os.walk(top, topdown=False):
        if not files and not any((folder := Path(name)).iterdir()):
            folder.rmdir()
