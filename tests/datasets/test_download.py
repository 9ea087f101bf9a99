import gzip
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import gdown
import pytest

from tests.support.archives import tar_bytes, zip_bytes
from transferlab.datasets import download
from transferlab.datasets.download import fetch
from transferlab.datasets.files import Download
from transferlab.datasets.sources import Sources
from transferlab.errors import TransferlabError

CONTENT = b"rows\n" * 1000
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        content = self.server.files.get(self.path)
        fault = self.server.faults.pop(0) if self.server.faults else None
        if content is None:
            self.send_error(404)
            return
        if "python" in self.headers["User-Agent"].lower():
            self.send_error(403)
            return
        self.send_response(200)
        if self.server.encoding:
            self.send_header("Content-Encoding", self.server.encoding)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write({None: content, "cut": content[:100], "corrupt": content[::-1]}[fault])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(download, "PAUSES_BEFORE_TRIES", (0, 0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.faults, server.requests = {"/rows.txt": CONTENT}, [], []
        server.encoding = None
        server.address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def locate(server, folder, paths=("rows.txt",)):
    addresses = tuple(f"{server.address}/{path}" for path in paths)
    return Sources(folder).locate(Download("rows.txt", addresses, SHA256))


def test_a_file_is_downloaded_once_and_again_if_the_cache_is_damaged(server, tmp_path):
    path = fetch(locate(server, tmp_path))
    assert fetch(locate(server, tmp_path)).read_bytes() == CONTENT
    assert len(server.requests) == 1
    path.write_bytes(b"damaged")
    assert fetch(locate(server, tmp_path)).read_bytes() == CONTENT


def test_interrupted_and_corrupt_transfers_are_retried(server, tmp_path):
    server.faults = ["cut", "corrupt"]
    assert fetch(locate(server, tmp_path)).read_bytes() == CONTENT
    assert len(server.requests) == 3


@pytest.mark.parametrize("fault", ["cut", "corrupt"])
def test_a_bad_file_is_never_kept(server, tmp_path, fault):
    server.faults = [fault] * 3
    with pytest.raises(TransferlabError, match=r"could not download rows\.txt"):
        fetch(locate(server, tmp_path))
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


@pytest.mark.parametrize("is_pinned", [True, False])
@pytest.mark.parametrize(
    ("name", "is_compressed_again"), [("rows.txt", True), ("a.tar.gz", True), ("a.tar.gz", False)]
)
def test_a_gzip_encoding_is_undone_unless_it_is_the_files_own(
    server, tmp_path, name, is_compressed_again, is_pinned
):
    content = tar_bytes({"a": CONTENT}) if name.endswith(".gz") else CONTENT
    server.files[f"/{name}"] = gzip.compress(content) if is_compressed_again else content
    server.encoding, server.faults = "gzip", ["cut", "corrupt"]
    sha256 = hashlib.sha256(content).hexdigest() if is_pinned else None
    file = Download(name, (f"{server.address}/{name}",), sha256)
    assert fetch(Sources(tmp_path).locate(file)).read_bytes() == content


def test_the_second_address_is_tried(server, tmp_path):
    assert fetch(locate(server, tmp_path, ["gone", "rows.txt"])).read_bytes() == CONTENT


def test_no_network_names_the_file_and_the_mirror_variable(server, tmp_path):
    source = locate(server, tmp_path)
    server.shutdown()
    server.server_close()
    with pytest.raises(TransferlabError, match=r"rows\.txt.*TRANSFERLAB_MIRROR"):
        fetch(source)


def test_a_mirror_at_an_address_is_checked_against_its_own_list(server, tmp_path, monkeypatch):
    listed = f"{hashlib.sha256(b'repacked').hexdigest()} *rows.txt\r\n"
    server.files |= {"/mirror/rows.txt": b"repacked", "/mirror/SHA256SUMS": listed.encode()}
    monkeypatch.setenv("TRANSFERLAB_MIRROR", f"{server.address}/mirror/")
    source = locate(server, tmp_path)
    assert (source.origin, source.upstream_bytes) == ("mirror", False)
    assert fetch(source).read_bytes() == b"repacked"


def test_a_folder_mirror_is_found_from_a_dvc_copy_and_verified(server, tmp_path, monkeypatch):
    (tmp_path / "mirror").mkdir()
    monkeypatch.setenv("TRANSFERLAB_MIRROR", "../mirror")
    monkeypatch.setenv("DVC_ROOT", str(tmp_path / "project"))
    copy = tmp_path / "project/.dvc/tmp/copy"
    with pytest.raises(TransferlabError, match="SHA256SUMS cannot be read"):
        locate(server, copy)
    (tmp_path / "mirror/SHA256SUMS").write_text(f"{SHA256}  rows.txt\n")
    (tmp_path / "mirror/rows.txt").write_bytes(CONTENT)
    assert fetch(locate(server, copy)).read_bytes() == CONTENT
    (tmp_path / "mirror/rows.txt").write_bytes(CONTENT[:-1])
    with pytest.raises(TransferlabError, match="corrupt"):
        fetch(locate(server, copy))
    assert not server.requests


def test_an_error_page_is_not_kept_as_an_archive_that_has_no_checksum(server, tmp_path):
    source = Sources(tmp_path).locate(Download("a.zip", (f"{server.address}/rows.txt",), None))
    with pytest.raises(TransferlabError, match="not a zip archive"):
        fetch(source)
    server.files["/rows.txt"] = zip_bytes({"a": b""})
    assert fetch(source).read_bytes() == server.files["/rows.txt"]


def test_a_drive_link_goes_through_gdown_and_its_refusal_says_where_the_file_goes(
    server, tmp_path, monkeypatch
):
    monkeypatch.setattr(download, "DRIVE_HOST", "127.0.0.1")
    source = Sources(tmp_path).locate(Download("a.tar.gz", (f"{server.address}/rows.txt",), None))
    with pytest.raises(TransferlabError, match=r"as data/a\.tar\.gz.*not a tar\.gz archive"):
        fetch(source)

    def refuse(*_, **__):
        raise gdown.exceptions.FileURLRetrievalError("Too many users\n\nhave viewed this file")

    with monkeypatch.context() as patch:
        patch.setattr(gdown, "download", refuse)
        with pytest.raises(TransferlabError, match=r"rows\.txt: Too many users$"):
            fetch(source)
    server.files["/rows.txt"] = tar_bytes({"a": b"1"})
    assert fetch(source).read_bytes() == server.files["/rows.txt"]
