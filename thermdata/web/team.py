"""The editor's messages about working with others: stretches, sent-back frames and dismissed findings."""

from typing import Annotated, Any

from pydantic import Field, FiniteFloat

from thermdata.curate.audit import Kind
from thermdata.pose.people import MAX_PEOPLE
from thermdata.pose.skeleton import JOINT_COUNT
from thermdata.store import Project, Queue
from thermdata.store.dismissals import Dismissal
from thermdata.web.messages import Change, Claim, Id, Person, to_people


class Dismiss(Change):
    frame: Id
    people: Annotated[list[Person], Field(max_length=MAX_PEOPLE)]
    """The label that the annotator judged."""
    kind: Kind
    joints: Annotated[tuple[Annotated[int, Field(ge=0, lt=JOINT_COUNT)], ...], Field(max_length=JOINT_COUNT)]
    box: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    dismissed: bool = True


def dismiss(project: Project, sent: Dismiss) -> None:
    dismissal = Dismissal(sent.kind, sent.joints, sent.box, sent.annotator)
    project.dismissals.set(project.frames[sent.frame].id, to_people(sent.people), dismissal, dismissed=sent.dismissed)


def news(project: Project, queue: Queue, asked: Claim) -> dict[str, Any]:
    """What each heartbeat tells of the others: where their stretches begin, and what they have sent back."""
    returns, who = project.returns.to(asked.annotator), {"annotator": asked.annotator, "holder": asked.holder}
    latest = None
    if returns:
        last, frame = returns[-1], project.frames[returns[-1].frame_id]
        latest = {"revision": last.revision_id, "author": last.reviewer, "note": last.note}
        latest["frame"] = {name: getattr(frame, name) for name in ("id", "source", "index", "timestamp")}
    return {
        "borders": project.queues.borders(queue, asked.keep[0], **who) if asked.keep else [],
        "returned": latest and latest | {"frames": [one.frame_id for one in returns]},
    }
