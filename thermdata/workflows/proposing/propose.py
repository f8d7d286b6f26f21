"""Proposing people in the project's frames, and storing them with their tracks."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path

from thermdata.media import load_image
from thermdata.media.changes import is_cut
from thermdata.pose import Predictions
from thermdata.propose import TTAPredictor
from thermdata.propose.crops import STRETCH, predict_video
from thermdata.propose.model import PoseModel
from thermdata.propose.tracks import LONGEST_GAP, link
from thermdata.store import LABELLED, Frame, Method, Project, State
from thermdata.support.errors import ThermdataError
from thermdata.support.progress import Progress, silent
from thermdata.support.words import count
from thermdata.workflows.proposing.models import Weights, find_any_model, load

EFFORTS = (Method.FAST, Method.THOROUGH)

_AT_A_TIME = {Method.FAST: 16 * STRETCH, Method.THOROUGH: 24}
"""Frames that are tracked and stored together."""
_NEW_TRACKS = 2**40
"""New tracks are numbered from here until they are stored, as other processes give out numbers too."""
_MOST_PIXELS_AT_A_TIME = 100_000_000


@dataclass(frozen=True)
class Proposed:
    model: str
    frames: int
    people: int

    def __str__(self) -> str:
        if not self.frames:
            return f"Every frame already has {self.model}'s proposal."
        return f"{self.model} proposed {count(self.people, 'person', 'people')} in {count(self.frames, 'frame')}."


def propose_people(
    project: Project, *, weights: Weights | PoseModel = None, effort: str = Method.FAST, progress: Progress = silent
) -> Proposed:
    """Propose people in each frame that lacks this model's proposal at this effort or more, unlabelled frames first.

    `effort` is `fast`, or `thorough`, which needs fewer corrections. Labels and drafts stay as they are. A `PoseModel`
    may have changed since it last proposed, so it proposes in every frame.
    """
    if effort not in EFFORTS:
        raise ThermdataError(f"There is no effort {effort!r}. Choose {' or '.join(EFFORTS)}.")
    if not len(project.frames):
        raise ThermdataError("The project has no frames to propose people in. Ingest some footage first.")
    progress("Finding the weights", 0, 0)
    (model, source), method = find_any_model(project, weights), Method(effort)
    proposed = project.proposals.frames_of(model.id, EFFORTS[EFFORTS.index(method) :])
    frames = list(project.frames.find())
    wanted = {frame.id for frame in frames if frame.state is not State.EXCLUDED}
    wanted -= proposed if isinstance(source, Path) else set()
    if not wanted:
        return Proposed(model.name, 0, 0)
    progress("Preparing the model", 0, 0)
    tta, done, people = TTAPredictor(load(source), adapted=not isinstance(source, Path)), 0, 0
    chunks = _chunks(frames, wanted, _AT_A_TIME[method])
    for chunk in sorted(chunks, key=lambda chunk: all(frame.state in LABELLED for frame in chunk)):
        progress(f"Finding people on {tta.model.device}", done, len(wanted))
        people += propose_stretch(project, tta, model.id, chunk, method)
        done += len(chunk)
    progress(f"Finding people on {tta.model.device}", done, len(wanted))
    return Proposed(model.name, done, people)


def propose_stretch(
    project: Project, tta: TTAPredictor, model_id: int, frames: list[Frame], method: Method, only_plain: bool = False
) -> int:
    """Propose in consecutive frames of a recording, going on with the tracks before them. Returns the people found.

    With `only_plain`, a frame that has got a label or another proposal meanwhile is left alone.
    """
    context = _context(project, model_id, frames[0])
    shown = [*(frame for frame, _ in context), *frames]
    with ThreadPoolExecutor() as pool:
        images = list(pool.map(load_image, [project.frames.path(frame.image) for frame in shown]))
    joined = [False] + [
        not (a.frozen or b.frozen or is_cut(*pair))
        for (a, b), pair in zip(pairwise(shown), pairwise(images), strict=True)
    ]
    own, model = images[len(context) :], tta.model
    is_video = project.recordings[frames[0].recording_id].kind == "video"
    found = predict_video(model, own) if is_video and model.cheap_crops and method is Method.FAST else None
    found = found or list(map(tta.people, own) if method is Method.THOROUGH else model.predict(own))
    linked = list(link([*(people for _, people in context), *found], joined, _NEW_TRACKS))[len(context) :]
    everyone = Predictions.joined(linked)
    new = int(everyone.tracks.max(initial=_NEW_TRACKS - 1)) + 1 - _NEW_TRACKS
    with project.transaction():
        first = project.tracks.new(frames[0].recording_id, new)
        for people in linked:
            people.tracks[people.tracks >= _NEW_TRACKS] += first - _NEW_TRACKS
        pairs = zip(frames, linked, strict=True)
        fresh = [(f.id, people) for f, people in pairs if not only_plain or _is_as_it_was(project.frames[f.id], f)]
        project.proposals.add(model_id, fresh, method)
    return len(everyone)


def _is_as_it_was(now: Frame, before: Frame) -> bool:
    return (now.state, now.proposal_id) == (before.state, before.proposal_id)


def _chunks(frames: Sequence[Frame], wanted: set[int], most: int) -> Iterator[list[Frame]]:
    for (_, is_wanted), together in groupby(frames, lambda frame: (frame.recording_id, frame.id in wanted)):
        run = list(together) if is_wanted else []
        size = min(most, max(_MOST_PIXELS_AT_A_TIME // max((f.width * f.height for f in run), default=1), 1))
        yield from (run[first : first + size] for first in range(0, len(run), size))


def _context(project: Project, model_id: int, first: Frame) -> list[tuple[Frame, Predictions]]:
    """The frames just before, as far back as this model has proposed in them."""
    context: list[tuple[Frame, Predictions]] = []
    for frame in project.frames.beside(first, -(LONGEST_GAP + 1)):
        proposal = project.proposals[frame.proposal_id] if frame.proposal_id else None
        if proposal is None or frame.frozen or proposal.model_id != model_id:
            break
        context.insert(0, (frame, proposal.predictions))
    return context
