"""Writes that the disk refuses. Linux's /dev/full and a limit on file size give real errors."""

import os
import resource
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from device_farm.errors import StoreError
from device_farm.store.atomic import new_folder, write_file
from device_farm.store.database import Database
from device_farm.store.disk import require_room, writing


@contextmanager
def files_limited_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def with_python(path):
    path.write_bytes(bytes(4_000_000))


def with_safetensors(path):
    import numpy
    from safetensors.numpy import save_file

    save_file({"weights": numpy.zeros(500_000)}, path)


def with_torch(path):
    import torch

    torch.save({"weights": torch.zeros(1_000_000)}, path)


def with_tokenizers(path):
    from tokenizers import Tokenizer, models

    Tokenizer(models.WordLevel({f"{n:0100}": n for n in range(30_000)}, "?")).save(str(path))


@pytest.mark.parametrize("save", [with_python, with_safetensors, with_torch, with_tokenizers])
def test_a_checkpoint_that_does_not_fit_leaves_nothing_and_is_saved_next_time(tmp_path, save):
    def checkpoint():
        with new_folder(tmp_path / "sft") as folder:
            (folder / "config.json").write_text("{}")
            save(folder / "weights")

    with (
        files_limited_to(2_000_000),
        pytest.raises(StoreError, match=r"Cannot write to .*sft: .*same command"),
    ):
        checkpoint()
    assert list(tmp_path.iterdir()) == []
    checkpoint()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["config.json", "sft", "weights"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
@pytest.mark.parametrize("save", [with_python, with_torch, with_tokenizers])
def test_no_space_left_names_its_cure(tmp_path, save):
    with pytest.raises(StoreError, match=r"(No space left|disk is full).*episodes prune"), writing(tmp_path):
        save(Path("/dev/full"))


def test_a_bug_is_not_blamed_on_the_disk(tmp_path):
    with pytest.raises(FileNotFoundError), new_folder(tmp_path / "sft") as folder:
        (folder / "absent").read_bytes()
    assert list(tmp_path.iterdir()) == []


def test_a_file_that_does_not_fit_leaves_the_old_one(tmp_path):
    write_file(file := tmp_path / "note", b"old")
    with files_limited_to(2_000_000), pytest.raises(StoreError, match="File too large"):
        write_file(file, bytes(4_000_000))
    assert list(tmp_path.iterdir()) == [file] and file.read_bytes() == b"old"


def test_bytes_reach_the_disk_before_their_name_and_the_name_before_the_call_returns(tmp_path, monkeypatch):
    flushed = []
    file, folder = tmp_path / "new" / "file", tmp_path / "folder"
    monkeypatch.setattr(os, "fsync", lambda fd: flushed.append((os.fstat(fd).st_ino, target.exists())))

    write_file(target := file, b"content")
    order = [(tmp_path, False), (file, False), (file.parent, True)]
    assert flushed == [(path.stat().st_ino, named) for path, named in order]

    with new_folder(target := folder) as partial:
        (partial / "weights").write_bytes(b"content")
    order = [(folder / "weights", False), (folder, False), (tmp_path, True)]
    assert flushed[-3:] == [(path.stat().st_ino, named) for path, named in order]


@pytest.mark.parametrize(("total", "reserve"), [(10**12, 256 * 10**6), (10**8, 5 * 10**6)])
def test_the_reserve_is_for_small_files_alone(tmp_path, monkeypatch, total, reserve):
    usage = shutil.disk_usage(tmp_path)._replace(total=total, free=reserve + 100)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    require_room(tmp_path / "not" / "yet", 100)
    with pytest.raises(StoreError, match="disk is full"):
        require_room(tmp_path, 101)

    usage = usage._replace(free=reserve - 1)
    with pytest.raises(StoreError, match="disk is full"), new_folder(tmp_path / "sft"):
        pass
    write_file(tmp_path / "note", b"teardown")
    assert [path.name for path in tmp_path.iterdir()] == ["note"]


def test_a_commit_that_does_not_fit_is_undone_whole(tmp_path):
    database = Database(tmp_path / "db", {"rows": [["CREATE TABLE rows (content BLOB)"]]})

    def write():
        with database.transaction():
            database.run("INSERT INTO rows VALUES ('small')")
            database.run("INSERT INTO rows VALUES (zeroblob(1500000))")

    write()
    with files_limited_to(2_000_000), pytest.raises(StoreError, match="disk I/O error"):
        write()
    assert database.value("SELECT count(*) FROM rows") == 2
    write()
    assert database.value("SELECT count(*) FROM rows") == 4
    database.close()
