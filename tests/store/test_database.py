import ctypes
import os
import shutil
import sqlite3
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from harness.damage import HARMS, contents, corrupt, query, stored
from harness.projects import add_recording
from thermdata import Project, ThermdataError, backup, status
from thermdata.store import database
from thermdata.support import syncing
from thermdata.support.files import keep, replacing


@pytest.mark.parametrize("opening", [Project.open, Project.create])
@pytest.mark.parametrize("harm", ["emptied", "cut short", "deleted"])
def test_a_lost_database_is_not_taken_for_a_new_project(tmp_path, opening, harm):
    folder = stored(1, tmp_path / "stored")
    HARMS[harm](folder / "project.sqlite")
    before = contents(folder)
    with pytest.raises(ThermdataError, match=r"is damaged.*restore a backup"):
        opening(folder)
    assert contents(folder) == before


def test_a_log_beside_an_empty_database_is_kept(project, tmp_path):
    project.set("name", "value")
    copy = shutil.copytree(project.folder, tmp_path / "copy")
    HARMS["emptied"](copy / "project.sqlite")
    with pytest.raises(ThermdataError, match="it is empty"):
        Project.create(copy)
    assert (copy / "project.sqlite-wal").stat().st_size


def test_a_creation_that_was_killed_goes_on_among_the_users_own_files(tmp_path):
    for name in ("project.sqlite", "frames/01/a.jpg", "sources/clip.mp4", "runs/pose/best.pt"):
        keep(b"", tmp_path / name)
    assert len(Project.create(tmp_path).frames) == 0


def test_another_programs_database_is_refused_untouched(tmp_path):
    query(tmp_path / "project.sqlite", "CREATE TABLE frames (id)")
    before = (tmp_path / "project.sqlite").read_bytes()
    with pytest.raises(ThermdataError, match="another program's"):
        Project.create(tmp_path)
    assert (tmp_path / "project.sqlite").read_bytes() == before


@pytest.mark.parametrize(
    ("table", "use"),
    [
        ("settings", len),
        ("tallies", status),
        ("frames", lambda project: list(project.frames.find())),
        ("frames", lambda project: project.frames.timeline(1)),  # It shows only after the first rows.
        ("frames", lambda project: project.frames.set_tags(300, ["night"])),
    ],
)
def test_a_corrupt_page_gives_a_sentence_wherever_it_is_met(project, table, use):
    add_recording(project, "clip", 300)
    corrupt((folder := backup(project).folder) / "project.sqlite", table)
    with pytest.raises(ThermdataError, match=r"is damaged.*restore a backup") as caught:
        use(Project.open(folder))
    assert isinstance(caught.value, OSError)  # So the editor keeps its saves.


def test_a_project_on_a_full_disk_can_be_read_and_backed_up(project, tmp_path, monkeypatch):
    add_recording(project, "clip", 3)
    folder, connect = backup(project, tmp_path / "full").folder, database.connect

    def with_no_room_for_the_index(path):
        if path.parent != folder:
            return connect(path)
        (error := sqlite3.OperationalError("disk I/O error")).sqlite_errorcode = sqlite3.SQLITE_IOERR_SHMSIZE
        raise error

    monkeypatch.setattr(database, "connect", with_no_room_for_the_index)
    assert status(Project.open(backup(Project.open(folder)).folder)).frames == 3
    for work in (lambda: Project.create(folder), lambda: Project.open(folder).set("name", "value")):
        with pytest.raises(ThermdataError, match=r"is full\. Make room"):
            work()


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="needs the names of open files")
def test_files_and_their_folders_are_on_disk_before_the_database_names_them(project, monkeypatch):
    syncing.flush()
    synced, frames_seen = set(), set()

    def fsync(descriptor):
        synced.add(Path(f"/proc/self/fd/{descriptor}").readlink())
        frames_seen.update(query(project.folder / "project.sqlite", "SELECT count(*) FROM frames"))

    monkeypatch.setattr(os, "fsync", fsync)
    with project.transaction():
        [frame] = add_recording(project, "clip", 1)
    image = project.frames.path(project.frames[frame].image)
    assert {image, image.parent, image.parent.parent, project.folder} <= synced
    assert frames_seen == {(0,)}


@pytest.mark.skipif(sys.platform != "linux", reason="needs syncfs")
@pytest.mark.parametrize("fails", [False, True])
def test_many_files_are_synced_at_once_and_not_for_a_progress_report(project, monkeypatch, fails):
    job, calls = project.jobs.add("ingest", {}), []
    syncing.flush()
    library = SimpleNamespace(syncfs=lambda descriptor: calls.append(os.fstat(descriptor).st_dev) or -fails)
    monkeypatch.setattr(ctypes, "CDLL", lambda name: library)
    monkeypatch.setattr(os, "fsync", lambda descriptor: calls.append("one"))
    for number in range(50):
        project.frames.keep_image(bytes([number]), ".png")
    project.jobs.report(job, "Reading", 1, 2)
    assert calls == []
    project.set("name", "value")
    assert calls[0] == project.folder.stat().st_dev
    assert len(calls) > 50 if fails else len(calls) == 1


def test_if_a_file_cannot_be_synced_nothing_names_it_and_it_replaces_nothing(project, tmp_path, monkeypatch):
    keep(b"good", file := tmp_path / "checkpoint")
    syncing.flush()

    def fsync(descriptor):
        raise OSError(5, "Input/output error")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(OSError, match="Input/output error"):
        add_recording(project, "clip", 1)
    with pytest.raises(OSError, match="Input/output error"), replacing(file) as partial:
        partial.write_bytes(b"new")
    assert (len(project.frames), file.read_bytes()) == (0, b"good")


def test_commits_flush_the_drive(tmp_path):
    opened = database.Database(tmp_path / "project.sqlite")
    assert (opened.value("PRAGMA synchronous"), opened.value("PRAGMA fullfsync")) == (2, 1)
