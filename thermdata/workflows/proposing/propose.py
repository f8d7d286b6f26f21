"""Proposing people in the project's frames, and storing them with their tracks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from thermdata.pose import CONFIDENT
from thermdata.propose.fast import STRETCH
from thermdata.propose.model import CheckedModel, PoseModel
from thermdata.store import LABELLED, Frame, Method, Project, State
from thermdata.store.proposals import Options
from thermdata.support.errors import ThermdataError
from thermdata.support.progress import Progress, silent
from thermdata.support.words import count
from thermdata.workflows.proposing.imported import ImportedModel
from thermdata.workflows.proposing.models import Weights, find_proposer
from thermdata.workflows.proposing.proposer import ImportedProposer, Proposer

EFFORTS = (Method.FAST, Method.THOROUGH)
IMAGE_SIZES = range(64, 4096 + 1)
LEAST_SCORE = 0.01

_AT_A_TIME = {Method.FAST: 16 * STRETCH, Method.THOROUGH: 24}
"""Frames that are tracked and stored together."""
_MOST_PIXELS_AT_A_TIME = 100_000_000


@dataclass(frozen=True)
class Proposed:
    model: str
    frames: int
    people: int
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        done = f"{self.model} proposed {count(self.people, 'person', 'people')} in {count(self.frames, 'frame')}."
        nothing = f"No frame gets a new proposal from {self.model}." if self.notes else None
        return "\n".join(
            [done if self.frames else nothing or f"Every frame already has {self.model}'s proposal.", *self.notes]
        )


def propose_people(
    project: Project,
    *,
    weights: Weights | PoseModel = None,
    effort: str = Method.FAST,
    recording: str | None = None,
    imgsz: int | None = None,
    min_score: float = CONFIDENT,
    progress: Progress = silent,
) -> Proposed:
    """Propose people in each frame that lacks this model's proposal at this effort or more, unlabelled frames first.

    `effort` is `fast`, or `thorough`, which needs fewer corrections. `recording` names the only one to work on.
    `imgsz` is the long side that frames are scaled to; by default it suits the people's size. A proposal with another
    `imgsz` or `min_score` is made again. Labels and drafts stay as they are. A `PoseModel` may have changed since it
    last proposed, so it proposes in every frame. Imported predictions are proposed as they are, where there are any.
    """
    if effort not in EFFORTS:
        raise ThermdataError(f"There is no effort {effort!r}. Choose {' or '.join(EFFORTS)}.")
    if imgsz is not None and imgsz not in IMAGE_SIZES:
        raise ThermdataError(f"imgsz must be a whole number from {IMAGE_SIZES[0]} to {IMAGE_SIZES[-1]}, not {imgsz}.")
    if not LEAST_SCORE <= min_score < 1:
        raise ThermdataError(f"The minimum score must be at least {LEAST_SCORE} and below 1, not {min_score}.")
    if not len(project.frames):
        raise ThermdataError("The project has no frames to propose people in. Ingest some footage first.")
    frames = list(project.frames.find(recording_id=project.recordings.named(recording).id if recording else None))
    progress("Finding the weights", 0, 0)
    (model, source), method = find_proposer(project, weights), Method(effort)
    options = Options(imgsz and int(imgsz), None if min_score == CONFIDENT else round(min_score, 4))
    wanted, notes = {frame.id for frame in frames if frame.state is not State.EXCLUDED}, []
    if isinstance(source, ImportedModel):
        if lacking := wanted - source.frames():
            notes.append(f"It has no predictions for {count(len(lacking), 'frame')}, where nothing changed.")
        if method is not Method.FAST or imgsz:
            notes.append("Its predictions were imported, so the effort and the image size make no difference.")
        wanted, method, options = wanted - lacking, Method.FAST, options._replace(imgsz=None)
    if not isinstance(source, CheckedModel):
        wanted -= project.proposals.frames_of(model.id, EFFORTS[EFFORTS.index(method) :], options)
    if not wanted:
        return Proposed(model.name, 0, 0, notes)
    progress("Preparing the model", 0, 0)
    if isinstance(source, ImportedModel):
        proposer: Proposer = ImportedProposer(project, source)
        activity = "Following the imported people"
    else:
        proposer = Proposer(project, model.id, source)
        activity = f"Finding people on {proposer.tta.model.device}"
    chunks, done, people = _chunks(frames, wanted, _AT_A_TIME[method]), 0, 0
    for chunk in sorted(chunks, key=lambda chunk: all(frame.state in LABELLED for frame in chunk)):
        progress(activity, done, len(wanted))
        people += proposer.propose(chunk, method, options)
        done += len(chunk)
    progress(activity, done, len(wanted))
    return Proposed(model.name, done, people, notes)


def _chunks(frames: Sequence[Frame], wanted: set[int], most: int) -> Iterator[list[Frame]]:
    for (_, is_wanted), together in groupby(frames, lambda frame: (frame.recording_id, frame.id in wanted)):
        run = list(together) if is_wanted else []
        size = min(most, max(_MOST_PIXELS_AT_A_TIME // max((f.width * f.height for f in run), default=1), 1))
        yield from (run[first : first + size] for first in range(0, len(run), size))
