"""Somebody labelled twice, or not at all."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from thermdata.curate.audit.evidence import STEADY, Evidence
from thermdata.curate.audit.findings import Finding, Kind, suspicion
from thermdata.pose import Batch, Mask, People
from thermdata.pose.boxes import iou, share_inside
from thermdata.pose.matching import Pairs, overlapping

_SURE_SCORE = 0.4


def duplicates(evidence: Evidence) -> dict[int, Finding]:
    """By person. Of two labels of one person, the one with fewer joints is the duplicate, or else the later."""
    labels, people, frames = evidence.series.labels, evidence.people, np.flatnonzero(evidence.series.labels.counts > 1)
    _, first, second, likeness = overlapping(labels, labels, (frames, frames))
    rank = people.labelled.sum(axis=1) * len(people) - np.arange(len(people))
    possible = (rank[first] < rank[second]) & ~people.crowd[first] & ~people.crowd[second]
    both_proposed = np.isin([first, second], evidence.with_proposed.second).all(axis=0)
    odds = np.where(people.posed[first], 25 * (likeness - 0.65) - 3 * both_proposed, 30 * (likeness - 0.8))
    found = {}
    for pair in np.flatnonzero(possible & (odds > 0)):
        person = int(first[pair])
        label, row = evidence.locate(person)
        what = "joints lie" if label.posed[row] else "box lies"
        reason = f"This person seems to be labelled twice: their {what} on person {row + second[pair] - person + 1}'s."
        fix, joints = label[np.arange(len(label)) != row], np.flatnonzero(label.labelled[row])
        found[person] = evidence.finding(person, Kind.DUPLICATE_PERSON, reason, odds[pair], joints, fix)
    return found


def missed(evidence: Evidence) -> Iterator[Finding]:
    """People whom the model sees, or who are labelled before and after, where the label has nobody."""
    series, between = evidence.series, _interpolated(evidence)
    between = between.only(_unlabelled(evidence, between, overlapping(between, series.labels)))
    proposed = series.proposed.only(_unlabelled(evidence, series.proposed, evidence.near_proposed))
    both, scores = overlapping(between, proposed).matched(), proposed.people.scores
    seen = np.zeros(len(between.people))
    seen[both.first] = 5 * scores[both.second]
    for row, frame in enumerate(between.frames):
        grounds = "they are labelled in the frames before and after" + "; the model sees them" * int(seen[row] > 1)
        yield _missing(evidence, frame, between.people[[row]], grounds, 4 + seen[row], fixable=True)
    # An annotator who began from this proposal has seen this person, and deleted them.
    alone = (scores > _SURE_SCORE) & ~series.assisted[proposed.frames]
    alone[both.second] = False
    for row, frame in zip(np.flatnonzero(alone).tolist(), proposed.frames[alone], strict=True):
        person, odds = proposed.people[[row]].as_draft(*series.sizes[frame]), 12 * (scores[row] - _SURE_SCORE)
        grounds = f"the model is {scores[row]:.0%} sure of them"
        yield _missing(evidence, frame, person, grounds, odds, fixable=not series.blind[frame])


def _interpolated(evidence: Evidence) -> Batch[People]:
    """For each frame, those who are labelled in the frames on both sides of it, placed halfway."""
    pairs = evidence.matched(overlapping(evidence.series.labels, evidence.series.labels, evidence.adjacent))
    pairs = pairs.take(evidence.timed.all(axis=0)[pairs.link] | (pairs.likeness >= STEADY))
    earlier, later = evidence.people[pairs.first], evidence.people[pairs.second]
    known = earlier.labelled & later.labelled
    joints = (earlier.joints + later.joints) / 2 * known[..., None]
    people = People.of((earlier.boxes + later.boxes) / 2, joints, earlier.visibility * known, tracks=earlier.tracks)
    return Batch(people, np.bincount(pairs.link, minlength=len(evidence.series.ids))).only(people.posed)


def _unlabelled(evidence: Evidence, candidates: Batch[Any], pairs: Pairs) -> Mask:
    """Which candidates no label accounts for, be it as a person, a box alone or a crowd."""
    people, boxes = evidence.people, (candidates.people.boxes[pairs.first], evidence.people.boxes[pairs.second])
    overlap = iou(*boxes)
    in_region = (share_inside(*boxes) > 0.5) & (people.crowd[pairs.second] | (overlap > 0.25))
    covered = (pairs.likeness > 0.5) | (overlap > 0.6) | (in_region & ~people.posed[pairs.second])
    return ~np.isin(np.arange(len(candidates.people)), np.r_[pairs.first[covered], evidence.matched(pairs).first])


def _missing(evidence: Evidence, frame: int, person: People, grounds: str, odds: float, *, fixable: bool) -> Finding:
    across = person.boxes[0, ::2].mean() / evidence.series.sizes[frame, 0]
    place = "on the left" if across < 1 / 3 else "in the middle" if across < 2 / 3 else "on the right"
    reason = f"Somebody seems to be missing {place}: {grounds}."
    fix = People.joined([evidence.series.labels[frame], person]) if fixable else None
    frame_id, box = int(evidence.series.ids[frame]), tuple(person.boxes[0].tolist())
    return Finding(frame_id, None, Kind.MISSED_PERSON, reason, suspicion(odds), (), fix, box)
