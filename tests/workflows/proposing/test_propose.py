"""Proposing on real clips, judged on the thermal reference beside one plain pass, which is what YOLO.predict does."""

import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest

from harness.judging import frames_of, judge, proposed, video
from harness.projects import label
from thermdata import Project, ThermdataError, ingest, propose_people
from thermdata.media import load_image
from thermdata.propose import TTAPredictor, Yolo
from thermdata.simulate import Clip
from thermdata.workflows.labelling.tracks import lanes
from thermdata.workflows.proposing.carry import carry_over

CLIPS = "0117_1620", "0111_1716", "0113_1714"


@pytest.fixture(scope="module")
def original(tmp_path_factory, weights):
    project = Project.create(tmp_path_factory.mktemp("clips"))
    ingest(project, map(video, CLIPS))
    project.frames.set_splits([frame.id for frame in project.frames.find()], "train")
    propose_people(project, weights=weights)
    return project


@pytest.fixture(scope="module")
def simulated(tmp_path_factory, small_weights):
    project = Project.create((folder := tmp_path_factory.mktemp("simulated")) / "project")
    for seed, every in ((1, 1), (2, 20)):
        Clip(seed, seconds=1).write(folder / f"simulated-{seed}.mp4")
        ingest(project, [folder / f"simulated-{seed}.mp4"], every=every)
    project.frames.set_splits([frame.id for frame in project.frames.find()], "train")
    propose_people(project, weights=small_weights)
    return project


@pytest.fixture
def copy(simulated, tmp_path):
    return Project.open(shutil.copytree(simulated.folder, tmp_path / "copy"))


def people_of(project, clip):
    frames = project.frames.find(recording_id=project.recordings.named(clip).id)
    return [project.proposals[frame.proposal_id].predictions for frame in frames]


@pytest.mark.parametrize("effort", ["fast", "thorough"])
def test_no_effort_is_worse_than_one_plain_pass(original, weights, effort):
    frames, model = list(frames_of(original).items())[:: 1 if effort == "fast" else 2], Yolo(weights)
    images = {key: load_image(original.frames.path(frame.image)) for key, frame in frames}
    plain = judge(dict(zip(images, model.predict(images.values()), strict=True)))
    found = proposed(original) if effort == "fast" else {key: TTAPredictor(model).people(images[key]) for key in images}
    ours = judge(found)
    assert ours["found"] >= plain["found"]
    assert ours["drags"] <= plain["drags"]
    assert ours["swapped"] <= plain["swapped"] + 2  # Saving the frames as JPEG alone changes it by as many.


def test_five_people_who_cross_keep_their_identities(original):
    counts = judge(proposed(original), ["0117_1620"])
    assert counts["changes"] <= 0.04 * counts["steps"]
    first = next(original.frames.find(recording_id=original.recordings.named("0117_1620").id))
    assert len(lanes(original, first, annotator="first").lanes) < 20


def test_only_pressing_enter_leaves_a_bending_person_as_the_model_had_them(project, weights):
    ingest(project, [video("0114_1609")])
    project.frames.set_splits([frame.id for frame in project.frames.find()], "train")
    propose_people(project, weights=weights)
    for frame in project.frames.find(between=(0, 41)):
        label(project, frame.id)
        next(carry_over(project, frame.id), None)
    accepted = {key: project.labels[frame.head_id].people for key, frame in frames_of(project).items() if frame.head_id}
    ours, alone = judge(accepted), judge({key: one for key, one in proposed(project).items() if key in accepted})
    assert ours["people"] > 20
    assert ours["drags"] <= alone["drags"]
    assert ours["swapped"] <= alone["swapped"]


def test_other_options_are_proposed_again_and_only_in_the_recording_named(copy, small_weights):
    def propose(**options):
        return propose_people(copy, weights=small_weights, recording="simulated-1", **options)

    before = people_of(copy, "simulated-2")
    assert propose().frames == 0
    sure = propose(min_score=0.6)
    assert (sure.frames, propose(min_score=0.6).frames) == (25, 0)
    assert min(people.scores.min(initial=1) for people in people_of(copy, "simulated-1")) >= 0.6
    assert propose(min_score=0.6, imgsz=64).people < sure.people < propose().people
    assert people_of(copy, "simulated-2") == before


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"imgsz": 10}, "imgsz must be"),
        ({"imgsz": 100_000}, "imgsz must be"),
        ({"min_score": 0}, "minimum score"),
        ({"min_score": float("nan")}, "minimum score"),
        ({"recording": "other"}, "no recording called other"),
    ],
)
def test_bad_options_are_refused(simulated, options, says):
    with pytest.raises(ThermdataError, match=says):
        propose_people(simulated, **options)


def test_proposing_again_keeps_the_tracks_that_people_have_set(copy, small_weights):
    frames = list(copy.frames.find(recording_id=copy.recordings.named("simulated-1").id))
    for frame, people in zip(frames, people_of(copy, "simulated-1"), strict=True):  # As if split at the tenth frame.
        tracks = people.tracks + 100 * (frame.position >= 10)
        copy.proposals.amend(replace(copy.proposals[frame.proposal_id], predictions=replace(people, tracks=tracks)))
    before = people_of(copy, "simulated-1")
    label(copy, frames[20].id, replace(before[20].as_draft(640, 512), tracks=before[20].tracks + 100))
    propose_people(copy, weights=small_weights, recording="simulated-1", min_score=0.3)
    for place, (old, new) in enumerate(zip(before, people_of(copy, "simulated-1"), strict=True)):
        assert new.tracks.tolist() == (old.tracks[old.scores >= 0.3] + 100 * (place == 20)).tolist()


def test_stills_taken_seconds_apart_share_no_track(project, small_weights, tmp_path):
    (folder := tmp_path / "stills").mkdir()
    clip = Clip(1)
    for index in np.linspace(0, len(clip) - 1, 4, dtype=int).tolist():
        cv2.imwrite(folder / f"{index:03}.png", clip.frame(index).image)
    ingest(project, [folder])
    propose_people(project, weights=small_weights)
    tracks = np.concatenate([people.tracks for people in people_of(project, "stills")])
    assert len(set(tracks)) == len(tracks) >= 4
