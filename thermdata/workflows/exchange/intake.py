"""An import's entries onto their frames, each as a label or a proposal, with what is known of its origins."""

import getpass
import hashlib
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from textwrap import shorten

from thermdata.formats import LabelledImage
from thermdata.formats.origins import IMPORTED, Origins, began_from, is_same, table_of
from thermdata.pose import People, Predictions
from thermdata.pose.validity import mended
from thermdata.store import Action, Edit, Frame, Mode, Outcome, Project, Proposal, Purpose, Revision, State
from thermdata.support.names import readable
from thermdata.support.words import frame_name
from thermdata.workflows.exchange.origins import OriginReader, OriginWriter

QUEUE = "Imported drafts to check"
_LONGEST_NOTE = 600


@dataclass(frozen=True)
class Doubtful:
    """A frame whose entries had a fault."""

    frame_id: int
    name: str
    reasons: list[str]
    waiting: bool
    """Whether it is a draft in the queue. Otherwise it has somebody's work, and the draft is in its history."""

    def __str__(self) -> str:
        return f"{self.name}: {' '.join(self.reasons)}"


class Intake:
    """Counts what becomes of the entries, under the names that `Imported` explains."""

    def __init__(self, project: Project, file: str, overrule: bool) -> None:
        self._project, self._file, self._overrule = project, file, overrule
        self._author, self._reader = getpass.getuser(), OriginReader(project)
        self._proposals: dict[int | None, list[tuple[int, Predictions]]] = defaultdict(list)
        """By model; None where the file names none."""
        self.labelled = self.people = self.proposed = self.unchanged = self.kept = 0
        self.doubtful: list[Doubtful] = []

    def add(self, frame: Frame, entry: LabelledImage) -> None:
        if entry.doubts and (entry.people is not None or entry.predictions is not None):
            self._add_draft(frame, entry)
            return
        if entry.people is not None:
            self._add_label(frame, entry, entry.people)
        if entry.predictions is not None:
            self._add_proposal(frame, entry, entry.predictions)

    def store_proposals(self) -> None:
        for model_id, found in self._proposals.items():
            digest = hashlib.sha256(b"".join(predictions.joints.tobytes() for _, predictions in found)).hexdigest()
            self._project.proposals.add(
                model_id or self._project.models.register(self._file, digest, None).id,
                [(frame_id, predictions.confident()) for frame_id, predictions in found],
            )

    def queue_drafts(self) -> None:
        """All imports share one queue, so a second export of the same work makes no second one."""
        if waiting := [one.frame_id for one in self.doubtful if one.waiting]:
            self._project.queues.extend(QUEUE, waiting, Purpose.LABEL)

    def _add_draft(self, frame: Frame, entry: LabelledImage) -> None:
        """Store what could be saved, once, and never in the place of an accepted label."""
        labels, reasons = self._project.labels, list(dict.fromkeys(map(readable, entry.doubts)))
        people, origins = entry.people, entry.origins
        if people is None:
            assert entry.predictions is not None
            people, _ = mended(
                entry.predictions.confident().as_draft(frame.width, frame.height), frame.width, frame.height
            )
            origins = origins or replace(Origins.of_proposal(len(people), {}), written=table_of(people))
        origins = origins or self._traced(frame, people)[0]
        edit = self._edit(frame, people, origins and origins.updated(people))
        note = f"{shorten(' '.join(reasons), _LONGEST_NOTE, placeholder=' …')} From {self._file}."
        edit = replace(edit, action=Action.EDIT, note=note, base=None if frame.accepted_id else edit.base)
        applies = frame.head_id is None or edit.base is not None
        same = [one for one in labels.history(frame.id) if _is_doubtful(one) and is_same(one.people, people)]
        if not any(one.outcome is Outcome.APPLIED or not applies for one in same):
            labels.save(edit)
        waiting = frame.state is not State.EXCLUDED and labels.doubt(frame.id) is not None
        self.doubtful.append(Doubtful(frame.id, frame_name(frame), reasons, waiting))

    def _traced(self, frame: Frame, people: People) -> tuple[Origins | None, list[People]]:
        """The origins of people who began from the frame's own proposals, and those proposals as drafts.

        Some tools drop the record, and the scores with it. The joints still give a proposal away.
        """
        drafts = [(proposal, proposal.draft(frame)) for proposal in self._earlier(frame)]
        if not (drafts := [(proposal, draft) for proposal, draft in drafts if began_from(people, draft)]):
            return None, []
        origins = replace(self._writer.of_proposal(drafts[0][0]), written=table_of(drafts[0][1]))
        return origins, [draft for _, draft in drafts]

    def _add_label(self, frame: Frame, entry: LabelledImage, people: People) -> None:
        labels, origins = self._project.labels, entry.origins
        if frame.accepted_id and is_same(labels[frame.accepted_id].people, people):
            self.unchanged += 1
            return
        if origins is None:
            origins, drafts = self._traced(frame, people)
            if entry.unconfirmed and any(is_same(people, draft, boxes=False) for draft in drafts):
                self.proposed += 1
                return
        saved = labels.save(self._edit(frame, people, origins and origins.updated(people)))
        if saved.outcome is Outcome.APPLIED:
            self.labelled += 1
            self.people += people.headcount
        else:
            self.kept += 1

    def _edit(self, frame: Frame, people: People, origins: Origins | None) -> Edit:
        head = self._project.labels[frame.head_id] if frame.head_id else None
        vouched = origins and (IMPORTED, None) not in origins.aids
        # A draft that nobody has touched gives way to the corrected file.
        overrule = self._overrule or (head and _is_doubtful(head) and frame.state is State.DRAFT)
        return Edit(
            frame_id=frame.id,
            people=people,
            action=Action.ACCEPT,
            author=self._author,
            base=head.key if head and overrule and frame.state is not State.EXCLUDED else None,
            mode=Mode.IMPORT,
            note=f"From {self._file}",
            # A label that went out to another tool and came back still began from that proposal.
            proposal_id=head.proposal_id if head and not vouched else None,
            provenance=self._reader.provenance(origins) if origins else (),
            aids=self._reader.aids(origins) if origins else frozenset(),
        )

    def _add_proposal(self, frame: Frame, entry: LabelledImage, predictions: Predictions) -> None:
        self.proposed += 1
        origins, draft = entry.origins, predictions.as_draft(frame.width, frame.height)
        if origins and any(is_same(draft, one.draft(frame)) for one in self._earlier(frame)):
            return  # The project's own has lost nothing on the way, and may have been bettered since.
        model_id = self._reader.model_id(origins, origins.proposer) if origins else None
        self._proposals[model_id].append((frame.id, predictions))

    def _earlier(self, frame: Frame) -> list[Proposal]:
        return self._project.proposals.of_frame(frame.id) if frame.proposal_id else []

    @cached_property
    def _writer(self) -> OriginWriter:
        return OriginWriter(self._project)


def _is_doubtful(revision: Revision) -> bool:
    return revision.mode is Mode.IMPORT and revision.action is Action.EDIT
