import numpy as np
import pytest
from PIL import Image
from ultralytics.utils.instance import Instances
from ultralytics.utils.torch_utils import init_seeds

from tests.train.test_dataset import load, whole
from thermdata.formats import LabelledImage
from thermdata.pose import People
from thermdata.train import augmentation


@pytest.fixture
def only(monkeypatch):
    def choose(*names):
        monkeypatch.setattr(augmentation, "_happens", names.__contains__)
        init_seeds(0)

    return choose


def test_a_turned_person_keeps_their_joints_and_a_tight_box(tmp_path, only):
    rows, columns = np.mgrid[:128, :128] + 0.5
    pixels = 100 * (((columns - 64) / 12) ** 2 + ((rows - 64) / 36) ** 2 < 1).astype(np.uint8)
    pixels[36:44, 60:68] = 255
    Image.fromarray(pixels).save(tmp_path / "oval.png")
    person = People.of([52, 28, 76, 100], (64, 40), 2 * (np.arange(17) == 0))
    images = load(tmp_path, [LabelledImage(tmp_path / "oval.png", 128, 128, person, split="train")], 128, "thermal")
    only("turn")
    lying = 0
    for _ in range(20):
        batch = whole(images)
        picture, [keypoints], [box] = batch["img"][0, 0].numpy(), batch["keypoints"].numpy(), batch["bboxes"].numpy()
        spot = np.argwhere(picture > 0.9 * picture.max()).mean(axis=0)[::-1] + 0.5
        assert keypoints[0, :2] * 128 == pytest.approx(spot, abs=1.5)
        assert box[2] * box[3] * 128**2 < 1.25**2 * 1.7 * 24 * 72  # By its corners, it would be up to 2.7 times.
        lying += box[2] > box[3]
    assert 4 < lying < 16


def test_an_occluder_flags_just_the_joints_that_it_hides(only):
    only("occluder")
    joints = np.dstack([np.full((1, 17), 50.5), np.linspace(12, 88, 17)[None], np.full((1, 17), 2)])
    joints[0, 8, 2] = 0
    hidden = 0
    for _ in range(20):
        image = np.full((100, 100, 3), 40, np.uint8)
        image[10:90, 35:65] = 200
        people = Instances(
            np.array([[35.0, 10, 65, 90]]), keypoints=joints.copy(), bbox_format="xyxy", normalized=False
        )
        augmentation.occlude({"img": image, "instances": people})
        covered = image[joints[0, :, 1].astype(int), 50, 0] < 200
        assert people.keypoints[0, :, 2].tolist() == np.where(joints[0, :, 2], 2 - covered, 0).tolist()
        hidden += covered.sum()
    assert hidden > 20


def test_another_camera_keeps_the_order_of_temperatures_unless_it_inverts_them(only):
    ramp = np.tile(np.arange(40, 200, dtype=np.uint8)[None, :, None], (64, 1, 3))
    for effects, direction in [((), 1), (("polarity",), -1), (("blur", "noise"), 1)]:
        only(*effects)
        image = augmentation.camera_effects({"img": ramp})["img"]
        assert (image == image[..., :1]).all()
        assert direction * np.corrcoef(image.ravel(), ramp.ravel())[0, 1] > 0.95
        assert (image != image[:1]).any() == ("noise" in effects)
