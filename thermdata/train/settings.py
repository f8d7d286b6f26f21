"""A run's settings and its result."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from thermdata.support.errors import ThermdataError

LOSSES = ("oks", "l1", "l2", "oks+l1", "oks+l2", "scaled_l1", "oks+scaled_l1")
AUGMENTATIONS = ("stock", "light", "thermal")

STRIDE = 32
"""The model's coarsest grid, in pixels. Its input is a whole number of these cells."""

PSEUDO_SHARE = 0.5
"""The share of the images drawn that are pseudo-labelled, once a run has such."""

_BLENDS = {f"oks+{term}": f"0.2*oks+0.8*{term}" for term in ("l1", "l2", "scaled_l1")}
_TERM = re.compile(r"(?:(\d{1,6}\.?\d*|\.\d+)\*)?(oks|l1|l2|scaled_l1)", re.ASCII)


class DivergedError(ThermdataError):
    """The loss or the weights are no longer finite."""


@dataclass(frozen=True)
class Loss:
    """The weight of each term in the loss on joint positions."""

    oks: float = 0
    l1: float = 0
    l2: float = 0
    scaled_l1: float = 0

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read one of LOSSES, or a weighted sum such as `0.5*oks+0.5*l1`."""
        compact = re.sub(r"\s*([*+])\s*", r"\1", text.strip().lower())
        parts = _BLENDS.get(compact, compact).split("+")
        terms = [term for part in parts if (term := _TERM.fullmatch(part))]
        weights = {term[2]: float(term[1] or 1) for term in terms}
        # `oks+l1` means 0.2 and 0.8, so a missing weight in any other sum can't be taken for 1.
        weighted = len(terms) == 1 or all(term[1] for term in terms)
        if len(weights) != len(parts) or not weighted or not any(weights.values()):
            raise ThermdataError(
                f"{text!r} is not a loss. Choose {', '.join(LOSSES)}, or a sum that names each of oks, l1, l2 and "
                "scaled_l1 at most once and gives each a weight, not all zero, such as 0.5*oks+0.5*l1."
            )
        return cls(**weights)

    @property
    def units(self) -> dict[str, str]:
        """What each distance in the sum is measured in. A grid cell is the stride that predicts the person."""
        units = {"l1": "grid cells", "l2": "grid cells", "scaled_l1": "tenths of the root of the box's area"}
        return {term: unit for term, unit in units.items() if getattr(self, term)}


@dataclass(frozen=True)
class Settings:
    """Everything besides the data and the starting weights that decides a run's result."""

    loss: str = "oks+l1"
    augmentation: str = "light"
    epochs: int = 100
    imgsz: int = 640
    """The pixels along an image's longer side as the model sees it."""
    batch: int = 16
    seed: int = 0
    learning_rate: float | None = None
    """The peak rate, in place of the one that suits fine-tuning or training from scratch."""
    unlabelled: bool = False
    """Whether to learn from pseudo-labels too. The run takes as many steps either way."""

    def __post_init__(self) -> None:
        Loss.parse(self.loss)
        if self.augmentation not in AUGMENTATIONS:
            raise ThermdataError(f"There is no augmentation {self.augmentation!r}. Choose {', '.join(AUGMENTATIONS)}.")
        for name, least in (("epochs", 1), ("imgsz", 2 * STRIDE), ("batch", 1), ("seed", 0)):
            value = getattr(self, name)
            if not isinstance(value, int) or value < least:
                raise ThermdataError(f"{name} can't be {value!r}. Give a whole number, {least} or more.")
        if self.learning_rate is not None and not 0 < self.learning_rate <= 1:
            raise ThermdataError(
                f"learning_rate can't be {self.learning_rate}. Give a number from 0 to 1, such as 0.0001."
            )
        if self.imgsz % STRIDE:
            below = self.imgsz // STRIDE * STRIDE
            raise ThermdataError(f"imgsz must be a multiple of {STRIDE}. Use {below} or {below + STRIDE}.")
        if self.unlabelled and self.epochs < 2:
            raise ThermdataError("Learning from unlabelled frames takes 2 epochs or more: the first train the teacher.")

    @property
    def teacher_epochs(self) -> int:
        """The epochs on labels alone, after which the model pseudo-labels the unlabelled frames."""
        return max(self.epochs // 3, 1)

    def check_same_as(self, begun: dict[str, Any]) -> None:
        if changed := [f"{name} {value}" for name, value in begun.items() if value != getattr(self, name)]:
            raise ThermdataError(f"This run began with {', '.join(changed)}. Start a new run to change that.")


@dataclass(frozen=True)
class Trained:
    weights: Path
    """A checkpoint that plain Ultralytics loads."""
    details: dict[str, Any]
    """For the record, as JSON: among others `loss_units`, `versions`, `device`, `images` and `people` (by split),
    `best_epoch` (from 1), and `history`, with each `epoch`'s `loss`, `pose_loss` and `val_oks` (None without val).
    """
