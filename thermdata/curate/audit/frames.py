"""Runs every check over a list of frames."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from thermdata.curate.audit.evidence import REACH, Evidence
from thermdata.curate.audit.findings import Finding
from thermdata.curate.audit.joints import small_boxes, stray_finding, weigh_strays
from thermdata.curate.audit.presence import duplicates, missed
from thermdata.curate.audit.sides import swap_finding, weigh_swaps
from thermdata.pose.boxes import iou
from thermdata.store import Frame, Project
from thermdata.store.dismissals import Dismissal
from thermdata.support.progress import Progress, silent

_SWAP_FIRST = 2.5
"""A swap also stretches limbs, which counts towards a far joint and not towards the swap."""
_SAME_BOX = 0.5
_BATCH = 500
"""Frames at a time: enough to hide NumPy's overhead, few enough for the arrays to stay in the cache."""


def audit_frames(
    project: Project,
    frames: Sequence[Frame],
    progress: Progress = silent,
    *,
    hidden: Collection[int] = (),
    with_dismissed: bool = False,
) -> list[Finding]:
    """The likely errors in those of the frames that are done or approved, the most suspect first.

    The `hidden` frames are neither checked nor used as evidence, since a fix would repeat their labels.
    """
    frames = sorted(frames, key=lambda frame: (frame.recording_id, frame.position))
    findings: list[Finding] = []
    for start in range(0, len(frames), _BATCH):
        progress("Auditing the labels", start, len(frames))
        batch = frames[start : start + _BATCH]
        series = project.series.read(batch, REACH, labelled_only=True, without=hidden)
        asked = {frame.id for frame in batch}
        if len(series.ids):
            findings += (finding for finding in _check(Evidence(series)) if finding.frame_id in asked)
    dismissals = project.dismissals.holding({finding.frame_id for finding in findings}) if findings else {}
    findings = [_marked(finding, dismissals.get(finding.frame_id, ())) for finding in findings]
    findings = [finding for finding in findings if with_dismissed or finding.dismissed_by is None]
    return sorted(findings, key=lambda finding: (-finding.suspicion, finding.frame_id))


def _marked(finding: Finding, dismissals: Iterable[Dismissal]) -> Finding:
    """A missed person's box comes from a proposal or the neighbours, so it may have moved a little since."""
    for one in dismissals:
        near = finding.person is None and iou(np.array(one.box), np.array(finding.box)) > _SAME_BOX
        if (one.kind, one.joints) == (finding.kind, finding.joints) and (one.box == finding.box or near):
            return replace(finding, box=one.box, dismissed_by=one.author)
    return finding


def _check(evidence: Evidence) -> Iterator[Finding]:
    """One error often looks like several, so each person's joints get only their likeliest explanation."""
    twice, swaps, strays = duplicates(evidence), weigh_swaps(evidence), weigh_strays(evidence)
    once = ~np.isin(np.arange(len(evidence.people)), [*twice])
    swapped = once & (swaps.odds > 0) & (swaps.odds + _SWAP_FIRST > strays.odds)
    strayed = once & (strays.odds > 0) & ~swapped
    excused = np.zeros(evidence.people.visibility.shape, np.bool_)
    excused[~once] = excused[strayed, strays.which[strayed]] = True
    yield from twice.values()
    yield from (swap_finding(evidence, swaps, person) for person in np.flatnonzero(swapped).tolist())
    yield from (stray_finding(evidence, strays, person) for person in np.flatnonzero(strayed).tolist())
    yield from small_boxes(evidence, excused)
    yield from missed(evidence)
