"""A saved model's model.json: its format, what it is, and its files' checksums."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from transferlab.errors import TransferlabError
from transferlab.storage import checksum, read_json, sealed, write_json

MODEL_FORMAT = 2


def write_description(folder: Path, about: Mapping[str, Any]) -> None:
    """Call it last, since it records the files that are in `folder`."""
    files = {path.name: checksum(path) for path in sorted(folder.iterdir())}
    write_json(folder / "model.json", sealed({"format": MODEL_FORMAT, **about, "files": files}))


def read_description(folder: Path) -> dict[str, Any]:
    try:
        about: dict[str, Any] = read_json(folder / "model.json")
        if about["format"] > MODEL_FORMAT:
            raise TransferlabError(
                f"{folder} has format {about['format']}, which needs a newer transferlab"
            )
        changed = [
            name for name, sha256 in about["files"].items() if checksum(folder / name) != sha256
        ]
        if about["format"] > 1 and about != sealed(about):  # format 1 has no seal
            changed.append("model.json")
    except (OSError, ValueError, KeyError, TypeError) as error:
        changed = [f"{type(error).__name__}: {error}"]
    if changed:
        raise TransferlabError(f"{folder} is damaged ({changed[0]}); `transferlab run` restores it")
    return about
