import os
import shutil
import signal
import socket
import subprocess
import sys

import psutil
import pytest
from pymongo import MongoClient

from harness.projects import label, standing
from harness.serving import eventually, free_port
from tests.indexes import BLIND, GOOD, OFF, PROPOSED, fill
from thermdata.browse import install
from thermdata.jobs import is_alive
from thermdata.store import Action, State
from thermdata.support.errors import ThermdataError
from thermdata.support.home import home
from thermdata.support.progress import silent
from thermdata.workflows.browsing.index import browsing, set_excluded, update_index
from thermdata.workflows.browsing.mongod import running_mongod
from thermdata.workflows.labelling.annotate import open_frame


def test_nothing_outlives_a_killed_owner(project, tmp_path):
    script = (
        "import sys, thermdata; from thermdata.workflows.browsing.index import browsing\n"
        "with browsing(thermdata.Project.open(sys.argv[1])) as url: print(url, flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with psutil.Popen([sys.executable, "-c", script, str(fill(project).folder)], **pipes) as owner:
        assert owner.stdout.readline().startswith(b"http://127.0.0.1:")
        started = owner.children(recursive=True)
        listening = [c.laddr.ip for process in started for c in process.net_connections() if c.status == "LISTEN"]
        assert listening == ["127.0.0.1"] * 2
        assert update_index(project).frames == 8
        assert all(map(is_alive, started))
        owner.kill()
    eventually(lambda: not any(map(is_alive, started)), 60)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_stops_browsing_quietly_and_spares_a_database_that_others_use(project):
    command = [sys.executable, "-m", "thermdata", "browse", "--no-open", "--project", fill(project).folder]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True) as owner:
        assert b"FiftyOne is at" in owner.stdout.readline()
        started = owner.children(recursive=True)
        with running_mongod(silent) as uri, MongoClient(uri) as client:
            os.killpg(owner.pid, signal.SIGINT)
            assert (owner.wait(120), b"Traceback" in owner.stderr.read()) == (0, False)
            assert client.admin.command("ping")["ok"]
    eventually(lambda: not any(map(is_alive, started)), 60)


def test_damaged_files_are_reported_with_the_remedy(project):
    with running_mongod(silent):
        pass
    for file in home("index").glob("data-*/WiredTiger.*"):
        file.write_text("damaged")
    with pytest.raises(ThermdataError, match=r"didn't start.*Delete"):
        update_index(project)
    shutil.rmtree(home("index"))
    with running_mongod(silent) as uri, MongoClient(uri) as client:
        assert client.admin.command("ping")["ok"]


@pytest.mark.parametrize("address", ["127.0.0.1:{}", "127.0.0.1:port"])
def test_a_database_that_does_not_answer_is_named_without_its_password(project, monkeypatch, address):
    monkeypatch.setenv("FIFTYONE_DATABASE_URI", "mongodb://ann:hunter2@" + address.format(free_port()))
    with pytest.raises(ThermdataError, match="FIFTYONE_DATABASE_URI") as error:
        update_index(project)
    assert "hunter2" not in str(error.value)


def test_a_failed_install_says_what_else_to_do(project, tmp_path, monkeypatch):
    monkeypatch.setenv("THERMDATA_HOME", str(tmp_path))
    monkeypatch.setattr(install, "CHANNEL", (tmp_path / "no-channel").as_uri())
    monkeypatch.setattr(install, "FIFTYONES_OWN", tmp_path)
    with pytest.raises(ThermdataError, match=r"(?s)couldn't be installed.*FIFTYONE_DATABASE_URI"):
        update_index(project)


def test_a_port_that_is_taken(project):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(ThermdataError, match="Try another --port"),
        browsing(project, port=taken.getsockname()[1]),
    ):
        pass


def test_excluding_keeps_what_each_frame_had(project):
    fill(project)
    label(project, BLIND, standing(300), action=Action.EDIT, author="second")
    frames = [GOOD, PROPOSED, BLIND]
    before = [open_frame(project, i, annotator="second").people for i in frames]
    origins = [open_frame(project, i, annotator="second").provenance for i in frames]
    assert set_excluded(project, [*frames, GOOD], True, author="first") == 3
    assert {project.frames[i].state for i in frames} == {State.EXCLUDED}
    assert set_excluded(project, [*frames, OFF], False, author="first") == 3
    assert [project.frames[i].state for i in frames] == [State.DONE, State.UNLABELLED, State.DRAFT]
    assert [open_frame(project, i, annotator="second").people for i in frames] == before
    assert [tuple(open_frame(project, i, annotator="second").provenance) for i in frames] == [*map(tuple, origins)]


def test_the_web_server_can_import_it():
    script = (
        "import sys, thermdata.workflows.browsing.index; sys.exit(bool({'fiftyone', 'torch'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
