"""Somebody labelled twice, or not at all."""

from collections.abc import Iterator

import numpy as np

from thermdata.curate.audit.bodies import Bodies, Mask, Pairs, Rows, as_joints, pair_up
from thermdata.curate.audit.evidence import STEADY, Evidence
from thermdata.curate.audit.findings import Finding, Kind, because
from thermdata.pose import People

_SURE_SCORE = 0.4


def duplicates(evidence: Evidence) -> dict[int, Finding]:
    """By person. Of two labels of one person, the one with fewer joints is the duplicate, or else the later."""
    bodies, people, frames = evidence.labelled, evidence.people, np.flatnonzero(evidence.frames.people_counts > 1)
    pairs = pair_up(bodies, bodies, frames, frames)
    worth = people.labelled.sum(axis=1) * len(people) - np.arange(len(people))
    pairs = pairs.take(
        (worth[pairs.first] < worth[pairs.second]) & ~people.crowd[pairs.first] & ~people.crowd[pairs.second]
    )
    proposed = np.isin(np.arange(len(people)), evidence.with_proposed.matched().second)
    odds = np.where(
        people.posed[pairs.first],
        20 * (pairs.likeness - 0.65) + 5 * (pairs.overlap - 0.6) - 3 * (proposed[pairs.first] & proposed[pairs.second]),
        30 * (pairs.overlap - 0.8),
    )
    found = {}
    for pair in np.flatnonzero(odds > 0):
        person = int(pairs.first[pair])
        label, row = evidence.locate(person)
        what = "joints lie" if label.posed[row] else "box lies"
        reason = (
            f"This person seems to be labelled twice: their {what} on person {row + pairs.second[pair] - person + 1}'s."
        )
        fix = label[np.arange(len(label)) != row]
        joints = np.flatnonzero(label.labelled[row])
        found[person] = evidence.finding(person, Kind.DUPLICATE_PERSON, reason, odds[pair], joints, fix)
    return found


def missed(evidence: Evidence) -> Iterator[Finding]:
    """People whom the model sees, or who are labelled before and after, where the label has nobody."""
    frames, rows = evidence.frames, np.arange(len(evidence.frames.ids))
    between, sources = _passing_through(evidence)
    unseen = _unlabelled(evidence, between, pair_up(between, evidence.labelled, rows, rows))
    between, sources = between.take(unseen), sources[unseen]
    strangers = np.flatnonzero(_unlabelled(evidence, evidence.proposed, evidence.with_proposed))
    both = pair_up(between, evidence.proposed.take(strangers), rows, rows).matched()
    scores = frames.proposed.scores[strangers]
    seen = np.zeros(len(between.frames))
    seen[both.first] = 5 * scores[both.second]
    grounds = {"they are labelled in the frames before and after": np.full(len(seen), 4), "the model sees them": seen}
    for one, frame in enumerate(between.frames):
        known = ~np.isnan(between.points[one])
        joints = np.nan_to_num(as_joints(between.points[one]))
        source = evidence.people[[sources[one]]]
        person = People.of(between.boxes[one], joints, source.visibility * known, tracks=source.tracks)
        reason = because(f"Somebody seems to be missing {_place(evidence, frame, person)}", grounds, one)
        yield evidence.frame_finding(frame, Kind.MISSED_PERSON, reason, 4 + seen[one], _with(evidence, frame, person))
    # An annotator who began from this proposal has seen this person, and deleted them.
    alone = (scores > _SURE_SCORE) & ~frames.assisted[evidence.proposed.frames[strangers]]
    alone[both.second] = False
    for stranger, score in zip(strangers[alone], scores[alone], strict=True):
        frame = evidence.proposed.frames[stranger]
        person = frames.proposed[[stranger]].as_draft(*frames.sizes[frame])
        reason = (
            f"Somebody seems to be missing {_place(evidence, frame, person)}: the model is {score:.0%} sure of them."
        )
        fix = None if frames.blind[frame] else _with(evidence, frame, person)
        yield evidence.frame_finding(frame, Kind.MISSED_PERSON, reason, 12 * (score - _SURE_SCORE), fix)


def _passing_through(evidence: Evidence) -> tuple[Bodies, Rows]:
    """Those who are in the frames on both sides of a frame, placed halfway; and their rows in the earlier one."""
    own = evidence.labelled
    pairs = pair_up(own, own, *evidence.adjacent).matched()
    pairs = pairs.take(evidence.timed.all(axis=0)[pairs.link] | (pairs.likeness >= STEADY))
    earlier, later = own.take(pairs.first), own.take(pairs.second)
    return Bodies(pairs.link, (earlier.boxes + later.boxes) / 2, (earlier.points + later.points) / 2), pairs.first


def _unlabelled(evidence: Evidence, candidates: Bodies, pairs: Pairs) -> Mask:
    """Which candidates no label accounts for, be it as a person, a box alone or a crowd."""
    in_region = (pairs.inside > 0.5) & (evidence.people.crowd[pairs.second] | (pairs.overlap > 0.25))
    covered = (pairs.likeness > 0.6) | (pairs.overlap > 0.6) | (in_region & ~evidence.people.posed[pairs.second])
    return ~np.isin(np.arange(len(candidates.frames)), [*pairs.first[covered], *pairs.matched().first])


def _with(evidence: Evidence, frame: int, person: People) -> People:
    return People.joined([evidence.label(frame), person])


def _place(evidence: Evidence, frame: int, person: People) -> str:
    across = person.boxes[0, ::2].mean() / evidence.frames.sizes[frame, 0]
    return "on the left" if across < 1 / 3 else "in the middle" if across < 2 / 3 else "on the right"
