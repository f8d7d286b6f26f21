import itertools
import subprocess
import sys

import cv2
import numpy as np
import pytest

import thermdata.propose.ultralytics_setup  # noqa: F401
from thermdata.media import Tone, load_image, read_pictures
from thermdata.propose import Yolo
from thermdata.propose.yolo.openvino_runtime import OpenVinoRuntime, _round_first_filters
from thermdata.propose.yolo.torch_runtime import TorchRuntime
from thermdata.support.errors import ThermdataError
from thermdata.support.home import home

RUNTIMES = {
    "torch": lambda weights: TorchRuntime(weights, "cpu"),
    "openvino": lambda weights: OpenVinoRuntime(weights, "f32"),
}


def yolo_predict(weights, images, min_score=0.25):
    from ultralytics import YOLO

    model = YOLO(weights)
    in_bgr = (cv2.cvtColor(image, cv2.COLOR_GRAY2BGR if image.ndim == 2 else cv2.COLOR_RGB2BGR) for image in images)
    return [model.predict(image, conf=min_score, device="cpu", verbose=False)[0] for image in in_bgr]


def assert_same_people(found, expected):
    assert sum(map(len, found)) > 0
    for ours, theirs in zip(found, expected, strict=True):
        theirs = theirs[(theirs.boxes.xywh[:, 2:] > 0).all(dim=1)]
        assert ours.scores == pytest.approx(theirs.boxes.conf.numpy(), abs=1e-4)
        # Near-equal scores may come in either order.
        inside = ours.joints.clip(0, theirs.orig_shape[::-1])
        order = [np.abs(inside - joints).sum(axis=(1, 2)).argmin() for joints in theirs.keypoints.xy.numpy()]
        ours = ours[np.array(order, int)]
        assert ours.boxes == pytest.approx(theirs.boxes.xyxy.numpy(), abs=0.05)
        assert inside[order] == pytest.approx(theirs.keypoints.xy.numpy(), abs=0.05)
        assert ours.confidence == pytest.approx(theirs.keypoints.conf.numpy(), abs=1e-3)


@pytest.fixture(scope="module")
def thermal(shared):
    pictures = read_pictures(shared / "data/thermal-video/0115_1829.mp4", tone=Tone(), every=40)
    return [cv2.imdecode(np.frombuffer(picture.data, np.uint8), cv2.IMREAD_UNCHANGED) for picture in pictures]


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_finds_what_ultralytics_finds_down_to_low_scores(shared, weights, thermal, runtime):
    photos = map(load_image, sorted((shared / "data/coco-people").rglob("*.jpg"))[:2])
    images = [*thermal[3:5], np.zeros_like(thermal[0]), *photos, thermal[5][::2, ::2]]
    found = list(Yolo(RUNTIMES[runtime](weights)).predict(images, min_score=0.001))
    assert_same_people(found, yolo_predict(weights, images, 0.001))


@pytest.mark.parametrize(
    ("architecture", "runtime"),
    [
        ("yolov8n-pose.yaml", "openvino"),
        ("yolo26n-pose.yaml", "openvino"),
        ("yolo26n-pose.yaml", "torch"),
        ("yolov8n-pose-p6.yaml", "torch"),
    ],
)
def test_other_architectures_at_their_own_image_size(random_checkpoint, architecture, runtime):
    weights = random_checkpoint(architecture, imgsz=150)
    images = list(np.random.default_rng(0).integers(0, 256, (2, 100, 160, 3), np.uint8))
    found = list(Yolo(RUNTIMES[runtime](weights)).predict(images, min_score=0.005))
    assert_same_people(found, yolo_predict(weights, images, 0.005))


def test_a_model_trained_on_one_channel(random_checkpoint):
    from ultralytics import YOLO

    weights = random_checkpoint("yolov8n-pose.yaml", ch=1)
    image = np.random.default_rng(0).integers(0, 256, (96, 128), np.uint8)
    expected = YOLO(weights).predict(image[..., None], conf=0.005, device="cpu", verbose=False)
    assert_same_people(list(Yolo(TorchRuntime(weights, "cpu")).predict([image], min_score=0.005)), expected)


def test_the_default_precision_keeps_joints_within_half_a_pixel(weights, thermal):
    distances = [
        np.linalg.norm(ours.joints.clip(0, (640, 480)) - joints, axis=2).mean(axis=1).min()
        for ours, theirs in zip(Yolo(weights).predict(thermal), yolo_predict(weights, thermal), strict=True)
        for joints in theirs.keypoints.xy[theirs.boxes.conf > 0.3].numpy()
    ]
    assert len(distances) > 10
    assert np.mean(distances) < 0.5


def test_the_first_filters_are_rounded_so_that_grey_loses_less_than_by_plain_rounding(weights):
    import openvino as ov
    import torch

    def first_filters():
        convolution = next(node for node in model.get_ordered_ops() if node.get_type_name() == "Convolution")
        return torch.tensor(convolution.input_value(1).get_node().data)

    model = ov.Core().read_model(OpenVinoRuntime(weights)._folder / "network.xml")
    exact = first_filters()
    _round_first_filters(model)
    ours, plain = first_filters(), exact.bfloat16().float()
    assert ours.shape == (16, 3, 3, 3)
    assert torch.equal(ours, ours.bfloat16().float())
    assert (ours - exact).sum(dim=1).abs().mean() < 0.5 * (plain - exact).sum(dim=1).abs().mean()


def test_streams_and_can_be_left_midway(weights, thermal):
    model, read = Yolo(weights), itertools.count()
    endless = (thermal[4] for _ in read)
    first = next(model.predict(endless))
    assert next(read) <= 10
    assert list(model.predict([])) == []
    assert list(model.predict([thermal[4], np.zeros_like(thermal[4])])) == [first, first[:0]]


def test_later_processes_need_no_torch_and_mend_the_cache_together(weights, thermal):
    list(Yolo(weights).predict(thermal[:1]))
    for blob in home("models").rglob("*.blob"):
        blob.write_bytes(blob.read_bytes()[:1000])
    script = """
import pathlib, sys, numpy
from thermdata.propose.yolo.openvino_runtime import OpenVinoRuntime, _round_first_filters
found = list(OpenVinoRuntime(pathlib.Path(sys.argv[1])).run([numpy.zeros((480, 640, 3), "uint8")], 0))
print(len(found), {"torch", "ultralytics"} & set(sys.modules))
"""
    command = [sys.executable, "-c", script, weights]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert [process.communicate()[0] for process in processes] == ["1 set()\n"] * 2


def test_bad_arguments_are_refused(tmp_path):
    with pytest.raises(ThermdataError, match="no file"):
        Yolo(tmp_path / "gone.pt")
    (tmp_path / "notes.pt").write_text("notes")
    with pytest.raises(ThermdataError, match="can't be loaded"):
        Yolo(tmp_path / "notes.pt")
