import io
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from thermdata.propose import DEFAULT_WEIGHTS, WeightsUnavailableError, find_weights
from thermdata.propose import weights as weights_module
from thermdata.support.errors import ThermdataError


def checkpoint_bytes():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("data.pkl", bytes(100_000))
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


@pytest.mark.parametrize("fault", [{"status": 404}, {"missing": 10}, {"body": b"<html>Sign in</html>"}, {"delay": 1}])
def test_a_failed_download_says_what_to_put_where_and_leaves_nothing(release, tmp_path, monkeypatch, fault):
    monkeypatch.setattr(weights_module, "PATIENCE_SECONDS", 0.3)
    vars(release).update(fault)
    with pytest.raises(WeightsUnavailableError) as error:
        find_weights(DEFAULT_WEIGHTS)
    assert f"{release.server_port}/yolov8n-pose.pt and save it as {tmp_path / 'weights'}" in str(error.value)
    assert not list((tmp_path / "weights").iterdir())


@pytest.mark.parametrize("name", ["yolov8n.pt", "runs/yolov8n-pose.pt", "~nobody-here/best.pt", ""])
def test_other_names_are_not_fetched(release, name):
    with pytest.raises(ThermdataError, match="neither a file nor"):
        find_weights(name)
    assert not release.asked
