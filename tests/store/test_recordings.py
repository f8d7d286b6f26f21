from dataclasses import replace

from PIL import Image

from harness.projects import add_proposals, add_recording, add_simulated, label, predicted, standing
from thermdata import check, ingest, queue_frames, status
from thermdata.store.colour import ColourStream
from thermdata.store.runs import labels_of
from thermdata.support.files import sha256


def files(project):
    return sorted(file for part in ("frames", "sources") for file in (project.folder / part).rglob("*.*"))


def add_colour(project, recording_id, path):
    path.write_text(path.name)
    copy = project.folder / "sources" / project.recordings.keep_file(path, sha256(path))
    stream = ColourStream(path.name, copy, -0.25, [[2, 0, 5], [0, 2, 7], [0, 0, 1]], 1, {})
    project.colour.set(recording_id, stream)
    return stream


def test_a_colour_stream_is_kept_replaced_and_checked(project, tmp_path):
    add_simulated(project, 1, "train", 1)
    assert project.colour.of(1) is None
    add_colour(project, 1, tmp_path / "first.mp4")
    stream = add_colour(project, 1, tmp_path / "second.mp4")
    assert (project.colour.of(1), check(project).problems) == (stream, [])
    stream.file.write_text("changed")
    assert "second.mp4" in check(project).problems[0]


def test_removing_a_recording_leaves_nothing_of_it_and_no_id_is_used_again(project, tmp_path):
    kept = add_simulated(project, 1, "train", 2)
    before, counts = files(project), status(project)
    gone = add_simulated(project, 2, "test", 2)
    add_colour(project, 2, tmp_path / "colour.mp4")
    add_proposals(project, gone, predicted(standing(100)))
    queue = queue_frames(project, "both", [*kept, *gone])
    last_revision, last_change = label(project, gone[0]).id, project.frames.last_change()
    project.remove_recording(2)
    assert (files(project), status(project), check(project).problems) == (before, counts, [])
    assert project.queues.left(queue, "first") == 2
    [new] = add_recording(project, "later", 1)
    assert (new, project.frames[new].recording_id) == (gone[-1] + 1, 3)
    assert [frame.id for frame in project.frames.find(changed_after=last_change)] == [new]
    assert label(project, new, standing(100)).id > last_revision


def test_a_run_still_knows_footage_that_was_removed_and_added_again(project):
    frames = project.frames.each(add_simulated(project, 1, "train", 2))
    model = project.models.register("run", "hash", "run")
    project.runs.update(replace(project.runs.add("run", {}, labels_of(frames)), model_id=model.id))
    project.remove_recording(1)
    assert project.runs.labels(project.runs.get("run")) == []
    again = add_simulated(project, 1, "test", 2)
    assert project.runs.trained_on(model.id) == set(again)


def test_stills_that_come_later_fall_into_the_order_of_their_names(project, tmp_path):
    (folder := tmp_path / "stills").mkdir()
    for numbers in ((2, 10), (1, 3)):
        for number in numbers:
            Image.effect_noise((64, 48), 9 * number).save(folder / f"{number}.png")
        ingest(project, [folder])
    frames = list(project.frames.find())
    assert [(frame.source, frame.id) for frame in frames] == [("1.png", 3), ("2.png", 1), ("3.png", 4), ("10.png", 2)]
    assert [frame.id for frame in project.frames.beside(frames[2], -5)] == [1, 3]
    claim = {"annotator": "a", "holder": "tab", "keep": [], "after": 1, "count": 9}
    assert project.queues.claim(project.queues["all"], **claim)[0] == [4, 2, 3, 1]
