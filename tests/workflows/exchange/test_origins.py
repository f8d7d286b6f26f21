"""Where labels came from outlasts an export and an import."""

import json
import re
import shutil

import pytest

from harness import cvat
from harness.projects import add_proposals, add_recording, label, predicted, standing
from thermdata import Project, export_labels, import_labels, ingest, status
from thermdata.curate.scored import Scorer
from thermdata.pose import People
from thermdata.store import Origin, Provenance

both_ways = pytest.mark.parametrize("format", ["coco", "yolo", "cvat", "label-studio"])
BASES = ["blind", "blind", "assisted", "assisted", "assisted"]


@pytest.fixture
def mixed(project):
    """Blind; blind with nobody; a corrected proposal and a person by hand; a deleted proposal; a propagated person."""
    frames = add_recording(project, "clip", 5, split="test", cuts=True)
    label(project, frames[0], standing(100.125, 300), blind=True)
    label(project, frames[1], People.of(), blind=True)
    model = add_proposals(project, frames[2:], predicted(standing(100)))
    both = [Provenance(Origin.MODEL, model.id, (9,)), Provenance(Origin.MANUAL)]
    label(project, frames[2], standing(100, 630), provenance=both)
    label(project, frames[3], People.of())
    label(project, frames[4], provenance=[Provenance(Origin.PROPAGATED, model.id, (1, 2), accepted=True)])
    return project


@pytest.fixture
def other(tmp_path):
    """Its models have other ids, and one has the same name."""
    project = Project.create(tmp_path / "other")
    project.models.register("model.pt", "other weights", None)
    return project


def accepted(project):
    return [project.labels[frame.accepted_id] for frame in project.frames.find(states=["done"])]


def bases(project):
    scorer = Scorer(project, project.models.register("renamed.pt", "model.pt", "renamed.pt"))
    return [scorer.basis(one).value for one in accepted(project)]


def provenance(project):
    return [
        [one._replace(model_id=one.model_id and project.models[one.model_id].sha256) for one in revision.provenance]
        for revision in accepted(project)
    ]


@both_ways
def test_origins_come_to_a_new_project_and_go_on_from_there(mixed, other, tmp_path, format):
    third = Project.create(tmp_path / "third")
    for giver, taker in (mixed, other), (other, third):
        import_labels(taker, export_labels(giver, tmp_path / "out.zip", format=format).folder)
        assert bases(taker) == bases(mixed) == BASES
        # YOLO has no joints outside the image, and a manual person's joints all count as touched.
        assert provenance(taker)[2][0] == provenance(mixed)[2][0] == Provenance(Origin.MODEL, "model.pt", (9,))
        assert provenance(taker) == provenance(mixed) or format == "yolo"
        assert [(f.source, f.index, f.group) for f in taker.frames.find()] == [
            (f.source, f.index, f.group) for f in mixed.frames.find()
        ]


@both_ways
def test_origins_come_back_to_the_same_project(mixed, tmp_path, format):
    export_labels(mixed, tmp_path / "out", format=format)
    before = provenance(mixed)[0]
    label(mixed, 1, standing(200), provenance=[Provenance(Origin.MODEL, 1)])
    assert bases(mixed)[0] == "assisted"
    import_labels(mixed, tmp_path / "out", replace_labels=True)
    assert (bases(mixed), provenance(mixed)[0], len(mixed.models.all())) == (BASES, before, 1)


def move_first_noses(folder, format):
    """By a pixel or so, in every image."""
    if format == "cvat":
        task = cvat.upload(folder)
        for image in task.iterfind("image[skeleton]"):
            cvat.drag(image.find("skeleton/points"), 0.5)
        cvat.download(task, folder)
    elif format == "yolo":
        for file in folder.glob("labels/*/*.txt"):
            file.write_text(re.sub(r"\A((?:\S+ ){5})(\S+)", lambda m: f"{m[1]}{float(m[2]) + 0.001}", file.read_text()))
    elif format == "coco":
        content = json.loads((file := folder / "annotations/person_keypoints_test.json").read_text())
        content["annotations"].reverse()
        for annotation in {one["image_id"]: one for one in content["annotations"]}.values():
            annotation["keypoints"][0] += 0.5
        file.write_text(json.dumps(content))
    else:
        tasks = json.loads((file := folder / "tasks.json").read_text())
        for result in (one for task in tasks for one in task["annotations"][0]["result"] if one["id"] == "p0k0"):
            result["value"]["x"] += 0.1
        file.write_text(json.dumps(tasks))


@both_ways
@pytest.mark.parametrize("into", ["mixed", "other"])
def test_a_label_that_was_changed_elsewhere_isnt_blind(mixed, tmp_path, format, into, request):
    move_first_noses(export_labels(mixed, tmp_path / "out", format=format).folder, format)
    import_labels(taker := request.getfixturevalue(into), tmp_path / "out", replace_labels=True)
    assert bases(taker) == ["imported", *BASES[1:]]
    assert sorted(one.origin for one in provenance(taker)[0]) == ["imported", "manual"]
    assert Provenance(Origin.MODEL, "model.pt", (0, 9)) in provenance(taker)[2]


def test_people_in_another_order_are_the_same_label(mixed, other, tmp_path):
    file = export_labels(mixed, tmp_path / "out").folder / "annotations/person_keypoints_test.json"
    content = json.loads(file.read_text())
    file.write_text(json.dumps(content | {"annotations": content["annotations"][::-1]}))
    assert import_labels(mixed, file).unchanged == 5
    import_labels(other, file)
    assert (bases(other), provenance(other)[2]) == (BASES, provenance(mixed)[2][::-1])


@pytest.mark.parametrize(
    "damage", [None, 7, {}, {"written": "AAAA"}, {"models": {}}, {"people": [{"origin": "manual"}]}, {"aids": [1]}]
)
def test_labels_without_a_sound_record_count_as_imported(mixed, other, tmp_path, damage):
    file = export_labels(mixed, tmp_path / "out").folder / "annotations/person_keypoints_test.json"
    content = json.loads(file.read_text())
    image = content["images"][2]
    image["thermdata"] = image["thermdata"] | damage if damage and damage != 7 else damage
    file.write_text(json.dumps(content))
    assert ("is damaged" in str(import_labels(other, file))) == (damage is not None)
    assert bases(other)[2] == "imported"


def test_a_labelling_models_help_counts_against_the_weights_it_descends_from(project, other, tmp_path, monkeypatch):
    frames, start = add_recording(project, "clip", 1), project.models.register("model.pt", "model.pt", None)
    student = add_proposals(project, frames, predicted(standing(100)), "labelling model 1")
    monkeypatch.setattr(project.learning, "starts", lambda: {student.id: start.id})
    label(project, frames[0])
    import_labels(other, export_labels(project, tmp_path / "out").folder)
    assert bases(other) == ["assisted"]
    assert (other.models[accepted(other)[0].provenance[0].model_id].name) == "imported labelling model 1"


@pytest.fixture
def proposed(project):
    add_proposals(project, add_recording(project, "clip", 2, split="train", cuts=True), predicted(standing(100, 300)))
    return project


@both_ways
def test_proposals_keep_their_model(proposed, other, tmp_path, format):
    export_labels(proposed, tmp_path / "out", format=format, proposals=True)
    before = list(proposed.frames.find())
    assert import_labels(proposed, tmp_path / "out").proposed == 2
    assert list(proposed.frames.find()) == before
    import_labels(other, tmp_path / "out")
    label(other, 1)
    assert bases(other) == ["assisted"]


@pytest.mark.parametrize("into", ["proposed", "other"])
def test_a_proposal_that_was_corrected_in_cvat_is_an_assisted_label(proposed, tmp_path, into, request):
    task = cvat.upload(export_labels(proposed, tmp_path / "out", format="cvat", proposals=True).folder)
    cvat.drag(task.find("image/skeleton/points[@label='left_wrist']"))
    taker = request.getfixturevalue(into)
    result = import_labels(taker, cvat.download(task, tmp_path / "back"), images=tmp_path / "out")
    assert (result.labelled, result.proposed, bases(taker)) == (1, 1, ["assisted"])
    assert [one.touched for one in provenance(taker)[0]] == [(9,), ()]


def test_label_studios_copies_of_predictions_are_labels_once_somebody_has_submitted_them(proposed, other, tmp_path):
    file = export_labels(proposed, tmp_path / "out", format="label-studio", proposals=True).folder / "tasks.json"
    tasks = json.loads(file.read_text())
    for task, seconds in zip(tasks, [2.5, None], strict=True):
        task["annotations"] = [task.pop("predictions")[0] | {"parent_prediction": 1, "lead_time": seconds}]
    file.write_text(json.dumps(tasks))
    result = import_labels(other, file)
    assert (result.labelled, result.proposed, bases(other)) == (1, 1, ["assisted"])


def test_proposals_that_went_through_cvat_as_coco_are_known_by_their_joints(proposed, tmp_path):
    add_recording(proposed, "unseen", 1)
    file = export_labels(proposed, tmp_path / "out", proposals=True).folder / "annotations/person_keypoints_train.json"
    content = json.loads(file.read_text())
    shutil.rmtree(tmp_path / "out/images")
    content["images"] = [
        {"id": n, "file_name": f"{name}.jpg"} for n, name in enumerate(["unseen_000000", "clip_000000", "clip_000005"])
    ]
    content["annotations"] = [
        {key: one[key] for key in ("image_id", "category_id", "keypoints")} | {"attributes": {"occluded": False}}
        for one in content["annotations"]
    ]
    content["annotations"][0]["keypoints"][0] += 4
    file.write_text(json.dumps(content))
    add_proposals(proposed, [1, 2], predicted(standing(110)), "later.pt")
    result = import_labels(proposed, file)
    assert (result.labelled, result.proposed, status(proposed).labelled, bases(proposed)) == (1, 1, 1, ["assisted"])
    assert "nobody has opened" in str(result)


def test_cvats_project_of_two_videos(project, shared):
    folder = shared / "data/failing-inputs/cvat-project-video"
    ingest(project, [folder / "a.mp4", folder / "b.mp4"])
    import_labels(project, folder / "annotations.xml")
    done = list(project.frames.find(states=["done"]))
    noses = {
        (f.source, f.index): one.joints[0, 0, 0] for f, one in zip(done, project.labels.accepted(done), strict=True)
    }
    assert (sorted(noses), noses["b.mp4", 0]) == ([("a.mp4", 0), ("b.mp4", 0)], 130)
