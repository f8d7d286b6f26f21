"""Pairing, on a simulated clip whose colour twin is filmed by a camera beside the thermal one."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import thermdata
from harness.colour import Camera, simulated_twins, write_colour
from harness.projects import add_proposals, label, predicted, standing
from tests.indexes import indexed
from thermdata import Project, ThermdataError, pair, unpair
from thermdata.cli import commands
from thermdata.formats import FORMATS
from thermdata.pose.oks import oks
from thermdata.propose.colour.alignment import mapped
from thermdata.store import Method
from thermdata.store.proposals import Options
from thermdata.train import write_snapshot
from thermdata.workflows.exchange.export import labelled_images
from thermdata.workflows.proposing.improving import improvement
from thermdata.workflows.proposing.model_service import ModelService
from thermdata.workflows.proposing.models import find_model
from thermdata.workflows.proposing.proposer import Proposer

SIZE, FPS = np.array([320.0, 256]), 12.5
CAMERA = Camera((480, 300), fps=20, offset=0.64, zoom=0.8, turn=6, shift=(10, -8), parallax=2)
SPOTS = SIZE * [(0.2, 0.3), (0.8, 0.3), (0.2, 0.7), (0.8, 0.7)]
POINTS = np.hstack([SPOTS, CAMERA.sees(SPOTS, SIZE)]).tolist()


@pytest.fixture(scope="module")
def first(tmp_path_factory, small_weights):
    folder, (thermal, colour, people) = tmp_path_factory.mktemp("pairing"), simulated_twins(2)
    project = Project.create(folder / "project")
    project.set("weights", str(small_weights))
    thermdata.ingest(project, [write_colour(folder / "clip.mp4", thermal, FPS)], every=8, palette="white-hot")
    project.frames.set_splits([frame.id for frame in project.frames.find()], "train")
    pairing = pair(project, "clip", CAMERA.film(colour, FPS, folder / "colour.mp4"))
    dark = write_colour(folder / "dark.mp4", [np.full((300, 480, 3), (40, 0, 0), np.uint8)] * 20, 5)
    return SimpleNamespace(folder=folder, project=project, pairing=pairing, people=people, colour=colour, dark=dark)


@pytest.fixture
def project(first, tmp_path):
    return Project.open(shutil.copytree(first.project.folder, tmp_path / "project"))


def found(project, first):
    """Each frame's best OKS."""
    proposed = ((frame, project.proposals[frame.proposal_id].predictions) for frame in project.frames.find())
    return np.array([oks(first.people[frame.index], people.joints).max(initial=0) for frame, people in proposed])


def coloured(folder):
    images = [path for path in folder.rglob("*") if path.suffix in (".jpg", ".png")]
    assert images
    return [path for path in images if np.ptp(np.asarray(Image.open(path).convert("RGB")), axis=2).max() > 8]


def test_the_offset_and_the_mapping_are_found_and_reported(first):
    pairing, joints = first.pairing, np.vstack([people.joints[0] for people in first.people])
    assert abs(pairing.offset - CAMERA.offset) < 1 / FPS
    assert abs(mapped(CAMERA.sees(joints, SIZE, moving=True), np.array(pairing.mapping)) - joints).max() < 2
    assert (pairing.confirmed, pairing.frames_in_colour, pairing.rate) == (True, 5, 1)
    assert re.search(r"began 0\.6\d s earlier, is turned by 6°", str(pairing))
    assert coloured(pairing.overlay.parent) == [pairing.overlay]
    assert pair(first.project, "clip") == pairing


@pytest.mark.parametrize(
    ("seed", "start", "complaint"), [(3, 0, "doesn't seem to show the scene"), (2, 4, "another take")]
)
def test_the_wrong_video_is_refused_and_changes_nothing(project, tmp_path, seed, start, complaint):
    before = project.colour.of(1), sorted((project.folder / "sources").iterdir())
    with pytest.raises(ThermdataError, match=complaint):
        pair(project, "clip", write_colour(tmp_path / "wrong.mp4", simulated_twins(seed, 2, start)[1], FPS))
    assert (project.colour.of(1), sorted((project.folder / "sources").iterdir())) == before


def test_points_and_an_offset_settle_what_the_pictures_cannot_tell(project, first):
    old = project.colour.of(1).file
    with pytest.raises(ThermdataError, match="give --offset"):
        pair(project, "clip", first.dark, points=POINTS)
    pairing = pair(project, "clip", first.dark, points=POINTS, offset=-1)
    assert (pairing.offset, pairing.confirmed, pairing.frames_in_colour, old.exists()) == (-1, False, 3, False)
    assert np.allclose(pairing.mapping, CAMERA.mapping(SIZE))
    assert "nothing in the pictures confirms" in str(pairing)


@pytest.mark.parametrize(
    ("video", "given", "complaint"),
    [
        ("nowhere.mp4", {}, "There is no file"),
        ("clip.mp4", {}, "the thermal video itself"),
        ("project/project.sqlite", {}, "isn't a video"),
        ("dark.mp4", {"offset": 60}, "no moment in common"),
        ("dark.mp4", {"offset": float("nan")}, "a number of seconds"),
        ("dark.mp4", {"points": POINTS[:1]}, "2 or more points"),
        ("dark.mp4", {"points": [*POINTS, [1, 1, 481, 1]]}, "Point 5 lies outside"),
        ("dark.mp4", {"points": POINTS[:1] * 3}, "too close"),
        ("dark.mp4", {"points": [*POINTS, [160, 128, 10, 10]]}, "contradict"),
    ],
)
def test_bad_input_is_named(first, video, given, complaint):
    with pytest.raises(ThermdataError, match=complaint):
        pair(first.project, "clip", first.folder / video, **given)


def test_the_command_reports_corrects_and_undoes(project, first):
    def run(*words):
        return CliRunner().invoke(commands, [*map(str, words), "--project", str(project.folder)])

    assert json.loads(run("pair", "clip", "--json").stdout)["mapping"] == first.pairing.mapping
    points = [f"--point={','.join(map(str, point))}" for point in POINTS]
    assert "1.00 s later" in run("pair", "clip", first.dark, *points, "--offset", "-1").stdout
    assert "four numbers" in str(run("pair", "clip", "--point", "left").exception)
    assert "no longer paired with dark.mp4" in run("unpair", "clip").stdout


def test_proposals_and_clicks_use_colour_until_it_is_unpaired(project, first):
    assert thermdata.propose_people(project, imgsz=160).frames == 5
    with_colour = found(project, first)
    label(project, 1)
    clicked, _ = ModelService(project).find_person(3, first.people[16].joints[0, 5:13].mean(axis=0).tolist()).result()
    assert oks(first.people[16], clicked.joints).max() > 0.6
    assert (unpair(project, "clip").video, unpair(project, "clip").video) == ("colour.mp4", None)
    assert thermdata.propose_people(project, imgsz=160).frames == 4  # The labelled frame keeps its proposal.
    assert with_colour[1:].mean() > max(0.6, found(project, first)[1:].mean() + 0.2)
    assert (len(list((project.folder / "sources").iterdir())), list(project.folder.glob("overlays/*"))) == (1, [])


def test_a_new_pairing_makes_proposals_and_the_teacher_out_of_date(project):
    model, stream = add_proposals(project, [1, 2], predicted(standing(100))), project.colour.of(1)
    project.learning.add_teacher_predictions(model.id, project.frames[1], predicted(standing(100)))
    before = project.learning.new_round()
    project.colour.set(1, stream)
    assert project.proposals.frames_of(model.id, [Method.FAST]) == {1, 2}
    project.colour.set(1, replace(stream, offset=0.7))
    assert project.proposals.frames_of(model.id, [Method.FAST]) == set()
    assert project.learning.teacher_predictions(model.id, [1]) == {}
    assert project.learning.new_round() != before
    assert improvement(project, project.frames[2])


def test_the_labelling_model_learns_from_colour_and_goes_on_using_it(project, first):
    thermdata.learn(project, steps=1)
    taught = project.learning.teacher_predictions(project.learning.current().start_id, [3])[3]
    assert oks(first.people[16], taught.confident().joints).max() > 0.6
    assert thermdata.propose_people(project, imgsz=160).model == "labelling model 1"
    assert found(project, first).mean() > 0.6


def test_a_closer_look_in_the_editor_drops_nobody(project, small_weights):
    model, _ = find_model(project, small_weights)
    project.proposals.add(model.id, [(3, replace(predicted(standing(30, top=5, height=60)), tracks=np.array([7])))])
    Proposer(project, model.id, small_weights).propose(
        [project.frames[3]], Method.THOROUGH, Options(), only_unchanged=True
    )
    people = project.proposals[project.frames[3].proposal_id].predictions
    assert (len(people) > 1, people.boxes[people.tracks == 7].tolist()) == (True, [[15, 5, 45, 65]])


def test_later_frames_backups_and_removal_work_with_a_pairing(project, first, tmp_path):
    thermdata.ingest(project, [first.folder / "clip.mp4"], every=4)
    assert pair(project, "clip").frames_in_colour == len(project.frames) == 10
    thermdata.backup(project, tmp_path / "backup")
    copy = Project.open(tmp_path / "backup")
    assert (thermdata.check(copy).problems, copy.colour.of(1).mapping) == ([], first.pairing.mapping)
    project.colour.of(1).file.unlink()
    assert "colour.mp4" in thermdata.check(project).problems[0]
    with pytest.raises(ThermdataError, match=r"colour video colour\.mp4 is missing"):
        thermdata.propose_people(project)
    unpair(project, "clip")
    thermdata.backup(project, tmp_path / "backup")
    thermdata.check(Project.open(tmp_path / "backup"), repair=True)
    assert len(list((tmp_path / "backup/sources").iterdir())) == 1
    again = Project.open(shutil.copytree(first.project.folder, tmp_path / "again"))
    again.remove_recording(1)
    assert [path for part in ("sources", "overlays") for path in (again.folder / part).iterdir()] == []


def test_no_colour_pixel_is_in_an_export_a_snapshot_or_the_index(project, first, tmp_path):
    for frame in project.frames.find():
        label(project, frame.id, first.people[frame.index])
    for name in FORMATS:
        thermdata.export_labels(project, tmp_path / "out" / name, format=name)
    write_snapshot(tmp_path / "out/snapshot", labelled_images(project, list(project.frames.find())))
    thermdata.update_index(project)
    assert {Path(sample["filepath"]).parents[1] for sample in indexed(project).values()} == {project.folder / "frames"}
    assert coloured(tmp_path / "out") == coloured(project.folder / "frames") == []
    assert not [path for path in (tmp_path / "out").rglob("*") if path.is_file() and b"colour.mp4" in path.read_bytes()]
