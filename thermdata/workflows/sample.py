"""The sample project: simulated clips, for trying every step with no footage at hand."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2

from thermdata.simulate import STARTER_WEIGHTS, Clip
from thermdata.store import Action, Edit, Mode, Project
from thermdata.support.errors import ThermdataError
from thermdata.support.files import keep, sha256
from thermdata.support.progress import Progress, silent
from thermdata.train.files import WEIGHTS
from thermdata.workflows.background import jobs
from thermdata.workflows.footage.ingest import ingest

STARTER = "starter"
SEEDS = (1, 0, 2, 3)
SECONDS = 10
UNSEEN = "unseen.mp4"
"""A short clip in the sample's folder that isn't ingested, to try Predict on."""

_STARTER_IMGSZ = 160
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
    if project.proposals.last_model_id() is None and not project.setting("weights"):
        _add_starter(project)
    if project.queues.lacking_proposals()[0] and not jobs.is_running(project, "sample", "propose"):
        jobs.start(project, "sample")
    return project


def _simulate(project: Project, progress: Progress) -> None:
    """Ingest simulated clips, and give the second half of each its exact labels, to score and train on."""
    cv2.setNumThreads(1)  # Its own threads would only contend with the clips'.
    clips = {f"simulated-{number}": Clip(seed, SECONDS) for number, seed in enumerate(SEEDS, 1)}
    with TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:
        unseen = pool.submit(Clip(seed=7, seconds=2, people=2).write, project.folder / UNSEEN)
        written = pool.map(lambda name: clips[name].write(Path(scratch, f"{name}.mp4")), clips)
        progress("Simulating thermal clips", 0, len(clips))
        for done, _ in enumerate(written, 1):
            progress("Simulating thermal clips", done, len(clips))
        unseen.result()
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


def _add_starter(project: Project) -> None:
    """Give the project the starter model as a run, to propose with and to train from. It needs no download."""
    record = {"start": "scratch", "start_model_id": None, "weights": WEIGHTS, "settings": {"imgsz": _STARTER_IMGSZ}}
    keep(STARTER_WEIGHTS, project.runs.folder / STARTER / WEIGHTS)
    with project.transaction():
        run = project.runs.get(STARTER) or project.runs.add(STARTER, record, [])
        model = project.models.register(STARTER, sha256(STARTER_WEIGHTS), STARTER)
        project.runs.update(replace(run, record=record, model_id=model.id))
        project.set("weights", STARTER)
