import numpy as np
import pytest
import torch

from thermdata.media.readers import reader_for
from thermdata.propose import Yolo
from thermdata.propose.ultralytics_setup import load_model
from thermdata.propose.views import rgb
from thermdata.propose.yolo.torch_runtime import TorchRuntime
from thermdata.train.validation import Validation


def test_validation_finds_the_people_that_proposing_finds(shared, weights):
    frame = list(reader_for(shared / "data/thermal-video/0111_1716.mp4").decode(75))[1].pixels
    images = [np.zeros_like(rgb(frame)), rgb(frame)]
    batch = torch.tensor(np.stack(images)).permute(0, 3, 1, 2)
    with torch.no_grad():
        nobody, found = Validation(load_model(weights), [], torch.float32)._predict(batch)
    [expected] = Yolo(TorchRuntime(weights, "cpu")).predict(images[1:])
    assert len(nobody) == 0 < len(found)
    assert found.joints == pytest.approx(expected.joints, abs=0.05)
    assert found.boxes.clip(0, [640, 480] * 2) == pytest.approx(expected.boxes, abs=0.05)
