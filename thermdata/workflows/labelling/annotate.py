"""What an annotator is shown of a frame, and what becomes of their edits."""

from collections.abc import Sequence
from dataclasses import dataclass

from thermdata.curate.effort import count_drags, is_untouched
from thermdata.pose import People
from thermdata.store import Edit, Effort, Frame, Mode, Project, Proposal, Provenance, Revision, State
from thermdata.support.errors import ThermdataError


@dataclass(frozen=True)
class FrameView:
    """A frame as one annotator may see it."""

    frame: Frame
    blind: bool
    revision: Revision | None
    """The revision that their next edit builds on."""
    proposal: Proposal | None
    """The proposal that the label began, or will begin, from."""

    @property
    def proposed(self) -> People | None:
        return self.proposal.draft(self.frame) if self.proposal else None

    @property
    def people(self) -> People:
        return self.revision.people if self.revision else self.proposed or People.of()

    @property
    def provenance(self) -> Sequence[Provenance]:
        source = self.revision or self.proposal
        return source.provenance if source else ()


def open_frame(project: Project, frame_id: int, *, annotator: str, blind: bool = False) -> FrameView:
    """A frame of the blind test sample stays blind until it is done, however it is reached."""
    frame = project.frames[frame_id]
    if blind or (frame.blind and frame.state in (State.UNLABELLED, State.DRAFT)):
        return FrameView(frame, True, project.labels.latest_blind(frame.id, annotator), None)
    head = project.labels[frame.head_id] if frame.head_id else None
    proposal_id = head.proposal_id if head else frame.carried_id or frame.proposal_id
    return FrameView(frame, False, head, project.proposals[proposal_id] if proposal_id else None)


def history(project: Project, view: FrameView, *, annotator: str) -> list[Revision]:
    """The frame's revisions, oldest first; on a blind view, only the annotator's own blind ones."""
    revisions = project.labels.history(view.frame.id)
    return [r for r in revisions if not view.blind or (r.mode is Mode.BLIND and r.author == annotator)]


def save(project: Project, edit: Edit) -> Revision:
    """Store an edit, with the effort that it took."""
    if unknown := {person.model_id for person in edit.provenance} - {None, *(m.id for m in project.models.all())}:
        raise ThermdataError(f"This project has no model {unknown.pop()}.")
    if edit.proposal_id is None:
        return project.labels.save(edit)
    frame, proposal = project.frames[edit.frame_id], project.proposals[edit.proposal_id]
    if proposal.frame_id != frame.id:
        raise ThermdataError(f"Proposal {proposal.id} isn't one of frame {frame.id}.")
    pair = edit.people, proposal.draft(frame)
    return project.labels.save(edit, Effort(count_drags(*pair), is_untouched(*pair)))
