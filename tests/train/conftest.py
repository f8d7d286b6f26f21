from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import thermdata.propose.ultralytics_setup  # noqa: F401
from thermdata.formats import LabelledImage
from thermdata.pose import People


@pytest.fixture
def images(tmp_path):
    """Four train and two val images, 128×96, each with a warm block for a person."""
    random = np.random.default_rng(0)
    made = []
    for number in range(6):
        left = 20 + 8 * number
        pixels = random.integers(0, 60, (96, 128), np.uint8)
        pixels[16:80, left : left + 40] += 150
        path = tmp_path / f"{number}.png"
        Image.fromarray(pixels).save(path)
        joints = np.linspace((left + 5, 20), (left + 35, 76), 17)
        image = LabelledImage(path, 128, 96, People.of([left, 16, left + 40, 80], joints, 2), split="train")
        made.append(image if number < 4 else replace(image, split="val"))
    return made
