"""Fetching data files into the per-user cache. Only a verified file is ever returned."""

import hashlib
import os
import tarfile
import time
import zipfile
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

from transferlab.datasets.checksums import remembered_checksum
from transferlab.datasets.sources import (
    MIRROR_VARIABLE,
    TIMEOUT_SECONDS,
    Source,
    is_address,
)
from transferlab.errors import TransferlabError, first_line
from transferlab.progress import SECONDS_BETWEEN_LINES, logger

CACHE_VARIABLE = "TRANSFERLAB_CACHE"
PAUSES_BEFORE_TRIES = (0.0, 1.0, 3.0)
DRIVE_HOST = "drive.google.com"
IS_ARCHIVE: dict[str, Callable[[str], bool]] = {
    ".zip": zipfile.is_zipfile,
    ".tar.gz": tarfile.is_tarfile,
}


class _Progress:
    """The part of tqdm's interface that pooch uses, written as whole lines."""

    def __init__(self, name: str) -> None:
        self.total = 0
        self._name = name
        self._received = 0
        self._reported = time.monotonic()

    def update(self, size: int) -> None:
        self._received += size
        if time.monotonic() - self._reported >= SECONDS_BETWEEN_LINES / 3:
            logger.info("%s: %.0f of %.0f MB", self._name, self._received / 1e6, self.total / 1e6)
            self._reported = time.monotonic()

    def reset(self) -> None:
        self._received = 0

    def close(self) -> None:
        logger.info("%s: received", self._name)


def fetch(source: Source, study_folder: Path = Path()) -> Path:
    if source.problem:
        raise TransferlabError(source.problem)
    if is_address(source.locations[0]):
        return _download(source)
    path = Path(source.locations[0])
    if not path.exists():
        raise TransferlabError(f"{source.name} is missing from the {source.origin}: {path}")
    if (found := remembered_checksum(path, study_folder)) != source.sha256:
        raise TransferlabError(
            f"{path} is corrupt or has changed: its SHA-256 is {found}, "
            f"but the {source.origin} promised {source.sha256}"
        )
    return path


def _download(source: Source) -> Path:
    import pooch

    cache = Path(os.environ.get(CACHE_VARIABLE) or pooch.os_cache("transferlab"))
    # A folder for each content, so that a mirror's copy and the upstream file can both be kept.
    identity = source.sha256 or hashlib.sha256(source.locations[0].encode()).hexdigest()
    causes = {}
    for pause in PAUSES_BEFORE_TRIES:
        time.sleep(pause)
        for address in source.locations:
            downloader = pooch.HTTPDownloader(
                progressbar=_Progress(source.name), chunk_size=2**16, timeout=TIMEOUT_SECONDS
            )
            if urlsplit(address).hostname == DRIVE_HOST:
                downloader = _from_drive
            try:
                path = pooch.retrieve(
                    address, source.sha256, source.name, cache / identity[:16], None, downloader
                )
            except OSError as error:
                causes[address] = str(error)
            except ValueError:
                causes[address] = f"what arrived does not have the SHA-256 {source.sha256}"
            else:
                # With no published checksum, an error page could pass for the file for good.
                kind = next(filter(source.name.endswith, IS_ARCHIVE), None)
                if source.sha256 or not kind or IS_ARCHIVE[kind](path):
                    return Path(path)
                Path(path).unlink()
                causes[address] = f"what arrived is not a {kind[1:]} archive"
    tried = "; ".join(f"{address}: {cause}" for address, cause in causes.items())
    raise TransferlabError(
        f"could not download {source.name}. Put it in the study folder as data/{source.name}, or"
        f" set "
        f"{MIRROR_VARIABLE} to a folder or URL that holds it and a SHA256SUMS file. Tried {tried}"
    )


def _from_drive(address: str, path: str, _: object) -> None:
    """Google Drive answers with a page that asks for confirmation, which gdown gives."""
    import gdown

    try:
        gdown.download(address, path, quiet=True, use_cookies=False, timeout=TIMEOUT_SECONDS)
    except gdown.exceptions.DownloadError as error:
        raise OSError(first_line(error)) from error
