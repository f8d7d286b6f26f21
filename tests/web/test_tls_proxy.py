"""Sharing the app behind a real TLS proxy on loopback."""

import os
import ssl
import subprocess
from contextlib import suppress

import httpx
import pytest
from playwright.sync_api import expect

from harness.editing import Tab, head
from harness.projects import add_proposals, add_recording, predicted, standing
from harness.serving import Server, eventually, free_port
from thermdata.workflows.labelling.sharing import invite

# What `caddy reverse-proxy --from HOST --to APP` does, with a certificate authority that stays in the test's folder.
CADDYFILE = """
{{
    admin off
    auto_https disable_redirects
    skip_install_trust
    storage file_system {folder}
}}
{public} {{
    bind 127.0.0.1
    tls internal
    reverse_proxy {app}
}}
"""


@pytest.fixture
def proxy(project, caddy, tmp_path):
    """A client of the proxy, which checks its certificate."""
    public, folder = f"https://localhost:{free_port()}", tmp_path / "caddy"
    with Server(project.folder, "--public-url", public) as server:
        (tmp_path / "Caddyfile").write_text(CADDYFILE.format(folder=folder, public=public, app=server.url))
        own_folders = dict.fromkeys(["HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"], str(folder))

        def connected():
            with suppress(OSError, httpx.TransportError):
                trust = ssl.create_default_context(cafile=folder / "pki/authorities/local/root.crt")
                client = httpx.Client(base_url=public, verify=trust, trust_env=False, timeout=45)
                return client.get("/") and client

        with subprocess.Popen([caddy, "run"], cwd=tmp_path, env=os.environ | own_folders) as process:
            try:
                yield eventually(connected)
            finally:
                process.kill()


def test_an_annotator_signs_in_and_labels_through_it(project, proxy, browser):
    first, _ = ids = add_recording(project, "clip", 2)
    add_proposals(project, ids, predicted(standing(200)))
    public = str(proxy.base_url)
    assert proxy.get("/api/session").status_code == 401
    link = invite(project, "Ada")
    assert link.startswith(f"{public}/join?")

    with browser.new_context(ignore_https_errors=True) as context:
        tab = Tab(context.new_page(), public)
        tab.page.goto(link)
        knee = standing(200).joints[0, 13]
        tab.shows(first).drag(knee, knee + 20)
        tab.go("Enter")
        tab.saved()
        tab.page.get_by_role("link", name="Team").click()  # A page needs the websocket.
        expect(tab.page.locator("h1")).to_have_text("Team")
        [cookie] = [one for one in context.cookies() if one["name"].startswith("thermdata")]
        assert (cookie["secure"], cookie["httpOnly"], tab.errors) == (True, True, [])
    saved = head(project, first)
    assert (saved.author, saved.people.joints[0, 13]) == ("Ada", pytest.approx(knee + 20, abs=1))

    proxy.get(link)
    assert proxy.get("/api/session").status_code == 200
    assert proxy.get("/api/session", headers={"Origin": "https://other.example"}).status_code == 403
    project.members.revoke("Ada")
    assert proxy.get("/api/session").status_code == 401
