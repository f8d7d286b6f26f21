"""The likely errors in the accepted labels, ranked."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from thermdata.curate.audit import Finding, audit_frames
from thermdata.pose.skeleton import JOINTS
from thermdata.store import LABELLED, Frame, Project, Queue
from thermdata.store.dismissals import Dismissal
from thermdata.support.errors import ThermdataError, remedy
from thermdata.support.progress import Progress, silent
from thermdata.support.words import count, frame_name

_NOUNS = {
    "swapped_body": ("swapped body", "swapped bodies"),
    "swapped_limb": ("swapped limb", "swapped limbs"),
    "far_joint": ("far joint", "far joints"),
    "duplicate_person": ("duplicate person", "duplicate people"),
    "missed_person": ("missed person", "missed people"),
    "box_misses_joints": ("box that misses joints", "boxes that miss joints"),
}


@dataclass(frozen=True)
class Audited:
    frames: int
    """Those that are done or approved."""
    kinds: dict[str, int]
    """How many findings there are of each kind that has any."""
    queue: str | None
    """The id of the queue that was made."""
    notes: list[str]
    findings: list[dict[str, Any]]
    """The most suspect first."""
    dismissed: list[dict[str, Any]]
    """Those that somebody has judged to be no error. They count nowhere else."""

    def __str__(self) -> str:
        flagged = len({finding["frame"] for finding in self.findings})
        kinds = ", ".join(count(number, *_NOUNS[kind]) for kind, number in self.kinds.items())
        headline = (
            f"{count(len(self.findings), 'likely error')} in {flagged:,} of {count(self.frames, 'frame')}: {kinds}."
            if self.findings
            else f"No likely errors in {count(self.frames, 'frame')}."
        )
        return "\n".join([headline, *self.notes])


def audit(project: Project, *, queue: bool = False, progress: Progress = silent) -> Audited:
    """Rank the likely errors in the done and approved frames. No label changes.

    With `queue`, the frames that have findings become the editor's queue Audit, the most suspect first.
    """
    frames = list(project.frames.find(states=LABELLED))
    if not frames:
        raise ThermdataError("No frame in the project is done, so there is nothing to audit. Accept or import labels.")
    hidden, notes, made = project.blindness.waiting(), [], None
    if left_out := sum(frame.id in hidden for frame in frames):
        notes.append(f"Left out, as a blind queue or a calibration batch still has them: {count(left_out, 'frame')}.")
    frames = [frame for frame in frames if frame.id not in hidden]
    found = audit_frames(project, frames, progress, hidden=hidden, with_dismissed=True)
    findings, dismissed = [one for one in found if not one.dismissed_by], [one for one in found if one.dismissed_by]
    if dismissed:
        notes.append(f"Left out, as dismissed: {count(len(dismissed), 'finding')}.")
    if unproposed := sum(frame.proposal_id is None for frame in frames):
        how = remedy(command="Run `thermdata propose`", app="Press “Propose” on the Propose page")
        notes.append(
            f"{unproposed:,} of the frames had no proposal to compare with, so fewer errors can be found there. "
            f"{how}, which leaves labels as they are, and audit again."
        )
    if queue and findings:
        made = queue_audit(project, [finding.frame_id for finding in findings])
        notes.append(f'The frames wait in the editor\'s queue "{made.name}", the most suspect first.')
    by_id = {frame.id: frame for frame in frames}
    return Audited(
        frames=len(frames),
        kinds=dict(Counter(finding.kind.value for finding in findings).most_common()),
        queue=made.id if made else None,
        notes=notes,
        findings=[_described(finding, by_id[finding.frame_id]) for finding in findings],
        dismissed=[_described(one, by_id[one.frame_id]) | {"by": one.dismissed_by} for one in dismissed],
    )


def dismiss(project: Project, findings: Iterable[Mapping[str, Any]], *, author: str, dismissed: bool = True) -> None:
    """Mark findings of `audit` as no error, for everybody, until their labels change. Or restore them."""
    with project.transaction():
        for one in findings:
            dismissal = Dismissal(one["kind"], tuple(map(JOINTS.index, one["joints"])), tuple(one["box"]), author)
            frame = project.frames[one["frame"]]
            project.dismissals.set(frame.id, project.labels[one["revision"]].people, dismissal, dismissed=dismissed)


def dismiss_frames(project: Project, frame_ids: Sequence[int], *, author: str) -> int:
    """Dismiss all the findings on these frames; return how many there were."""
    frames = {frame.id: frame for frame in project.frames.each(frame_ids)}
    found = audit_frames(project, [*frames.values()], hidden=project.blindness.waiting())
    dismiss(project, [_described(finding, frames[finding.frame_id]) for finding in found], author=author)
    return len(found)


def queue_audit(project: Project, frame_ids: Sequence[int]) -> Queue:
    """Put these frames in the one queue called Audit, in place of an earlier audit's."""
    return project.queues.refill("Audit", frame_ids)


def _described(finding: Finding, frame: Frame) -> dict[str, Any]:
    return {
        "source": frame.source,
        "frame_index": frame.index,
        "frame_name": frame_name(frame),
        "frame": frame.id,
        "revision": frame.accepted_id,
        "person": finding.person,
        "box": list(finding.box),
        "kind": finding.kind.value,
        "reason": finding.reason,
        "suspicion": finding.suspicion,
        "joints": [JOINTS[joint] for joint in finding.joints],
        "fixable": finding.fix is not None,
    }
