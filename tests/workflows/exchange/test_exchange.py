import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from harness.projects import add_proposals, add_recording, label, predicted, standing
from thermdata import Project, ThermdataError, export_labels, import_labels, ingest, status
from thermdata.curate.splits import assign_splits
from thermdata.formats import FORMATS, LabelledImage, write_labels
from thermdata.pose import People, Predictions
from thermdata.pose.skeleton import JOINTS
from thermdata.simulate import Clip
from thermdata.store import Action


def labels(project):
    done = project.frames.find(states=["done"])
    return {(f.source, f.index, f.split): project.labels[f.accepted_id].people for f in done}


@pytest.fixture
def labelled(project):
    """24 frames with equal pixels and different labels, in time blocks."""
    frames = add_recording(project, "clip", 24)
    for frame in frames:
        person = standing(100.123 + frame)
        label(
            project, frame, People.of(person.boxes, person.joints, np.arange(17) % 2 + 1) if frame > 1 else People.of()
        )
    assign_splits(project)
    return project


def test_a_coco_round_trip_keeps_labels_sources_and_splits(labelled, tmp_path):
    assert "gaps" in export_labels(labelled, tmp_path / "out").notes[-1]
    other = Project.create(tmp_path / "other")
    import_labels(other, tmp_path / "out")
    assert labels(other).keys() == labels(labelled).keys()
    for key, people in labels(labelled).items():
        assert labels(other)[key].joints == pytest.approx(people.joints, abs=0.01)
        assert labels(other)[key].visibility.tolist() == people.visibility.tolist()


@pytest.mark.parametrize("format", ["coco", "yolo", "cvat", "label-studio"])
def test_importing_twice_adds_nothing(labelled, tmp_path, format):
    export_labels(labelled, tmp_path / "out", format=format)
    other = Project.create(tmp_path / "other")
    first, second = (import_labels(other, tmp_path / "out") for _ in range(2))
    assert (second.new_frames, second.labelled, second.unchanged) == (0, 0, first.labelled)
    assert status(other).splits == status(labelled).splits


def test_an_import_replaces_work_only_when_told_to(labelled, tmp_path):
    export_labels(labelled, tmp_path / "out")
    exported = labels(labelled)["clip.mp4", 5, "train"]
    label(labelled, 2, standing(400))
    assert import_labels(labelled, tmp_path / "out").kept == 1
    assert labels(labelled)["clip.mp4", 5, "train"] == standing(400)
    assert import_labels(labelled, tmp_path / "out", replace_labels=True).labelled == 1
    assert labels(labelled)["clip.mp4", 5, "train"].joints == pytest.approx(exported.joints, abs=0.01)


def test_an_import_never_brings_back_an_excluded_frame(labelled, tmp_path):
    export_labels(labelled, tmp_path / "out")
    label(labelled, 2, standing(400))
    label(labelled, 2, action=Action.EXCLUDE)
    assert import_labels(labelled, tmp_path / "out", replace_labels=True).kept == 1
    assert labelled.frames[2].state == "excluded"


def test_only_accepted_labels_are_exported(project, tmp_path):
    frames = add_recording(project, "clip", 5, split="train")
    add_proposals(project, frames, predicted(standing(100)))
    with pytest.raises(ThermdataError, match="No frame is done"):
        export_labels(project, tmp_path / "out")
    for frame, action in zip(frames, ["accept", "edit", "exclude", "send_back"], strict=False):
        label(project, frame, standing(200), action=Action(action))
    label(project, frames[0], standing(300), action=Action.EDIT)
    export_labels(project, tmp_path / "out")
    [person] = json.loads((tmp_path / "out/annotations/person_keypoints_train.json").read_text())["annotations"]
    assert person["keypoints"][0] == 200


def test_exported_proposals_come_back_as_proposals(project, tmp_path):
    add_proposals(project, add_recording(project, "clip", 2, split="train"), predicted(standing(100)))
    export_labels(project, tmp_path / "out", proposals=True)
    other = Project.create(tmp_path / "other")
    import_labels(other, tmp_path / "out")
    assert (status(other).proposed, status(other).labelled) == (2, 0)


@pytest.mark.parametrize("format", FORMATS)
def test_frames_that_wait_to_be_labelled_blind_are_left_out_of_proposals(project, tmp_path, format):
    add_proposals(project, add_recording(project, "clip", 100), predicted(standing(100)))
    assign_splits(project)
    waiting = list(project.frames.each(sorted(project.blindness.waiting())))
    result = export_labels(project, tmp_path / "out", proposals=True, format=format)
    assert 0 < result.frames == 100 - len(waiting) < 100
    assert f"wait to be labelled blind: {len(waiting)} frame" in str(result)
    written = b"".join(str(file).encode() + file.read_bytes() for file in (tmp_path / "out").rglob("*.*"))
    assert not any(f"clip_{frame.index:06}".encode() in written for frame in waiting)


@pytest.mark.parametrize("absurd", [np.nan, np.inf])
def test_no_export_holds_nan_or_infinity(project, tmp_path, absurd):
    sound, broken = add_recording(project, "clip", 2, split="train")
    add_proposals(project, [broken], Predictions.of([0, 0, absurd, absurd]))
    with pytest.raises(ThermdataError, match=r"no proposal to export.*NaN or infinite: 1 frame"):
        export_labels(project, tmp_path / "out", proposals=True)
    add_proposals(project, [sound], predicted(standing(100)))
    assert export_labels(project, tmp_path / "out", proposals=True).frames == 1
    image = LabelledImage(tmp_path / "a.png", 9, 9, People.of([0, 0, 1e308, absurd]))
    with pytest.raises(ThermdataError, match="a has a coordinate or a score that is NaN"):
        write_labels(tmp_path / "labels", [image], format="coco")


def test_people_outside_the_image_are_mended_or_left_out(project, tmp_path):
    Image.new("L", (640, 512)).save(tmp_path / "a.png")
    gone, flat = People.of([700, 0, 800, 50]), replace(standing(300), boxes=np.array([[300, 100, 300.2, 400]]))
    cases = [People.joined([gone, standing(100)]), flat, gone]
    images = [LabelledImage(tmp_path / "a.png", 640, 512, one, frame_index=n) for n, one in enumerate(cases)]
    write_labels(tmp_path / "out", images, format="coco")
    said = str(import_labels(project, tmp_path / "out"))
    assert [frame.state for frame in project.frames.find()] == ["done", "done", "unlabelled"]
    assert [len(people) for people in labels(project).values()] == [1, 1]
    for note in "left out: a_000000", "mended: a_000001", "not labelled: a_000002":
        assert note in said


def test_the_data_card_knows_of_leaks(labelled, tmp_path):
    result = export_labels(labelled, tmp_path / "out", only={"split": ["test"]})
    assert json.loads((tmp_path / "out/datacard.json").read_text())["leaking_frames"] == result.frames
    assert "The splits leak" in (tmp_path / "out/datacard.md").read_text("utf-8")
    assert "The splits leak" in str(result)
    assert "leak" not in str(export_labels(labelled, tmp_path / "train", only={"split": ["train"]}).notes)


def test_real_coco_labels_come_in_whole(project, shared):
    result = import_labels(project, shared / "data/coco-people/person_keypoints.json")
    assert (result.labelled, result.people, result.people_read, status(project).people) == (52, 179, 179, 179)
    assert "impossible" not in str(result)
    assert sum(people.posed.sum() for people in labels(project).values()) == 112


def files_of(project):
    return {path for part in ("frames", "sources") for path in (project.folder / part).rglob("*.*")}


def test_a_dry_run_says_what_a_real_one_does_and_leaves_nothing(labelled, tmp_path):
    archive = export_labels(labelled, tmp_path / "out.zip").folder
    other = Project.create(tmp_path / "other")
    tried = import_labels(other, archive, dry_run=True)
    assert (len(other.frames), other.recordings.all(), files_of(other)) == (0, [], set())
    assert vars(import_labels(other, archive)) == vars(tried) | {"dry_run": False}
    assert (tried.images_read, tried.people_read, tried.labelled, tried.people) == (24, 23, 24, 23)
    assert "is a copy of" in tried.leaks[0]  # Every frame has the same pixels.


def test_a_failure_halfway_leaves_nothing(labelled, tmp_path):
    def fail(activity, done, total):
        if activity == "Storing the labels":
            raise KeyboardInterrupt

    export_labels(labelled, tmp_path / "out")
    other = Project.create(tmp_path / "other")
    with pytest.raises(KeyboardInterrupt):
        import_labels(other, tmp_path / "out", progress=fail)
    assert (len(other.frames), files_of(other)) == (0, set())


@pytest.mark.parametrize("format", ["coco", "yolo", "cvat", "label-studio"])
def test_labels_come_back_to_their_frames_without_the_images(labelled, tmp_path, format):
    export_labels(labelled, tmp_path / "out", format=format)
    shutil.rmtree(tmp_path / "out/images")
    result = import_labels(labelled, tmp_path / "out")
    assert (result.new_frames, result.unchanged) == (0, 24)


def test_a_zip_replaces_only_an_earlier_export(labelled, tmp_path):
    export_labels(labelled, tmp_path / "out.zip")
    export_labels(labelled, tmp_path / "out.zip", format="yolo")
    shutil.make_archive(tmp_path / "mine", "zip", labelled.folder / "frames")
    with pytest.raises(ThermdataError, match="wasn't written by thermdata"):
        export_labels(labelled, tmp_path / "mine.zip")


def test_a_filtered_export_and_its_data_card(labelled, tmp_path):
    labelled.frames.set_activity(labelled.frames[1], labelled.frames[4], "<b>sit|ting")
    only = {"activity": ["<b>sit|ting"], "slice": ["occluded"]}
    cards = []
    for format in ("coco", "csv"):
        assert export_labels(labelled, tmp_path / format, format=format, only=only).frames == 3
        cards.append(json.loads((tmp_path / format / "datacard.json").read_text()))
    assert cards[0] == cards[1]
    assert (cards[0]["splits"], cards[0]["provenance"]) == ({"train": {"frames": 3, "people": 3}}, {"blind": 3})
    assert r"| \<b\>sit\|ting | 3 |" in (tmp_path / "csv/datacard.md").read_text("utf-8")
    label(labelled, 2, People.of([1, 1, 99, 99], 50, 1))
    export_labels(labelled, tmp_path / "csv", format="csv", only=only)
    assert json.loads((tmp_path / "csv/datacard.json").read_text())["sha256"] != cards[0]["sha256"]
    with pytest.raises(ThermdataError, match=r"has the split 'tset'. There are: gap, test, train, val"):
        export_labels(labelled, tmp_path / "typo", only={"split": ["tset"]})


def test_stills_that_another_tool_saved_again_are_recognised_and_keep_their_split(project, tmp_path):
    for folder, suffix in (("stills", "png"), ("set/valid/images", "jpg")):
        (tmp_path / folder).mkdir(parents=True)
        Image.fromarray(Clip(0).frame(0).image).save(tmp_path / folder / f"hall.{suffix}")
    ingest(project, [tmp_path / "stills"])
    (tmp_path / "set/valid/labels").mkdir()
    (tmp_path / "set/valid/labels/hall.txt").write_text("0 0.5 0.5 0.2 0.4" + " 0.5 0.5 2" * 17)
    assert import_labels(project, tmp_path / "set").new_frames == 0
    assert [(frame.state, frame.split) for frame in project.frames.find()] == [("done", "train")]


def test_cvats_tracks_attach_to_a_videos_frames_and_bring_those_between(project, tmp_path):
    Clip(0, seconds=0.5).write(tmp_path / "walk.mp4")
    ingest(project, [tmp_path / "walk.mp4"])
    points = "".join(
        f'<points label="{name}" outside="0" occluded="0" points="{x},9"/>' for x, name in enumerate(JOINTS)
    )
    shapes = "".join(f'<skeleton frame="{frame}" keyframe="1">{points}</skeleton>' for frame in (5, 7))
    (tmp_path / "dump").mkdir()
    (tmp_path / "dump/annotations.xml").write_text(
        "<annotations><meta><task><source>walk.mp4</source></task></meta>"
        f'<track id="4" label="person">{shapes}</track></annotations>'
    )
    assert import_labels(project, tmp_path / "dump").new_frames == 1
    done = list(project.frames.find(states=["done"]))
    assert [(frame.index, frame.group, frame.split) for frame in done] == [(5, "walk", "train"), (7, "walk", "train")]
    assert [people.tracks.tolist() for people in project.labels.accepted(done)] == [[4], [4]]
