"""What an export says about itself, and where and when it can be written."""

import json
import shutil

import pytest
from PIL import Image

from harness.projects import add_recording, label, standing
from thermdata import ThermdataError, export_labels, ingest, set_tone
from thermdata.pose import People
from thermdata.store import Action
from thermdata.workflows.exchange.describe import describe


@pytest.fixture
def labelled(project):
    for frame in add_recording(project, "clip", 5, split="train")[:4]:
        label(project, frame, standing(100))
    return project


def test_the_details_are_set_once_and_go_into_the_card_and_coco(labelled, tmp_path):
    describe(labelled, name="Ward <b>7", version="1.0", licence="CC BY-NC 4.0", camera="Boson")
    describe(labelled, citation="@misc{ward,\r\n title={```Ward}}", camera="")
    export_labels(labelled, tmp_path / "out")
    coco = json.loads((tmp_path / "out/annotations/person_keypoints_train.json").read_text())
    citation, url = "@misc{ward,\n title={```Ward}}", "https://creativecommons.org/licenses/by-nc/4.0/"
    assert coco["info"] == {"description": "Ward <b>7", "version": "1.0", "citation": citation}
    assert coco["licenses"] == [{"id": coco["images"][0]["license"], "name": "CC BY-NC 4.0", "url": url}]
    assert json.loads((tmp_path / "out/datacard.json").read_text())["licence"] == "CC BY-NC 4.0"
    page = (tmp_path / "out/datacard.md").read_text("utf-8")
    assert page.startswith(r"# Data card: Ward \<b\>7 1.0")
    assert "\n    @misc{ward,\n     title={```Ward}}\n" in page


@pytest.mark.parametrize("earlier", ["out", "old.zip"])
def test_an_export_says_what_changed_since_an_earlier_one(labelled, tmp_path, earlier):
    describe(labelled, name="Ward", version="1")
    export_labels(labelled, tmp_path / earlier, format="csv")
    assert "no frame has changed" in str(export_labels(labelled, tmp_path / "same", since=tmp_path / earlier))
    label(labelled, 1, standing(100))
    label(labelled, 2, standing(101))
    label(labelled, 3, action=Action.EXCLUDE)
    labelled.frames.set_splits([4], "val")
    label(labelled, 5, People.of([1, 1, 99, 99], crowd=True))
    result = export_labels(labelled, tmp_path / "out", since=tmp_path / earlier)
    changes = json.loads((tmp_path / "out/datacard.json").read_text())["changes"]
    assert changes == {
        "since": "Ward 1",
        "added": ["clip_000020"],
        "removed": ["clip_000010"],
        "relabelled": ["clip_000005"],
        "moved": ["clip_000015"],
        "redrawn": [],
        "notes": ["Both have the same name and version."],
    }
    assert ("Since Ward 1: 1 frame added, 1 frame removed" in str(result), result.people) == (True, 3)
    with pytest.raises(ThermdataError, match="its frames are unknown"):
        export_labels(labelled, tmp_path / "out", since=tmp_path)


def test_the_projects_own_folders_are_refused(labelled, tmp_path):
    (tmp_path / "link").symlink_to(labelled.folder / "frames")
    for place in "", "frames", "runs/new", "uploads/a.zip", "exports/../sources", tmp_path / "link/out":
        with pytest.raises(ThermdataError, match="project's own folders"):
            export_labels(labelled, labelled.folder / place)
    assert export_labels(labelled, labelled.folder / "exports/coco.zip").frames == 4


@pytest.mark.parametrize("target", ["out", "out.zip"])
def test_a_new_tone_during_an_export_is_no_error(project, tmp_path, target):
    (tmp_path / "stills").mkdir()
    for turn in (0, 90):
        Image.linear_gradient("L").rotate(turn).resize((640, 512)).save(tmp_path / f"stills/{turn}.png")
    ingest(project, [tmp_path / "stills"])
    for frame in project.frames.find():
        label(project, frame.id, standing(100))
    toned = []

    def tone_meanwhile(activity, done, total):
        if activity.startswith("Writing") and not toned:
            toned.append(set_tone(project, "stills", palette="black-hot"))

    export_labels(project, tmp_path / target, progress=tone_meanwhile)
    if target == "out.zip":
        shutil.unpack_archive(tmp_path / target, tmp_path / "out")
    written = {path.read_bytes() for path in (tmp_path / "out").rglob("*.png")}
    assert toned[0].changed == 2
    assert written == {project.frames.path(frame.image).read_bytes() for frame in project.frames.find()}
