import io

import pytest
from PIL import Image

from harness.projects import add_recording, label, standing
from thermdata import ingest
from thermdata.curate.leaks import find_leaks
from thermdata.curate.splits import assign_splits, divided_groups
from thermdata.pose import People
from thermdata.simulate import Clip


def add_still(project, folder, split, frame, *, scale=1, quality=95):
    folder.mkdir()
    picture = Image.fromarray(frame.image).resize((int(640 * scale), int(512 * scale)))
    picture.save(folder / f"{folder.name}.jpg", quality=quality)
    ingest(project, [folder])
    project.frames.set_splits([len(project.frames)], split)
    people = frame.people
    label(project, len(project.frames), People.of(people.boxes * scale, people.joints * scale, people.visibility))


def add_video(project, frames):
    """Frames that each have pixels of their own."""
    ids = add_recording(project, "hall", frames)
    for frame_id in ids:
        data = io.BytesIO()
        Image.new("L", (640, 512), frame_id).save(data, "PNG")
        image = project.frames.keep_image(data.getvalue(), ".png")
        project._database.write("UPDATE frames SET image = ? WHERE id = ?", [image, frame_id])
        label(project, frame_id, standing(300))
    return ids


def test_time_blocks_with_their_gaps_do_not_leak(project):
    add_video(project, 24)
    assign_splits(project)
    assert divided_groups(project)
    assert find_leaks(project) == []


def test_neighbours_on_both_sides_leak(project):
    ids = add_video(project, 4)
    project.frames.set_splits(ids[:2], "test")
    project.frames.set_splits(ids[2:], "train")
    assert list(map(str, find_leaks(project))) == [
        "hall.mp4, frame 5 (test) is a neighbour of hall.mp4, frame 10 (train)"
    ]


def test_the_same_image_on_both_sides_leaks(project):
    for name, split in [("a", "train"), ("a", "val")]:
        label(project, add_recording(project, name, 1, split=split)[0], People.of())
    assert [leak.relation for leak in find_leaks(project)] == ["a copy of"]


@pytest.mark.parametrize("seed", range(3))
def test_a_resized_copy_leaks_and_another_clip_does_not(project, tmp_path, seed):
    frame = Clip(seed).frame(50)
    add_still(project, tmp_path / "original", "train", frame)
    add_still(project, tmp_path / "other", "val", Clip(seed + 10).frame(50))
    add_still(project, tmp_path / "copy", "test", frame, scale=0.5, quality=70)
    assert [(leak.first.source, leak.second.source) for leak in find_leaks(project)] == [("original.jpg", "copy.jpg")]
