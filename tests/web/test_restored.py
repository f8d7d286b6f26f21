import shutil

from playwright.sync_api import expect

from harness.damage import corrupt
from harness.editing import own_tab
from harness.pages import press, sees
from harness.projects import add_simulated
from harness.serving import Server, eventually
from thermdata.store import JobState
from thermdata.workflows.background import jobs


def test_a_restored_copy_starts_afresh_and_a_damaged_one_says_so(browser, project, tmp_path):
    add_simulated(project, 1, "train", 2)
    job = jobs.start(project, "backup", folder=str(tmp_path / "backup"))
    eventually(lambda: project.jobs[job.id].state is not JobState.RUNNING)
    restored, damaged = (shutil.copytree(tmp_path / "backup", tmp_path / name) for name in ("restored", "damaged"))
    corrupt(damaged / "project.sqlite", "tallies")
    with Server(restored) as server, own_tab(browser, server) as tab:
        tab.page.goto(server.url)
        expect(tab.page.get_by_role("textbox", name="Backup folder")).to_have_value(f"{restored}-backup")
        expect(tab.page.get_by_text("Interrupted")).to_have_count(0)
        tab.page.get_by_role("textbox", name="Backup folder").fill(str(project.folder))
        press(tab.page, "Back up")
        sees(tab.page, "neither empty nor a backup")
    with Server(damaged) as server, own_tab(browser, server) as tab:
        tab.page.goto(server.url)
        sees(tab.page, "restore a backup")
        expect(tab.page.get_by_test_id("stException")).to_have_count(0)
