"""A snapshot's images at the size that the model sees, and augmented batches of them."""

import math
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
import psutil
from numpy.typing import NDArray
from ultralytics.data.augment import Compose, Format, RandomFlip, RandomHSV, RandomPerspective
from ultralytics.data.dataset import YOLODataset
from ultralytics.utils.instance import Instances

from thermdata.errors import ThermdataError
from thermdata.files import sha256
from thermdata.pose import People
from thermdata.pose.skeleton import MIRROR
from thermdata.progress import Progress
from thermdata.train.losses import CROWD
from thermdata.train.snapshot import Example

Pixels = NDArray[Any]
"""(height, width, 3): blue, green and red bytes."""


class Images:
    """Every example with its longer side scaled to `imgsz`, or an error: training never goes on without some."""

    def __init__(self, examples: list[Example], imgsz: int, stride: int, progress: Progress) -> None:
        self._examples, self._imgsz, self._stride = examples, imgsz, stride
        self._cache: dict[int, Pixels] = {}
        self.people: list[People] = []
        room = psutil.virtual_memory().available // 4
        faults = []
        for index, example in enumerate(examples):
            progress("Loading images", index, len(examples))
            pixels = self._read(example) if _intact(example) else None
            if pixels is None:
                faults.append(f"{example.origin} is missing, damaged or not of its labelled size")
                continue
            if (room := room - pixels.nbytes) > 0:
                self._cache[index] = pixels
            self.people.append(_usable(example, pixels))
            if len(self.people[-1]) < len(example.people):
                faults.append(f"{example.origin} has a person with no box inside the image, or a joint that is NaN")
        if faults:
            raise ThermdataError(
                f"Only {len(self)} of {len(examples)} images and {sum(map(len, self.people))} of "
                f"{sum(len(example.people) for example in examples)} people could be loaded: {faults[0]}. "
                "Correct or exclude that frame, and start a new run."
            )

    def __len__(self) -> int:
        return len(self.people)

    def pixels(self, index: int) -> Pixels:
        pixels = self._cache[index] if index in self._cache else self._read(self._examples[index])
        assert pixels is not None
        return pixels

    @property
    def canvas(self) -> tuple[int, int]:
        """The least width and height in whole cells that hold any image. A square would be part padding."""
        cells = np.ceil(np.max([*map(self._size, self._examples)], axis=0) / self._stride)
        width, height = cells.clip(min=2) * self._stride  # Batch norm needs several cells in a batch of one.
        return int(width), int(height)

    def batches(self, size: int) -> Iterator[dict[str, Any]]:
        """One epoch in Ultralytics' layout, shuffled and augmented by Python's and NumPy's global generators."""
        augment = Compose(
            [
                RandomPerspective(translate=0.1, scale=0.25, size=self.canvas),
                RandomHSV(hgain=0.015, sgain=0.7, vgain=0.3),
                RandomFlip(flip_idx=list(MIRROR)),
                Format(return_keypoint=True),
            ]
        )
        # Even batches, since a last one of a single image would take as large a step as the others.
        for indices in np.array_split(np.random.permutation(len(self)), math.ceil(len(self) / size)):
            yield YOLODataset.collate_fn([augment(self._sample(index)) for index in indices])

    def _sample(self, index: int) -> dict[str, Any]:
        people = self.people[index]
        keypoints = np.dstack([people.joints, people.visibility]).astype(np.float32)
        no_outlines = np.zeros((0, 0, 2), np.float32)
        return {
            "img": self.pixels(index),
            "cls": np.where(people.crowd, CROWD, 0).astype(np.float32)[:, None],
            "instances": Instances(people.boxes.astype(np.float32), no_outlines, keypoints, "xyxy", normalized=False),
        }

    def _size(self, example: Example) -> tuple[int, int]:
        scale = self._imgsz / max(example.width, example.height)
        return max(round(example.width * scale), 1), max(round(example.height * scale), 1)

    def _read(self, example: Example) -> Pixels | None:
        pixels = cv2.imdecode(np.fromfile(example.path, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
        if pixels is None or pixels.shape[:2] != (example.height, example.width):
            return None
        return cv2.resize(pixels, self._size(example))  # Bilinear, as when predicting.


def _intact(example: Example) -> bool:
    return example.path.is_file() and sha256(example.path) == example.path.stem


def _usable(example: Example, pixels: Pixels) -> People:
    """The people that can be trained on, in the coordinates of `pixels`."""
    people, size = example.people, np.array(pixels.shape[1::-1])
    scale = size / (example.width, example.height)
    corners = (people.boxes.reshape(-1, 2, 2) * scale).clip(0, size)
    sound = (corners[:, 1] > corners[:, 0]).all(axis=1) & np.isfinite(people.joints).all(axis=(1, 2))
    return People.of(corners, people.joints * scale, people.visibility, crowd=people.crowd)[sound]
