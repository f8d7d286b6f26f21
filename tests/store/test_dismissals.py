from dataclasses import replace

import numpy as np
import pytest

import thermdata
from harness.projects import add_proposals, add_recording, label, predicted, standing
from thermdata.pose.skeleton import MIRROR
from thermdata.store import Action
from thermdata.workflows.scoring.audit import dismiss, dismiss_frames

WRONG = standing(100, 300)
WRONG.joints[:] = WRONG.joints[:, list(MIRROR)]


@pytest.fixture
def frame(project):
    """With two swapped bodies and a missed person."""
    [frame] = add_recording(project, "a", 1)
    label(project, frame, WRONG)
    add_proposals(project, [frame], predicted(standing(100, 300, 500)))
    return frame


def flagged(project):
    return sorted(str(finding["person"]) for finding in thermdata.audit(project).findings)


def test_one_finding_is_dismissed_and_restored_and_twice_is_harmless(project, frame):
    [first] = [finding for finding in thermdata.audit(project).findings if finding["person"] == 0]
    changed = project.frames[frame].changed
    dismiss(project, [first, first], author="Ada")
    audited = thermdata.audit(project)
    assert (flagged(project), audited.dismissed) == (["1", "None"], [first | {"by": "Ada"}])
    assert "Left out, as dismissed: 1 finding." in str(audited)
    assert project.frames[frame].changed > changed
    dismiss(project, audited.dismissed, author="Ben", dismissed=False)
    assert flagged(project) == ["0", "1", "None"]


def test_a_dismissal_holds_until_the_accepted_poses_change(project, frame):
    assert dismiss_frames(project, [frame], author="Ada") == 3
    label(project, frame, action=Action.APPROVE, author="Ben")
    accepted = project.labels[project.frames[frame].accepted_id]
    project.labels.amend(replace(accepted, people=replace(WRONG, tracks=np.array([4, 7]))))
    label(project, frame, replace(WRONG, joints=WRONG.joints + 1), action=Action.EDIT)
    add_proposals(project, [frame], predicted(standing(100, 300, 505)), "newer.pt")
    assert flagged(project) == []
    assert thermdata.audit(project, queue=True).queue is None
    label(project, frame)
    assert flagged(project) == ["0", "1", "None"]


def test_somebody_missed_elsewhere_is_a_new_finding(project, frame):
    dismiss_frames(project, [frame], author="Ada")
    add_proposals(project, [frame], predicted(standing(100, 300, 600)), "newer.pt")
    assert flagged(project) == ["None"]


def test_a_dismissal_of_an_earlier_labels_finding_does_not_hide_the_present_ones(project, frame):
    earlier = thermdata.audit(project).findings
    label(project, frame, replace(WRONG, joints=WRONG.joints + 1))
    dismiss(project, earlier, author="Ada")
    assert {"0", "1"} <= set(flagged(project))
