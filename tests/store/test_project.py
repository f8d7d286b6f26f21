import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from harness.projects import add_recording, label, standing
from thermdata import Project, ThermdataError, status
from thermdata.store import database


def test_a_moved_project_opens_whole(project, tmp_path):
    [frame] = add_recording(project, "clip", 1)
    label(project, frame, standing(100))
    moved = Project.open(shutil.move(project.folder, tmp_path / "else where"))
    assert moved.labels[moved.frames[frame].accepted_id].people == standing(100)
    assert moved.frames.path(moved.frames[frame].image).is_file()


def test_a_project_of_format_1_opens_whole(tmp_path):
    project = Project.open(shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "project"))
    first, second, third = project.frames.find()
    assert [(frame.state, frame.split, frame.index) for frame in (first, second, third)] == [
        ("approved", "train", 0),
        ("draft", "train", 5),
        ("unlabelled", "test", 10),
    ]
    assert (first.activity, first.tags, first.group, third.blind) == ("walking", ("kept",), "subject", True)
    accepted, approved = project.labels.history(first.id)
    assert (accepted.author, accepted.seconds, accepted.effort.drags, approved.base) == ("first", 4, 17, accepted.key)
    assert approved.people == standing(100, 400)
    assert project.proposals[accepted.proposal_id].predictions.joints == pytest.approx(standing(100).joints)
    assert project.scores.predictions(1, first.id).scores == pytest.approx([0.9])
    assert project.runs.labels(project.runs.get("run-1")) == [(first.id, approved.id, "train")]
    assert project.queues.left(project.queues["list-1"], "first") == 1
    assert project.frames.path(first.image).is_file()
    assert (list(project.integrity.faults()), status(project).people) == ([], 2)


def test_opening_does_not_create(tmp_path):
    with pytest.raises(ThermdataError, match="no project"):
        Project.open(tmp_path / "typo")
    assert not (tmp_path / "typo").exists()


def test_a_project_from_a_newer_release_is_refused_untouched(tmp_path):
    file = tmp_path / "project.sqlite"
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = file.read_bytes()
    with pytest.raises(ThermdataError, match="newer thermdata"):
        Project.open(tmp_path)
    assert file.read_bytes() == before


def test_a_migration_is_all_or_nothing_and_keeps_a_backup(project, tmp_path, monkeypatch):
    add_recording(project, "clip", 3)
    script = tmp_path / "next.sql"
    monkeypatch.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, script])
    script.write_text("DELETE FROM frames; NOT SQL")
    with pytest.raises(ThermdataError, match="can't be opened"):
        Project.open(project.folder)
    script.write_text("ALTER TABLE frames ADD COLUMN added")
    assert len(Project.open(project.folder).frames) == 3
    [backup] = project.folder.glob("*.backup")
    with closing(sqlite3.connect(backup)) as connection:
        assert connection.execute("SELECT count(*) FROM frames").fetchone() == (3,)


def test_changes_can_be_followed(project):
    frames = add_recording(project, "clip", 3)
    seen = project.frames.last_change()
    label(project, frames[1], standing(100))
    assert [frame.id for frame in project.frames.find(changed_after=seen)] == [frames[1]]
