"""The editor's main work, in Firefox."""

from dataclasses import replace

import numpy as np
import pytest

from harness.editing import head
from harness.projects import add_proposals, add_recording, predicted, standing
from harness.serving import Server, eventually
from thermdata.pose.skeleton import JOINTS, MIRROR, OCCLUDED
from thermdata.store import State

WRIST = JOINTS.index("left_wrist")


def test_correcting_undoing_reloading_and_accepting(project, firefox):
    first, second, third = ids = add_recording(project, "clip", 3)
    add_proposals(project, ids, replace(predicted(standing(200)), tracks=np.array([project.tracks.new(1)])))
    [joints] = standing(200).joints

    def view():
        return np.array(firefox.value("find('.picture').dataset.view").split(), float)

    def at(point):
        (scale, *offset), stage = view(), firefox.value("find('.picture').getBoundingClientRect()")
        return np.add(offset, (stage["x"], stage["y"])) + np.multiply(point, scale)

    def stored():
        firefox.shows("[data-saving=saved]")
        return head(project, first).people

    with Server(project.folder) as server:
        firefox.open(f"{server.url}/annotate?frame={first}")
        firefox.shows(f"[data-frame='{first}']")
        firefox.drag(at(joints[WRIST]), at(joints[WRIST] + 25))
        assert stored().joints[0, WRIST] == pytest.approx(joints[WRIST] + 25, abs=1)
        firefox.press("Control+z")
        assert stored().joints[0] == pytest.approx(joints, abs=0.02)
        firefox.drag(at(joints[WRIST]), button=2)
        assert stored().visibility[0, WRIST] == OCCLUDED
        firefox.press("x")
        assert stored().joints[0] == pytest.approx(joints[list(MIRROR)], abs=0.02)

        scale = view()[0]
        firefox.scroll(at(joints[WRIST]), -300)
        eventually(lambda: view()[0] > scale, 30)
        firefox.open(f"{server.url}/annotate?frame={first}")
        firefox.shows(f"[data-frame='{first}']")
        firefox.press("b")
        firefox.drag(at((400, 100)), at((480, 300)))
        assert stored().boxes[1] == pytest.approx((400, 100, 480, 300), abs=1)
        firefox.press("Enter")
        firefox.shows(f"[data-frame='{second}']")
        firefox.press("Tab")
        firefox.press("Shift+F")
        firefox.shows(f"[data-cell='{third}']")
        stored()
    assert (project.frames[first].state, firefox.errors) == (State.DONE, [])
