import json

import pytest
import typer
from typer.testing import CliRunner

import thermdata
from harness.projects import add_proposals, add_recording, label, predicted, standing
from thermdata.cli import curation as command
from thermdata.pose import People
from thermdata.support.errors import ThermdataError
from thermdata.workflows.scoring.audit import audit


@pytest.fixture
def ids(project):
    """Frames of one person. The second has them a second time, a little aside; the fifth, twice in one place."""
    ids = add_recording(project, "clip", 6)
    for frame_id, xs in zip(ids, [[300], [300, 312], [300], [300], [300, 300], [300]], strict=True):
        label(project, frame_id, standing(*xs))
    return ids


def test_findings_are_ranked_and_say_where_they_are(project, ids):
    result = audit(project)
    assert [(row["frame"], row["frame_index"], row["person"]) for row in result.findings] == [
        (ids[4], 20, 1),
        (ids[1], 5, 1),
    ]
    assert str(result).startswith("2 likely errors in 2 of 6 frames: 2 duplicate people.")
    assert result.queue is None


def test_a_note_counts_the_frames_without_a_proposal(project, ids):
    add_proposals(project, ids[:4], predicted(standing(300)))
    assert audit(project).notes[0].startswith("2 of the frames had no proposal")
    add_proposals(project, ids, predicted(standing(300)))
    assert audit(project).notes == []


def test_the_queue_hands_out_frames_in_rank_order_until_they_are_accepted_again(project, ids):
    queue = project.queues[audit(project, queue=True).queue]
    assert project.queues.claim(queue, annotator="a", holder="a", keep=[], after=None, count=9)[0] == [ids[4], ids[1]]
    label(project, ids[4], standing(300))
    assert project.queues.left(queue, "a") == 1
    assert (queue.name, audit(project, queue=True).queue) == ("Audit", queue.id)


def test_nothing_to_audit_and_nothing_found(project):
    [frame_id] = add_recording(project, "clip", 1)
    with pytest.raises(ThermdataError, match="nothing to audit"):
        audit(project)
    label(project, frame_id, People.of())
    result = audit(project, queue=True)
    assert (result.findings, result.queue) == ([], None)
    assert str(result).startswith("No likely errors in 1 frame.")


def test_the_command_prints_a_table_or_json(project, ids):
    app = typer.Typer()
    app.command()(command.audit)
    assert "0.9" in CliRunner().invoke(app, ["--project", str(project.folder)]).stdout
    printed = json.loads(CliRunner().invoke(app, ["--project", str(project.folder), "--json", "--queue"]).stdout)
    assert {"source": "clip.mp4", "kind": "duplicate_person"}.items() <= printed["findings"][0].items()
    assert project.queues[printed["queue"]].name == "Audit"


def test_few_of_cocos_labels_are_flagged(project, shared):
    source = shared / "data/coco-people"
    thermdata.import_labels(project, source / "person_keypoints.json", images=source / "images")
    assert 0 < len(audit(project).findings) <= 0.05 * 112
