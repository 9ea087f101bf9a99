"""Fetching data files into the per-user cache. Only a verified file is ever returned."""

import gzip
import hashlib
import os
import shutil
import tarfile
import time
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from urllib.parse import urlsplit

from transferlab.datasets.checksums import remembered_checksum
from transferlab.datasets.sources import (
    MIRROR_VARIABLE,
    TIMEOUT_SECONDS,
    Source,
    is_address,
    request_headers,
)
from transferlab.errors import TransferlabError, first_line
from transferlab.progress import SECONDS_BETWEEN_LINES, logger

CACHE_VARIABLE = "TRANSFERLAB_CACHE"
PAUSES_BEFORE_TRIES = (0.0, 1.0, 3.0)
DRIVE_HOST = "drive.google.com"
GZIP_START = b"\x1f\x8b"
IS_ARCHIVE: dict[str, Callable[[str], bool]] = {
    ".zip": zipfile.is_zipfile,
    ".tar.gz": tarfile.is_tarfile,
}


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
            is_drive = urlsplit(address).hostname == DRIVE_HOST
            downloader = _from_drive if is_drive else partial(_from_server, source.name)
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


def _from_server(name: str, address: str, path: str, _: object) -> None:
    import requests
    from urllib3.exceptions import HTTPError

    headers = request_headers() | {"Accept-Encoding": "identity"}
    with requests.get(address, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as response:
        response.raise_for_status()
        total = int(response.headers.get("Content-Length", 0))
        reported = time.monotonic()
        try:
            with Path(path).open("wb") as file:
                for chunk in response.raw.stream(2**16, decode_content=False):
                    file.write(chunk)
                    if time.monotonic() - reported >= SECONDS_BETWEEN_LINES / 3:
                        logger.info("%s: %.0f of %.0f MB", name, file.tell() / 1e6, total / 1e6)
                        reported = time.monotonic()
            if "gzip" in response.headers.get("Content-Encoding", "").lower():
                _undo_encoding(Path(path), name)
        except (HTTPError, EOFError, zlib.error) as error:
            raise OSError(first_line(error)) from error
    logger.info("%s: received", name)


def _undo_encoding(path: Path, name: str) -> None:
    """Some servers compress what they send. Others only say so, of a file that is a gzip itself."""
    with gzip.open(path) as inner, TemporaryFile(dir=path.parent) as decoded:
        if name.endswith((".gz", ".tgz")) and not inner.peek(2).startswith(GZIP_START):
            return
        shutil.copyfileobj(inner, decoded)
        decoded.seek(0)
        with path.open("wb") as file:
            shutil.copyfileobj(decoded, file)


def _from_drive(address: str, path: str, _: object) -> None:
    """Google Drive answers with a page that asks for confirmation, which gdown gives."""
    import gdown

    try:
        gdown.download(address, path, quiet=True, use_cookies=False, timeout=TIMEOUT_SECONDS)
    except gdown.exceptions.DownloadError as error:
        raise OSError(first_line(error)) from error
