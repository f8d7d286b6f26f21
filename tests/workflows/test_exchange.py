import json

import numpy as np
import pytest

from tests.projects import add_proposals, add_recording, label, predicted, standing
from thermdata import Project, ThermdataError, export_labels, import_labels, status
from thermdata.curate.splits import assign_splits
from thermdata.pose import People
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


@pytest.mark.parametrize("format", ["coco", "yolo"])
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


def test_real_coco_labels_come_in_whole(project, shared):
    result = import_labels(project, shared / "data/coco-people/person_keypoints.json")
    assert (result.labelled, status(project).people) == (52, 184)
    assert sum(people.posed.sum() for people in labels(project).values()) == 112
