import hashlib
import io
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness.projects import add_simulated
from thermdata import propose_people
from thermdata.propose import DEFAULT_WEIGHTS, WeightsUnavailableError, find_weights
from thermdata.propose.yolo import weights as weights_module
from thermdata.support.errors import ThermdataError


def checkpoint_bytes(size=100_000):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("data.pkl", bytes(size))
    return data.getvalue()


CHECKPOINT = checkpoint_bytes()


@pytest.fixture
def release(monkeypatch, tmp_path):
    """A loopback server in the place of Ultralytics' release page."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            if server.delay:
                time.sleep(server.delay)
                return
            self.send_response(server.status)
            self.send_header("Content-Length", str(len(server.body) + server.missing))
            self.end_headers()
            self.wfile.write(server.body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        vars(server).update(asked=[], status=200, body=CHECKPOINT, missing=0, delay=0)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setattr(weights_module, "RELEASE", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setitem(weights_module.SHA256, DEFAULT_WEIGHTS, hashlib.sha256(CHECKPOINT).hexdigest())
        monkeypatch.setenv("THERMDATA_HOME", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


def test_official_weights_are_fetched_once(release, tmp_path):
    assert find_weights(DEFAULT_WEIGHTS) == find_weights("yolov8n-pose") == tmp_path / "weights/yolov8n-pose.pt"
    assert find_weights(DEFAULT_WEIGHTS).read_bytes() == CHECKPOINT
    assert release.asked == ["/yolov8n-pose.pt"]


def test_a_file_comes_before_a_name(release, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / DEFAULT_WEIGHTS).touch()
    assert find_weights(DEFAULT_WEIGHTS) == tmp_path / DEFAULT_WEIGHTS
    assert not release.asked


def test_weights_with_no_known_checksum_are_fetched_too(release):
    assert find_weights("yolo11m-pose.pt").read_bytes() == CHECKPOINT


def test_the_listed_checksum_is_that_of_the_real_file(weights):
    assert weights_module.SHA256[weights.name] == hashlib.sha256(weights.read_bytes()).hexdigest()


@pytest.mark.parametrize(
    ("name", "fault", "cause"),
    [
        (DEFAULT_WEIGHTS, {"status": 404}, "couldn't be fetched"),
        (DEFAULT_WEIGHTS, {"delay": 1}, "couldn't be fetched"),
        (DEFAULT_WEIGHTS, {"missing": 10}, "couldn't be fetched"),
        (DEFAULT_WEIGHTS, {"body": checkpoint_bytes(5)}, "damaged"),
        ("yolo11m-pose.pt", {"body": CHECKPOINT[:-50]}, "damaged"),
        ("yolo11m-pose.pt", {"body": b"<html>Sign in</html>"}, "damaged"),
    ],
    ids=["absent", "silent", "cut short", "wrong checksum", "cut short on the server", "sign-in page"],
)
def test_a_failed_download_says_what_to_put_where_and_leaves_nothing(
    release, tmp_path, monkeypatch, name, fault, cause
):
    monkeypatch.setattr(weights_module, "PATIENCE_SECONDS", 0.3 if "delay" in fault else 30)
    vars(release).update(fault)
    with pytest.raises(WeightsUnavailableError, match=cause) as error:
        find_weights(name)
    assert f"{release.server_port}/{name} and save it as {tmp_path / 'weights'}" in str(error.value)
    assert not list((tmp_path / "weights").iterdir())


def test_a_first_proposal_outlasts_each_failed_download(release, project, small_weights, monkeypatch):
    add_simulated(project, 0, "train", 2)
    real = small_weights.read_bytes()
    monkeypatch.setitem(weights_module.SHA256, DEFAULT_WEIGHTS, hashlib.sha256(real).hexdigest())
    for fault in ({"status": 404}, {"body": real[:999], "missing": len(real) - 999}, {"body": CHECKPOINT}):
        vars(release).update({"status": 200, "missing": 0} | fault)
        with pytest.raises(WeightsUnavailableError):
            propose_people(project)
        assert project.models.all() == []
    release.body = real
    proposed = propose_people(project)
    assert (proposed.model, proposed.frames, len(release.asked)) == (DEFAULT_WEIGHTS, 2, 4)
    assert proposed.people


@pytest.mark.parametrize("name", ["yolov8n.pt", "runs/yolov8n-pose.pt", "~nobody-here/best.pt", ""])
def test_other_names_are_not_fetched(release, name):
    with pytest.raises(ThermdataError, match="neither a file nor"):
        find_weights(name)
    assert not release.asked
