"""Two annotators, each in a browser profile of their own: queues, conflicts, review and blind labels."""

import getpass

import numpy as np
import pytest
from playwright.sync_api import expect

from harness.editing import head, own_tab, recording_queue
from harness.pages import SLOW
from harness.projects import add_proposals, add_recording, label, predicted, standing
from harness.serving import Server, eventually
from thermdata.curate.scored import beginnings
from thermdata.pose.skeleton import MIRROR
from thermdata.store import Action, Mode, Outcome, Project, Purpose, State

ONE = standing(300)
WRIST = ONE.joints[0, 9]
BEN = "<u>Ben</u>"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("teams"))
    add_recording(project, "first", 2)
    return project


@pytest.fixture(scope="module")
def server(project):
    with Server(project.folder) as server:
        yield server


@pytest.fixture(scope="module")
def ada(browser, server):
    with own_tab(browser, server, "Ada") as tab:
        yield tab.open()


@pytest.fixture(scope="module")
def ben(browser, server):
    with own_tab(browser, server, BEN) as tab:
        yield tab.open()


@pytest.fixture
def recording(project, request):
    def recording(frames):
        ids = add_recording(project, request.node.name, frames, cuts=True)
        add_proposals(project, ids, predicted(ONE))
        return ids

    return recording


def join(tab, project, ids, purpose):
    queue = project.queues.add(f"{purpose} from {ids[0]}", ids, purpose)
    tab.enter(queue.id).shows(ids[0])
    return queue.id


def draw_box(tab, left):
    tab.press("b")
    tab.drag((left, 100), (left + 80, 300))


def test_two_annotators_are_never_handed_the_same_frame(ada, ben, project, recording):
    ids = recording(12)
    for tab in (ada, ben):
        tab.enter(recording_queue(project, ids[0])).shows()

    def both_accept():
        for tab in (ada, ben):
            tab.press("Enter")
            tab.saved()
        return all(project.labels.history(frame_id) for frame_id in ids)

    eventually(both_accept)
    histories = [project.labels.history(frame_id) for frame_id in ids]
    assert [len(history) for history in histories] == [1] * 12
    assert {history[0].author for history in histories} == {"Ada", BEN}


def test_the_last_frame_passes_on_when_its_holder_leaves(ada, ben, project, recording):
    (only,) = recording(1)
    ada.enter(recording_queue(project, only)).shows(only)
    ben.enter(recording_queue(project, only))
    ben.says("Others have the last 1 frame")
    ada.enter("recording-1")
    ben.shows(only).press("Enter")
    ben.says("Queue finished")
    ben.page.locator(".offers").get_by_text("Review", exact=True).click()
    ben.shows().says("Approve")


def test_a_break_is_not_counted_and_returns_the_frame(browser, server, ben, project, recording):
    (only,) = recording(1)
    with own_tab(browser, server) as tab:
        tab.page.clock.install()
        tab.open(queue=recording_queue(project, only))
        tab.hover((10, 10))
        tab.page.clock.fast_forward("00:07")
        tab.hover((20, 20))
        ben.enter(recording_queue(project, only))
        tab.page.clock.fast_forward("06:00")
        ben.shows(only)
        tab.press("x")
        tab.says(f"{BEN} has this frame open too")
        tab.saved()
        assert 7 <= head(project, only).seconds < 60
        assert head(project, only).author == getpass.getuser()

        tab.page.locator(".annotator").click()
        tab.page.keyboard.type(" Cy \n")
        tab.reload()
        tab.shows(only).press("x")
        tab.saved()
        assert head(project, only).author == "Cy"
    ben.says("Cy has changed this frame")


@pytest.mark.parametrize(("choice", "kept"), [("Keep mine", (420, 200)), ("Keep theirs", (200, 60))])
def test_the_second_to_save_is_told_and_keeps_either_version(ada, project, recording, choice, kept):
    first, second = recording(2)
    ada.enter(recording_queue(project, first)).shows(first)
    ada.drag(WRIST, (420, 200), release=False)
    theirs = standing(300)
    theirs.joints[0, 9] = (200, 60)
    label(project, first, theirs, author=BEN)
    ada.page.mouse.up()
    ada.go("Enter")
    ada.saved()
    outcomes = [revision.outcome for revision in project.labels.history(first)]
    assert outcomes == [Outcome.APPLIED, Outcome.CONFLICT, Outcome.CONFLICT]
    if choice == "Keep mine":
        ada.reload()

    ada.shows(second).says(f"{BEN} saved")
    ada.page.get_by_text("Compare").click()
    ada.says("1 joint moved")
    ada.page.get_by_role("button", name=choice).click()
    ada.shows(first).saved()
    expect(ada.page.locator(".alert")).to_have_count(0)
    expect(ada.page.locator(".title-bar .state")).to_have_text("Done" if choice == "Keep mine" else f"Done by {BEN}")
    frame = project.frames[first]
    assert (head(project, first).author, frame.state) == ("Ada", State.DONE)
    for revision in (frame.head_id, frame.accepted_id):
        np.testing.assert_allclose(project.labels[revision].people.joints[0, 9], kept, atol=0.02)


def test_review_approves_fixes_and_sends_back(ada, ben, project, recording):
    ids = recording(4)
    moved = standing(300)
    moved.joints[0, 9] += 30
    for frame_id in ids:
        label(project, frame_id, moved, author="Ada")
    join(ben, project, ids, Purpose.REVIEW)
    ben.says("From the proposal: 1 joint moved")
    ben.press("u")
    expect(ben.page.locator(".hint")).to_be_hidden()
    ben.go("Enter")
    ben.press("x")
    ben.says("Approve with fixes")
    ben.go("Enter")
    ben.press("Shift+Enter")
    ben.page.keyboard.type("Wrist <img src=x> is off\n")
    ben.shows(ids[3]).saved()
    assert [project.frames[i].state for i in ids] == [State.APPROVED, State.APPROVED, State.SENT_BACK, State.DONE]
    fixed = project.labels[project.frames[ids[1]].accepted_id].people
    np.testing.assert_allclose(fixed.joints[0], moved.joints[0, list(MIRROR)])

    ada.enter("sent-back").shows(ids[2])
    ada.says(f"Sent back by {BEN} Wrist <img src=x> is off")
    ada.go(",")
    assert ada.go("Enter") == ids[2]
    ada.press("Enter")
    ada.says("Queue finished")
    ada.saved()
    assert [project.frames[i].state for i in ids[1:3]] == [State.APPROVED, State.DONE]


def test_a_late_list_of_queues_does_not_replace_a_newer_one(ada, project, recording):
    ids, picker, held = recording(1), ada.page.get_by_label("Queue"), []
    ada.enter(recording_queue(project, ids[0])).shows(ids[0])
    ada.page.route("**/api/session?*", lambda route: held.append((route, route.fetch())), times=1)
    picker.focus()
    eventually(lambda: ada.painted() or held)
    picker.blur()
    project.queues.add("Newer", ids, Purpose.LABEL)
    picker.focus()
    expect(picker).to_contain_text("Newer")
    with ada.page.expect_request_finished(lambda request: "/session" in request.url):
        held[0][0].fulfill(response=held[0][1])
    ada.painted()
    assert "Newer" in picker.text_content()
    picker.blur()


def test_arrows_follow_a_list_of_frames_in_its_order(ada, project, recording):
    ids = recording(9)
    chosen = [ids[7], ids[1], ids[4]]
    join(ada, project, chosen, Purpose.LABEL)
    keys = ("Enter", "ArrowRight", "ArrowLeft", "ArrowLeft", "ArrowRight")
    assert [ada.go(key) for key in keys] == [ids[1], ids[4], ids[1], ids[7], ids[1]]


def test_a_blind_frame_shows_no_proposal_or_label_by_any_route(ada, project, recording):
    ids = recording(3)
    label(project, ids[0], author=BEN)
    project.frames.set_splits(ids, "test", blind=[ids[1]])
    label(project, ids[1], ONE, action=Action.EDIT, author=BEN)
    ada.enter(recording_queue(project, ids[0])).shows(ids[2])
    assert ada.go(",") == ids[1]
    for _ in ("reached from an ordinary queue", "in the blind queue"):
        ada.says("Labels that begin from a model flatter it")
        ada.press("c")
        ada.says("only your own blind labels")
        ada.press("y")
        ada.says("Nothing is saved yet")
        ada.press("Escape")
        expect(ada.page.locator(".people")).to_have_text("Nobody")
        ada.enter("blind").shows(ids[1])
    assert ada.go(",") == ids[0]
    expect(ada.page.locator(".people")).to_have_text("Nobody")

    ada.go(".")
    draw_box(ada, 100)
    ada.press("Enter")
    ada.says("Queue finished")
    ada.saved()
    saved = head(project, ids[1])
    assert (saved.author, saved.mode, saved.proposal_id, saved.state) == ("Ada", Mode.BLIND, None, State.DONE)


def test_both_annotators_do_a_calibration_batch_unaware_of_each_other(ada, ben, project, recording):
    ids = recording(2)
    queue = join(ada, project, ids, Purpose.CALIBRATE)
    ben.enter(queue).shows(ids[0])
    for tab, left in ((ada, 100), (ben, 300)):
        tab.says("ceiling for any model")
        draw_box(tab, left)
        tab.go("Enter")
        tab.press("c")
        tab.says("Copied 1 person")
        tab.press("Enter")
        tab.says("Queue finished")
        tab.saved()
        expect(tab.page.locator(".alert")).to_have_count(0)
    labels = [r for r in project.labels.accepted_blind() if r.frame_id in ids]
    assert [(r.author, round(r.people.boxes.item(0))) for r in labels] == [("Ada", 100)] * 2 + [(BEN, 300)] * 2


def test_a_removed_queue_or_an_unknown_frame_leads_to_the_default_queue(ada, project, recording):
    ids = recording(2)
    project.queues.remove(project.queues[join(ada, project, ids, Purpose.LABEL)])
    ada.says("That queue no longer exists")
    expect(ada.page.get_by_label("Queue")).to_have_value("all")
    ada.page.goto(f"{ada.url}/annotate?frame=99999")
    ada.says("This project has no frame 99999")
    ada.shows()


def test_one_key_fixes_each_suspected_error(ada, project):
    ids = add_recording(project, "audited", 3)
    add_proposals(project, ids, predicted(standing(200, 450)), "witness.pt")
    right = standing(200, 450)
    for frame_id in ids:
        wrong = standing(200, 450, 451) if frame_id == ids[1] else right
        if wrong is not right:
            wrong.joints[0] = wrong.joints[0, list(MIRROR)]
        label(project, frame_id, wrong)
    join(ada, project, ids[1:2], Purpose.LABEL)
    ada.says("2 suspected errors")
    ada.press("l")
    ada.says("Suspected error")
    ada.press("l")
    ada.says("Dealt with")
    ada.press("Enter")
    ada.saved()
    assert project.labels[project.frames[ids[1]].accepted_id].people == right


def test_in_a_blind_queue_a_sent_back_label_shows_its_note_and_the_fix_counts(ada, ben, project, recording):
    ids = recording(2)
    queue = join(ada, project, ids, Purpose.BLIND)
    draw_box(ada, 100)
    ada.go("Enter")
    ada.saved()
    label(project, ids[0], action=Action.SEND_BACK, author="Cy", note="Somebody is missing.")
    ada.go("ArrowLeft")
    ada.says("Sent back by Cy Somebody is missing.")
    draw_box(ada, 300)
    ada.go("Enter")
    ada.saved()
    frame = project.frames[ids[0]]
    assert (frame.state, len(project.labels.accepted([frame])[0])) == (State.DONE, 2)
    assert beginnings(project, [frame]) == ["blind"]

    ben.open(queue=queue, frame=ids[0]).says("Labelled already")
    draw_box(ben, 400)
    expect(ben.page.locator(".people")).to_have_text("Nobody")
    ben.page.get_by_role("button", name="Open it with its label").click()
    ben.says("Done by Ada")
    ben.enter("recording-1")
    assert project.frames[ids[0]].head_id == frame.head_id


def test_a_calibration_frame_is_blind_by_arrow_and_k_excludes_it_for_everyone(ada, project, recording):
    ids = recording(2)
    batch = project.queues.add("Batch", ids[1:], Purpose.CALIBRATE)
    label(project, ids[1], ONE, author=BEN)
    ada.enter(recording_queue(project, ids[0])).shows(ids[0])
    assert ada.go("ArrowRight") == ids[1]
    ada.says("Labels that begin from a model flatter it")
    expect(ada.page.locator(".people")).to_have_text("Nobody")
    ada.press("k")
    ada.saved()
    assert (project.frames[ids[1]].state, project.queues.left(batch, "Ada")) == (State.EXCLUDED, 0)
    assert head(project, ids[1]).people == ONE


def test_the_editor_saves_only_valid_labels_whatever_it_began_from(ada, project, recording):
    ids = recording(2)
    wild = standing(300, 900)
    wild.joints[0, 9], wild.boxes[0, 2] = 1e30, wild.boxes[0, 0]
    add_proposals(project, ids[:1], predicted(wild))
    ada.enter(recording_queue(project, ids[0])).shows(ids[0]).go("Enter")
    ada.drag((375, 250), (225.5, 250))
    ada.saved()
    assert project.frames[ids[0]].state is State.DONE
    assert head(project, ids[1]).people.boxes[0] == pytest.approx([224.25, 100, 226.25, 400], abs=0.5)


def test_a_gallery_leaves_out_the_people_of_a_calibration_frame(ada, project):
    [frame] = add_recording(project, "pictured", 1, split="train")
    project.queues.add("Batch", [frame], Purpose.CALIBRATE)
    add_proposals(project, [frame], predicted(ONE))
    page = ada.page.context.new_page()
    page.goto(f"{ada.url}/failures")
    page.get_by_role("tab", name="What to label next").click(timeout=SLOW)
    expect(page.locator(f".gallery a[href$='frame={frame}'] b").first).to_have_text("To be labelled blind")
    page.close()
