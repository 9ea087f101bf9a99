"""A run reads a job's files again only if they may have changed."""

import pytest

from transferlab.datasets import checksums
from transferlab.errors import TransferlabError
from transferlab.pipeline.store import RECORD, RECORD_FORMAT, Store
from transferlab.storage import checksum, sealed, write_json

JOB = "study/fit/job-key"


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path)
    store.private.mkdir()
    write_json(scores := store.results / JOB / "scores.json", 1)
    record = {"format": RECORD_FORMAT, "key": "key", "files": {scores.name: checksum(scores)}}
    write_json(scores.with_name(RECORD), sealed(record))
    return store


@pytest.mark.parametrize(("settled_seconds", "readings"), [(-1, 1), (3600, 2)])
def test_only_a_file_that_has_settled_is_read_once(store, monkeypatch, settled_seconds, readings):
    read = []
    monkeypatch.setattr(checksums, "SETTLED_SECONDS", settled_seconds)
    monkeypatch.setattr(checksums, "checksum", lambda path: read.append(path) or checksum(path))
    assert [store.damage(JOB, from_memory=True) for _ in range(2)] == [None, None]
    assert len(read) == readings
    (store.results / JOB / "scores.json").unlink()
    assert store.damage(JOB, from_memory=True) == "scores.json is missing or has been changed"


def test_damage_that_changes_no_time_is_found_on_use_and_then_by_the_next_run(store, monkeypatch):
    monkeypatch.setattr(checksums, "_states", lambda path: [(path.name, 0)])
    assert store.damage(JOB, from_memory=True) is None
    write_json(store.results / JOB / "scores.json", 2)
    assert store.damage(JOB, from_memory=True) is None
    with pytest.raises(TransferlabError, match="Run again to rebuild it"):
        store.require_intact(JOB)
    assert store.damage(JOB, from_memory=True)
