"""The editor's main work, in Firefox."""

from dataclasses import replace

import numpy as np
import pytest

from harness.editing import head, own_tab
from harness.filmstrip import Strip
from harness.projects import add_proposals, add_recording, predicted, standing
from harness.serving import Server, eventually
from thermdata.pose.skeleton import JOINTS, MIRROR, OCCLUDED
from thermdata.store import State

WRIST = JOINTS.index("left_wrist")


def test_correcting_undoing_reloading_and_accepting(project, firefox):
    first, second, _ = ids = add_recording(project, "clip", 3)
    add_proposals(project, ids, replace(predicted(standing(200)), tracks=np.array([0])))
    [joints] = standing(200).joints
    with Server(project.folder) as server, own_tab(firefox, server, "Ada") as tab:

        def stored():
            tab.saved()
            return head(project, first).people

        tab.open(frame=first).drag(joints[WRIST], joints[WRIST] + 25)
        assert stored().joints[0, WRIST] == pytest.approx(joints[WRIST] + 25, abs=1)
        tab.press("Control+z")
        assert stored().joints[0] == pytest.approx(joints, abs=0.02)
        tab.click(joints[WRIST], button="right")
        assert stored().visibility[0, WRIST] == OCCLUDED
        tab.press("x")
        assert stored().joints[0] == pytest.approx(joints[list(MIRROR)], abs=0.02)

        scale = tab.view[0]
        tab.page.mouse.wheel(0, -300)
        eventually(lambda: tab.view[0] > scale)
        tab.reload()
        tab.shows(first).press("b")
        tab.drag((400, 100), (480, 300))
        assert len(stored()) == 2
        tab.page.screenshot(path="/tmp/scratch/lead/ff.png")
        assert tab.go("Enter") == second
        tab.saved()
        tab.press("Tab")
        strip = Strip(tab)
        strip.open()
        assert strip.frames == ids
    assert project.frames[first].state is State.DONE
