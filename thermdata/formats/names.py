"""What other tools call people, joints and splits."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from thermdata.formats.labels import Notes, Split
from thermdata.pose import Floats
from thermdata.pose.skeleton import JOINT_COUNT, JOINTS
from thermdata.support.errors import ThermdataError
from thermdata.support.words import some

_PERSON = {"person", "persons", "people", "human", "humans", "pedestrian", "pedestrians"}
_ANIMAL = {"tail", "tailbase", "paw", "hoof", "wing", "beak", "snout", "muzzle", "withers"}
_SPLITS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_OCCLUDED = {"occluded", "occlusion", "occl", "occ", "hidden", "invisible"}
_VISIBLE = {"visible", "vis"}
_SHORT = {"shoulder": ("sho", "shldr"), "elbow": ("elb",), "wrist": ("wri",), "knee": ("kne",), "ankle": ("ank",)}
_SPELLINGS = {"nose": 0} | {
    spelling: joint
    for joint, (side, part) in enumerate((name.split("_") for name in JOINTS[1:]), 1)
    for side_word in (side, side[0])
    for part_word in (part, *_SHORT.get(part, ()))
    for spelling in (side_word + part_word, part_word + side_word)
}


@lru_cache(1024)
def is_person(name: str) -> bool:
    return not _PERSON.isdisjoint(_words(name))


@lru_cache(1024)
def is_crowd(name: str) -> bool:
    return "crowd" in _words(name)


@lru_cache(1024)
def joint_named(name: str) -> int | None:
    return _SPELLINGS.get("".join(_words(name)))


@lru_cache(1024)
def point_named(name: str) -> tuple[int, bool] | None:
    """A drawn point's joint, and whether its name says that it is occluded, as `left_wrist_occluded` does."""
    words = _words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    joint = _SPELLINGS.get("".join(word for word in words if word not in _OCCLUDED | _VISIBLE))
    return None if joint is None else (joint, not _OCCLUDED.isdisjoint(words))


def split_in(*names: str) -> Split | None:
    """The split that the first of these file or folder names to state one, and only one, states."""
    for name in names:
        if len(splits := {_SPLITS[word] for word in _words(name) if word in _SPLITS}) == 1:
            return splits.pop()
    return None


class Skeleton:
    """Another tool's list of points."""

    def __init__(self, names: Sequence[str], where: str) -> None:
        self.names, self.slots = names, dict[int, int]()
        """For each of our joints that is in the list, its position there."""
        for slot, name in enumerate(names):
            joint = joint_named(name)
            if joint is not None and (first := self.slots.setdefault(joint, slot)) != slot:
                raise ThermdataError(
                    f"{where}: both {names[first]!r} and {name!r} name the joint {JOINTS[joint]}. Rename one."
                )

    @property
    def is_human(self) -> bool:
        return len(self.slots) >= 4 and _ANIMAL.isdisjoint(_words(" ".join(self.names)))

    def check(self, where: str, notes: Notes) -> None:
        """Refuse what isn't a person's skeleton, and note how one differs from COCO's."""
        if not self.is_human:
            raise ThermdataError(
                f"{where}: the points {some(list(self.names), 8)} aren't a person's skeleton. If they are, name them "
                "as COCO does (nose, left_eye, …, right_ankle)."
            )
        if extra := [name for slot, name in enumerate(self.names) if slot not in self.slots.values()]:
            notes.add(f"Points with no COCO counterpart were left out: {some(extra, 20)}")
        if lacking := [name for joint, name in enumerate(JOINTS) if joint not in self.slots]:
            notes.add(f"The skeleton lacks these joints, so they are absent from every person: {', '.join(lacking)}")

    def pick(self, points: Floats) -> Floats:
        """(..., k, c) in this skeleton's order to (..., 17, c) in ours, with zeros for the joints that it lacks."""
        ours = np.zeros((*points.shape[:-2], JOINT_COUNT, points.shape[-1]))
        ours[..., list(self.slots), :] = points[..., list(self.slots.values()), :]
        return ours


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", name.casefold())


COCO_SKELETON = Skeleton(JOINTS, "COCO")

_BEGIN_WITH_COCO = {26: "Halpe", 133: "COCO-WholeBody", 136: "Halpe"}
UNNAMED_COUNTS = (JOINT_COUNT, *_BEGIN_WITH_COCO)
"""The numbers of points that tell a skeleton whose points aren't named."""


def unnamed_skeleton(count: int, notes: Notes) -> Skeleton:
    """The skeleton with one of `UNNAMED_COUNTS` points."""
    if count == JOINT_COUNT:
        notes.add("The joints aren't named, so they were taken to be COCO's 17 in COCO's order")
        return COCO_SKELETON
    notes.add(
        f"The {count} points aren't named, so they were taken to be {_BEGIN_WITH_COCO[count]}'s. Its first 17 are "
        "COCO's, and the rest were left out"
    )
    return Skeleton([*JOINTS, *[""] * (count - JOINT_COUNT)], _BEGIN_WITH_COCO[count])
