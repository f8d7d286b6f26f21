"""The filmstrip's stretch of frames, and one person's poses through it as the keyframes fill them in."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice, pairwise

import numpy as np

from thermdata.media.changes import grey
from thermdata.pose import NO_TRACK, Floats, People, Predictions
from thermdata.pose.assignment import assign
from thermdata.pose.matching import likeness
from thermdata.pose.skeleton import JOINT_COUNT, MIRROR
from thermdata.propose.flow import follow
from thermdata.propose.fusion import same_sides, swapped
from thermdata.propose.keyframes import Follow, Moment, benefit, fill
from thermdata.propose.views import Pixels
from thermdata.store import LABELLED, Aid, Frame, Origin, Project, Provenance, State
from thermdata.store.track_changes import Verb
from thermdata.support.errors import ThermdataError
from thermdata.workflows.footage.sources import segments
from thermdata.workflows.labelling import annotate

MOST_FRAMES = 24
"""On one screen."""

_BEYOND = 3
"""The frames on each side of the screen that count too."""
_FARTHEST = 2000
"""How far a stretch reaches for frames that aren't excluded or repeats."""
_SAME_PERSON = 0.25
_UNCONFIRMED = 0.3
"""The confidence of a proposed person whom the latest model doesn't see."""
_MOST_PIXELS = 100_000_000
"""Of the footage between the kept frames, which is held in memory. Above this, fewer of those frames are used."""


@dataclass(frozen=True)
class Shown:
    """A frame as the annotator has it, which may be ahead of the store."""

    frame_id: int
    people: People
    provenance: Sequence[Provenance]
    proposal_id: int | None
    done: bool


@dataclass(frozen=True)
class Pose:
    """The person in one frame."""

    person: People
    provenance: Provenance
    row: int | None
    """Which of the frame's people they are, if it has them yet."""
    keyframe: bool
    doubt: Floats
    benefit: float
    """How much a correction here would help."""


@dataclass(frozen=True)
class _Candidate:
    """Somebody in a frame who may be the person."""

    pose: People | Predictions
    moment: Moment
    row: int | None = None

    @property
    def track(self) -> int:
        return int(self.pose.tracks[0])


def stretch(project: Project, frame_id: int, count: int) -> list[Frame]:
    """Up to `count` frames from this one on, or before it if negative, in order, less those not to be labelled."""
    frame = project.frames[frame_id]
    if count < 0:
        return list(islice(_onward(project, frame, -1), -count))[::-1]
    return list(islice(_onward(project, replace(frame, position=frame.position - 1), 1), count))


def withheld(project: Project, frames: Sequence[Frame], annotator: str) -> dict[int, str]:
    """Why the filmstrip neither shows nor changes each of these frames, for those where it doesn't."""
    ids, reasons = [frame.id for frame in frames], {}
    holders, labellers = project.queues.holders(ids), project.queues.labellers(ids)
    for frame in frames:
        if project.blindness.hides(frame.id, annotator):
            reasons[frame.id] = "To be labelled blind"
        elif holders.get(frame.id, annotator) != annotator:
            reasons[frame.id] = f"{holders[frame.id]} has it open"
        elif frame.id not in holders and labellers.get(frame.id, annotator) != annotator:
            reasons[frame.id] = f"In {labellers[frame.id]}'s stretch"
        elif frame.state is State.SENT_BACK:
            reasons[frame.id] = "Sent back, with a note"
        elif frame.accepted_id:
            view = annotate.FrameView(frame, False, None, None)
            if (author := annotate.standing(project, view, annotator=annotator).accepted_by) != annotator:
                reasons[frame.id] = f"Accepted by {author}"
    return reasons


def fill_person(
    project: Project,
    shown: Sequence[Shown],
    seed: tuple[int, int],
    *,
    annotator: str,
    absent: Collection[int] = (),
) -> dict[int, Pose]:
    """One person's pose in each of the shown frames that has them. No label is stored.

    `seed` is a frame's id and the person's row there, and `absent` the frames that they were taken out of.
    """
    given = {one.frame_id: one for one in shown}
    frames = _with_surroundings(project, list(given))
    if seed[0] not in given or seed[1] >= len(given[seed[0]].people):
        raise ThermdataError("The person to follow isn't in these frames.")
    views = [_view(project, frame, given.get(frame.id), annotator) for frame in frames]
    everyone = [_candidates(project, frame, view) if view else [] for frame, view in zip(frames, views, strict=True)]
    start = next(place for place, frame in enumerate(frames) if frame.id == seed[0])
    if not everyone[start]:
        raise ThermdataError("A blind frame is labelled without the model.")
    found = _identify(everyone, start, everyone[start][seed[1]])
    moments = []
    for frame, view, one in zip(frames, views, found, strict=True):
        moment = one.moment if one else Moment((frame.width, frame.height), gone=bool(view and view.done))
        moments.append(replace(moment, gone=True) if frame.id in absent and not moment.keyframe else moment)
    filled = fill(moments, _by_flow(project, frames))
    gains = benefit(filled, [moment.keyframe is not None for moment in moments])
    tracks = [(f.position, one.track) for f, one in zip(frames, found, strict=True) if one and one.row is not None]
    poses = {}
    for frame, view, one, moment, pose, gain in zip(frames, views, found, moments, filled, gains, strict=True):
        if frame.id in given and view and pose:
            row = one.row if one else None
            if moment.keyframe and row is not None:
                poses[frame.id] = Pose(pose.person, view.provenance[row], row, True, pose.doubt, 0)
                continue
            model_id = project.proposals[frame.proposal_id].model_id if frame.proposal_id else None
            project.blindness.note(frame.id, annotator, [Aid(Origin.PROPAGATED, model_id)])
            _, track = min((abs(frame.position - position), track) for position, track in tracks)
            person = replace(pose.person, tracks=np.array([track]))
            poses[frame.id] = Pose(person, Provenance(Origin.PROPAGATED, model_id), row, False, pose.doubt, gain)
    return poses


def _onward(project: Project, frame: Frame, direction: int) -> Iterator[Frame]:
    for _ in range(0, _FARTHEST, MOST_FRAMES):
        if not (beside := project.frames.beside(frame, direction * MOST_FRAMES)):
            return
        for frame in beside:
            if frame.state is not State.EXCLUDED and not (frame.repeat and frame.state is State.UNLABELLED):
                yield frame


def _with_surroundings(project: Project, frame_ids: Sequence[int]) -> list[Frame]:
    """These frames, those between them, and a few on each side."""
    given = sorted((project.frames[one] for one in frame_ids), key=lambda frame: frame.position)
    if len({frame.recording_id for frame in given}) != 1:
        raise ThermdataError("A person is followed through the frames of one recording.")
    later = stretch(project, given[0].id, MOST_FRAMES + _BEYOND)
    within = sum(frame.position <= given[-1].position for frame in later)
    frames = {
        frame.id: frame for frame in (*stretch(project, given[0].id, -_BEYOND), *later[: within + _BEYOND], *given)
    }
    return sorted(frames.values(), key=lambda frame: frame.position)


def _view(project: Project, frame: Frame, given: Shown | None, annotator: str) -> Shown | None:
    """None for a frame that is blind for the annotator, of which only the pixels may be used."""
    if project.blindness.hides(frame.id, annotator):
        return None
    if given:
        if given.proposal_id and project.proposals[given.proposal_id].frame_id != frame.id:
            raise ThermdataError(f"Proposal {given.proposal_id} isn't one of frame {frame.id}.")
        return given
    view = annotate.open_frame(project, frame.id, annotator=annotator)
    proposal_id = view.proposal.id if view.proposal else None
    return Shown(frame.id, view.people, view.provenance, proposal_id, frame.state in LABELLED)


def _candidates(project: Project, frame: Frame, view: Shown) -> list[_Candidate]:
    """The frame's people in their order, then those who were deleted, then those whom only the latest model sees."""
    size, people = (frame.width, frame.height), view.people
    began = project.proposals[view.proposal_id].draft(frame) if view.proposal_id else People.of()
    latest = project.proposals[frame.proposal_id].predictions if frame.proposal_id else Predictions.of()
    proposed, opinions = (dict(zip(*assign(likeness(people, x), _SAME_PERSON), strict=True)) for x in (began, latest))
    changes = [made.change for made in project.tracks.history(frame.id) if not made.undone]
    found = []
    for row, made in enumerate(view.provenance):
        person, predicted = people[[row]], latest[[opinions[row]]] if row in opinions else None
        guess = predicted or Predictions.of(person.boxes, person.joints, _UNCONFIRMED * person.labelled)
        as_proposed = row in proposed and replace(began[[proposed[row]]], tracks=person.tracks) == person
        ranged = [one for one in changes if one.track == person.tracks[0] and one.verb in (Verb.SWAP, Verb.FLAG)]
        if ranged and not (view.done or made.accepted) and row in proposed and _unmoved(person, began[[proposed[row]]]):
            # A change to a range says nothing of where the joints are, so it makes no keyframe.
            flags = {one.joint: int(person.visibility[0, one.joint]) for one in ranged if one.verb is Verb.FLAG}
            if any(one.verb is Verb.SWAP for one in ranged):
                guess = swapped(guess, same_sides(guess.joints, person.joints, person.areas) < 0)
            moment = Moment(size, predicted=guess, flags=flags)
        elif view.done or made.accepted or not as_proposed:
            touched = np.isin(np.arange(JOINT_COUNT), made.touched) | (made.origin is Origin.IMPORTED)
            added = row not in proposed and not (made.accepted and made.origin is Origin.PROPAGATED)
            moment = Moment(size, person, touched, predicted, added=added)
        else:
            moment = Moment(size, predicted=guess)
        found.append(_Candidate(person, moment, row))
    deleted = began[np.delete(np.arange(len(began)), list(proposed.values()))]
    found += [_Candidate(deleted[[row]], Moment(size, gone=True)) for row in range(len(deleted))]
    unclaimed = latest[np.delete(np.arange(len(latest)), list(opinions.values()))]
    new = unclaimed[likeness(unclaimed, deleted).max(axis=1, initial=0) < _SAME_PERSON]
    return found + [
        _Candidate(new[[row]], Moment(size, predicted=new[[row]], gone=view.done)) for row in range(len(new))
    ]


def _unmoved(person: People, proposed: People) -> bool:
    """Whether the box and the joints are where they were proposed, whichever side is now the left."""
    same = [(person.joints == joints).all(axis=2) for joints in (proposed.joints, proposed.joints.take(MIRROR, axis=1))]
    return bool((person.boxes == proposed.boxes).all() and np.any([*same, ~person.labelled], axis=0).all())


def _identify(everyone: Sequence[Sequence[_Candidate]], start: int, seed: _Candidate) -> list[_Candidate | None]:
    """The person in each frame: by their track, and where that breaks off, whoever is most like them.

    Nobody is taken for them whose track shares a frame with theirs.
    """
    together = [{one.track for one in some if one.row is not None} - {NO_TRACK} for some in everyone]
    found: list[_Candidate | None] = [None] * len(everyone)
    found[start], own = seed, {seed.track} - {NO_TRACK}
    for side in (range(start + 1, len(everyone)), range(start - 1, -1, -1)):
        last = seed
        for place in side:
            others = set().union(*(tracks for tracks in together if tracks & own)) - own
            fits = [
                (one.track in own and one.row is not None, float(likeness(last.pose, one.pose)[0, 0]), one)
                for one in everyone[place]
                if one.track not in others
            ]
            if fits and ((best := max(fits, key=lambda fit: fit[:2]))[0] or best[1] >= _SAME_PERSON):
                found[place] = last = best[2]
                own |= {last.track} - {NO_TRACK}
    return found


def _by_flow(project: Project, frames: Sequence[Frame]) -> Follow:
    footage = _footage(project, tuple((frame.id, frame.image) for frame in frames))

    def moved(person: Predictions, start: int, end: int) -> Predictions | None:
        images, known = footage[min(start, end)]
        # A drag leaves most steps as they were, or nearly so.
        key = end, (person.joints // 2).tobytes(), person.confidence.tobytes(), (person.boxes // 8).tobytes()
        if images and key not in known:
            known[key] = person, follow(person, images if start < end else images[::-1])
        if not images:
            return None
        before, after = known[key]
        return replace(
            after, boxes=after.boxes + person.boxes - before.boxes, joints=after.joints + person.joints - before.joints
        )

    return moved


@lru_cache(3)
def _footage(
    project: Project, frames: tuple[tuple[int, str], ...]
) -> list[tuple[list[Pixels], dict[object, tuple[Predictions, Predictions]]]]:
    """For each step between these frames: its images, or none across a cut; and a store for its flow."""
    steps: list[list[Pixels]] = []
    kept = list(project.frames.each([frame_id for frame_id, _ in frames]))
    runs = np.split(
        np.arange(len(kept)), [n for n, (a, b) in enumerate(pairwise(kept), 1) if b.position > a.position + 1]
    )
    most = max(_MOST_PIXELS // (len(kept) * kept[0].width * kept[0].height), 1)
    for run in runs:
        for segment in segments(project, kept[run[0]], kept[run[-1]]):
            images = segment.images if segment.unbroken else []
            if len(images) > most + 1:
                images = [images[n] for n in np.linspace(0, len(images) - 1, most + 1).round().astype(int)]
            steps.append(list(map(grey, images)))
    return [(images, {}) for images in steps[1:]]
