import subprocess
import sys

import pytest

from harness.crashing import KINDS, Lab
from harness.projects import add_simulated
from thermdata import Project, check, status
from thermdata.simulate import Clip


def test_kills_lose_no_acknowledged_save_and_leave_no_process(tmp_path, small_weights):
    lab = Lab(tmp_path, small_weights, seed=0)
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
