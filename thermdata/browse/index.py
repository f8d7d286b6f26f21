"""A project's FiftyOne data set, and how it catches up with the project."""

import hashlib
import re
import secrets
import socket
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from importlib.metadata import version

from pymongo import InsertOne, UpdateOne
from pymongo.collection import Collection
from pymongo.database import Database

from thermdata.browse import schema
from thermdata.browse.documents import documents, sample_id, with_neighbours
from thermdata.browse.schema import Document, Group
from thermdata.browse.tags import KEPT, keep_tags, show_tags
from thermdata.browse.views import VIEWS
from thermdata.curate.leaks import known_leaks
from thermdata.curate.scored import Scorer
from thermdata.store import Frame, Project
from thermdata.support.progress import Progress, silent

_BATCH = 500
_LONG_AGO = datetime.fromtimestamp(0, UTC)
_SLOWEST_TAGGING = timedelta(seconds=10)
"""FiftyOne dates a change when it begins, not when it is stored."""

_STATE = "info.thermdata"
"""Where a data set's description says which project it shows, and as of when. Its token is unset during a rewrite."""


class Index:
    def __init__(self, project: Project, mongo: Database[Document], lay_out: Callable[[str, list[Group]], None]):
        """`lay_out` runs `layout.lay_out` in a process that has FiftyOne."""
        self._project, self._mongo, self._lay_out = project, mongo, lay_out
        self._datasets = mongo["datasets"]
        # A copy of a project has the same id, so the folder is a part of the name.
        digest = hashlib.sha256(repr((project.id, str(project.folder))).encode()).hexdigest()[:8]
        self.name = "-".join(["thermdata", *re.findall("[a-z0-9]+", project.folder.name.lower()[:40]), digest])
        self._versions = version("thermdata"), version("fiftyone")
        self._checked = _LONG_AGO

    def catch_up(self, progress: Progress = silent, *, thoroughly: bool = True) -> int:
        """Keep the tags set in FiftyOne, and write the frames that have changed. Returns how many those were.

        Unless `thoroughly`, only recent changes to the data set are looked for.
        """
        project = self._project
        with project.lock("index"):
            since, self._checked = _LONG_AGO if thoroughly else self._checked - _SLOWEST_TAGGING, datetime.now(UTC)
            found = self._description() or self._inherited()
            state = (found or {}).get("info", {}).get("thermdata", {})
            tagged = keep_tags(project, self._samples(found), _lists_of_people(found), since) if found else set()

            last_change = project.frames.last_change()
            models = [project.models[model_id] for model_id in project.scores.reports()]
            layout = hashlib.sha256(repr((schema.groups(models), VIEWS, self._versions)).encode()).hexdigest()
            # Both sides note each update's token. A project restored from a backup has an older one.
            current: Document = {"folder": str(project.folder), "layout": layout, "token": project.setting("index")}
            current["removal"] = project.setting("last change before a removal")  # Removed frames leave no change.
            current["models"] = [{"name": model.name, "prefix": schema.own_prefix(model)} for model in models]
            whole = not current.items() <= state.items()
            frames = {f.id: f for f in project.frames.find(changed_after=None if whole else state["change"])}
            stale = tagged | (self._deleted() if thoroughly and not whole else set())
            frames |= {frame_id: project.frames[frame_id] for frame_id in stale - frames.keys()}
            if not (whole or frames):
                return 0

            # A change to one recording can make a leak of another, whose frames then have another basis.
            leaks = known_leaks(project)
            current["leaks"] = hashlib.sha256(repr(sorted(leaks.frame_ids)).encode()).hexdigest()
            if not whole and current["leaks"] != state.get("leaks"):
                whole, frames = True, {frame.id: frame for frame in project.frames.find()}
            if whole:
                # An open App takes the model's name off the page before that model's fields pass to another.
                outdated = ["token", *["models"] * (current["models"] != state.get("models"))]
                self._datasets.update_one({"name": self.name}, {"$unset": {f"{_STATE}.{key}": "" for key in outdated}})
            altered = list(frames.values()) if whole else with_neighbours(project, list(frames.values()))
            self._write(
                altered,
                [Scorer(project, model, leaks) for model in models],
                progress,
                lay_out=layout != state.get("layout"),
            )
            if whole:
                ours = [sample_id(frame_id) for frame_id in frames]
                self._samples().delete_many({"_id": {"$nin": ours}, KEPT: {"$exists": True}})
            self._note(current | {"change": last_change})
            return len(frames)

    def _write(self, frames: list[Frame], scorers: list[Scorer], progress: Progress, *, lay_out: bool) -> None:
        groups = schema.groups([scorer.model for scorer in scorers])
        fields = {path for group in groups for path in group.fields if "." not in path}
        # Documents are made while FiftyOne starts and while the database stores the earlier ones.
        with ThreadPoolExecutor(1) as writer:
            try:
                steps = [writer.submit(self._lay_out, self.name, groups)] if lay_out else []
                for start in range(0, len(frames), _BATCH):
                    progress("Indexing frames", start, len(frames))
                    batch = frames[start : start + _BATCH]
                    steps.append(writer.submit(self._store, batch, documents(self._project, scorers, batch), fields))
                for step in steps:
                    step.result()
            finally:
                writer.shutdown(cancel_futures=True)

    def _store(self, frames: Sequence[Frame], made: list[Document], fields: set[str]) -> None:
        """Insert or update the samples, keeping the fields that the user has added."""
        description, now = self._description() or {}, datetime.now(UTC)
        samples = self._samples(description)
        present = set(samples.distinct("_id", {"_id": {"$in": [document["_id"] for document in made]}}))
        writes: list[InsertOne[Document] | UpdateOne] = []
        for frame, document in zip(frames, made, strict=True):
            sample, tags = document["_id"], list(frame.tags)
            document |= {"_dataset_id": description["_id"], "last_modified_at": now}
            if sample in present:
                update = {"$set": document, "$unset": dict.fromkeys(fields - document.keys(), "")}
                writes += [UpdateOne({"_id": sample}, update), show_tags(sample, tags)]
            else:
                writes.append(InsertOne(document | {"created_at": now, "tags": tags, KEPT: tags}))
        samples.bulk_write(writes, ordered=False)

    def _note(self, state: Document) -> None:
        state |= {"project": self._project.id, "computer": socket.gethostname(), "token": secrets.token_hex(8)}
        state |= {"activities": self._project.frames.activities(), "updated": datetime.now(UTC)}
        self._project.set("index", state["token"])
        self._datasets.update_one({"name": self.name}, {"$set": {_STATE: state}})

    def _deleted(self) -> set[int]:
        """The frames whose samples were deleted in FiftyOne."""
        present = self._samples().distinct("frame")
        if len(present) == len(self._project.frames):
            return set()
        return {frame.id for frame in self._project.frames.find()}.difference(present)

    def _inherited(self) -> Document | None:
        """Take over the data set that this project had before it was moved, with the user's own views."""
        query = {f"{_STATE}.project": self._project.id, f"{_STATE}.computer": socket.gethostname()}
        for other in self._datasets.find(query):
            if not Project.exists(other["info"]["thermdata"]["folder"]):
                self._datasets.update_one({"_id": other["_id"]}, {"$set": {"name": self.name, "slug": self.name}})
                return other
        return None

    def _description(self) -> Document | None:
        return self._datasets.find_one({"name": self.name})

    def _samples(self, description: Document | None = None) -> Collection[Document]:
        return self._mongo[(description or self._description() or {})["sample_collection_name"]]


def _lists_of_people(description: Document) -> list[str]:
    kinds = {"fiftyone.core.labels.Keypoints": "keypoints", "fiftyone.core.labels.Detections": "detections"}
    ours = [field for field in description["sample_fields"] if field.get("info") == schema.OURS]
    return [f"{f['name']}.{kinds[f['embedded_doc_type']]}" for f in ours if f.get("embedded_doc_type") in kinds]
