import numpy as np
import pytest
import torch

from thermdata.propose import Yolo
from thermdata.propose.ultralytics_setup import load_model
from thermdata.propose.views import rgb
from thermdata.propose.yolo.torch_runtime import TorchRuntime
from thermdata.simulate import Clip
from thermdata.train.validation import Validation


def test_validation_finds_the_people_that_proposing_finds(small_weights):
    frame = Clip(1).frame(100).image[::4, ::4].copy()
    images = [np.zeros_like(rgb(frame)), rgb(frame)]
    batch = torch.tensor(np.stack(images)).permute(0, 3, 1, 2)
    with torch.no_grad():
        nobody, found = Validation(load_model(small_weights), [], torch.float32)._predict(batch)
    [expected] = Yolo(TorchRuntime(small_weights, "cpu")).predict(images[1:])
    assert len(nobody) == 0 < len(found)
    assert found.joints == pytest.approx(expected.joints, abs=0.05)
    assert found.boxes.clip(0, [160, 128] * 2) == pytest.approx(expected.boxes, abs=0.05)
