"""How closely annotators agree when neither sees the other's label: the ceiling for any model."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from thermdata.curate.scores import Summary, summarise
from thermdata.pose import Floats, People
from thermdata.pose.assignment import assign
from thermdata.pose.boxes import centres, extents, share_inside
from thermdata.pose.matching import likeness
from thermdata.pose.oks import keypoint_similarity
from thermdata.pose.skeleton import JOINT_COUNT, MIRROR
from thermdata.store import Revision


@dataclass(frozen=True)
class Agreement(Summary):
    """With each annotator of a pair taken as the truth in turn. A person whom the other missed counts as 0."""

    frames: int
    annotators: list[str]
    unmatched: int
    """People whom one annotator of a pair labelled and the other didn't."""


def agreement(blind_labels: Iterable[Revision]) -> Agreement | None:
    """None until two annotators have labelled the same frame. Takes one label for each frame and annotator."""
    by_frame: dict[int, list[Revision]] = defaultdict(list)
    for label in blind_labels:
        by_frame[label.frame_id].append(label)
    shared = [labels for labels in by_frame.values() if len(labels) > 1]
    if not shared:
        return None
    rows, unmatched = [np.empty((0, JOINT_COUNT))], 0
    for labels in shared:
        for truth, other in permutations([label.people for label in labels], 2):
            similarity, missed = _compare(truth[truth.posed], other)
            rows.append(similarity)
            unmatched += missed
    return Agreement(
        **vars(summarise(np.concatenate(rows))),
        frames=len(shared),
        annotators=sorted({label.author for labels in shared for label in labels}),
        unmatched=unmatched,
    )


def _compare(truth: People, other: People) -> tuple[Floats, int]:
    """The KS of each person's joints, (n, 17), and how many people the other missed.

    People are paired by where they are, never by OKS, which would take the worst pairs for different people. A joint
    that the other left absent is NaN, unless they gave it to the other side. So is a person whom they only boxed.
    """
    similarity, unpaired = np.where(truth.labelled, 0.0, np.nan), np.ones(len(truth), np.bool_)
    crowds, other = other[other.crowd], other[~other.crowd]
    apart = np.linalg.norm(centres(truth.boxes)[:, None] - centres(other.boxes), axis=-1)
    nearness = (1 - apart / extents(truth.boxes).max(axis=1, keepdims=True).clip(1)).clip(0)
    rows, columns = assign(likeness(truth, other) * (nearness > 0) + nearness, 0)
    own, theirs = truth[rows], other[columns]
    swapped = theirs.labelled[:, MIRROR] & ~own.labelled[:, MIRROR]
    paired = np.where(theirs.labelled, keypoint_similarity(own.joints - theirs.joints, own.areas), 0)
    similarity[rows] = np.where(own.labelled & (theirs.labelled | swapped), paired, np.nan)
    unpaired[rows] = False
    in_crowd = unpaired & (share_inside(truth.boxes[:, None], crowds.boxes) > 0.5).any(axis=1)
    similarity[in_crowd] = np.nan
    return similarity, int((unpaired & ~in_crowd).sum())
