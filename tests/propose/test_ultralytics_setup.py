import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from PIL import Image, UnidentifiedImageError

from thermdata.propose.ultralytics_setup import load_model
from thermdata.support.errors import ThermdataError

SESSION = """
import json, os, sys

def refuse_network(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname"):
        print(event, arguments, flush=True)
        os._exit(1)

sys.addaudithook(refuse_network)
import torch
threads = torch.get_num_threads()
import thermdata.propose.ultralytics_setup
import openvino.tools.ovc.telemetry_utils
from ultralytics import YOLO, settings
from ultralytics.data.utils import check_font
from ultralytics.utils import torch_utils

torch_utils.select_device("cpu")
try:
    YOLO("yolo26n.pt")
except ConnectionError as error:
    refusal = str(error)
print(json.dumps({
    "threads kept": torch.get_num_threads() == threads and "OMP_NUM_THREADS" not in os.environ,
    "font at hand": check_font("Arial.ttf").is_file(),
    "usage reported": settings["sync"],
    "OpenVINO's reporter": openvino.tools.ovc.telemetry_utils.tm.__name__,
    "download": refusal,
}))
"""


def test_nothing_goes_online_or_into_the_users_own_settings(tmp_path):
    (user := tmp_path / "user").mkdir()
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("YOLO", "OMP", "XDG"))}
    environment |= {"HOME": str(user), "THERMDATA_HOME": str(tmp_path), "MPLCONFIGDIR": str(tmp_path / "matplotlib")}
    session = subprocess.run([sys.executable, "-c", SESSION], env=environment, capture_output=True, text=True)
    assert session.returncode == 0, session.stdout + session.stderr
    assert json.loads(session.stdout) == {
        "threads kept": True,
        "font at hand": True,
        "usage reported": False,
        "OpenVINO's reporter": "openvino.tools.ovc.telemetry_stub",
        "download": "thermdata doesn't let Ultralytics download files.",
    }
    assert not [path for path in user.rglob("*") if path.is_file() and "fontconfig" not in path.parts]
    assert list((tmp_path / "ultralytics").rglob("settings.json"))


def test_pillow_still_says_when_a_file_is_not_an_image():
    with pytest.raises(UnidentifiedImageError):
        Image.open(__file__)


def test_a_pose_checkpoint_loads_with_its_settings(random_checkpoint):
    assert load_model(random_checkpoint("yolov8n-pose.yaml", imgsz=96)).args["imgsz"] == 96


@pytest.mark.parametrize(
    ("architecture", "settings", "reason"),
    [
        ("yolov8n.yaml", {}, "is a detect model"),
        ("yolov8n-pose.yaml", {"data_kpt_shape": (12, 3)}, "12 points of 3"),
        ("yolov8n-pose.yaml", {"data_kpt_shape": (17, 2)}, "17 points of 2"),
    ],
)
def test_other_models_are_refused(random_checkpoint, architecture, settings, reason):
    with pytest.raises(ThermdataError, match=reason):
        load_model(random_checkpoint(architecture, **settings))


def test_broken_files_are_refused(random_checkpoint):
    path = random_checkpoint("yolov8n-pose.yaml")
    for content in (path.read_bytes()[:100_000], b"", b"<html>"):
        path.write_bytes(content)
        with pytest.raises(ThermdataError, match="can't be loaded"):
            load_model(path)


def test_code_in_a_checkpoint_is_not_run(tmp_path):
    class Toucher:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    torch.save({"model": Toucher()}, tmp_path / "odd.pt")
    with pytest.raises(ThermdataError, match="isn't safe to run"):
        load_model(tmp_path / "odd.pt")
    assert not (tmp_path / "ran").exists()
