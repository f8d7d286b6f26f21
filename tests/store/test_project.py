import shutil
import sqlite3
from contextlib import closing

import pytest

from harness.projects import add_recording, label, predicted, standing
from thermdata import Project, ThermdataError


def test_a_moved_project_opens_whole(project, tmp_path):
    [frame] = add_recording(project, "clip", 1)
    label(project, frame, standing(100))
    moved = Project.open(shutil.move(project.folder, tmp_path / "else where"))
    assert moved.labels[moved.frames[frame].accepted_id].people == standing(100)
    assert moved.frames.path(moved.frames[frame].image).is_file()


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


def test_changes_can_be_followed(project):
    frames = add_recording(project, "clip", 3)
    seen = project.frames.last_change()
    label(project, frames[1], standing(100))
    assert [frame.id for frame in project.frames.find(changed_after=seen)] == [frames[1]]


def test_forgetting_a_models_predictions_changes_their_frames(project):
    frames, model = add_recording(project, "clip", 3), project.models.register("a.pt", "a", "a.pt")
    project.scores.add_predictions(model.id, [(frames[1], predicted(standing(100)))])
    seen = project.frames.last_change()
    project.scores.forget_predictions(model.id)
    assert [frame.id for frame in project.frames.find(changed_after=seen)] == [frames[1]]
