"""The JSON that passes between the editor and the server."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, FiniteFloat, StringConstraints, model_validator

from thermdata.curate.audit import Finding
from thermdata.pose import NO_TRACK, People
from thermdata.pose.people import MAX_PEOPLE
from thermdata.pose.skeleton import ABSENT, JOINT_COUNT, JOINTS, LIMBS, MIRROR, PARTS, VISIBLE
from thermdata.pose.validity import FARTHEST, SMALLEST_SIDE
from thermdata.store import Action, Origin, Outcome, Provenance, Queue, Revision
from thermdata.workflows.labelling.annotate import FrameView, Standing

Id = Annotated[int, Field(ge=0, lt=2**63)]
Word = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
Joint = tuple[FiniteFloat, FiniteFloat, Annotated[int, Field(ge=ABSENT, le=VISIBLE)]]

SKELETON = {"joints": JOINTS, "limbs": LIMBS, "mirror": MIRROR, "parts": PARTS}
LIMITS = {"smallest_side": SMALLEST_SIDE, "farthest": FARTHEST, "people": MAX_PEOPLE}


class Person(BaseModel):
    box: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    joints: Annotated[list[Joint], Field(min_length=JOINT_COUNT, max_length=JOINT_COUNT)]
    crowd: bool = False
    track: Annotated[int, Field(ge=NO_TRACK, lt=2**63)] = NO_TRACK
    origin: Origin = Origin.UNKNOWN
    model: Id | None = None
    touched: frozenset[Annotated[int, Field(ge=0, lt=JOINT_COUNT)]] = frozenset()
    accepted: bool = False

    @property
    def provenance(self) -> Provenance:
        return Provenance(self.origin, self.model, tuple(sorted(self.touched)), self.accepted)

    @model_validator(mode="after")
    def _box_is_upright(self) -> Self:
        if self.box[2] < self.box[0] or self.box[3] < self.box[1]:
            raise ValueError("a box is left, top, right, bottom")
        return self


class Who(BaseModel):
    annotator: Word
    project: str | None = None
    """Named so that another project on the same port can refuse."""


class Look(Who):
    id: Id
    blind: bool = False


class Since(Who):
    id: Id
    changed: Id = 0


class Change(Who):
    """Whatever writes to the project has to name it."""

    project: str


class Save(Change):
    key: Word
    base: Word | None
    frame: Id
    action: Literal[Action.EDIT, Action.ACCEPT, Action.APPROVE, Action.SEND_BACK, Action.EXCLUDE, Action.INCLUDE]
    people: Annotated[list[Person], Field(max_length=MAX_PEOPLE)]
    proposal: Id | None = None
    track_change: Id | None = None
    """The last change to a track that the editor had seen in this frame."""
    blind: bool = False
    seconds: Annotated[FiniteFloat, Field(ge=0, le=1e6)] = 0
    note: Annotated[str, Field(max_length=10_000)] = ""


class Search(Change):
    frame: Id
    place: tuple[FiniteFloat, FiniteFloat] | tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    """A point or a box."""
    others: Annotated[list[Person], Field(max_length=MAX_PEOPLE)] = []
    """Whom the frame has already."""
    blind: bool = False


class Tagging(Change):
    first: Id
    last: Id
    activity: Word | None


class Claim(Change):
    queue: str
    holder: Word
    keep: Annotated[list[Id], Field(max_length=200)] = []
    after: Id | None = None
    count: Annotated[int, Field(ge=0, le=50)] = 0
    seen: Annotated[dict[Id, Id], Field(max_length=50)] = {}
    """The frames to watch, each with the `changed` of the editor's copy, or 0 if it has none."""


class Switch(Change):
    on: bool


class Release(Change):
    holder: Word


def to_people(persons: list[Person]) -> People:
    return People.of(
        [person.box for person in persons],
        [[joint[:2] for joint in person.joints] for person in persons],
        [[joint[2] for joint in person.joints] for person in persons],
        crowd=[person.crowd for person in persons],
        tracks=[person.track for person in persons],
    )


def people_json(people: People, provenance: Sequence[Provenance] = ()) -> list[dict[str, Any]]:
    columns = (people.boxes, people.joints, people.visibility, people.crowd, people.tracks)
    return [
        {"box": box, "joints": [[*xy, v] for xy, v in zip(joints, flags, strict=True)], "crowd": crowd, "track": track}
        | {"origin": origin, "model": model, "touched": touched, "accepted": accepted}
        for box, joints, flags, crowd, track, (origin, model, touched, accepted) in zip(
            *(column.tolist() for column in columns), provenance or [Provenance()] * len(people), strict=True
        )
    ]


def queue_json(queue: Queue, left: int) -> dict[str, Any]:
    plain = {name: getattr(queue, name) for name in ("id", "name", "purpose", "blind")}
    return {**plain, "chosen": queue.stored_id is not None, "left": left}


def finding_json(finding: Finding, label: Revision, proposer: int | None) -> dict[str, Any]:
    """A fix as the change to one person, so that the editor can make it after other edits.

    A person whom the fix adds is the proposer's, or else from the neighbouring frames.
    """
    before, fix = people_json(label.people, label.provenance), finding.fix or People.of()
    added = Provenance(Origin.MODEL if proposer else Origin.PROPAGATED, proposer)
    kept = added if finding.person is None else label.provenance[finding.person]
    unchanged = people_json(label.people, [kept] * len(before))
    changed = [person for person in people_json(fix, [kept] * len(fix)) if person not in unchanged]
    return {
        **{name: getattr(finding, name) for name in ("kind", "reason", "joints", "box")},
        "before": None if finding.person is None else before[finding.person],
        "after": changed[0] if changed else None,
        "fixable": finding.fix is not None,
    }


def revision_json(revision: Revision) -> dict[str, Any]:
    plain = ("key", "base", "action", "author", "mode", "created", "note", "outcome", "state")
    return {
        **{name: getattr(revision, name) for name in plain},
        "people": people_json(revision.people, revision.provenance),
    }


def standing_json(standing: Standing) -> dict[str, Any]:
    accepted, returned = standing.accepted, standing.sent_back
    return {
        **{name: getattr(standing, name) for name in ("state", "state_if_included", "author", "accepted_by")},
        "accepted": accepted and people_json(accepted.people, accepted.provenance),
        "second_opinion": accepted is not None and accepted.outcome is Outcome.SECOND_OPINION,
        "sent_back": returned and {"author": returned.author, "note": returned.note},
    }


def view_json(view: FrameView) -> dict[str, Any]:
    plain = ("id", "recording_id", "recording", "source", "index", "timestamp", "width", "height", "image", "changed")
    return {
        **{name: getattr(view.frame, name) for name in plain},
        "blind": view.blind,
        "base": view.revision and view.revision.key,
        "locked": view.locked,
        "aided": bool(view.revision and view.revision.aids),
        "people": people_json(view.people, view.provenance),
        "proposal": view.proposal
        and {
            "id": view.proposal.id,
            "people": people_json(view.proposed or People.of(), view.proposal.provenance),
            "confidence": view.proposal.predictions.confidence.round(3).tolist(),
        },
    }
