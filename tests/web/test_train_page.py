"""Going on with a job, going back to the pretrained model, and figures whose labels have changed."""

import psutil
from playwright.sync_api import expect

from harness.editing import own_tab
from harness.pages import SLOW, go_to, press, sees, type_choice, type_number
from harness.projects import add_recording, label, standing
from harness.serving import Server, eventually
from tests.store.write_fixture import TINY
from thermdata import Project, adopt, status
from thermdata.train import Settings, models
from thermdata.workflows.background import jobs


def test_a_killed_run_goes_on_after_more_labels_and_can_be_given_up_for_the_pretrained_model(browser, tmp_path):
    project, start = Project.create(tmp_path / "project"), tmp_path / "theirs.pt"
    (tmp_path / "tiny-pose.yaml").write_text(TINY)
    model = models.starting_model(str(tmp_path / "tiny-pose.yaml"))
    models.save(start, model.yaml, model.state_dict(), Settings(imgsz=64))
    for split in ("train", "val", "test"):
        for frame in add_recording(project, split, 2, split=split, group="one sitting"):
            label(project, frame, standing(200))
    with Server(project.folder) as server, own_tab(browser, server) as tab:
        page = tab.page
        page.goto(f"{server.url}/train")
        type_choice(page, "Start from", start)
        type_number(page, "Epochs", 2)
        type_number(page, "Image size", 64)
        press(page, "Train")
        eventually(project.runs.all)
        psutil.Process(next(job for job in project.jobs.latest() if job.kind == "train").pid).kill()
        label(project, 1, standing(300))
        press(page, "Go on from there")
        sees(page, "Trained run-1 from theirs.pt")
        assert status(project).runs == {"run-1": "finished"}
        expect(page.get_by_role("combobox", name="Start from")).to_have_value(str(start))

        adopt(project, "run-1", force=True)
        page.reload()
        sees(page, "The project's proposer is run-1.")
        sees(page, "Models, each against the first")
        expect(page.get_by_role("spinbutton", name="Epochs")).to_have_value("2")
        expect(page.get_by_test_id("stMultiSelect")).to_contain_text("theirs.pt")
        expect(page.get_by_test_id("stMultiSelect")).not_to_contain_text(tmp_path.name)
        expect(page.get_by_text("Some footage is split into time blocks")).to_have_count(1)
        press(page, "Go back to the pretrained model")
        sees(page, "The project's proposer is theirs.pt.")

        label(project, 5, standing(200, 400))
        go_to(page, "Score")
        sees(page, "2 of 2")
        press(page, "Bring them up to date")
        sees(page, "3 of 3")
        expect(page.get_by_text("out of date")).to_have_count(0, timeout=SLOW)


def test_home_says_why_learning_failed(browser, tmp_path):
    project = Project.create(tmp_path)
    add_recording(project, "walk", 2)
    jobs.start(project, "learn", steps=0)
    with Server(project.folder) as server, own_tab(browser, server) as tab:
        tab.page.goto(server.url)
        sees(tab.page, "steps can't be 0")
