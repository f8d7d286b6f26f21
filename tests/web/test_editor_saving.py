"""Nothing is lost: reloads, closed tabs, dropped connections, killed servers and refused saves."""

import json
from contextlib import suppress

import numpy as np
import pytest
from playwright.sync_api import Error as PlaywrightError
from playwright.sync_api import expect

from harness.editing import Tab, head, own_tab, recording_queue
from harness.projects import add_proposals, add_recording, predicted, standing
from harness.serving import Server, eventually
from thermdata.pose.skeleton import MIRROR
from thermdata.store import Action, Outcome, Project, State

ONE = standing(300)
WRIST, MOVED = ONE.joints[0, 9], (420, 200)

# Playwright's routes miss what a page sends as it closes.
BLOCKABLE_FETCH = """{
    const real = fetch;
    window.fetch = (url, options) =>
        url === "/api/save" && document.cookie.includes("blocked") ? Promise.reject(TypeError()) : real(url, options);
}"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project.create(tmp_path_factory.mktemp("saving"))


@pytest.fixture(scope="module")
def server(project):
    with Server(project.folder) as server:
        yield server


@pytest.fixture
def ids(project, request):
    ids = add_recording(project, request.node.name, 20, cuts=True)
    add_proposals(project, ids, predicted(ONE))
    return ids


@pytest.fixture
def tab(browser, server, project, ids):
    """On the recording's first frame, with the next ones prefetched."""
    with own_tab(browser, server, "Ada") as tab:
        tab.page.context.add_init_script(BLOCKABLE_FETCH)
        with tab.page.expect_response(lambda r: r.url.endswith("/claim") and len(r.request.post_data_json["seen"]) > 3):
            tab.open(queue=recording_queue(project, ids[0]))
        yield tab


def block_saves(tab):
    tab.page.context.add_cookies([{"name": "blocked", "value": "yes", "url": tab.url}])


def unblock_saves(tab):
    tab.page.context.clear_cookies(name="blocked")
    tab.page.context.unroute("**/api/save")


def actions(project, frame_id):
    history = project.labels.history(frame_id)
    assert all(revision.outcome is Outcome.APPLIED for revision in history)
    return [revision.action for revision in history]


def wrist(project, frame_id):
    return pytest.approx(tuple(head(project, frame_id).people.joints[0, 9]), abs=0.02)


def test_a_reload_keeps_the_place_and_edits_that_the_server_never_got(tab, project, ids):
    tab.go("Enter")
    tab.saved()
    block_saves(tab)
    tab.drag(WRIST, MOVED)
    tab.says("1 change kept in this browser")
    tab.reload()
    tab.shows(ids[1])
    tab.drag(MOVED, (440, 220))
    tab.go("Enter")
    assert not project.labels.history(ids[1])
    unblock_saves(tab)
    tab.saved()
    assert actions(project, ids[1]) == [Action.EDIT, Action.EDIT, Action.ACCEPT]
    assert wrist(project, ids[1]) == (440, 220)


def test_a_closed_tab_leaves_its_edits_to_the_next(tab, project, ids):
    block_saves(tab)
    tab.drag(WRIST, MOVED)
    tab.saving("waiting")
    tab.page.close()
    unblock_saves(tab)
    assert not project.labels.history(ids[0])
    again = Tab(tab.page.context.new_page(), tab.url).open(frame=ids[0])
    again.saved()
    assert wrist(project, ids[0]) == MOVED

    again.press("x")
    again.page.close()
    eventually(lambda: len(project.labels.history(ids[0])) == 2)


def test_work_goes_on_through_a_dropped_connection_and_a_killed_server(tab, server, project, ids):
    tab.page.context.set_offline(True)
    tab.drag(WRIST, MOVED)
    assert tab.go("Enter") == ids[1]
    tab.says("Offline · 2 changes kept in this browser")
    tab.page.context.set_offline(False)
    tab.saved()

    tab.page.evaluate("""() => new MutationObserver(() => {
        window.streamlitComplained ||= !!document.querySelector("[role=dialog]");
    }).observe(document.body, {childList: true, subtree: true})""")
    server.kill()
    try:
        tab.page.wait_for_function("window.streamlitComplained && !document.querySelector('[role=dialog]')")
        tab.drag(WRIST, MOVED)
        tab.press("1")
        assert tab.go("Enter") == ids[2]
        tab.says("Offline · 3 changes kept in this browser")
    finally:
        server.start()
    tab.saved()
    for frame_id in ids[:2]:
        assert actions(project, frame_id) == [Action.EDIT, Action.ACCEPT]
        assert wrist(project, frame_id) == MOVED
    assert project.frames[ids[1]].activity == "walking"
    tab.page.wait_for_selector("[data-test-connection-state=CONNECTED]")
    assert tab.go("Enter") == ids[3]


def test_a_lost_answer_and_a_second_tab_store_each_save_once(tab, project, ids):
    other = Tab(tab.page.context.new_page(), tab.url).open(frame=ids[15])

    def lose_answer(route):
        route.fetch()
        with suppress(PlaywrightError):  # A save that is under way when the route is lifted has been let through.
            route.abort()

    tab.page.context.route("**/api/save", lose_answer)
    for each in (tab, other):
        each.page.bring_to_front()
        each.press("x")
        each.go("Enter")
    other.says("4 changes kept")
    unblock_saves(tab)
    other.saved()
    assert actions(project, ids[0]) == actions(project, ids[15]) == [Action.EDIT, Action.ACCEPT]
    assert not tab.page.evaluate("Object.keys(localStorage).filter(name => name.includes('outbox'))")


def test_frames_whose_saves_are_waiting_are_not_handed_out_again(tab, project):
    few = add_recording(project, "few", 3)
    add_proposals(project, few, predicted(ONE))
    tab.enter(recording_queue(project, few[0])).shows(few[0])
    block_saves(tab)
    assert [tab.go("Enter"), tab.go("Enter")] == few[1:]
    tab.press("Enter")
    tab.says("Queue finished")
    unblock_saves(tab)
    tab.saved()
    assert all(project.frames[frame_id].state is State.DONE for frame_id in few)


def test_a_refused_save_is_kept_and_blocks_no_other(tab, project, ids):
    def spoil(route):
        route.continue_(post_data=json.dumps({**route.request.post_data_json, "seconds": -1}))

    tab.page.route("**/api/save", spoil, times=1)
    tab.press("x", "Delete", "Control+z")
    tab.says("wasn't saved. seconds")
    tab.go("Enter")
    tab.saving("refused")
    assert actions(project, ids[0]) == [Action.EDIT, Action.EDIT, Action.ACCEPT]
    tab.page.get_by_text("Discard").click()
    tab.saved()

    tab.page.route("**/api/save", spoil, times=1)
    tab.press("x")
    tab.saving("refused")
    tab.reload()
    tab.page.get_by_text("Try again").click()
    tab.saved()
    assert actions(project, ids[1]) == [Action.EDIT]
    np.testing.assert_allclose(head(project, ids[1]).people.joints[0], ONE.joints[0, list(MIRROR)])


def test_a_save_that_makes_the_server_fail_waits_while_others_go_on(tab, project, ids):
    def fail_first_frame(route):
        failing = route.request.post_data_json["frame"] == ids[0]
        route.fulfill(status=500, body="Internal Server Error") if failing else route.continue_()

    tab.page.context.route("**/api/save", fail_first_frame)
    tab.go("Enter")
    tab.go("Enter")
    tab.says("The server says: Internal Server Error")
    tab.says("1 change kept")
    assert [project.frames[i].state for i in ids[:2]] == [State.UNLABELLED, State.DONE]
    unblock_saves(tab)
    tab.saved()
    assert project.frames[ids[0]].state is State.DONE


def test_another_project_on_the_port_gets_nothing_and_the_edits_wait(tab, server, project, ids, tmp_path):
    other = Project.create(tmp_path / "other")
    server.kill()
    try:
        tab.drag(WRIST, MOVED)
        with Server(other.folder, port=server.port):
            tab.says("The server now shows another project")
            tab.page.get_by_text("Open it").click()
            tab.page.get_by_text("There are no frames to label yet").wait_for()
            add_recording(other, "other", len(project.frames))
            tab.shows(1).saved()
    finally:
        server.start()
    assert not other.labels.history(ids[0])
    tab.open(frame=ids[0]).saved()
    assert wrist(project, ids[0]) == MOVED


def test_leaving_the_page_stops_the_editor_but_not_its_outbox(tab, project, ids):
    block_saves(tab)
    tab.press("x")
    tab.saving("waiting")
    with tab.page.expect_response("**/api/release"):
        tab.page.get_by_role("link", name="Team").click()
    expect(tab.root).to_have_count(0)
    tab.press("x", "Delete")
    with tab.page.expect_response("**/api/save"):
        unblock_saves(tab)
    assert actions(project, ids[0]) == [Action.EDIT]
    assert tab.page.url.endswith("/team")

    tab.page.go_back()
    tab.shows(ids[0]).press("x")
    tab.saved()
    assert actions(project, ids[0]) == [Action.EDIT] * 2


def test_a_full_browser_storage_is_said_and_saving_goes_on(tab, project, ids):
    tab.page.evaluate("""() => {
        for (let size = 1 << 22, n = 0; size; n++) try { localStorage[n] = "x".repeat(size) } catch { size >>= 1 }
    }""")
    block_saves(tab)
    tab.drag(WRIST, MOVED)
    tab.says("1 change not saved: keep this tab open")
    unblock_saves(tab)
    tab.saved()
    assert wrist(project, ids[0]) == MOVED
