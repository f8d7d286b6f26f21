"""Tags, the one thing that both FiftyOne and the project change.

A document's KEPT holds its tags as the project last knew them, so that the changes of each side can be told apart.
"""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from bson import ObjectId
from pymongo import UpdateOne
from pymongo.collection import Collection

from thermdata.browse.schema import Document
from thermdata.store import Project
from thermdata.support.errors import ThermdataError

KEPT = "_kept_tags"


def keep_tags(project: Project, samples: Collection[Document], people: Sequence[str], since: datetime) -> set[int]:
    """Repeat in the project what was tagged and untagged in FiftyOne. Returns the frames' ids.

    `people` are the paths of the lists of skeletons and boxes. A tag on one of those goes to its frame.
    """
    changed = [{"$expr": {"$ne": ["$tags", f"${KEPT}"]}}, *({f"{path}.tags": {"$type": "string"}} for path in people)]
    query = {"last_modified_at": {"$gte": since}, KEPT: {"$exists": True}, "$or": changed}
    parts = {"frame": 1, "tags": 1, KEPT: 1, "of_people": [{"$ifNull": [f"${path}.tags", []]} for path in people]}
    found = list(samples.aggregate([{"$match": query}, {"$project": parts}]))
    frame_ids = set()
    if found:
        with project.transaction():
            for document in found:
                with suppress(ThermdataError):  # A project restored from a backup may lack the frame.
                    frame = project.frames[document["frame"]]
                    project.frames.set_tags(frame.id, _merged(frame.tags, document))
                    frame_ids.add(frame.id)
        samples.bulk_write([UpdateOne({"_id": d["_id"]}, {"$set": {KEPT: d.get("tags") or []}}) for d in found])
    return frame_ids


def show_tags(sample: ObjectId, tags: list[str]) -> UpdateOne:
    """The update that sets a sample's tags, unless FiftyOne has changed them since the last `keep_tags`."""
    untouched = {"$eq": [{"$ifNull": ["$tags", []]}, f"${KEPT}"]}
    return UpdateOne({"_id": sample, "$expr": untouched}, {"$set": {"tags": tags, KEPT: tags}})


def _merged(in_project: Sequence[str], document: Document) -> set[str]:
    now, kept = set(document.get("tags") or ()), set(document[KEPT])
    of_people = {tag for field in document["of_people"] for tags in field for tag in tags or ()}
    return set(in_project) - (kept - now) | (now - kept) | of_people
