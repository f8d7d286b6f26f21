"""People through time, in a real browser. The tests share one tab, and each brings a recording of its own."""

from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from harness.editing import head, own_tab, recording_queue
from harness.projects import add_tracked, label, standing
from harness.serving import Server, eventually
from thermdata.pose.skeleton import MIRROR, OCCLUDED
from thermdata.store import Action, Outcome, Project
from thermdata.web.messages import people_json
from thermdata.workflows.labelling.annotate import open_frame
from thermdata.workflows.learning.status import learning_status

WRIST = 9
FIRST = standing(100).joints[0]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project.create(tmp_path_factory.mktemp("tracks"))


@pytest.fixture(scope="module")
def tab(browser, project):
    add_tracked(project, "first", [0])
    with Server(project.folder) as server, own_tab(browser, server, "Ada") as tab:
        yield tab.open()


@pytest.fixture
def start(tab, project, request):
    """Open a new recording whose frames have these tracks; return its frames."""

    def start(*numbers, prepare=lambda ids: None):
        ids = add_tracked(project, request.node.name, *numbers)
        prepare(ids)
        tab.page.mouse.move(0, 0)
        tab.enter(recording_queue(project, ids[0])).shows(ids[0])
        lanes_are(tab, sorted({number + 1 for own in numbers for number in own}))
        return ids

    yield start
    tab.page.context.set_offline(False)
    tab.page.unroute("**/api/person")
    tab.press("Escape")
    assert not tab.errors


def lanes_are(tab, names):
    eventually(
        lambda: sorted((tab.page.locator(".lanes").get_attribute("data-tracks") or "").split(",")) == [*map(str, names)]
    )


def people(project, ids):
    return [open_frame(project, frame, annotator="Ada").people for frame in ids]


def tracks(project, ids):
    return [one.tracks.tolist() for one in people(project, ids)]


def choose(tab, name, frames=None):
    tab.press("Shift+T")
    dialog = tab.page.get_by_role("dialog")
    if frames:
        dialog.get_by_label("Frames").select_option(label=frames)
    dialog.get_by_role("button", name=name, exact=True).click()


def test_a_person_keeps_their_name_and_selection_and_their_lane_leads_to_them(tab, start):
    ids = start([0, 3], [3, 0], [3], [3, 1])
    tab.page.get_by_label("Person 4").click()
    choose(tab, "Rename…")
    tab.page.keyboard.type("<b>Ann")
    tab.press("Enter")
    lanes_are(tab, [1, 2, "<b>Ann"])
    tab.go("ArrowRight")
    expect(tab.page.get_by_label("Person <b>Ann")).to_have_attribute("aria-pressed", "true")
    lanes = tab.page.locator(".lanes")
    lanes.click(position={"x": lanes.bounding_box()["width"] * 0.9, "y": 6})
    tab.shows(ids[3])
    expect(tab.page.get_by_label("Person 2")).to_have_attribute("aria-pressed", "true")


def test_a_likely_join_is_offered_and_is_one_undo_and_one_entry_in_the_history(tab, project, start):
    ids = start([0], [5], [5], prepare=lambda ids: label(project, ids[2], author="Ben"))
    tab.says("The same as 6?")
    tab.root.get_by_role("button", name="Join", exact=True).click()
    tab.says("Joined person 6 to person 1 in 2 frames. That includes 1 frame that others")
    assert tracks(project, ids) == [[0]] * 3
    tab.press("Control+z")
    tab.says("Undone")
    assert tracks(project, ids) == [[0], [5], [5]]
    tab.press("Control+Shift+z")
    lanes_are(tab, [1])
    tab.go("."), tab.go(".")
    tab.press("y")
    expect(tab.page.get_by_role("dialog").locator("li strong")).to_have_text(
        ["Joined person 6 to person 1"] * 2 + ["Accepted by Ben", "Proposed by the model"]
    )


def test_not_a_person_spares_another_annotators_frame_until_that_is_confirmed(tab, project, start):
    ids = start(*[[0, 2]] * 3, prepare=lambda ids: label(project, ids[2], author="Ben"))
    tab.press("!")
    tab.says("Marked 1 as not a person in 2 frames. Left alone: 1 frame that others")
    assert tracks(project, ids) == [[2], [2], [0, 2]]
    tab.root.get_by_role("button", name="Change those too").click()
    tab.says("in 3 frames. That includes 1 frame")
    assert tracks(project, ids) == [[2]] * 3
    tab.go("Enter")
    expect(tab.page.locator(".people button")).to_have_text(["3"])


def test_a_change_to_a_range_and_the_edits_after_it_survive_a_dropped_connection(tab, project, start):
    ids = start(*[[0]] * 4)
    tab.go("ArrowRight")
    tab.press("r")
    tab.go("ArrowRight")
    tab.page.context.set_offline(True)
    choose(tab, "Arms")
    tab.says("kept in this browser")
    tab.drag(FIRST[15], (60, 380))
    tab.page.context.set_offline(False)
    tab.saved()
    wrists = [one.joints[0, WRIST] for one in people(project, ids)]
    assert wrists == pytest.approx(FIRST[[WRIST, MIRROR[WRIST], MIRROR[WRIST], WRIST]], abs=0.01)
    assert head(project, ids[2]).people.joints[0, 15] == pytest.approx([60, 380], abs=0.02)
    assert {revision.outcome for revision in project.labels.history(ids[2])} == {Outcome.APPLIED}


def test_a_refused_change_says_why_and_leaves_nothing_waiting(tab, start):
    start([0], [0])
    choose(tab, "Split from here")
    tab.says("Nothing was changed. Person 1 begins here")
    tab.saved()


def test_an_added_person_gets_a_track_that_they_keep(tab, project, start):
    first, _ = start([0], [0])
    tab.press("b")
    tab.drag((400, 100), (500, 400))
    expect(tab.page.locator(".people button")).to_have_text(["1", "2"])
    tab.drag((500, 250), (520, 250))
    tab.go("Enter")
    tab.saved()
    assert [revision.people.tracks.tolist() for revision in project.labels.history(first)] == [[0, 1]] * 3


def test_while_the_model_looks_nothing_is_accepted_or_asked_twice_even_inside_a_box(tab, project, start):
    first, _ = start([0], [0])
    asked = []
    tab.page.route("**/api/person", lambda route: asked.append(route))
    for _ in range(2):
        tab.click((160, 370), click_count=2)
    tab.says("Finding the person…")
    tab.press("Enter", "0")
    tab.painted()
    assert (len(asked), tab.frame, len(asked[0].request.post_data_json["others"])) == (1, first, 1)
    asked[0].fulfill(json=people_json(standing(160))[0])
    expect(tab.page.locator(".people button")).to_have_count(2)
    tab.saved()
    assert [revision.action for revision in project.labels.history(first)] == [Action.EDIT]


def test_a_double_click_on_accept_accepts_one_frame(tab, project, start):
    ids = start(*[[0]] * 3)
    tab.button("accept").dblclick(delay=120)
    tab.shows(ids[1]).saved()
    assert [project.frames[frame].state for frame in ids] == ["done", "unlabelled", "unlabelled"]


@pytest.mark.parametrize("key", ["Escape", "Enter", "ArrowRight"])
def test_one_click_makes_no_person(tab, project, start, key):
    first, _ = start([0], [0])
    tab.press("n")
    tab.click((400, 100))
    tab.press(key)
    eventually(lambda: len(project.labels.history(first)) == 2)
    assert len(head(project, first).people) == 1
    tab.press("Control+Shift+Z")
    tab.saved()
    assert len(head(project, first).people) == 1


def test_one_key_stretches_the_selected_persons_greys_for_display_only(tab, project, start):
    [frame] = start([0])
    grey = "(canvas, [x, y]) => canvas.getContext('2d').getImageData(x, y, 1, 1).data[1]"

    def greys():
        scale, x, y = tab.view
        return [tab.page.locator(".picture").evaluate(grey, [x + at * scale, y + 380 * scale]) for at in (40, 400)]

    before = greys()
    tab.press("Shift+I")
    inside, outside = greys()
    tab.press("Shift+I")
    assert (inside > before[0] + 50, outside, greys(), project.labels.history(frame)) == (True, before[1], before, [])


def test_estimated_occlusion_is_told_from_a_flag_until_it_is_accepted(tab, project):
    estimated = """async ([id, accept]) => {
        const { LocalFrame } = await import("/editor/sync/local-frame.js");
        const local = new LocalFrame(await (await fetch(`/api/frames/${id}`)).json());
        if (accept) local.apply({ action: "accept", people: local.people });
        return [...Array(17).keys()].filter((joint) => local.isEstimated(local.people[0], joint));
    }"""
    [frame] = add_tracked(project, "estimates", [0])
    view = open_frame(project, frame, annotator="Ada")
    flags = np.where(np.isin(np.arange(17), (7, WRIST)), OCCLUDED, view.people.visibility)
    marked = [view.provenance[0]._replace(touched=(7,))]
    label(project, frame, replace(view.people, visibility=flags), action=Action.EDIT, provenance=marked)
    assert [tab.page.evaluate(estimated, [frame, accept]) for accept in (False, True)] == [[WRIST], []]


def test_learning_can_be_turned_on_and_off(tab, project, start):
    start([0])
    tab.says("Learning is off")
    with project.lock("footage"):  # No round begins meanwhile.
        tab.root.get_by_role("button", name="Turn on").click()
        tab.says("The model learns from your corrections")
        assert learning_status(project).automatic
        tab.root.get_by_role("button", name="Turn off").click()
        tab.says("Learning is off")


def test_an_edit_can_be_undone_after_the_track_change_on_top_of_it(tab, project, start):
    ids = start(*[[0]] * 2)
    tab.press("x")
    tab.saved()
    choose(tab, "Keep only the box")
    tab.says("Kept only")
    tab.press("Control+z")
    tab.says("Undone")

    def is_undone():
        tab.press("Control+z")  # Until the frame has come back from the server.
        return np.allclose(people(project, ids)[0].joints[0], FIRST, atol=0.01)

    eventually(is_undone)
