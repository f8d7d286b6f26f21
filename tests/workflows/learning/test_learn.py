"""Real rounds on simulated frames, with the pretrained weights run at a small size."""

import shutil

import cv2
import numpy as np
import pytest

import thermdata
from harness.projects import add_recording, add_simulated, label
from thermdata.curate.effort import count_drags
from thermdata.media import load_image
from thermdata.pose.boxes import iou
from thermdata.propose import Yolo, tta
from thermdata.simulate import Clip
from thermdata.store import Action, Edit, Mode, Origin, Project, Provenance
from thermdata.store.track_changes import TrackChange, Verb
from thermdata.support.home import home
from thermdata.train.labelling import fit
from thermdata.workflows.learning.status import is_learning_due
from thermdata.workflows.learning.takeover import Trial
from thermdata.workflows.proposing.models import find_proposer, find_start

SIZE = 192


@pytest.fixture(scope="module", autouse=True)
def searching_teacher():
    """These weights were trained at 640, so the teacher searches as it does for users, though SIZE is small."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tta, "_LEAST_TO_SEARCH", SIZE)
        yield


@pytest.fixture(scope="module")
def start(weights, tmp_path_factory):
    from thermdata.train import Settings, models

    model, path = models.starting_model(weights), tmp_path_factory.mktemp("start") / "start.pt"
    models.save(path, model.yaml, model.state_dict(), Settings(imgsz=SIZE))
    return path


@pytest.fixture(scope="module")
def learnt(start, tmp_path_factory):
    """A project whose model has learnt a habit that the start lacks: shoulders and elbows lie lower."""
    project = Project.create(tmp_path_factory.mktemp("learnt"))
    for frame in project.frames.each(add_simulated(project, 3, "train", 10, clip=Clip(3, 3, 1, ["stand"]))):
        head = project.labels[frame.head_id]
        head.people.joints[:, 5:9, 1] += 40
        edit = {"action": Action.ACCEPT, "author": "simulator", "base": head.key, "mode": Mode.IMPORT}
        project.labels.save(Edit(frame_id=frame.id, people=head.people, **edit))
    return project, thermdata.learn(project, weights=start, steps=50)


@pytest.fixture
def project(learnt, tmp_path):
    return Project.open(thermdata.backup(learnt[0], tmp_path / "copy").folder)


def correct(project, frame_ids):
    for frame_id in frame_ids:
        people = project.labels[project.frames[frame_id].head_id].people
        people.joints[:, 9] += 1
        label(project, frame_id, people, provenance=[Provenance(Origin.MANUAL)])


def drags(project, weights):
    frames = list(project.frames.find())
    found = Yolo(weights).predict(load_image(project.frames.path(frame.image)) for frame in frames)
    return sum(map(count_drags, project.labels.accepted(frames), found))


def test_the_model_learns_the_labels_and_then_proposes(learnt, project, start):
    result, (model, weights) = learnt[1], find_proposer(project, None)
    assert (result.took_over, result.model, result.labels) == (True, "labelling model 1", 9)
    assert result.trial.new < result.trial.present
    assert drags(project, weights) < 0.7 * drags(project, start)
    assert thermdata.propose_people(project).model == model.name
    assert thermdata.propose_people(project, weights=start).model == "start.pt"
    assert not thermdata.check(project).problems


def test_it_touches_no_result(project, start, tmp_path):
    thermdata.propose_people(project, weights=start)
    thermdata.propose_people(project)
    assert thermdata.score(project, split="all").model == "start.pt"
    model, weights = find_proposer(project, None)
    for name in model.name, weights, shutil.copy(weights, tmp_path / "renamed.pt"):
        for use in (
            lambda name: thermdata.score(project, weights=name),
            lambda name: thermdata.adopt(project, name, force=True),
            lambda name: thermdata.compare(project, [start, name]),
            lambda name: thermdata.retrain(project, model=name, epochs=1),
            lambda name: find_start(project, str(name)),
            lambda name: thermdata.learn(project, weights=name),
        ):
            with pytest.raises(thermdata.ThermdataError, match="only proposes"):
                use(name)


def test_an_annotator_who_only_presses_enter_leaves_the_model_as_it_is(project):
    frames = add_recording(project, "unlabelled", 5)
    for frame, shown in zip(project.frames.each(frames), project.frames.find(), strict=False):
        project.frames.set_image(frame, shown.image, None)
    assert thermdata.learn(project, steps=1).unlabelled == 5
    before = project.learning.current()
    thermdata.propose_people(project)
    assert all(len(label(project, frame_id).people) for frame_id in frames)
    assert not is_learning_due(project)
    assert not thermdata.learn(project).took_over
    assert project.learning.current() == before


def test_what_is_marked_as_not_a_person_is_no_longer_proposed(project, monkeypatch):
    monkeypatch.setattr(Trial, "is_worse", False)
    alone = [Clip(seed, 3, 1, ["stand"]).frame(30) for seed in (3, 5)]
    picture = np.hstack([np.roll(one.image, 160 - int(one.people.joints[0, 0, 0]), 1)[:, :320] for one in alone])
    frames = add_recording(project, "two", 2)
    for frame in project.frames.each(frames):
        project.frames.set_image(
            frame, project.frames.keep_image(cv2.imencode(".png", picture)[1].tobytes(), ".png"), None
        )
    thermdata.propose_people(project)
    before = project.proposals[project.frames[frames[0]].proposal_id].predictions
    assert len(before) == 2
    project.tracks.change(2, TrackChange(Verb.REJECT, int(before.tracks[1])), between=(0, 9), author="first", key="no")
    thermdata.learn(project, steps=30)
    [after] = Yolo(find_proposer(project, None)[1]).predict([picture])
    assert (iou(before.boxes[:, None], after.boxes) > 0.5).any(axis=1).tolist() == [True, False]


def test_a_worse_model_does_not_take_over(project, monkeypatch):
    monkeypatch.setattr(fit, "_MUON_RATE", 0.5)
    before = project.learning.current()
    correct(project, [1, 2, 3, 10])
    assert is_learning_due(project)
    result = thermdata.learn(project, steps=10)
    assert (result.took_over, project.learning.current(), is_learning_due(project)) == (False, before, False)
    assert result.trial.new > result.trial.present
    assert len(list(project.learning.folder.iterdir())) == 1


def test_a_cancel_changes_nothing_and_a_second_round_at_once_is_refused(project):
    def cancel(activity, done, total):
        if activity == "Learning" and done:
            with pytest.raises(thermdata.ThermdataError, match="learning already"):
                thermdata.learn(Project.open(project.folder))
            raise KeyboardInterrupt

    before = project.learning.current()
    add_recording(project, "more", 2)
    (left_by_a_kill := project.learning.folder / ".candidate.pt").write_bytes(b"half")
    with pytest.raises(KeyboardInterrupt):
        thermdata.learn(project, progress=cancel)
    assert (project.learning.current(), is_learning_due(project), left_by_a_kill.exists()) == (before, True, False)
    assert len(project.learning.teacher_predictions(1, [11, 12])) == 2


def test_old_weights_go_and_lost_ones_are_learnt_again(project, monkeypatch):
    monkeypatch.setattr(Trial, "is_worse", False)
    correct(project, [1])
    first, _ = find_proposer(project, None)
    still_at_work, images = Yolo(project.learning.weights(first)), [Clip(3, 3, 1).frame(0).image[::2, ::2]]
    expected = list(Yolo(project.learning.weights(first)).predict(images, resize=False))
    thermdata.learn(project, steps=1)
    find_proposer(project, None)[1].write_bytes(b"damaged")
    assert "labelling model 2" in str(thermdata.check(project))
    assert thermdata.learn(project, steps=1).labels == 9
    assert not thermdata.check(project).problems
    assert not project.learning.weights(first).exists()
    assert list(still_at_work.predict(images, resize=False)) == expected
    assert not list(home("models").glob(f"{first.sha256[:32]}*"))


def test_a_project_with_no_frames_is_told_so(tmp_path):
    with pytest.raises(thermdata.ThermdataError, match="no frames"):
        thermdata.learn(Project.create(tmp_path))
