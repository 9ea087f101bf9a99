import errno
from pathlib import Path

import pytest

from transferlab.model.folder import read_model_folder, write_model_folder

OLD, NEW = {"a": b"old", "b": b"old"}, {"a": b"new", "c": b"new"}


def fail_at(monkeypatch, operation, number):
    usual, calls = getattr(Path, operation), []

    def failing(*arguments):
        calls.append(arguments)
        if len(calls) > number:
            raise OSError(errno.ENOSPC, "No space left on device")
        return usual(*arguments)

    monkeypatch.setattr(Path, operation, failing)


@pytest.mark.parametrize("earlier", [None, OLD])
@pytest.mark.parametrize(
    ("operation", "number"),
    [*(("write_bytes", n) for n in range(3)), *(("replace", n) for n in range(6))],
)
def test_a_failed_save_does_not_block_the_next(tmp_path, monkeypatch, earlier, operation, number):
    folder = tmp_path / "model"
    if earlier:
        write_model_folder(folder, {}, earlier)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        fail_at(patch, operation, number)
        write_model_folder(folder, {}, NEW)
    if earlier and operation == "write_bytes":
        assert read_model_folder(folder)[1] == OLD
    write_model_folder(folder, {}, NEW)
    assert read_model_folder(folder)[1] == NEW
    assert sorted(path.name for path in folder.iterdir()) == ["a", "c", "model.json"]
