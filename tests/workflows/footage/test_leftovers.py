import shutil
import subprocess
import sys

import pytest

from thermdata import Project, backup, check, ingest
from thermdata.store import JobState
from thermdata.workflows.footage.leftovers import clear_up, give_up, new_upload_folder

KILLED = """
import os, sys, thermdata
def progress(activity, done, total):
    if (activity, done) == ("Reading walk", 20):
        os._exit(9)
thermdata.ingest(thermdata.Project.create(sys.argv[1]), sys.argv[2:], progress=progress)
"""


def files(folder):
    return {f.relative_to(folder) for part in ("frames", "sources", "uploads") for f in folder.glob(f"{part}/**/*.*")}


def upload(project, video, state):
    folder = new_upload_folder(project)
    shutil.copy(video, folder)
    project.jobs.end(project.jobs.add("ingest", {"uploads": folder.name}), state)
    return folder


@pytest.fixture(scope="module")
def wreck(tmp_path_factory, walk, other):
    """A project whose ingest ended without warning in its second video, and the files that it should have."""
    folder = tmp_path_factory.mktemp("wreck") / "project"
    ingest(Project.create(sound := folder.with_name("sound")), [other])
    assert subprocess.run([sys.executable, "-c", KILLED, folder, other, walk], check=False).returncode == 9
    (folder / f"sources/.0123abcd.{'0' * 64}.mp4").write_bytes(b"half a copy")
    (folder / "uploads/scratch-1").mkdir(parents=True)
    (folder / "uploads/scratch-1/unpacked.mp4").write_bytes(b"from a zip")
    return folder, files(sound)


@pytest.fixture
def killed(wreck, tmp_path):
    return Project.open(shutil.copytree(wreck[0], tmp_path / "project"))


def test_check_tells_of_leftovers_a_backup_leaves_them_out_and_a_repair_removes_them(killed, wreck, walk):
    upload(killed, walk, JobState.INTERRUPTED)
    assert (check(killed).leftovers, check(killed).problems) == (23, [])
    assert files(backup(killed).folder) == wreck[1]
    (notes := killed.folder / "sources/notes.txt").write_text("somebody's own")
    assert "Removed 23 files" in str(check(killed, repair=True))
    notes.unlink()
    assert files(killed.folder) == wreck[1]
    assert {frame.split for frame in killed.frames.find()} == {"train"}


@pytest.mark.parametrize("way", ["the page", "giving up", "another ingest"])
def test_the_next_work_clears_up_after_a_kill(killed, wreck, other, way):
    [unfinished] = killed.ingests.unfinished()
    {
        "the page": lambda: clear_up(killed),
        "giving up": lambda: give_up(killed, unfinished),
        "another ingest": lambda: ingest(killed, [other]),
    }[way]()
    assert (files(killed.folder), killed.frames.without_split()) == (wreck[1], [])
    left = {"the page": [["other", "walk"]], "giving up": [], "another ingest": [["walk"]]}[way]
    assert [one.waiting for one in killed.ingests.unfinished()] == left


def test_a_cancelled_ingest_leaves_nothing_and_is_unfinished_until_it_goes_on(project, wreck, walk, other):
    def cancel(activity, done, total):
        if (activity, done) == ("Reading walk", 20):
            assert not project.ingests.unfinished()
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ingest(project, [other, walk], progress=cancel)
    [unfinished] = project.ingests.unfinished()
    assert (files(project.folder), unfinished.waiting) == (wreck[1], ["walk"])
    assert (ingest(project, **unfinished.arguments).frames, project.ingests.unfinished()) == (40, [])


def test_a_repair_beside_an_ingest_takes_nothing_from_it(project, walk):
    shutil.copy(walk, folder := new_upload_folder(project))

    def repair(activity, done, total):
        if done == 20:
            assert "weren't looked for" in str(check(project, repair=True))

    assert ingest(project, [folder], progress=repair).frames == 40
    assert check(project).problems == []


def test_uploads_stay_only_while_their_ingest_can_go_on(project, other):
    never_began = upload(project, other, JobState.INTERRUPTED)
    clear_up(project)
    assert not never_began.exists()
    for state, stays in ((JobState.CANCELLED, False), (JobState.INTERRUPTED, True)):
        project.ingests.note({"paths": [str(folder := upload(project, other, state))]}, {"key": "other"})
        clear_up(project)
        assert (folder.exists(), len(project.ingests.unfinished())) == (stays, 1)
    give_up(project, project.ingests.unfinished()[-1])
    assert not folder.exists()
