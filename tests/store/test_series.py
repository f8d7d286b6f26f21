from dataclasses import replace

from harness.projects import add_proposals, add_recording, label, predicted, standing
from thermdata.curate.audit import Kind, audit_frames
from thermdata.curate.uncertainty import uncertainties
from thermdata.pose import People, Predictions


def out_of_order(project, moments):
    """The frames of one video, added in this order. Returns their ids in order of time."""
    recording = project.recordings.add("clip", kind="video", group=None, tone="{}")
    source = project.recordings.add_source(recording.id, name="clip.mp4", file="clip.mp4")
    ids = {
        n: project.frames.add(recording.id, source, index=5 * n, timestamp=n / 5, size=(640, 512), image="x")
        for n in moments
    }
    project.frames.reorder(recording.id, lambda frame: frame.index)
    return [ids[n] for n in sorted(ids)]


def test_frames_come_in_order_of_time_with_those_within_reach(project):
    ids = out_of_order(project, [6, 0, 4, 2, 5, 1, 3])
    other = add_recording(project, "other", 2)
    label(project, ids[1], standing(100, 400))
    add_proposals(project, [ids[4]], predicted(standing(300)))
    series = project.series.read([project.frames[i] for i in (other[0], ids[5], ids[0])], 1)
    assert series.ids.tolist() == [ids[0], ids[1], ids[4], ids[5], ids[6], *other]
    assert series.neighbours(1).tolist() == [1, -1, 3, 4, -1, 6, -1]
    assert series.neighbours(-2).tolist() == [-1, -1, -1, -1, 2, -1, -1]
    assert series.videos.tolist() == [0] * 5 + [1] * 2
    assert [series.labels[0], series.labels[1]] == [People.of(), standing(100, 400)]
    assert series.proposed.counts.tolist() == series.has_proposal.tolist() == [0, 0, 1, 0, 0, 0, 0]
    assert project.series.read([project.frames[ids[0]]], 2, labelled_only=True).ids.tolist() == [ids[1]]
    assert not len(project.series.read([]).ids)


def test_the_audit_and_uncertainty_take_neighbours_by_time_and_not_by_id(project):
    first, middle, last = out_of_order(project, [0, 2, 1])
    add_proposals(project, [first, last], predicted(standing(300)))
    add_proposals(project, [middle], Predictions.of())
    assert round(uncertainties(project, [project.frames[middle]])[middle].vanished, 3) == 0.9
    for frame_id in (first, middle, last):
        label(project, frame_id)
    [finding] = audit_frames(project, list(project.frames.find()))
    assert (finding.frame_id, finding.kind) == (middle, Kind.MISSED_PERSON)


def test_a_model_that_has_learnt_a_label_is_no_witness_of_it(project, tmp_path):
    ids = add_recording(project, "clip", 2)
    first = add_proposals(project, ids, predicted(standing(100)))
    for frame_id in ids:
        label(project, frame_id)
    (weights := tmp_path / "learnt.pt").write_text("weights")
    learnt = project.learning.take_over(
        replace(project.learning.new_round(), start_id=first.id), weights, [project.frames[ids[0]]], {}, afresh=True
    )
    project.proposals.add(learnt.model_id, [(frame_id, predicted(standing(100, 400))) for frame_id in ids])
    assert [project.series.witness(frame_id) for frame_id in ids] == [first.id, learnt.model_id]
    assert project.series.read(list(project.frames.find()), labelled_only=True).proposed.counts.tolist() == [1, 2]
