import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import httpx
import psutil
import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from harness.editing import Tab
from harness.projects import add_recording
from harness.serving import Server, eventually, free_port, wait_until_serving
from thermdata import Project
from thermdata.workflows.labelling.sharing import invite


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("project"))
    add_recording(project, "clip", 2)
    return project


@pytest.fixture(scope="module")
def local(project):
    """Started with `streamlit run`, so that both ways of starting are tested."""
    port = free_port()
    command = ["streamlit", "run", "streamlit_app.py", "--server.port", str(port), "--server.headless", "true"]
    env = os.environ | {"THERMDATA_PROJECT": str(project.folder)}
    with subprocess.Popen([sys.executable, "-m", *command], cwd=Path(__file__).parents[2], env=env) as process:
        try:
            wait_until_serving(f"http://127.0.0.1:{port}", process)
            assert {socket.laddr.ip for socket in psutil.Process(process.pid).net_connections()} == {"127.0.0.1"}
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def shared_app(project):
    port = free_port()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("THERMDATA_WEIGHTS", str(project.folder / "lost.pt"))
        with Server(project.folder, "--public-url", f"http://127.0.0.1:{port}", port=port) as server:
            yield server.url


def paths(project):
    return [
        "/",
        "/annotate",
        "/api/session",
        "/editor/main.js",
        "/api/frames/1",
        f"/api/images/{project.frames[1].image}",
    ]


def open_websocket(url, **options):
    with connect(url.replace("http", "ws") + "/_stcore/stream", proxy=None, **options):
        pass


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:1234"}, 200),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}, 403),
    ],
)
def test_on_loopback_other_sites_are_refused(project, local, headers, status):
    assert {httpx.get(local + path, headers=headers).status_code for path in paths(project)} == {status}


def test_on_loopback_the_websocket_is_guarded_too(local):
    open_websocket(local, origin=local)
    with pytest.raises(InvalidStatus):
        open_websocket(local, origin="http://localhost:1")


def test_a_shared_app_needs_a_link_until_it_is_revoked(project, shared_app):
    with httpx.Client(base_url=shared_app) as client:
        assert {client.get(path).status_code for path in [*paths(project), "/join?token=guess"]} == {401}
        with pytest.raises(InvalidStatus):
            open_websocket(shared_app)
        client.get(invite(project, "first"))
        assert {client.get(path).status_code for path in paths(project)} == {200}
        assert client.get("/api/session?annotator=somebody+else").json()["annotator"] == "first"
        assert client.get("/api/exports/coco.zip").status_code == 403
        assert client.get("/api/session", headers={"Host": "rebound.example"}).status_code == 403
        project.members.revoke("first")
        assert {client.get(path).status_code for path in paths(project)} == {401}


@pytest.mark.parametrize("owner", [False, True])
def test_only_owners_get_the_pages_that_take_paths_and_run_jobs(project, shared_app, browser, owner):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(invite(project, "an owner" if owner else "second", owner=owner))
        page.wait_for_selector("h1" if owner else "[data-frame]")
        page.goto(f"{shared_app}/ingest")
        page.wait_for_selector("h1" if owner else "[data-frame]")
        expect(page.get_by_role("link", name="Team")).to_be_visible()
        expect(page.get_by_role("button", name="Add footage")).to_have_count(int(owner))


def test_changes_that_wait_in_a_browser_are_saved_only_under_their_authors_link(project, shared_app, browser):
    with browser.new_context() as context:
        tab = Tab(context.new_page(), shared_app)
        context.request.get(invite(project, "Ada"))
        tab.open(frame=2)
        project.members.revoke("Ada")
        tab.press("b")
        tab.drag((100, 100), (180, 300))
        tab.saving("waiting")
        context.request.get(invite(project, "Ben"))
        tab.says("now signed in as Ben")
        tab.open(frame=2).says("This browser keeps 1 change by Ada")
        expect(tab.page.locator(".people")).to_have_text("Nobody")
        assert not project.labels.history(2)
        context.request.get(invite(project, "Ada"))
        tab.open(frame=2).saved()
    assert [revision.author for revision in project.labels.history(2)] == ["Ada"]


@pytest.mark.parametrize("owner", [False, True])
def test_only_owners_are_told_of_the_servers_files(project, shared_app, owner):
    name = f"asker {owner}"
    with httpx.Client(base_url=shared_app, timeout=60) as client:
        client.get(invite(project, name, owner=owner))
        asked = {"project": project.id, "annotator": name, "frame": 1, "place": [9, 9]}
        ask = partial(client.post, "/api/person", json=asked)
        error = eventually(lambda: "being prepared" not in (text := ask().json()["error"]) and text)
    assert (str(project.folder) in error, "Tell the project's owner" in error) == (owner, not owner)
