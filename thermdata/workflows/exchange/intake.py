"""An import's entries onto their frames, each as a label or a proposal, with what is known of its origins."""

import getpass
import hashlib
from collections import defaultdict
from dataclasses import replace
from functools import cached_property

from thermdata.formats import LabelledImage
from thermdata.formats.origins import IMPORTED, Origins, began_from, is_same, table_of
from thermdata.pose import People, Predictions
from thermdata.store import Action, Edit, Frame, Mode, Outcome, Project, Proposal, State
from thermdata.workflows.exchange.origins import OriginReader, OriginWriter


class Intake:
    """Counts what becomes of the entries, under the names that `Imported` explains."""

    def __init__(self, project: Project, file: str, overrule: bool) -> None:
        self._project, self._file, self._overrule = project, file, overrule
        self._author, self._reader = getpass.getuser(), OriginReader(project)
        self._proposals: dict[int | None, list[tuple[int, Predictions]]] = defaultdict(list)
        """By model; None where the file names none."""
        self.labelled = self.people = self.proposed = self.unchanged = self.kept = 0

    def add(self, frame: Frame, entry: LabelledImage) -> None:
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

    def _add_label(self, frame: Frame, entry: LabelledImage, people: People) -> None:
        labels, origins = self._project.labels, entry.origins
        if frame.accepted_id and is_same(labels[frame.accepted_id].people, people):
            self.unchanged += 1
            return
        # Some tools drop the record, and the scores with it. The joints still give a proposal away.
        for proposal in self._earlier(frame) if origins is None else ():
            if began_from(people, draft := proposal.draft(frame)):
                if entry.unconfirmed and is_same(people, draft, boxes=False):
                    self.proposed += 1
                    return
                origins = origins or replace(self._writer.of_proposal(proposal), written=table_of(draft))
        saved = labels.save(self._edit(frame, people, origins and origins.updated(people)))
        if saved.outcome is Outcome.APPLIED:
            self.labelled += 1
            self.people += len(people)
        else:
            self.kept += 1

    def _edit(self, frame: Frame, people: People, origins: Origins | None) -> Edit:
        head = self._project.labels[frame.head_id] if frame.head_id else None
        vouched = origins and (IMPORTED, None) not in origins.aids
        return Edit(
            frame_id=frame.id,
            people=people,
            action=Action.ACCEPT,
            author=self._author,
            base=head.key if head and self._overrule and frame.state is not State.EXCLUDED else None,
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
