"""Two threads on Apple's GPU at once kill the process. "cpu:0" stands in for a GPU, as only "cpu" counts as none."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from torch.overrides import TorchFunctionMode

from thermdata.propose import Yolo
from thermdata.propose.yolo import torch_runtime
from thermdata.propose.yolo.torch_runtime import TorchRuntime
from thermdata.train.models import build

IMAGE = np.zeros((64, 64), np.uint8)


def untrained():
    from ultralytics.nn.tasks import yaml_model_load

    model = build(yaml_model_load("yolov8n-pose.yaml") | {"scales": {"n": [0.33, 0.125, 256]}})
    model.args = {"imgsz": 64}
    return model


class Watch(TorchFunctionMode):
    """Notes each call into torch that this thread makes, and whether another thread could have begun one then."""

    def __init__(self, other):
        super().__init__()
        self.other, self.alone = other, []

    def __torch_function__(self, function, types, args=(), kwargs=None):
        self.alone.append(not self.other.submit(is_free).result())
        return function(*args, **kwargs or {})


def is_free():
    if free := torch_runtime._GPU.acquire(blocking=False):
        torch_runtime._GPU.release()
    return free


@pytest.mark.parametrize(("device", "alone"), [("cpu:0", True), ("cpu", False)])
def test_loading_running_and_unloading_each_have_the_gpu_to_themselves(device, alone):
    model = untrained()
    with ThreadPoolExecutor(1) as other, Watch(other) as watch:
        yolo = Yolo(TorchRuntime(model, device))
        loaded = len(watch.alone)
        found = yolo.predict([IMAGE, IMAGE[:32]])
        next(found)
        assert other.submit(is_free).result()  # A reader who pauses holds up nobody.
        list(found)
        ran = len(watch.alone)
        del yolo, found
    assert set(watch.alone) == {alone}
    assert 0 < loaded < ran
    assert (len(watch.alone) > ran) == alone
