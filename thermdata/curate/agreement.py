"""How closely annotators agree when neither sees the other's label: the ceiling for any model."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from thermdata.curate.scores import Summary, summarise
from thermdata.pose.oks import UNMATCHED, match
from thermdata.pose.skeleton import JOINT_COUNT
from thermdata.store import Revision


@dataclass(frozen=True)
class Agreement(Summary):
    """Over the people and joints that both annotators of a pair labelled, with each taken as the truth in turn."""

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
            partners, similarity = match(truth, np.where(other.labelled[..., None], other.joints, np.nan))
            rows.append(similarity[partners != UNMATCHED])
            unmatched += int((truth.posed & (partners == UNMATCHED)).sum())
    return Agreement(
        **vars(summarise(np.concatenate(rows))),
        frames=len(shared),
        annotators=sorted({label.author for labels in shared for label in labels}),
        unmatched=unmatched,
    )
