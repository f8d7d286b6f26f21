from dataclasses import replace
from functools import cache

import numpy as np

from harness.projects import add_proposals, add_recording, predicted, standing
from thermdata.pose import People, Predictions
from thermdata.pose.skeleton import BODY, MIRROR, OCCLUDED, VISIBLE
from thermdata.propose.hidden import fit_hidden, with_hidden
from thermdata.simulate import Clip


@cache
def simulated():
    """Other clips than those that the prior was fitted on."""
    clips = [Clip(seed, people=2) for seed in range(6)]
    return [clip.frame(index).people for clip in clips for index in range(0, len(clip), 30)]


def test_the_prior_flags_many_hidden_joints_and_few_visible_ones():
    hidden = np.concatenate([with_hidden(predicted(people)).hidden for people in simulated()])
    flags = People.joined(simulated()).visibility
    assert hidden[(flags == OCCLUDED) & BODY].mean() > 0.4
    assert hidden[(flags == VISIBLE) & BODY].mean() < 0.05
    assert not hidden[:, ~BODY].any()


def test_the_estimate_does_not_depend_on_mirroring_or_scale():
    for people in map(predicted, simulated()[::5]):
        boxes = people.boxes[:, [2, 1, 0, 3]] * (-2, 2, -2, 2)
        mirrored = replace(people, boxes=boxes, joints=people.joints[:, MIRROR] * (-2, 2))
        assert (with_hidden(mirrored).hidden[:, MIRROR] != with_hidden(people).hidden).sum() <= 1
    assert with_hidden(Predictions.of()) == Predictions.of()


def test_a_fit_follows_how_a_project_flags():
    label = standing(100)
    label.visibility[0, 15:] = OCCLUDED
    assert not with_hidden(predicted(label)).hidden.any()
    coefficients = fit_hidden([(predicted(label), label)] * 30)
    assert np.flatnonzero(with_hidden(predicted(label), coefficients).hidden).tolist() == [15, 16]
    assert not with_hidden(predicted(label), fit_hidden([])).hidden.any()


def test_estimates_are_stored_with_a_proposal_and_become_flags_in_its_draft(project):
    [frame_id], people = add_recording(project, "walk", 1), predicted(standing(100, 400))
    people.hidden[1, 9] = True
    add_proposals(project, [frame_id], people)
    proposal = project.proposals[(frame := project.frames[frame_id]).proposal_id]
    assert np.argwhere(proposal.draft(frame).visibility == OCCLUDED).tolist() == [[1, 9]]
    np.testing.assert_allclose(proposal.predictions.confidence, 0.9)
