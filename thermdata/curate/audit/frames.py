"""Every check over some frames."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from thermdata.curate.audit.evidence import Evidence
from thermdata.curate.audit.findings import Finding
from thermdata.curate.audit.joints import small_boxes, weigh_strays
from thermdata.curate.audit.presence import duplicates, missed
from thermdata.curate.audit.sides import weigh_swaps
from thermdata.store import Frame, Project

REACH = 2
"""A frame's findings depend on this many frames on each side of it in its recording, as `Frames.around` counts."""

_SWAP_FIRST = 2.5
"""A swap also stretches limbs, which counts towards a far joint and not towards the swap."""
_BATCH = 500
"""Frames at a time: enough to hide NumPy's overhead, few enough for the arrays to stay in the cache."""


def audit_frames(project: Project, frames: Sequence[Frame]) -> list[Finding]:
    """The likely errors in those of the frames that are done or approved, the most suspect first."""
    ids = sorted({frame.id for frame in frames})
    findings: list[Finding] = []
    for start in range(0, len(ids), _BATCH):
        batch = ids[start : start + _BATCH]
        if surroundings := project.surroundings.read(batch, REACH):
            asked = set(batch)
            findings += (finding for finding in _check(Evidence(surroundings)) if finding.frame_id in asked)
    return sorted(findings, key=lambda finding: (-finding.suspicion, finding.frame_id))


def _check(evidence: Evidence) -> Iterator[Finding]:
    """One error often looks like several, so each person's joints get only their likeliest explanation."""
    twice, swaps, strays = duplicates(evidence), weigh_swaps(evidence), weigh_strays(evidence)
    once = ~np.isin(np.arange(len(evidence.people)), [*twice])
    swapped = once & (swaps.odds > 0) & (swaps.odds + _SWAP_FIRST > strays.odds)
    strayed = once & (strays.odds > 0) & ~swapped
    excused = np.zeros(evidence.people.visibility.shape, np.bool_)
    excused[~once] = excused[strayed, strays.joint[strayed]] = True
    return chain(
        twice.values(),
        map(swaps.finding, np.flatnonzero(swapped).tolist()),
        map(strays.finding, np.flatnonzero(strayed).tolist()),
        small_boxes(evidence, excused),
        missed(evidence),
    )
