from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from ultralytics.cfg import get_cfg
from ultralytics.utils.torch_utils import init_seeds

from thermdata.formats import LabelledImage
from thermdata.pose import People
from thermdata.support.errors import ThermdataError
from thermdata.train import Settings, fit, write_snapshot
from thermdata.train.augmentation import ARGUMENTS
from thermdata.train.dataset import Dataset
from thermdata.train.losses import CROWD
from thermdata.train.snapshot import read_snapshot

LEFT_WRIST, RIGHT_WRIST = 9, 10


def load(folder, images, imgsz, augmentation="light"):
    write_snapshot(folder, images)
    options = get_cfg(overrides={"imgsz": imgsz, **ARGUMENTS[augmentation]})
    return Dataset(read_snapshot(folder, "train"), options, 32, augmentation=augmentation)


def whole(dataset):
    return dataset.collate_fn([dataset[index] for index in range(len(dataset))])


@given(width=st.integers(100, 300), height=st.integers(100, 300), seed=st.integers(0, 99))
def test_a_joint_stays_on_its_spot_and_changes_side_in_a_mirror(tmp_path_factory, width, height, seed):
    folder = tmp_path_factory.mktemp("spot")
    x, y = width // 4, height // 2
    pixels = np.zeros((height, width), np.uint8)
    pixels[y - 5 : y + 5, x - 5 : x + 5] = 255
    Image.fromarray(pixels).save(folder / "spot.png")
    person = People.of([0, 0, width, height], (x, y), 2 * (np.arange(17) == LEFT_WRIST))
    images = load(folder, [LabelledImage(folder / "spot.png", width, height, person, split="train")], 128)

    init_seeds(seed)
    batch = whole(images)
    picture, [keypoints] = batch["img"][0, 0].numpy(), batch["keypoints"].numpy()
    spot = np.argwhere(picture > 0.8 * picture.max()).mean(axis=0)[::-1] + 0.5
    wrist = LEFT_WRIST if spot[0] < picture.shape[1] / 2 else RIGHT_WRIST
    assert np.flatnonzero(keypoints[:, 2]).tolist() == [wrist]
    assert keypoints[wrist, :2] * images.canvas == pytest.approx(spot, abs=1)


def test_labels_that_ultralytics_would_drop_are_trained_on(tmp_path, images):
    joints = np.full((3, 17, 2), 50.0)
    joints[0, 0], joints[0, 1] = (-40, 500), np.nan
    visibility = [[2, 0, *[1] * 15], [0] * 17, [0] * 17]
    people = People.of([[-30, 10, 70, 200], [40, 10, 90, 90], [60, 20, 110, 80]], joints, visibility, crowd=[0, 0, 1])
    loaded = load(tmp_path / "run", [replace(images[0], people=people), replace(images[1], people=People.of())], 128)
    batch = whole(loaded)
    assert batch["img"].shape == (2, 3, 96, 128)
    assert batch["cls"].view(-1).tolist() == [0, 0, CROWD]
    assert batch["keypoints"][..., 2].count_nonzero(1).tolist() == [15, 0, 0]
    assert batch["keypoints"].isfinite().all()


@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:-9])])
def test_fails_rather_than_train_on_fewer_images(tmp_path, images, harm):
    write_snapshot(tmp_path / "run", images)
    example = read_snapshot(tmp_path / "run", "train")[2]
    harm(example.path)
    with pytest.raises(ThermdataError, match=f"Only 3 of 4 images and 3 of 4 people .*: {example.origin} is missing"):
        fit(tmp_path / "run", start="yolov8n-pose.yaml", settings=Settings(epochs=1, imgsz=64))


@pytest.mark.parametrize("person", [People.of([200, 10, 250, 60], 20, 2), People.of([1, 1, 50, 50], np.nan, 2)])
def test_fails_rather_than_train_on_fewer_people(tmp_path, images, person):
    images[0] = replace(images[0], people=person, source="hall.mp4", frame_index=15)
    with pytest.raises(ThermdataError, match=r"Only 4 of 4 images and 3 of 4 people .*: hall\.mp4, frame 15 has"):
        load(tmp_path / "run", images, 64)
