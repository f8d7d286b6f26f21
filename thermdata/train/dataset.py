"""A snapshot as an Ultralytics data set. Its own loader would drop a whole image for one joint outside it."""

import random
from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np
from ultralytics.data.augment import LetterBox, Mosaic, RandomPerspective
from ultralytics.data.dataset import YOLODataset

from thermdata.media import image_size
from thermdata.pose import People
from thermdata.pose.skeleton import JOINT_COUNT, MIRROR
from thermdata.support.errors import ThermdataError
from thermdata.support.files import sha256
from thermdata.train.augmentation import ARGUMENTS, STRONG, RandomRotation, camera_effects, occlude
from thermdata.train.losses import CROWD, UNKNOWN
from thermdata.train.settings import PSEUDO_SHARE
from thermdata.train.snapshot import Example

DESCRIPTION = {"nc": 1, "names": {0: "person"}, "channels": 3, "kpt_shape": [JOINT_COUNT, 3], "flip_idx": list(MIRROR)}
"""What a data.yaml would say."""


class Dataset(YOLODataset):  # type: ignore[misc]
    """Loads every example or raises an error, so that none is silently left out of training."""

    def __init__(
        self,
        examples: Sequence[Example],
        args: Any,
        stride: int,
        *,
        augmentation: str | None,
        beside: Sequence[Example] = (),
    ) -> None:
        """`beside` are the examples of another data set whose images share its batches."""
        self._examples, self._augmentation, self._beside = examples, augmentation, beside
        options = {"imgsz": args.imgsz, "batch_size": args.batch, "stride": stride}
        super().__init__("", data=DESCRIPTION, task="pose", hyp=args, augment=bool(augmentation), **options)

    @property
    def canvas(self) -> tuple[int, int]:
        """The least width and height in whole cells that hold any image. A square would be part padding."""
        sizes = np.array([(example.width, example.height) for example in (*self._examples, *self._beside)])
        cells = np.ceil((sizes * self.imgsz / sizes.max(axis=1, keepdims=True)).max(axis=0) / self.stride)
        width, height = cells.clip(min=2) * self.stride  # Batch norm needs several cells in a batch of one.
        return int(width), int(height)

    def get_img_files(self, _: str) -> list[str]:
        return [str(example.path) for example in self._examples]

    def get_labels(self) -> list[dict[str, Any]]:
        labels, faults = [], []
        for example in self._examples:
            if not _intact(example):
                faults.append(f"{example.origin} is missing, damaged or not of its labelled size")
                continue
            labels.append(_label(example, pseudo=self._augmentation == STRONG))
            if len(labels[-1]["cls"]) < len(example.people):
                faults.append(f"{example.origin} has a person with no box inside the image, or a joint that is NaN")
        if faults:
            raise ThermdataError(
                f"Only {len(labels)} of {len(self._examples)} images and {sum(len(label['cls']) for label in labels)} "
                f"of {sum(len(example.people) for example in self._examples)} people could be loaded: {faults[0]}. "
                "Correct or exclude that frame, and start a new run."
            )
        return labels

    def build_transforms(self, hyp: Any) -> Any:
        """Ultralytics' transforms, with the canvas as their output size. Its `rect` option would turn off shuffling."""
        transforms = super().build_transforms(hyp)
        if not self.augment:
            transforms[0] = LetterBox(self.canvas[::-1], scaleup=False, center=False)
            return transforms
        geometry = transforms[0].transforms
        mosaic, affine = (step for step in geometry if isinstance(step, Mosaic | RandomPerspective))
        mosaic.buffer_enabled = False  # It would draw from the images read last, which a resumed run doesn't know.
        affine.size = self.canvas
        if self._augmentation == "thermal":
            turn = RandomRotation(translate=affine.translate, scale=affine.scale, size=self.canvas)
            geometry[geometry.index(affine) :] = turn, occlude, camera_effects
        if self._augmentation == STRONG:
            geometry += occlude, camera_effects
        return transforms


class MixedDataset(Dataset):
    """Draws pseudo-labelled images in place of a share of the labelled ones, so that an epoch gets no longer."""

    def __init__(
        self, examples: Sequence[Example], pseudo: Sequence[Example], args: Any, stride: int, *, augmentation: str
    ) -> None:
        super().__init__(examples, args, stride, augmentation=augmentation, beside=pseudo)
        vars(strong := copy(args)).update(ARGUMENTS[STRONG])
        self._pseudo = Dataset(pseudo, strong, stride, augmentation=STRONG, beside=examples)

    def __getitem__(self, index: int) -> Any:
        if random.random() < PSEUDO_SHARE:
            return self._pseudo[random.randrange(len(self._pseudo))]
        return super().__getitem__(index)


def _intact(example: Example) -> bool:
    path = example.path
    return path.is_file() and sha256(path) == path.stem and image_size(path) == (example.width, example.height)


def _label(example: Example, *, pseudo: bool) -> dict[str, Any]:
    """An Ultralytics label with the people that can be trained on, in coordinates from 0 to 1."""
    people, size = example.people, (example.width, example.height)
    corners = (people.boxes.reshape(-1, 2, 2) / size).clip(0, 1)
    sound = (corners[:, 1] > corners[:, 0]).all(axis=1) & np.isfinite(people.joints).all(axis=(1, 2))
    people = People.of(corners, people.joints / size, people.visibility, crowd=people.crowd)[np.flatnonzero(sound)]
    visibility = np.where(people.labelled, people.visibility, np.float32(UNKNOWN if pseudo else 0))
    return {
        "im_file": str(example.path),
        "cls": np.where(people.crowd, CROWD, 0).astype(np.float32)[:, None],
        "bboxes": people.boxes.astype(np.float32),
        "keypoints": np.dstack([people.joints, visibility]).astype(np.float32),
        "segments": [],
        "bbox_format": "xyxy",
        "normalized": True,
    }
