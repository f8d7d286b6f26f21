"""What an annotator is shown of a frame, and what becomes of their edits.

Whatever is handed out here is noted as seen by them, whether or not it reaches their screen.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

from thermdata.curate.audit import Finding, Kind, audit_frames
from thermdata.curate.effort import count_drags, is_untouched
from thermdata.pose import People
from thermdata.store import (
    LABELLED,
    Action,
    Aid,
    Edit,
    Effort,
    Frame,
    Mode,
    Origin,
    Outcome,
    Project,
    Proposal,
    Provenance,
    Revision,
    State,
)
from thermdata.store.labels import Outline
from thermdata.support.errors import ThermdataError

_FROM_GEOMETRY = (Kind.BOX_MISSES_JOINTS, Kind.DUPLICATE_PERSON)
_NOTED_AT_A_TIME = 200
"""Frames. Annotators' saves wait meanwhile."""


@dataclass(frozen=True)
class FrameView:
    """A frame as one annotator may see it."""

    frame: Frame
    blind: bool
    revision: Revision | None
    """The revision that their next edit builds on."""
    proposal: Proposal | None
    """The proposal that the label began, or will begin, from."""
    locked: bool = False
    """It has a label that a blind queue neither shows nor asks to replace, so an edit would count for nothing."""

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


@dataclass(frozen=True)
class Standing:
    """How far a frame has got, as one annotator may know it."""

    state: State
    state_if_included: State
    author: str | None
    """Who last changed the label or its state."""
    accepted: Revision | None
    accepted_by: str | None
    sent_back: Revision | None
    """The review that last sent it back, until one approves it."""


def open_frame(project: Project, frame_id: int, *, annotator: str, blind: bool = False) -> FrameView:
    """A frame that is hidden from the annotator is blind, however it is reached.

    So is every frame in a `blind` queue, but for their own label once it has been reviewed, which they may have to fix.
    """
    frame = project.frames[frame_id]
    head = project.labels[frame.head_id] if frame.head_id else None
    hidden = project.blindness.hides(frame.id, annotator)
    if hidden or blind:
        own = project.labels.latest_blind(frame.id, annotator)
        moved_on = head is not None and (own is None or own.id != head.id)
        if hidden or not (moved_on and project.labels.has_counted_blind(frame.id, annotator)):
            locked = moved_on and not hidden and _own_state(_own(project, frame.id, annotator)) is State.UNLABELLED
            return FrameView(frame, True, own, None, locked)
    proposal_id = head.proposal_id if head else _offered(project, frame, annotator)
    proposal = project.proposals[proposal_id] if proposal_id else None
    _note_labels(project, frame.id, annotator, [head] if head else [])
    project.blindness.note(frame.id, annotator, [Aid(Origin.MODEL, proposal.model_id)] if proposal else [])
    return FrameView(frame, False, head, proposal)


def outlines(project: Project, view: FrameView, *, annotator: str) -> list[Outline]:
    """Of the frame's revisions, oldest first; on a blind view, only of the annotator's own blind ones."""
    return _own(project, view.frame.id, annotator) if view.blind else project.labels.outlines(view.frame.id)


def history(
    project: Project, view: FrameView, *, annotator: str, only: Collection[int] | None = None
) -> list[Revision]:
    """Those revisions in full, or the ones among them with these ids."""
    ids = [one.id for one in outlines(project, view, annotator=annotator) if only is None or one.id in only]
    revisions = [project.labels[revision_id] for revision_id in ids]
    if not view.blind:
        _note_labels(project, view.frame.id, annotator, revisions)
    return revisions


def standing(project: Project, view: FrameView, *, annotator: str) -> Standing:
    """On a frame that they label blind, how far others have got with it is not their state."""
    frame, labels = view.frame, project.labels
    if view.blind and not view.locked:
        revisions = [r for r in _own(project, frame.id, annotator) if r.outcome is not Outcome.CONFLICT]
        included, accepted = _own_state(revisions), _last(revisions, Action.ACCEPT)
    else:
        revisions = [] if view.locked else [r for r in labels.outlines(frame.id) if r.outcome is Outcome.APPLIED]
        included = labels.state_if_included(frame.id)
        accepted = next((r for r in revisions if r.id == frame.accepted_id), None)
    # To settle a conflict in favour of somebody's version leaves it theirs.
    authors = (
        now.author
        for now, before in zip_longest(revisions[::-1], revisions[-2::-1])
        if not before or now.action is not Action.EDIT or labels[now.id].people != labels[before.id].people
    )
    accepting = _last(revisions, Action.ACCEPT, Action.APPROVE)
    review = _last(revisions, Action.SEND_BACK, Action.APPROVE)
    return Standing(
        state=State.EXCLUDED if frame.state is State.EXCLUDED else included,
        state_if_included=included,
        author=next(authors, None) if view.revision else None,
        accepted=labels[accepted.id] if accepted else None,
        accepted_by=accepting.author if accepting else None,
        sent_back=labels[review.id] if review and review.action is Action.SEND_BACK else None,
    )


def hidden_states(project: Project, frame_ids: Collection[int], *, annotator: str) -> dict[int, State]:
    """For those of the frames that are hidden from the annotator, how far they have got with each themselves."""
    hidden = project.blindness.waiting(annotator).intersection(frame_ids)
    return {frame_id: _own_state(_own(project, frame_id, annotator)) for frame_id in hidden}


def findings(project: Project, view: FrameView, *, annotator: str) -> tuple[list[Finding], int | None]:
    """The audit's findings on the frame, and the model whose proposal it compared the label with."""
    frame = view.frame
    if view.blind or frame.state not in LABELLED:
        return [], None
    found = audit_frames(project, [frame], hidden=project.blindness.waiting(annotator))
    proposer = project.series.witness(frame.id) if found else None
    if any(finding.kind not in _FROM_GEOMETRY for finding in found):
        project.blindness.note(frame.id, annotator, [Aid(Origin.MODEL if proposer else Origin.PROPAGATED, proposer)])
    return found, proposer


def note_overlays(project: Project, frames: Iterable[Frame], viewer: str, model_ids: Collection[int] = ()) -> None:
    """Note that somebody sees frames outside the editor, with their labels and these models' people, or proposals."""
    hidden = project.blindness.waiting()
    shown = (frame for frame in frames if frame.id not in hidden)
    while some := list(islice(shown, _NOTED_AT_A_TIME)):
        with project.transaction():
            for frame in some:
                _note_overlay(project, frame, viewer, model_ids)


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


def _offered(project: Project, frame: Frame, annotator: str) -> int | None:
    """The frame's proposal. To be shown a carried one is to see the labels that it came from."""
    if (proposal_id := project.blindness.offered(frame, annotator)) and proposal_id == frame.carried_id:
        for source, author in project.blindness.carried_from(frame).items():
            project.blindness.note(source, annotator, [Aid(Origin.MANUAL)] * (author != annotator))
    return proposal_id


def _note_labels(project: Project, frame_id: int, viewer: str, labels: Sequence[Revision]) -> None:
    others = [Aid(Origin.MANUAL) for label in labels if label.author != viewer]
    project.blindness.note(frame_id, viewer, set(others).union(*project.labels.aids([label.id for label in labels])))


def _note_overlay(project: Project, frame: Frame, viewer: str, model_ids: Collection[int]) -> None:
    if frame.accepted_id and frame.state in LABELLED:
        _note_labels(project, frame.id, viewer, [project.labels[frame.accepted_id]])
        models = [one for one in model_ids if project.scores.predictions(one, frame.id) is not None]
    else:
        models = [project.proposals[frame.proposal_id].model_id] if frame.proposal_id else []
    project.blindness.note(frame.id, viewer, [Aid(Origin.MODEL, model_id) for model_id in models])


def _own(project: Project, frame_id: int, annotator: str) -> list[Outline]:
    revisions = project.labels.outlines(frame_id)
    return [r for r in revisions if r.mode is Mode.BLIND and r.author == annotator and r.action is not Action.AMEND]


def _own_state(own: Sequence[Outline]) -> State:
    actions = {revision.action for revision in own if revision.outcome is not Outcome.CONFLICT}
    return State.DONE if Action.ACCEPT in actions else State.DRAFT if Action.EDIT in actions else State.UNLABELLED


def _last(revisions: Sequence[Outline], *actions: Action) -> Outline | None:
    return next((revision for revision in reversed(revisions) if revision.action in actions), None)
