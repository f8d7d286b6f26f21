"""Sharing the work, in browsers: stretches, sent-back frames, dismissed findings, and changes that wait."""

from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

import thermdata
from harness.editing import head, own_tab, recording_queue
from harness.pages import SLOW, go_to, press, sees
from harness.projects import add_proposals, add_recording, label, predicted, standing
from harness.serving import Server, eventually
from thermdata.pose.skeleton import MIRROR
from thermdata.store import Action, Outcome, Project, Purpose, State
from thermdata.workflows.labelling.team import team_progress

ONE = standing(300)
WRIST = ONE.joints[0, 9]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("sharing"))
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
    with own_tab(browser, server, "Ben") as tab:
        yield tab.open()


@pytest.fixture
def recording(project, request):
    def recording(frames):
        ids = add_recording(project, request.node.name[5:25], frames, cuts=True)
        add_proposals(project, ids, predicted(ONE))
        return ids

    return recording


def swapped(project, name):
    """A done frame with two bodies that the audit suspects."""
    [frame], wrong = add_recording(project, name, 1), standing(200, 450)
    label(project, frame, replace(wrong, joints=wrong.joints[:, list(MIRROR)]))
    add_proposals(project, [frame], predicted(wrong), "witness.pt")
    return frame


def flagged(project, frame):
    return [one["person"] for one in thermdata.audit(project).findings if one["frame"] == frame]


def test_enter_and_the_arrow_stay_in_ones_stretch_and_a_person_joins_up(ada, ben, project, recording):
    ids = recording(8)
    ada.enter(recording_queue(project, ids[0])).shows(ids[0])
    ben.enter(recording_queue(project, ids[0])).shows(ids[4])
    assert [ben.go("Enter"), ada.go("Enter"), ben.go("Enter"), ada.go("Enter")] == [ids[5], ids[1], ids[6], ids[2]]
    assert ada.go("ArrowRight") == ids[3]
    ada.saved()
    assert ada.go("ArrowRight") == ids[2]
    assert ada.go("Enter") == ids[3]
    ada.saved()
    assert head(project, ids[2]).people.tracks[0] in (head(project, i).people.tracks[0] for i in (ids[0], ids[4]))
    ada.press("Enter")
    ada.saved()
    assert len({head(project, frame).people.tracks[0] for frame in ids[:6]}) == 1


def test_a_sent_back_frame_returns_with_a_notice_and_its_note_is_at_the_second_review(ada, ben, project, recording):
    ids = recording(3)
    for frame in ids[:2]:
        label(project, frame, author="Ada")
    ada.enter(recording_queue(project, ids[0])).shows(ids[2])
    review = project.queues.add("To review", ids[:2], Purpose.REVIEW)
    ben.enter(review.id).shows(ids[0]).press("Shift+Enter")
    ben.page.keyboard.type("The <b>wrist</b> is low\n")
    ada.says(f"Ben sent back your {project.frames[ids[0]].source}, frame 0: The <b>wrist</b> is low")
    ada.page.get_by_role("button", name="Later").click()
    expect(ada.page.locator(".alert")).to_have_count(0)
    ben.shows(ids[1]).press("Shift+Enter")
    ben.page.keyboard.type("Ankle\n")
    ada.says("(and 1 more frame): Ankle")
    ben.enter("sent-back").says("has no frames left")

    ada.page.get_by_role("button", name="Open", exact=True).click()
    ada.shows(ids[0]).says("Sent back by Ben The <b>wrist</b> is low")
    ada.go("Enter")
    ada.press("Enter")
    ada.saved()
    ben.enter(review.id).shows(ids[0]).says("Sent back earlier by Ben The <b>wrist</b> is low")
    ben.go("Enter")
    ben.go("ArrowLeft")
    expect(ben.root).not_to_contain_text("Sent back earlier")
    ada.enter("recording-1")
    expect(ada.page.locator(".alert")).to_have_count(0)


def test_a_note_for_the_frame_on_screen_waits_for_the_drag_and_the_drag_counts(ada, project, recording):
    ids = recording(2)
    ada.enter(recording_queue(project, ids[0])).shows(ids[0]).go("Enter")
    ada.saved()
    ada.go("ArrowLeft")
    place = ada.on_screen(WRIST)
    ada.drag(WRIST, (420, 200), release=False)
    label(project, ids[0], action=Action.SEND_BACK, author="Ben", note="The wrist.")
    ada.says("Ben sent back your")
    assert ada.on_screen(WRIST) == place
    ada.page.mouse.up()
    ada.says("Sent back by Ben The wrist.")
    expect(ada.page.locator(".alert")).to_have_count(0)
    saved = head(project, ids[0])
    assert (saved.author, saved.outcome, saved.state) == ("Ada", Outcome.APPLIED, State.SENT_BACK)
    np.testing.assert_allclose(saved.people.joints[0, 9], (420, 200), atol=0.05)
    ada.go("Enter")
    ada.saved()
    expect(ada.page.locator(".alert")).to_have_count(0)


def test_a_dismissal_waits_offline_reaches_everybody_and_outlasts_the_fix_beside_it(ada, ben, project):
    frame = swapped(project, "suspect")
    for tab in (ada, ben):
        tab.open(frame=frame).says("2 suspected errors")
    ada.page.route("**/api/dismiss", lambda route: route.abort())
    ada.press("Shift+L", "Shift+L")
    ada.says("Dismissed for everybody")
    ada.saving("waiting")
    ada.press("Shift+L")
    ada.says("Suspected error")
    ada.page.unroute("**/api/dismiss")
    ada.saved()
    assert flagged(project, frame) == [1]
    ben.says("Suspected error")
    ben.enter("recording-1")
    ada.press("l", "Enter")
    ada.saved()
    assert (flagged(project, frame), len(project.labels.history(frame))) == ([], 3)


def test_the_failures_page_dismisses_and_restores(ada, project):
    frame, page = swapped(project, "pictured"), ada.page.context.new_page()
    page.goto(f"{ada.url}/failures")
    page.get_by_role("tab", name="Label errors").click(timeout=SLOW)
    page.get_by_role("button", name="Dismiss", exact=True).first.click(timeout=SLOW)
    eventually(lambda: len(flagged(project, frame)) == 1)
    sees(page, f"as dismissed: {len(thermdata.audit(project).dismissed)}")
    page.get_by_text("Show the dismissed").click()
    page.get_by_test_id("stColumn").filter(has_text="pictured.mp4").get_by_role("button", name="Restore").click()
    eventually(lambda: len(flagged(project, frame)) == 2)
    page.close()


def test_the_team_page_hands_on_the_frames_of_somebody_who_has_left(ada, project, recording):
    [frame], page = recording(1), ada.page.context.new_page()
    label(project, frame, author="Cy")
    label(project, frame, action=Action.SEND_BACK, author="Ben")
    page.goto(f"{ada.url}/team")
    page.get_by_role("tab", name="Queues").click(timeout=SLOW)
    sees(page, "For Cy")
    press(page, "Hand to anybody")
    sees(page, "For anybody")
    page.close()
    ada.enter("sent-back").shows(frame)


def test_other_pages_send_the_changes_that_wait_and_say_so(browser, server, project, recording):
    ids = recording(3)
    with own_tab(browser, server, "Di") as tab:
        page = tab.open(queue=recording_queue(project, ids[0])).page
        page.route("**/api/save", lambda route: route.abort())
        tab.go("Enter")
        tab.go("Enter")
        tab.saving("waiting")
        page.goto(server.url)
        sees(page, "Waiting in this browser: 2 changes. These pages and exports lack them.")
        go_to(page, "Team")
        sees(page, "Frames per hour")
        sees(page, "Waiting in this browser: 2 changes")
        left = page.get_by_test_id("stMetric").filter(has_text="Frames left").get_by_test_id("stMetricValue")
        page.unroute("**/api/save")
        sees(page, "Saved now: 2 changes that waited in this browser. Earlier exports lack them.")
        expect(left).to_have_text(str(team_progress(project).frames_left))
        press(page, "OK")
        expect(page.get_by_text("Saved now")).to_have_count(0)

        page.route("**/api/save", lambda route: route.fulfill(status=400, json={"error": "No."}))
        tab.open(frame=ids[2]).press("x")
        tab.saving("refused")
        go_to(page, "Import and export")
        sees(page, "The server refused 1 change")
        page.get_by_role("link", name="Open the editor").click()
        tab.says("wasn't saved. No.")
