"""The example in pipelines/, with torchvision's real Keypoint R-CNN on a tiny backbone and with random weights."""

import pytest
import torch
from torchvision.models.detection import KeypointRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.ops import MultiScaleRoIAlign

from harness.projects import add_simulated
from pipelines import own_model
from thermdata import Predictions
from thermdata.media import load_image
from thermdata.propose.views import rgb


def tiny(weights, **options):
    torch.manual_seed(0)
    backbone = torch.nn.Conv2d(3, 8, 16, 16)
    backbone.out_channels = 8
    return KeypointRCNN(
        backbone,
        num_classes=2,
        min_size=128,
        rpn_anchor_generator=AnchorGenerator(((32,),), ((1.0,),)),
        box_roi_pool=MultiScaleRoIAlign(["0"], 3, 2),
        keypoint_roi_pool=MultiScaleRoIAlign(["0"], 3, 2),
        **options | {"box_detections_per_img": 2},
    )


def test_the_example_is_scored_compared_and_proposes(project, monkeypatch, capsys):
    ids = add_simulated(project, 1, "test", frames=2)
    rival = project.models.imported.register("rival")
    project.models.imported.add(rival, dict.fromkeys(ids, Predictions.of()))
    monkeypatch.setattr(own_model, "keypointrcnn_resnet50_fpn", tiny)
    monkeypatch.setattr("sys.argv", ["own_model", "--project", str(project.folder), "--against", "rival", "--propose"])
    own_model.main()
    said = capsys.readouterr().out
    for words in ("keypoint-rcnn on 2 test frames", "rival: OKS 0.000", "keypoint-rcnn proposed 4 people in 2 frames"):
        assert words in said
    image = torch.tensor(rgb(load_image(project.frames.path(project.frames[ids[0]].image)))).permute(2, 0, 1) / 255
    [expected] = own_model.KeypointRcnn().network([image])
    stored = project.scores.predictions(project.models.all()[-1].id, ids[0])
    assert stored.joints == pytest.approx(expected["keypoints"][..., :2].detach().numpy(), abs=1e-3)
    assert stored.boxes == pytest.approx(expected["boxes"].detach().numpy(), abs=1e-3)
