"""Format 1 stored labels that can't be exported or trained on."""

import json
import sqlite3
from contextlib import closing

from harness.projects import standing
from tests.store.test_migrations import copy_of
from thermdata import Project, check, export_labels, status
from thermdata.pose.validity import fault
from thermdata.store import LABELLED, codec


def test_they_are_mended_in_a_new_revision(tmp_path):
    folder, wild = copy_of(1, tmp_path), standing(30, 60, 1e308, top=5, height=40)
    wild.boxes[0], wild.joints[1, 9] = 0, 1e308
    with closing(sqlite3.connect(folder / "project.sqlite")) as database, database:
        query = "SELECT f.id, r.id FROM frames f JOIN revisions r ON r.id = accepted_id WHERE origin = 'import'"
        frame_id, revision = database.execute(query).fetchone()
        database.execute("UPDATE revisions SET people = ? WHERE id = ?", [codec.pack(wild), revision])
        database.execute("UPDATE frames SET people = 3 WHERE id = ?", [frame_id])
    project = Project.open(folder)
    frame, done = project.frames[frame_id], list(project.frames.find(states=LABELLED))
    label = project.labels[frame.accepted_id]
    assert (len(label.people), fault(label.people, frame.width, frame.height)) == (2, None)
    assert (project.labels[revision].people, label.note[:6]) == (wild, "Mended")
    assert (check(project).problems, status(project).people) == ([], sum(map(len, project.labels.accepted(done))))
    export_labels(project, tmp_path / "coco", format="coco")
    files = [json.loads(file.read_text()) for file in (tmp_path / "coco/annotations").glob("*.json")]
    assert files
    json.dumps(files, allow_nan=False)
