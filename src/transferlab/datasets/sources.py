"""Deciding where a data file comes from and what it must contain, without fetching it."""

import os
import re
from dataclasses import dataclass
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote

from transferlab.datasets.checksums import remembered_checksum
from transferlab.datasets.files import DataFile, Download, Local
from transferlab.errors import TransferlabError
from transferlab.storage import checksum

MIRROR_VARIABLE = "TRANSFERLAB_MIRROR"
TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class Source:
    name: str
    origin: str
    """One of `upstream`, `mirror`, `data folder`, `study folder` and `package`."""
    locations: tuple[str, ...]
    """Addresses, or one local path."""
    sha256: str | None
    upstream_bytes: bool | None
    """Whether this is the published file; None if no checksum was published."""
    problem: str | None = None
    """Why it cannot be had. Only the jobs that need it fail."""

    @property
    def may_fail(self) -> bool:
        return bool(self.problem) or is_address(self.locations[0])


def is_address(location: str) -> bool:
    return location.startswith(("http://", "https://"))


def request_headers() -> dict[str, str]:
    """Some hosts refuse the name that Python's HTTP libraries give themselves."""
    return {"User-Agent": f"transferlab/{metadata.version('transferlab')}"}


class Sources:
    """Looks in the study folder's `data/`, then in the mirror if one is set, else upstream."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._mirror = os.environ.get(MIRROR_VARIABLE, "").rstrip("/")
        self._mirror_checksums: dict[str, str] | None = None
        if self._mirror and not is_address(self._mirror):
            mirror = Path(self._mirror).expanduser()
            # `dvc exp run --temp` works in a copy, from where a relative path leads nowhere.
            base = Path(os.environ.get("DVC_ROOT", folder))
            self._mirror = str((base / mirror).resolve())

    def locate(self, file: DataFile | Local) -> Source:
        if isinstance(file, Local):
            if not (path := self._folder / file.name).exists():
                raise TransferlabError(f"params.yaml names {file.name}, which does not exist")
            sha256: str | None = remembered_checksum(path, self._folder)
            return Source(file.name, "study folder", (str(path),), sha256, None)
        if not isinstance(file, Download):
            package = find_spec(file.package)
            if package is None or package.origin is None:
                raise TransferlabError(f"{file.name} needs the package {file.package}")
            path = Path(package.origin).parent / file.member
            return Source(file.name, "package", (str(path),), checksum(path), True)
        locations: tuple[str, ...]
        if (own := self._folder / "data" / file.name).is_file():
            origin, locations = "data folder", (str(own),)
            sha256 = remembered_checksum(own, self._folder)
        elif self._mirror:
            name = quote(file.name) if is_address(self._mirror) else file.name
            origin, locations, sha256 = "mirror", (f"{self._mirror}/{name}",), self._listed(file)
            if sha256 is None:
                problem = (
                    f"{file.name} is not listed in {self._mirror}/SHA256SUMS ({MIRROR_VARIABLE}). "
                    f"Add it there, or put it in the study folder as data/{file.name}"
                )
                return Source(file.name, origin, locations, None, None, problem)
        else:
            return Source(file.name, "upstream", file.addresses, file.sha256, True)
        upstream_bytes = sha256 == file.sha256 if file.sha256 else None
        return Source(file.name, origin, locations, sha256, upstream_bytes)

    def _listed(self, file: Download) -> str | None:
        if self._mirror_checksums is None:
            lines = re.findall(r"([0-9a-fA-F]{64}) [ *](?:\./)?([^\r\n]+)", self._read_list())
            self._mirror_checksums = {name: sha256.lower() for sha256, name in lines}
        return self._mirror_checksums.get(file.name)

    def _read_list(self) -> str:
        location = f"{self._mirror}/SHA256SUMS"
        try:
            if not is_address(location):
                return Path(location).read_text(encoding="utf-8-sig")
            import requests

            response = requests.get(location, headers=request_headers(), timeout=TIMEOUT_SECONDS)
            response.raise_for_status()
            return response.text
        except (OSError, UnicodeError) as error:
            raise TransferlabError(
                f"{MIRROR_VARIABLE} is set, but {location} cannot be read: {error}"
            ) from error
