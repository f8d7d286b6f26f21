"""A long history comes a page at a time."""

import json

import pytest
from playwright.sync_api import expect

from harness.editing import head, own_tab, recording_queue
from harness.projects import add_recording, standing
from harness.serving import Server
from thermdata.store import Action, Edit, Mode, labels
from thermdata.web import api, history, messages


def add_revisions(project, frame_id, versions, **more):
    keys = []
    with project.transaction():
        for people in versions:
            edit = Edit(
                frame_id=frame_id,
                people=people,
                action=Action.EDIT,
                author="Ben",
                base=next(iter(keys[-1:]), None),
                **more,
            )
            keys.append(project.labels.save(edit).key)
    return keys


def pages(project, frame_id, **more):
    found = [history.page(project, history.Look(id=frame_id, annotator="Ada", **more))]
    while found[-1] and found[-1][0]["earlier"]:
        look = history.Look(id=frame_id, annotator="Ada", before=found[-1][0]["key"], **more)
        found.append(history.page(project, look))
    return found


@pytest.mark.parametrize(("people", "revisions", "sizes"), [(0, 101, [50, 50, 1]), (1, 50, [50]), (900, 5, [2, 2, 1])])
def test_the_pages_are_small_and_have_each_revision_once(project, people, revisions, sizes):
    [frame] = add_recording(project, "clip", 1)
    keys = add_revisions(project, frame, [standing(*[100 + step] * people) for step in range(revisions)])
    found = pages(project, frame)
    assert list(map(len, found)) == sizes
    assert [entry["key"] for page in reversed(found) for entry in page] == keys
    assert max(len(json.dumps(page)) for page in found) < 2_500_000


def test_a_blind_view_pages_through_nobody_elses_revisions(project):
    [frame] = add_recording(project, "clip", 1)
    keys = add_revisions(project, frame, [standing(100)] * 3, mode=Mode.BLIND)
    assert pages(project, frame, blind=True) == [[]]
    assert history.page(project, history.Look(id=frame, annotator="Ada", blind=True, before=keys[-1])) == []


def test_opening_a_frame_reads_few_of_its_revisions(project, monkeypatch):
    [frame] = add_recording(project, "clip", 1)
    add_revisions(project, frame, [standing(100 + step) for step in range(60)])
    read, unpack = [], labels.codec.unpack_people
    monkeypatch.setattr(labels.codec, "unpack_people", lambda data: read.append(data) or unpack(data))
    assert api.frame(project, messages.Look(id=frame, annotator="Ada"))["author"] == "Ben"
    assert len(read) < 10


def test_the_dialog_fetches_earlier_versions_and_restores_one(browser, project):
    [frame] = add_recording(project, "clip", 1)
    add_revisions(project, frame, [standing(100 + 3 * step) for step in range(112)])
    with Server(project.folder) as server, own_tab(browser, server, "Ada") as tab:
        tab.open().enter(recording_queue(project, frame)).shows(frame)
        tab.press("y")
        versions, more = tab.page.locator(".versions li"), tab.page.get_by_role("button", name="Show more")
        expect(versions).to_have_count(51)
        expect(versions.last).to_contain_text("62 earlier versions")
        expect(versions.nth(49)).to_contain_text("1 person")
        tab.page.route("**/history?*", lambda route: route.abort(), times=1)
        more.click()
        expect(versions.last).to_contain_text("can't be reached")
        more.click()
        expect(versions).to_have_count(101)
        expect(versions.nth(49)).to_contain_text("moved")
        versions.nth(50).get_by_text("Restore").dispatch_event("click", {"detail": 2})  # The end of a double click.
        more.click()
        expect(versions).to_have_count(112)
        versions.last.get_by_text("Restore").click()
        tab.saved()
    assert head(project, frame).people.joints == pytest.approx(standing(100).joints)
