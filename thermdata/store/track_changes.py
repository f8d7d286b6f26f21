"""The changes that can be made to a track over many frames, and what each does to one frame's people."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import compress
from typing import TypeVar

import numpy as np

from thermdata.pose import People, Predictions
from thermdata.pose.skeleton import ABSENT, JOINT_COUNT, JOINTS, MIRROR, PARTS
from thermdata.store.provenance import Provenance

Kind = TypeVar("Kind", People, Predictions)

_FLAGS = ("absent", "occluded", "visible")


class Verb(StrEnum):
    JOIN = "join"
    SPLIT = "split"
    EXCHANGE = "exchange"
    DELETE = "delete"
    REJECT = "reject"
    """Delete, and teach the labelling model that this is not a person."""
    SWAP = "swap"
    FLAG = "flag"
    BOX_ONLY = "box_only"
    TAG = "tag"


@dataclass(frozen=True)
class TrackChange:
    verb: Verb
    track: int
    other: int | None = None
    """The track to join to or exchange with. A split is given a new one."""
    part: str | None = None
    """What to swap the sides of; by default the whole body."""
    joint: int = 0
    visibility: int = ABSENT
    activity: str | None = None

    @property
    def renumbers(self) -> bool:
        return self.verb in (Verb.JOIN, Verb.SPLIT, Verb.EXCHANGE)

    @property
    def deletes(self) -> bool:
        return self.verb in (Verb.DELETE, Verb.REJECT)

    @property
    def tracks(self) -> list[int]:
        """Those whose people it changes."""
        return [self.track, *([self.other or 0] if self.verb is Verb.EXCHANGE else [])]

    def describe(self, name: str, other: str) -> str:
        return {
            Verb.JOIN: f"Joined person {name} to person {other}",
            Verb.SPLIT: f"Split person {other} from person {name}",
            Verb.EXCHANGE: f"Exchanged person {name} and person {other}",
            Verb.DELETE: f"Deleted person {name}",
            Verb.REJECT: f"Marked {name} as not a person",
            Verb.SWAP: f"Swapped the sides of person {name}" + (f"'s {self.part}" if self.part else ""),
            Verb.FLAG: f"Flagged person {name}'s {JOINTS[self.joint].replace('_', ' ')} {_FLAGS[self.visibility]}",
            Verb.BOX_ONLY: f"Kept only person {name}'s box",
            Verb.TAG: f"Tagged person {name} as {self.activity}" if self.activity else f"Untagged person {name}",
        }[self.verb]

    def on_identities(self, people: Kind) -> Kind:
        """Renumber or delete; poses stay as they are."""
        own, tracks = people.tracks == self.track, people.tracks.copy()
        if self.verb is Verb.EXCHANGE:
            tracks[people.tracks == self.other] = self.track
        if self.renumbers:
            tracks[own] = self.other or 0
        return replace(people, tracks=tracks)[np.asarray(~own | (not self.deletes))]

    def on_label(
        self, people: People, provenance: Sequence[Provenance], size: tuple[int, int]
    ) -> tuple[People, list[Provenance]]:
        own, joints, flags = people.tracks == self.track, people.joints.copy(), people.visibility.copy()
        if self.verb is Verb.SWAP:
            swapped = PARTS[self.part] if self.part else range(JOINT_COUNT)
            sides = [MIRROR[joint] if joint in swapped else joint for joint in range(JOINT_COUNT)]
            joints[own], flags[own] = joints[own][:, sides], flags[own][:, sides]
        elif self.verb is Verb.FLAG:
            place = joints[:, self.joint]
            in_frame = place.any(axis=1) & ((place >= 0) & (place <= size)).all(axis=1)
            flags[own & in_frame, self.joint] = self.visibility
        elif self.verb is Verb.BOX_ONLY:
            joints[own], flags[own] = 0, ABSENT
        touched = (joints != people.joints).any(axis=2) | (flags != people.visibility)
        marked = (
            one._replace(touched=tuple(sorted({*one.touched, *np.flatnonzero(row).tolist()})))
            for one, row in zip(provenance, touched, strict=True)
        )
        changed = self.on_identities(replace(people, joints=joints, visibility=flags))
        return changed, list(compress(marked, ~own | (not self.deletes)))
