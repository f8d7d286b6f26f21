import subprocess
import sys

import pytest

from harness.crashing import KINDS, Lab
from harness.projects import add_simulated, label, standing
from thermdata import Project, ThermdataError, backup, check, ingest, status
from thermdata.simulate import Clip


def test_kills_lose_no_acknowledged_save_and_leave_no_process(tmp_path, weights):
    lab = Lab(tmp_path, weights, seed=0)
    with lab.server:
        for number, kind in enumerate([*KINDS, "train"]):
            lab.round(kind, kill_server=number % 3 == 0)
    assert len(lab.acknowledged) > 100
    assert lab.killed_midway >= 4
    assert check(Project.open(tmp_path / "backup")).problems == []


@pytest.fixture
def clip(tmp_path):
    Clip(0, seconds=1).write(tmp_path / "clip.mp4")
    return tmp_path / "clip.mp4"


def test_a_backup_restores_and_gets_only_what_is_new_unless_it_was_worked_in(project, clip, tmp_path):
    ingest(project, [clip])
    label(project, 1, standing(100))
    assert backup(project).copied == 6
    add_simulated(project, 1, "train", 1)
    again = backup(project)
    assert (again.folder, again.copied) == (tmp_path / "project-backup", 2)
    restored = Project.open(again.folder)
    assert (check(restored).problems, status(restored).people) == ([], status(project).people)
    assert restored.labels.accepted([restored.frames[1]]) == [standing(100)]
    label(restored, 2, standing(200))
    for folder, reason in [(None, "has worked in"), (tmp_path, "neither empty nor"), (project.folder / "b", "inside")]:
        with pytest.raises(ThermdataError, match=reason):
            backup(project, folder)


def test_check_names_what_is_damaged_and_draws_images_again(project, clip):
    ingest(project, [clip])
    project.frames.path(project.frames[1].image).unlink()
    project.frames.path(project.frames[2].image).write_bytes(b"")
    assert "2 images of clip" in str(check(project))
    repaired = check(project, repair=True)
    assert (repaired.repaired, repaired.problems) == (2, [])
    project.recordings.file_of(1).write_bytes(b"changed")
    assert "Missing or changed: clip.mp4" in str(check(project))


FULL_DISK = """
import resource, sys
from thermdata.cli import main

resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv.pop()),) * 2)
main()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
@pytest.mark.parametrize(("command", "room"), [("ingest", 40_000), ("split", 1000), ("backup", 40_000)])
def test_with_no_room_to_write_the_error_is_clear_and_nothing_is_damaged(project, clip, tmp_path, command, room):
    add_simulated(project, 1, "train", 2)
    before = status(project)
    words = {"ingest": [clip], "split": ["--redraw"], "backup": []}[command]
    arguments = [sys.executable, "-c", FULL_DISK, command, *words, "--project", project.folder, str(room)]
    run = subprocess.run(arguments, capture_output=True, text=True, check=False)
    assert (run.returncode, "Traceback" in run.stderr) == (1, False)
    assert f"{tmp_path}" in run.stderr.partition("Error: ")[2]
    assert (status(project), check(project).problems) == (before, [])
    assert not list(tmp_path.rglob(".????????.*"))
