"""The filmstrip, in a real browser. The tests share one tab, and each brings a recording of its own."""

from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from harness.editing import head, own_tab, recording_queue
from harness.filmstrip import Strip
from harness.projects import add_proposals, add_recording, label, predicted, standing
from harness.serving import Server, eventually
from thermdata.pose import Predictions
from thermdata.pose.skeleton import JOINTS, MIRROR, OCCLUDED
from thermdata.store import Action, Origin, Project, Purpose, State

TWO = replace(predicted(standing(200, 450)), tracks=np.array([0, 1]))
ONE = TWO[:1]
WRIST, KNEE = JOINTS.index("left_wrist"), JOINTS.index("right_knee")
AT_WRIST, AT_KNEE, CHEST = ONE.joints[0, WRIST], ONE.joints[0, KNEE], (200, 200)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project.create(tmp_path_factory.mktemp("filmstrip"))


@pytest.fixture(scope="module")
def tab(browser, project):
    add_recording(project, "first", 1)
    with Server(project.folder) as server, own_tab(browser, server, "Ada") as tab:
        yield tab.open()


@pytest.fixture
def ids(project, request):
    """A new recording with these proposals."""

    def ids(frames, proposal=ONE):
        made = add_recording(project, request.node.name, frames)
        add_proposals(project, made, proposal)
        return made

    return ids


@pytest.fixture
def opened(tab, project):
    def opened(frames):
        tab.page.mouse.move(0, 0)
        tab.enter(recording_queue(project, frames[0])).shows(frames[0])
        return Strip(tab).open()

    yield opened
    tab.page.unroute_all()
    tab.press("Escape")
    tab.saved()
    errors, tab.errors[:] = list(tab.errors), []
    assert not errors


def states(project, frames):
    return [frame.state for frame in project.frames.each(frames)]


def test_a_drag_fills_the_neighbours_and_a_frame_is_done_once_all_of_it_was_seen(tab, project, ids, opened):
    frames = ids(7, TWO)
    strip = opened(frames)
    strip.drag(frames[2], AT_WRIST, AT_WRIST + np.array([0, -20]))
    tab.saved()
    assert states(project, frames) == [State.UNLABELLED] * 2 + [State.DRAFT] + [State.UNLABELLED] * 4
    assert head(project, frames[2]).provenance[0].touched == (WRIST,)
    expect(strip.cell(frames[2])).to_contain_text("Keyframe")
    tab.says("Helps most")

    tab.press("Enter", "Enter")  # The second comes before anybody could have looked.
    strip.settled()
    tab.saved()
    raised = [AT_WRIST[1] - head(project, one).people.joints[0, WRIST, 1] for one in frames]
    assert raised[2] == pytest.approx(20, abs=0.1)
    assert 5 < raised[1] < 20
    assert raised[6] < raised[3] < 20
    first, second = head(project, frames[1]).provenance
    assert (first.origin, first.touched, first.accepted, second.accepted) == (Origin.PROPAGATED, (), True, False)

    strip.press("w", "Enter")  # The second person still waits.
    strip.press("Enter")
    tab.saved()
    assert states(project, frames) == [State.DRAFT] * 7
    assert strip.frames == frames[:6]
    strip.press("Enter")
    tab.saved()
    assert states(project, frames) == [State.DONE] * 6 + [State.DRAFT]
    assert all(len(head(project, one).people) == 2 for one in frames)


def test_flags_swaps_undo_and_a_dropped_drag(tab, project, ids, opened):
    frames = ids(3)
    strip = opened(frames)
    strip.drag(frames[0], AT_KNEE, AT_KNEE + 15, release=False)
    tab.press("Escape")
    tab.page.mouse.up()
    strip.settled().hover(frames[1], AT_KNEE)
    strip.press("q", "x")
    tab.saved()
    assert states(project, frames)[0] is State.UNLABELLED
    assert head(project, frames[1]).people.visibility[0, MIRROR[KNEE]] == OCCLUDED
    strip.press("Control+z")
    tab.saved()
    assert head(project, frames[1]).people.visibility[0, KNEE] == OCCLUDED
    strip.press("Enter", "Control+z")
    tab.saved()
    assert not any(head(project, one).provenance[0].accepted for one in frames)
    strip.press("Control+Shift+z")
    tab.saved()
    assert all(head(project, one).people.visibility[0, KNEE] == OCCLUDED for one in frames)


def test_missed_frames_are_filled_and_deleted_ones_stay_empty(tab, project, ids, opened):
    frames = ids(6)
    add_proposals(project, [frames[1], frames[5]], Predictions.of())
    strip = opened(frames)
    strip.hover(frames[3], CHEST)
    strip.press("Delete")
    tab.page.mouse.dblclick(*strip.on_screen(frames[5], (200, 250)))
    strip.settled().press("Enter")
    tab.saved()
    assert [head(project, one).people.tracks.tolist() for one in frames] == [[0], [0], [0], [], [0], [0]]


def test_hidden_skeletons_are_not_accepted(tab, project, ids, opened):
    frames = ids(2)
    opened(frames)
    tab.press("h", "Enter")
    tab.saved()
    assert states(project, frames) == [State.UNLABELLED] * 2


def test_blind_frames_and_other_peoples_are_neither_shown_nor_changed(tab, project, ids, opened):
    frames = ids(6)
    project.queues.add("blind", [frames[1]], Purpose.BLIND)
    label(project, frames[2], author="Bo")
    project.queues.claim(project.queues["all"], annotator="Cy", holder="cy", keep=[frames[3]], after=None, count=0)
    strip = opened(frames)
    label(project, frames[4], author="Di")
    for frame, why in zip(frames[1:5], ("blind", "Accepted by Bo", "Cy has it open", "Accepted by Di"), strict=True):
        expect(strip.cell(frame)).to_contain_text(why)
    eventually(lambda: project.queues.holders([frames[5]]) == {frames[5]: "Ada"})
    strip.settled().press("Enter")
    tab.press("Enter")
    tab.saved()
    authors = [{revision.author for revision in project.labels.history(one)} for one in frames]
    assert authors == [{"Ada"}, set(), {"Bo"}, set(), {"Di"}, {"Ada"}]
    assert not project.blindness.shown(frames[1], "Ada")


def test_work_goes_on_without_the_server_and_a_conflict_keeps_both(tab, project, ids, opened):
    frames = ids(3)
    strip = opened(frames)
    tab.page.route("**/api/**", lambda route: route.abort())
    strip.drag(frames[0], AT_WRIST, AT_WRIST + np.array([0, -20]))
    tab.says("Nothing is filled in until the server is back")
    strip.press("Enter")
    tab.saving("waiting")
    label(project, frames[2], author="Bo", action=Action.EDIT)
    tab.page.unroute_all()
    tab.says("Both versions are kept")
    assert [head(project, one).author for one in frames] == ["Ada", "Ada", "Bo"]
    tab.page.get_by_role("button", name="Compare").click()
    expect(tab.page.locator(".filmstrip")).to_be_hidden()


def test_screens_follow_each_other_and_the_editor_leads_back(tab, project, ids, opened):
    frames = ids(21)
    label(project, frames[1], action=Action.EXCLUDE)
    strip = opened(frames)
    assert strip.frames == [frames[0], *frames[2:19]]
    strip.press("ArrowRight")
    assert strip.frames == frames[19:]
    strip.hover(frames[20], CHEST)
    tab.press("e")
    tab.shows(frames[20])
    assert strip.open().frames == frames[19:]
    assert states(project, frames[2:]) == [State.UNLABELLED] * 19
    strip.hover(frames[19], CHEST)
    strip.press("l", "Enter", "Enter")
    tab.saved()
    assert states(project, frames[18:]) == [State.UNLABELLED, State.DONE, State.UNLABELLED]
    assert strip.frames == frames[20:]


def test_a_whole_head_is_flagged_and_a_whole_screen_made_boxes(tab, project, ids, opened):
    frames = ids(2)
    strip = opened(frames)
    strip.hover(frames[0], ONE.joints[0, 0])
    strip.press("Shift+O")
    tab.saved()
    assert head(project, frames[0]).people.labelled[0].tolist() == [False] * 5 + [True] * 12
    strip.press("Shift+B")
    tab.saved()
    assert [head(project, one).people.posed.tolist() for one in frames] == [[False]] * 2
