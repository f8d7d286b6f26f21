import numpy as np
import pytest

from harness.projects import add_proposals, add_recording, label, predicted, standing
from thermdata import ThermdataError, failures
from thermdata.pose import People
from thermdata.store.runs import labels_of
from thermdata.workflows.scoring.failures import queue_slice
from thermdata.workflows.scoring.score import report

UPRIGHT = standing(320)
_TURNED = (UPRIGHT.joints - 256)[..., ::-1] * (1, -1) + (320, 256)
LYING = People.of([*_TURNED[0].min(axis=0) - 10, *_TURNED[0].max(axis=0) + 10], _TURNED, 2)


@pytest.fixture
def scored(project):
    """A model that trained on 10 upright people, and on test finds 5 more of them but none of 5 who lie."""
    train, test = add_recording(project, "a", 14, split="train"), add_recording(project, "b", 10, split="test")
    for frame, people in zip(train[:10] + test, [UPRIGHT] * 15 + [LYING] * 5, strict=True):
        label(project, frame, people)
    add_proposals(project, train[10:12], predicted(LYING))
    add_proposals(project, train[12:], predicted(UPRIGHT))
    model = project.models.register("run-1", "hash", "run-1")
    run = project.runs.add("run-1", {"start_model_id": None}, labels_of(map(project.frames.__getitem__, train[:10])))
    project.runs.update(type(run)(**vars(run) | {"model_id": model.id}))
    project.scores.add_predictions(model.id, [(frame, predicted(UPRIGHT)) for frame in train[:10] + test[:5]])
    project.scores.add_predictions(model.id, [(frame, predicted(People.of())) for frame in test[5:]])
    report(project, model, list(project.frames.find(states=["done"])), "all")
    return project


def test_a_slice_that_is_weak_and_rare_is_named_and_trained_on_frames_are_kept_apart(scored):
    found = failures(scored)
    everyone, lying = found.slices[0], next(one for one in found.slices if one.name == "lying")
    assert (everyone.people, everyone.oks) == (10, 0.5)
    assert everyone.by_basis == {"trained on": {"people": 10, "oks": 1}, "blind": {"people": 10, "oks": 0.5}}
    assert (lying.oks, lying.train_share, found.unlabelled["lying"]) == (0, 0, 2)
    assert [one.name for one in found.weak_and_rare] == ["rotated", "lying"]
    assert np.array(lying.worst_frames).tolist() == [[frame, 0] for frame in range(20, 25)]
    assert (lying.missed, lying.worst_found) == (5, [])
    assert {(one.frame_id, one.row) for one in lying.some_missed} == {(frame, 0) for frame in range(20, 25)}
    assert {one.frame_id for one in everyone.worst_found} == set(range(15, 20))


def test_more_of_a_slice_can_be_queued(scored):
    queue = queue_slice(scored, "lying")
    assert scored.queues.claim(queue, annotator="a", holder="a", keep=[], after=None, count=9)[0] == [11, 12]
    label(scored, 11)
    assert queue_slice(scored, "lying") == queue
    with pytest.raises(ThermdataError, match="seems to show 'small'"):
        queue_slice(scored, "small")


def test_it_needs_a_scored_model(project):
    with pytest.raises(ThermdataError, match="No model has been scored"):
        failures(project)
