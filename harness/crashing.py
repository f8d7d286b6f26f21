"""The server and its jobs killed at random moments while simulated annotators save. The benchmark uses it too."""

import random
import threading
import time
import uuid
from contextlib import suppress
from itertools import count

import httpx
import psutil

from harness.projects import add_simulated, standing
from harness.serving import Server, eventually
from thermdata import Project, check, export_labels, ingest, propose_people, retrain
from thermdata.jobs import is_alive
from thermdata.pose import People
from thermdata.simulate import Clip
from thermdata.store import JobState
from thermdata.web.messages import people_json
from thermdata.workflows.background import jobs

ANNOTATORS = 8
KINDS = ("ingest", "tone", "propose", "score", "uncertainty", "select", "import", "export", "backup", "check", "browse")
SLOW_KINDS = ("train", "study", "round", "folds", "compare", "export model")
_TINY = {"epochs": 3, "imgsz": 64, "batch": 2}


class Lab:
    """A project whose annotators work on frames of their own, apart from those that the jobs learn from."""

    def __init__(self, folder, weights, seed):
        self.folder, self.weights, self.random = folder, str(weights), random.Random(seed)
        self.project = project = Project.create(folder / "project")
        for number, split in enumerate(["train", "train", "val", "test"]):
            add_simulated(project, number, split, 2)
        ingest(project, [self._clip(10, 4)], every=2)
        self._frames = [frame.id for frame in project.frames.find() if frame.recording == "clip-10"]
        project.frames.set_splits(self._frames, "gap")
        ingest(project, [self._clip(11, 4)], every=2, group="simulated-0")
        propose_people(project, weights=weights)
        self.acknowledged, self.killed_midway, self._numbers = {}, 0, count(100)
        self.server = Server(project.folder)

    def round(self, kind, *, kill_server):
        """Kill the job, and perhaps the server, then see that nothing is lost and that the job can go on."""
        arguments = self._arguments(kind)
        stop = threading.Event()
        annotators = [threading.Thread(target=self._annotate, args=(number, stop)) for number in range(ANNOTATORS)]
        for annotator in annotators:
            annotator.start()
        try:
            job = jobs.start(self.project, kind, **arguments)
            eventually(lambda: self.project.jobs[job.id].activity != "Starting" or self._ended(job))
            time.sleep(self.random.uniform(0, 8) if kind in (*SLOW_KINDS, "browse") else self.random.expovariate(8))
            self.killed_midway += not self._ended(job)
            left = self._kill(job.pid) + (self._kill(self.server.process.pid) if kill_server else [])
        finally:
            stop.set()
            for annotator in annotators:
                annotator.join()
        eventually(lambda: not any(map(is_alive, left)), 60)
        eventually(lambda: self._ended(job))
        if kill_server:
            self.server.process.wait()
            self.server.start()
        self.verify()
        if self.project.jobs[job.id].state is not JobState.DONE:
            again = jobs.start(self.project, kind, **arguments)
            eventually(lambda: self._ended(again) or self.project.jobs[again.id].url, 600)
            ended = self.project.jobs[again.id]
            # Its work may have been done already.
            assert ended.url or ended.state is JobState.DONE or "exists already" in ended.message, ended.message
            jobs.cancel(self.project, ended)

    def verify(self, project=None):
        project = project or self.project
        saved = (one for frame in self._frames for one in project.labels.history(frame))
        stored = {one.key: People.of(one.people.boxes, one.people.joints, one.people.visibility) for one in saved}
        assert [key for key, x in self.acknowledged.items() if stored.get(key) != standing(x)] == []
        assert check(project).problems == []

    def _annotate(self, number, stop):
        own, random_ = self._frames[number::ANNOTATORS], random.Random(self.random.random())
        with httpx.Client(base_url=self.server.url, trust_env=False, timeout=60) as client:
            while not stop.wait(random_.uniform(0, 0.06)):
                frame, key, x = random_.choice(own), uuid.uuid4().hex, random_.uniform(100, 500)
                with suppress(httpx.TransportError):
                    save = {"project": self.project.id, "annotator": f"simulated {number}", "frame": frame, "key": key}
                    save |= {"base": client.get(f"/api/frames/{frame}").json()["base"], "action": "edit"}
                    answer = client.post("/api/save", json=save | {"people": people_json(standing(x))})
                    if answer.status_code == 200:
                        self.acknowledged[key] = x

    def _arguments(self, kind):
        number, project = next(self._numbers), self.project
        if kind == "import":
            other = Project.create(self.folder / f"other-{number}")
            add_simulated(other, number, "train", 6)
            return {"path": str(export_labels(other, self.folder / f"labels-{number}.zip").folder)}
        if kind in ("propose", "uncertainty", "select", "round"):
            ingest(project, [self._clip(number, 2)], every=2, group="simulated-0")
            if kind != "propose":
                propose_people(project, weights=self.weights)
        if kind in ("folds", "compare", "export model") and not project.runs.get("base"):
            retrain(project, model=self.weights, name="base", **_TINY)
        return {
            "ingest": lambda: {"paths": [str(self._clip(number, 2))], "every": 1, "group": "simulated-0"},
            "tone": lambda: {"recording": "clip-11", "masks": [[0, 0, number % 300 + 1, 20]]},
            "propose": lambda: {"weights": self.weights},
            "score": lambda: {"weights": self.weights, "split": "all"},
            "select": lambda: {"count": 2},
            "export": lambda: {"folder": str(self.folder / "export"), "proposals": bool(number % 2)},
            "backup": lambda: {"folder": str(self.folder / "backup")},
            "browse": lambda: {"app_url": self.server.url},
            "train": lambda: {"model": self.weights, "seed": number, **_TINY},
            "round": lambda: {"model": self.weights, "seed": number, "count": 1, **_TINY},
            "study": lambda: {"recipe": {"name": f"s{number}", "models": [self.weights], "seeds": 2, **_TINY}},
            "folds": lambda: {"name": "base", "folds": 2},
            "compare": lambda: {"models": [self.weights, "base"]},
            "export model": lambda: {"weights": "base", "folder": str(self.folder / f"model-{number}")},
        }.get(kind, dict)()

    def _clip(self, seed, seconds):
        Clip(seed, seconds, activities=["walk"]).write(path := self.folder / f"clip-{seed}.mp4")
        return path

    def _ended(self, job):
        return self.project.jobs[job.id].state is not JobState.RUNNING

    @staticmethod
    def _kill(pid):
        """Returns what it had started, which has to end by itself."""
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(pid)
            children = process.children(recursive=True)
            process.kill()
            return children
        return []
