"""Editing, in a real browser. The tests share one tab, and each brings a recording of its own."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from playwright.sync_api import expect

from harness.editing import head, own_tab, recording_queue
from harness.projects import add_proposals, add_recording, label, predicted, standing
from harness.serving import Server, eventually
from tests.store.frame_states import STATE_AFTER
from thermdata.pose import People, Predictions
from thermdata.pose.skeleton import ABSENT, JOINTS, MIRROR, OCCLUDED, PARTS, VISIBLE
from thermdata.store import Action, Project, State
from thermdata.web.messages import people_json

TWO = standing(200, 450)
FIRST, SECOND = TWO.joints
WRIST, KNEE, ANKLE = (JOINTS.index(name) for name in ("left_wrist", "right_knee", "left_ankle"))
NOWHERE = (40, 40)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project.create(tmp_path_factory.mktemp("editor"))


@pytest.fixture(scope="module")
def tab(browser, project):
    add_recording(project, "first", 1)
    with Server(project.folder) as server, own_tab(browser, server, "Ada") as tab:
        yield tab.open()


@pytest.fixture
def start(tab, project, request):
    """Open a new recording with these proposals; return its frames."""

    def start(proposal=predicted(TWO), frames=4, name=request.node.name):  # noqa: B008
        ids = add_recording(project, name, frames, cuts=True)
        if proposal is not None:
            add_proposals(project, ids, proposal)
        tab.page.mouse.move(0, 0)
        tab.enter(recording_queue(project, ids[0])).shows(ids[0])
        return ids

    yield start
    tab.press("Escape")
    errors, tab.errors[:] = list(tab.errors), []
    assert not errors


@pytest.fixture
def stored(tab, project):
    """The people that the store has for the open frame."""

    def stored():
        tab.saved()
        return head(project, tab.frame).people

    return stored


def close(actual, expected, within=0.02):
    np.testing.assert_allclose(actual, expected, atol=within)


def with_joint(joints, joint, place):
    changed = joints.copy()
    changed[joint] = place
    return changed


def pixel(tab, point):
    x, y = tab.on_screen(point)
    shot = tab.page.screenshot(clip={"x": x, "y": y, "width": 1, "height": 1})
    return Image.open(io.BytesIO(shot)).convert("RGB").getpixel((0, 0))


def test_dragging_a_joint_moves_only_that_joint_and_enter_accepts(tab, project, start, stored):
    first, second, *_ = start()
    tab.drag(SECOND[WRIST], (580, 180))
    close(stored().joints, [FIRST, with_joint(SECOND, WRIST, (580, 180))])
    close(stored().boxes, TWO.boxes)
    assert project.frames[first].state is State.DRAFT

    assert tab.go("Enter") == second
    tab.saved()
    accepted = head(project, first)
    assert (accepted.action, accepted.author, accepted.state) == (Action.ACCEPT, "Ada", State.DONE)
    assert accepted.proposal_id == project.frames[first].proposal_id
    assert [(one.origin, one.touched) for one in accepted.provenance] == [("model", ()), ("model", (WRIST,))]
    expect(tab.page).to_have_url(f"{tab.url}/annotate?queue={recording_queue(project, first)}&frame={second}")
    tab.says("3 left")


def test_clicking_panning_and_a_cancelled_drag_change_nothing(tab, project, start):
    first, *_ = start()
    tab.click(FIRST[WRIST])
    tab.drag(FIRST[KNEE], (300, 300), release=False)
    tab.press("Escape")
    tab.page.mouse.up()
    _, x, y = tab.view
    tab.drag((200, 210), (230, 210))
    assert tab.view[1:] == pytest.approx([x + 30 * tab.view[0], y], abs=1)
    tab.go("Enter")
    tab.saved()
    assert [revision.effort.untouched for revision in project.labels.history(first)] == [True]


def test_flags_go_to_the_joint_under_the_pointer_or_else_the_selected_one(tab, start, stored):
    start()
    tab.hover(SECOND[WRIST])
    expect(tab.page.locator(".joint-name")).to_have_text("Left wrist")
    tab.press("q")
    tab.click(FIRST[KNEE])
    tab.hover(NOWHERE)
    tab.press("o")
    tab.click(FIRST[ANKLE], button="right")
    flags = stored().visibility
    assert (flags[1, WRIST], flags[0, KNEE], flags[0, ANKLE]) == (OCCLUDED, ABSENT, OCCLUDED)
    assert (flags != VISIBLE).sum() == 3

    tab.press("q")
    tab.page.locator('[data-joint="right_knee"]').click()
    tab.button("visible").click()
    assert (stored().visibility[0] == VISIBLE).all()


def test_swapping_a_body_or_a_limb(tab, start, stored):
    start()
    tab.press("x")
    close(stored().joints, [FIRST[list(MIRROR)], SECOND])
    tab.hover((SECOND[KNEE] + SECOND[KNEE + 2]) / 2)
    tab.press("z")
    legs = [MIRROR[joint] if joint in PARTS["legs"] else joint for joint in range(17)]
    close(stored().joints[1], SECOND[legs])
    for part in ("swapArms", "swapHead"):
        tab.button(part).click()
    close(stored().joints[1], SECOND[list(MIRROR)])


def test_undo_and_redo_are_saved_and_outlast_a_visit_to_another_frame(tab, start, stored):
    start()
    tab.press("Delete", "x")
    tab.go("ArrowRight")
    tab.go("ArrowLeft")
    tab.press("Control+z", "Control+z")
    close(stored().joints, TWO.joints)
    tab.press("Control+Shift+z")
    close(stored().joints, [SECOND])
    tab.press("Control+y")
    close(stored().joints, [SECOND[list(MIRROR)]])


def test_a_held_nudge_is_one_revision(tab, project, start, stored):
    first, *_ = start()
    tab.press("]", "]", "[")
    for _ in range(3):
        tab.page.keyboard.down("d")
    tab.page.keyboard.up("d")
    close(stored().joints[0, 0], FIRST[0] + (3, 0))
    assert len(project.labels.history(first)) == 1
    tab.press("Shift+S", "w", "a")
    tab.button("nudgeLeft").click()
    close(stored().joints[0], with_joint(FIRST, 0, FIRST[0] + (1, 4)))


def test_the_box_is_independent_of_the_joints_until_it_is_fitted(tab, start, stored):
    start()
    tab.drag(TWO.boxes[0, 2:], (330, 600))
    tab.drag((125, 180), (60, 200))
    close(stored().boxes[0], (60, 100, 330, 512))
    close(stored().joints, TWO.joints)
    tab.press("v")
    box = stored().boxes[0]
    margins = np.concatenate([FIRST.min(axis=0) - box[:2], box[2:] - FIRST.max(axis=0)])
    assert ((margins > 10) & (margins < 30)).all()


def test_moving_scaling_and_rotating_a_whole_person(tab, start, stored):
    start()
    tab.page.keyboard.down("Shift")
    tab.drag((200, 210), (220, 220))
    tab.page.keyboard.up("Shift")
    close(stored().joints, [FIRST + np.array([20, 10]), SECOND])
    close(stored().boxes[0], (145, 110, 295, 410))

    tab.press("Control+z", "m")
    middle = np.array([200, 250])
    tab.drag((275, 400), (237.5, 325))
    close(stored().joints[0], middle + (FIRST - middle) / 2)
    tab.drag((200, 175 - 26 / tab.view[0]), (300, 250))
    close(stored().joints[0], middle + (FIRST - middle)[:, ::-1] * (-0.5, 0.5), within=0.05)


@given(st.floats(-3.2, 3.2), st.floats(0.3, 1.1), st.floats(-30, 30), st.floats(-30, 30))
def test_a_whole_person_keeps_their_shape_however_they_are_moved(tab, angle, scale, dx, dy):
    moved = tab.page.evaluate(
        """async ([person, change]) =>
            (await import("/editor/pose/person.js")).transform(person, change, {width: 640, height: 512})""",
        [people_json(TWO)[0], {"angle": angle, "scale": scale, "shift": [dx, dy]}],
    )
    middle = 200 + 250j
    expected = middle + (FIRST @ (1, 1j) - middle) * scale * np.exp(1j * angle) + complex(dx, dy)
    joints = np.array(moved["joints"])
    close(joints[:, :2] @ (1, 1j), expected)
    assert ((joints[:, :2] >= moved["box"][:2]) & (joints[:, :2] <= moved["box"][2:])).all()


def test_the_selection_stays_with_its_person_from_frame_to_frame(tab, project, start, stored):
    ids = start()
    add_proposals(project, ids[2:], predicted(TWO[::-1], shift=5))
    tab.press("Tab")
    tab.go(".")
    tab.go(".")
    expect(tab.page.get_by_label("Person 1")).to_have_attribute("aria-pressed", "true")
    tab.press("Delete")
    close(stored().joints, [FIRST + 5])


def test_the_guide_places_a_new_person_joint_by_joint(tab, project, start, stored):
    first, *_ = start(None)
    tab.says("No proposal for this frame yet")
    tab.press("Enter")
    tab.says("Nobody is labelled yet")
    assert project.frames[first].state is State.UNLABELLED

    tab.press("n")
    tab.click(NOWHERE)
    tab.press("Backspace")
    for joint, place in enumerate(FIRST):
        if joint == 1:
            tab.press("o")
        elif joint == 2:
            tab.hover(place)
            tab.press("q")
        else:
            tab.click(place, button="right" if joint == WRIST else "left")
    person = stored()
    assert person.visibility.tolist() == [[2, 0, 1, 2, 2, 2, 2, 2, 2, 1, 2, 2, 2, 2, 2, 2, 2]]
    close(np.delete(person.joints[0], 1, axis=0), np.delete(FIRST, 1, axis=0))
    close(person.boxes, TWO.boxes[:1], within=8)

    tab.press("j")
    tab.click(FIRST[1])
    close(stored().joints, [FIRST])
    close(stored().boxes, person.boxes)


def test_boxes_alone_and_crowds(tab, start, stored):
    start()
    tab.press("Tab", "Shift+B", "b")
    tab.drag((20, 20), (60, 90))
    tab.press("g")
    tab.drag((660, 80), (540, 20))
    people = stored()
    close(people.boxes[2:], [(20, 20, 60, 90), (540, 20, 640, 80)])
    assert people.posed.tolist() == [True, False, False, False]
    assert people.crowd.tolist() == [False, False, False, True]
    tab.press("Shift+G")
    assert not stored().crowd.any()


def test_copying_from_the_previous_frame(tab, project, start, stored):
    start()
    tab.drag(FIRST[WRIST], (300, 200))
    tab.go("Enter")
    tab.press("Tab", "Delete", "Shift+C")
    tab.says("Copied 1 person")
    close(stored().joints, TWO.joints)
    tab.press("c")
    tab.says("Copied 2 people")
    close(stored().joints, [with_joint(FIRST, WRIST, (300, 200)), SECOND])


def test_doubts_follow_their_joints_through_deletes_swaps_and_reloads(tab, start, stored):
    confidence = np.full((2, 17), 0.9)
    confidence[0, 0] = confidence[1, WRIST] = confidence[1, KNEE] = confidence[1, ANKLE] = 0.2
    first, *_ = start(Predictions.of(TWO.boxes, TWO.joints, confidence))
    tab.says("4 DOUBTFUL JOINTS")
    tab.press("Delete", "x")
    tab.saved()
    tab.reload()
    tab.shows(first).says("3 DOUBTFUL JOINTS")
    tab.press("e", "o")
    tab.press("e", "d")
    tab.says("1 DOUBTFUL JOINT")
    tab.press("Shift+Q")
    flags = stored().visibility[0]
    assert (flags[MIRROR[WRIST]], flags[MIRROR[ANKLE]], (flags != VISIBLE).sum()) == (ABSENT, OCCLUDED, 2)
    close(stored().joints[0, MIRROR[KNEE]], SECOND[KNEE] + (1, 0))
    tab.press("Control+z", "Shift+O")
    assert stored().visibility[0, MIRROR[ANKLE]] == ABSENT


def test_stacked_joints_and_those_outside_the_frame_can_be_reached(tab, start, stored):
    joints = with_joint(with_joint(FIRST, WRIST + 1, FIRST[WRIST]), ANKLE, (230, 900))
    start(Predictions.of(TWO.boxes[:1], [joints]))
    tab.click(FIRST[WRIST])
    tab.click(FIRST[WRIST])
    tab.drag(FIRST[WRIST], (100, 250))
    tab.drag((230, 512 + 6 / tab.view[0]), (230, 480))
    tab.drag(FIRST[KNEE], (-30, 300))
    person = stored()
    close(person.joints[0, [WRIST, WRIST + 1, ANKLE]], [FIRST[WRIST], (100, 250), (230, 480)])
    assert person.visibility[0, [ANKLE, KNEE]].tolist() == [VISIBLE, ABSENT]


def test_nobody_here_and_excluding(tab, project, start):
    first, second, third, _ = start()
    assert (tab.go("0"), tab.go("k"), tab.go("ArrowLeft")) == (second, third, second)
    tab.saved()
    assert (project.frames[first].state, head(project, first).people) == (State.DONE, People.of())
    assert project.frames[second].state is State.EXCLUDED
    tab.press("k")
    tab.saved()
    assert project.queues.left(project.queues[recording_queue(project, first)], "Ada") == 3
    tab.press("x")
    tab.saved()
    assert (head(project, second).action, project.frames[second].state) == (Action.EDIT, State.DRAFT)


def test_an_edit_to_a_done_frame_counts_once_it_is_accepted(tab, project, start):
    first, second, *_ = start()
    tab.go("Enter")
    tab.go("ArrowLeft")
    tab.press("x")
    tab.says("Edited: counts once accepted")
    tab.saved()
    close(project.labels[project.frames[first].accepted_id].people.joints, TWO.joints)
    assert tab.go("Enter") == second
    tab.saved()
    close(project.labels[project.frames[first].accepted_id].people.joints[0], FIRST[list(MIRROR)])


def test_arrows_and_the_timeline_move_without_saving(tab, project, start):
    ids = start(frames=10)
    assert [tab.go(key) for key in ("ArrowRight", ".", ",", "ArrowLeft")] == [ids[1], ids[2], ids[1], ids[0]]
    tab.says("1 / 10")
    timeline = tab.page.locator(".timeline")
    timeline.click(position={"x": timeline.bounding_box()["width"] * 0.65, "y": 5})
    tab.shows(ids[6])
    assert not any(project.labels.history(frame_id) for frame_id in ids)
    assert tab.go("Enter") == ids[7]
    timeline.hover(position={"x": timeline.bounding_box()["width"] * 0.65, "y": 5})
    tab.says("7 · Done")


def test_holding_enter_accepts_one_frame(tab, project, start):
    ids = start()
    tab.page.keyboard.down("Enter")
    tab.shows(ids[1])
    tab.page.keyboard.down("Enter")
    tab.page.keyboard.up("Enter")
    tab.saved()
    assert [project.frames[i].state for i in ids[:2]] == [State.DONE, State.UNLABELLED]


def test_zooming_keeps_the_point_under_the_pointer_and_drags_stay_exact(tab, start, stored):
    start()
    whole, before = tab.view, tab.on_screen(FIRST[WRIST])
    tab.hover(FIRST[WRIST])
    tab.page.mouse.wheel(0, -500)
    eventually(lambda: tab.view[0] > 2 * whole[0])
    tab.press("+", "+", "-")
    close(tab.on_screen(FIRST[WRIST]), before, within=3)
    tab.drag(FIRST[WRIST], FIRST[WRIST] + (2.25, 0))
    close(stored().joints[0, WRIST], FIRST[WRIST] + (2.25, 0))
    tab.press("f")
    assert tab.view == whole
    tab.press("f")
    assert tab.view[0] > whole[0]
    # Zoomed in on one person, the other would be accepted unseen.
    tab.go("Enter")
    assert tab.view == whole


def test_the_display_changes_nothing_that_is_stored(tab, project, start):
    first, *_ = start()
    image = project.frames.path(project.frames[first].image)
    original = image.read_bytes()
    assert pixel(tab, NOWHERE) == (60, 60, 60) != pixel(tab, FIRST[WRIST])
    tab.press("h")
    assert pixel(tab, FIRST[WRIST]) == (60, 60, 60)
    tab.press("h", "i")
    assert pixel(tab, NOWHERE) == (195, 195, 195)
    tab.press("p", "p")
    red, _, blue = pixel(tab, NOWHERE)
    assert red > 200 > 100 > blue
    tab.press("Shift+P")
    tab.page.get_by_label("Brightness").fill("0.4")
    assert pixel(tab, NOWHERE) == (111, 111, 111)
    tab.page.get_by_label("Contrast", exact=True).fill("1")
    assert pixel(tab, NOWHERE)[0] < 40
    tab.button("plain").click()
    assert pixel(tab, NOWHERE) == (60, 60, 60)
    assert image.read_bytes() == original
    assert not project.labels.history(first)


def test_space_plays_the_neighbours_while_it_is_held(tab, start):
    first, *_ = start()
    tab.page.keyboard.down("Space")
    tab.page.wait_for_function("hint => hint.textContent === '+2'", arg=tab.page.locator(".hint").element_handle())
    tab.page.keyboard.up("Space")
    expect(tab.page.locator(".hint")).to_be_hidden()
    assert tab.frame == first


def test_activities_on_a_frame_and_on_a_range(tab, project, start):
    ids = start(frames=5)
    tab.says("1 / 5")
    tab.press("1")
    tab.go("ArrowRight")
    tab.press("r")
    tab.go("ArrowRight")
    tab.go("ArrowRight")
    tab.press("t")
    tab.page.keyboard.type("<b>crouching</b> x\n")
    tab.says("Tagged 3 frames: <b>crouching</b> x")
    tab.press("4")
    tab.saved()
    assert [project.frames[i].activity for i in ids] == ["walking", *["<b>crouching</b> x"] * 2, None, None]
    assert not project.labels.history(ids[3])


def test_history_restores_any_revision_as_a_new_one(tab, project, start, stored):
    first, *_ = start()
    tab.press("x", "Delete", "y")
    versions = tab.page.locator(".versions li")
    expect(versions).to_contain_text(["1 person removed", "1 swap of sides", "Proposed by the model"])
    versions.nth(1).get_by_text("Restore").click()
    close(stored().joints, [FIRST[list(MIRROR)], SECOND])
    assert len(project.labels.history(first)) == 3


def test_proposals_appear_on_untouched_frames_as_they_arrive(tab, project, start):
    ids = start(None, frames=12)
    tab.press("b")
    tab.drag((20, 20), (60, 90))
    tab.go("ArrowRight")
    add_proposals(project, ids, predicted(TWO))
    tab.page.get_by_label("Person 2").wait_for()
    assert tab.go("Enter") == ids[2]
    tab.go("Enter")
    tab.saved()
    assert [len(head(project, i).people) for i in ids[:3]] == [1, 2, 2]


def test_a_prefetched_frame_that_somebody_finishes_is_passed_over(tab, project, start):
    ids = start(frames=12)
    label(project, ids[1], author="Ben")
    tab.says("11 left")
    assert tab.go("Enter") == ids[2]


def test_a_missing_image_is_explained_and_cannot_be_accepted(tab, project):
    ids = add_recording(project, "<i>gone</i>", 2, size=(320, 200))
    add_proposals(project, ids, predicted(TWO))
    project.frames.path(project.frames[ids[0]].image).unlink()
    tab.enter(recording_queue(project, ids[0])).shows(ids[0])
    tab.says("This frame's image is missing")
    tab.says("<i>gone</i>.mp4")
    tab.press("Enter")
    assert tab.go("k") == ids[1]
    tab.saved()
    assert [revision.action for revision in project.labels.history(ids[0])] == [Action.EXCLUDE]


def test_help_lists_the_keys_and_keeps_them_from_the_frame(tab, project, start):
    first, *_ = start()
    tab.press("?")
    tab.says("Swap left and right")
    tab.press("x", "?")
    expect(tab.page.locator("dialog")).to_have_count(0)
    tab.saved()
    assert not project.labels.history(first)


@pytest.mark.parametrize("size", [(1920, 1080), (1366, 650), (1366, 768)])
def test_the_editor_fills_the_window_with_no_scrolling(tab, start, size):
    start()
    tab.page.set_viewport_size({"width": size[0], "height": size[1]})
    tab.painted()
    box = tab.root.bounding_box()
    assert (box["width"], box["y"] + box["height"]) == size
    assert 512 * tab.view[0] > 0.7 * size[1]
    assert tab.page.locator(".scrolls").evaluate_all("all => all.every(e => e.scrollHeight <= e.clientHeight)")


def test_the_editor_changes_states_as_the_store_does(tab, project):
    """Whether it learnt of the earlier saves from the server, or made them itself."""
    applying = """async ([id, actions]) => {
        const { LocalFrame } = await import("/editor/sync/local-frame.js");
        const local = new LocalFrame(await (await fetch(`/api/frames/${id}`)).json());
        for (const action of actions) local.apply({ action, people: [] });
        return local.frame.state;
    }"""
    frames = add_recording(project, "states", len(STATE_AFTER))
    for frame, (saves, state) in zip(frames, STATE_AFTER.items(), strict=True):
        for stored, action in enumerate(actions := saves.split()):
            assert tab.page.evaluate(applying, [frame, actions[stored:]]) == state, (saves, stored)
            label(project, frame, TWO, action=Action(action))


def test_each_person_keeps_their_origin_and_touched_joints(tab, project, start):
    first, second, *_ = start()
    tab.drag(FIRST[WRIST], FIRST[WRIST] + 20)
    tab.hover(SECOND[KNEE])
    tab.press("q", "n")
    for point in ((40, 40), (60, 90)):
        tab.click(point)
    tab.press("Escape")
    tab.go("Enter")
    tab.press("c")
    tab.saved()
    model = project.proposals[project.frames[first].proposal_id].model_id
    assert tuple(one[:3] for one in head(project, first).provenance) == (
        ("model", model, (WRIST,)),
        ("model", model, (KNEE,)),
        ("manual", None, (0, 1)),
    )
    copied = [("propagated", model, (), False)] * 2 + [("propagated", None, (), False)]
    assert list(head(project, second).provenance) == copied


def test_arrows_the_timeline_and_ranges_follow_time_rather_than_ids(tab, project):
    ids = add_recording(project, "reordered", 4, cuts=True)
    in_time = [ids[2], ids[0], ids[3], ids[1]]
    project.frames.reorder(project.frames[ids[0]].recording_id, lambda frame: in_time.index(frame.id))
    add_proposals(project, ids, predicted(TWO))
    tab.enter(recording_queue(project, ids[0])).shows(in_time[0])
    tab.says("1 / 4")
    tab.press("r")
    assert tab.go("ArrowRight") == in_time[1]
    tab.says("2 / 4")
    tab.press("1")
    tab.saved()
    assert [project.frames[frame].activity for frame in in_time] == ["walking", "walking", None, None]
    assert tab.go("Enter") == in_time[2]
