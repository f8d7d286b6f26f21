"""The sample project: simulated clips, for trying every step with no footage at hand."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2

from thermdata.propose import WeightsUnavailableError
from thermdata.simulate import Clip
from thermdata.store import Action, Edit, Mode, Project
from thermdata.support.errors import ThermdataError
from thermdata.support.progress import Progress, silent
from thermdata.workflows.background import jobs
from thermdata.workflows.footage.ingest import ingest
from thermdata.workflows.proposing.propose import Proposed, propose_people

STARTER = "starter"

_SEEDS = (1, 0, 2, 3)
_SECONDS = 10
_TAGS = {
    "walk": "walking",
    "stand": "standing",
    "sit": "sitting",
    "turn": "turning",
    "crouch": "crouching",
    "lie": "lying",
}


def open_sample(folder: Path, *, progress: Progress = silent) -> Project:
    """Make the sample, or open it as it was left, and have its people proposed in the background."""
    project = Project.create(folder)
    if not project.is_sample:
        if len(project.frames):
            raise ThermdataError(f"{project.folder} holds real footage. Give the sample a folder of its own.")
        project.set("sample", "begun")
    if project.setting("sample") != "ready":
        _simulate(project, progress)
        project.set("sample", "ready")
    unproposed = any(row.proposed < row.frames for row in project.frames.tally() if row.state != "excluded")
    if unproposed and not jobs.is_running(project, "sample"):
        jobs.start(project, "sample")
    return project


def propose_for_sample(project: Project, *, progress: Progress = silent) -> Proposed:
    """Propose with pretrained weights or, where they can't be fetched, with a starter model trained here."""
    try:
        return propose_people(project, progress=progress)
    except WeightsUnavailableError:
        _train_starter(project, progress)
        return propose_people(project, weights=STARTER, progress=progress)


def _simulate(project: Project, progress: Progress) -> None:
    """Ingest simulated clips, and give the second half of each its exact labels, to score and train on."""
    cv2.setNumThreads(1)  # Its own threads would only contend with the clips'.
    clips = {f"simulated-{number}": Clip(seed, _SECONDS) for number, seed in enumerate(_SEEDS, 1)}
    with TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:
        written = pool.map(lambda name: clips[name].write(Path(scratch, f"{name}.mp4")), clips)
        progress("Simulating thermal clips", 0, len(clips))
        for done, _ in enumerate(written, 1):
            progress("Simulating thermal clips", done, len(clips))
        ingest(project, [scratch], progress=progress)
    with project.transaction():
        for frame in project.frames.find():
            clip = clips.get(frame.recording)
            if clip and frame.index >= len(clip) / 2 and not frame.blind and not frame.head_id:
                truth = clip.frame(frame.index)
                label = Edit(
                    frame_id=frame.id,
                    people=truth.people,
                    action=Action.ACCEPT,
                    author="simulator",
                    base=None,
                    mode=Mode.IMPORT,
                )
                project.labels.save(label)
                if len(set(truth.activities)) == 1:
                    project.frames.set_activity(frame, frame, _TAGS[truth.activities[0]])


def _train_starter(project: Project, progress: Progress) -> None:
    from thermdata.train.starter import train_starter
    from thermdata.workflows.training.train import finish

    run = project.runs.get(STARTER) or project.runs.add(STARTER, {"start": "scratch", "start_model_id": None}, [])
    if not run.finished:
        trained = train_starter(run.folder, lambda _, done, total: progress("Training a starter model", done, total))
        finish(project, run, trained)
    project.set("weights", STARTER)
