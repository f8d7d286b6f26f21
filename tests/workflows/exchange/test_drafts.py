"""Importing what can be imported."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from harness.projects import label, standing
from thermdata import Project, ThermdataError, import_labels, ingest, status
from thermdata.formats import LabelledImage, write_labels
from thermdata.pose.skeleton import JOINTS
from thermdata.simulate import Clip
from thermdata.workflows.exchange.intake import QUEUE


def noise(path, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.random.default_rng(seed).integers(0, 255, (48, 64), np.uint8)).save(path)
    return path


def person():
    whole = standing(100)
    return type(whole).of(whole.boxes / 10, whole.joints / 10, 2)


def exported(folder, format, names="abcd"):
    images = [LabelledImage(noise(folder.parent / f"stills/{n}.png", ord(n)), 64, 48, person()) for n in names]
    write_labels(folder, images, format=format)
    return folder


@pytest.fixture
def tasks(tmp_path):
    """Label Studio's export of four images. In b a joint is named twice, and in d one lacks a number."""
    folder = exported(tmp_path / "set", "label-studio")
    shutil.copy(folder / "tasks.json", tmp_path / "corrected.json")
    content = json.loads((folder / "tasks.json").read_text())
    content[1]["annotations"][0]["result"][11]["value"]["keypointlabels"] = ["left_wrist"]
    del content[3]["annotations"][0]["result"][1]["value"]["x"]
    (folder / "tasks.json").write_text(json.dumps(content))
    return folder


def waiting(project):
    [queue] = [queue for queue in project.queues.all() if queue.stored_id]
    assert queue.name == QUEUE
    return project.queues.waiting_among(queue, "anybody", [frame.id for frame in project.frames.find()])


def test_doubtful_frames_wait_as_drafts_with_their_reasons(project, tasks):
    assert len(import_labels(project, tasks, dry_run=True).doubtful) == 2
    assert not any(queue.stored_id for queue in project.queues.all())
    for _ in range(2):
        result = import_labels(project, tasks)
        assert [frame.state for frame in project.frames.find()] == ["done", "draft", "done", "draft"]
        assert (waiting(project), len(project.labels.history(2))) == ([2, 4], 1)
        assert "b.png: One person has left_wrist twice and no right_wrist" in str(result)
        assert "d.png: The shape 'nose' was left out, as `x` is missing" in str(result)
    assert "left_wrist twice" in project.labels.doubt(2)
    assert project.labels[project.frames[2].head_id].people.labelled.sum() == 16


def test_a_doubtful_draft_never_displaces_an_accepted_label(project, tasks):
    import_labels(project, tasks)
    label(project, 2, person())
    head = project.frames[2].head_id
    content = json.loads((tasks / "tasks.json").read_text())
    content[1]["annotations"][0]["result"][2]["value"]["x"] += 5
    (tasks / "tasks.json").write_text(json.dumps(content))
    for _ in range(2):
        result = import_labels(project, tasks, replace_labels=True)
        assert [one.waiting for one in result.doubtful] == [False, True]
    assert (project.frames[2].head_id, project.frames[2].accepted_id, project.labels.doubt(2)) == (head, head, None)
    assert (waiting(project), len(project.labels.history(2))) == ([4], 3)


def test_the_corrected_file_settles_the_drafts_that_nobody_has_touched(project, tasks, tmp_path):
    import_labels(project, tasks)
    label(project, 4, person()[[]], action="edit")
    result = import_labels(project, tmp_path / "corrected.json", images=tasks)
    assert (result.labelled, result.kept, waiting(project)) == (1, 1, [4])


def test_a_damaged_image_is_left_out_and_listed(project, tmp_path):
    image = exported(tmp_path / "set", "coco") / "images/unsplit/c.png"
    image.write_bytes(image.read_bytes()[:200])
    result = import_labels(project, tmp_path / "set")
    assert (result.labelled, len(result.left_out), "c.png" in result.left_out[0]) == (3, 1, True)


@pytest.mark.skipif(os.uname().sysname != "Linux" if hasattr(os, "uname") else True, reason="needs names in any bytes")
@pytest.mark.parametrize("format", ["coco", "yolo"])
def test_latin_1_file_names(project, tmp_path, format):
    folder = exported(tmp_path / "set", format, "aé").rename(tmp_path / os.fsdecode(b"\xe9t\xe9"))
    for path in list(folder.rglob("é.*")):
        path.rename(path.with_stem(os.fsdecode(b"\xe9")))
    result = import_labels(project, folder)
    assert [frame.source for frame in project.frames.find(states=["done"])] == ["a.png", "é.png"]
    assert str(result).encode()


@pytest.mark.parametrize("format", ["coco", "yolo"])
def test_uploaded_labels_find_their_images_in_an_uploaded_zip(project, tmp_path, monkeypatch, format):
    monkeypatch.setenv("THERMDATA_FRONT_END", "app")
    folder, upload = exported(tmp_path / "set", format), project.folder / "uploads/tmp123/Upload"
    upload.mkdir(parents=True)
    for file in (*folder.glob("annotations/*"), *folder.glob("labels/*/*")):
        shutil.copy(file, upload)
    with pytest.raises(ThermdataError, match=r"4 of 4 images aren't in the upload.*under “Images”") as refusal:
        import_labels(project, upload.parent)
    assert "--" not in str(refusal.value)
    (upload / "pictures.zip").write_bytes(b"cut short")
    with pytest.raises(ThermdataError, match=r"^pictures\.zip can't be unpacked"):
        import_labels(project, upload.parent)
    shutil.make_archive(upload / "pictures", "zip", folder / "images")
    result = import_labels(project, upload.parent)
    assert (result.labelled, str(project.folder) in str(result)) == (4, False)


def test_a_videos_frames_are_found_and_named_as_the_project_knows_them(project, tmp_path):
    Clip(0, seconds=0.4).write(tmp_path / "walk.mp4")
    ingest(project, [tmp_path / "walk.mp4"])
    (tmp_path / "track/labels").mkdir(parents=True)
    for number in (5, 6):
        (tmp_path / f"track/labels/walk_{number}.txt").write_text("0 .5 .5 .2 .4" + " .5 .5 .9" * 17 + " .8 3")
    assert import_labels(project, tmp_path / "track").new_frames == 0
    assert [frame.index for frame in project.frames.find() if frame.proposal_id] == [5]

    points = "".join(f'<points label="{name}" points="{x or ""},9"/>' for x, name in enumerate(JOINTS))
    Path(tmp_path / "track.xml").write_text(
        "<annotations><meta><task><source>walk.mp4</source></task></meta>"
        f'<track id="4" label="person"><skeleton frame="5">{points}</skeleton></track></annotations>'
    )
    said = str(import_labels(project, tmp_path / "track.xml"))
    assert "frame_0" not in said
    assert "walk.mp4, frame 5: The shape 'nose' was left out, as `x` is missing." in said


def test_the_failing_inputs_that_users_sent(shared, tmp_path):
    def imported(name):
        project = Project.create(tmp_path / name)
        result = import_labels(project, shared / "data/failing-inputs" / name)
        frame = next(iter(project.frames.find()))
        found = project.labels[frame.head_id].people if frame.head_id else None
        return result, found or project.proposals[frame.proposal_id].predictions, status(project).labelled

    for name in "halpe", "labelme-suffix", "other-pose-json/ndjson", "yolo-predict-txt/yolo-track-id":
        result, people, labelled = imported(name)
        assert (labelled, people.joints[0, 9].tolist()) == (1, pytest.approx([99, 64], abs=0.01))
        assert people.visibility[0, 9] == (1 if name == "labelme-suffix" else 2)
        assert "impossible" not in str(result)
    for name, track in ("save-txt", -1), ("track-conf", 2):
        _, predictions, labelled = imported(f"yolo-predict-txt/yolo-{name}")
        assert (labelled, predictions.tracks.tolist()) == (0, [track])
    assert [one.name for one in imported("label-studio-joint-twice")[0].doubtful] == ["f2.png", "f4.png"]
    assert "impossible" in str(imported("wrong-joint-order")[0])
