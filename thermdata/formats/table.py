"""People as one flat table: a row for each, and one with no person for a frame that has nobody."""

import io
from typing import TYPE_CHECKING, Any

import numpy as np

from thermdata.formats.export import Files, shown_people
from thermdata.formats.labels import LabelledImage, Notes
from thermdata.pose import NO_TRACK, People, Predictions
from thermdata.pose.skeleton import JOINTS
from thermdata.support.tables import write_csv

if TYPE_CHECKING:
    import pandas as pd


def csv_files(images: dict[str, LabelledImage], notes: Notes) -> Files:
    data = io.BytesIO()
    write_csv(_table(images, notes).round(4), data)
    return {"people.csv": data.getvalue()}


def parquet_files(images: dict[str, LabelledImage], notes: Notes) -> Files:
    return {"people.parquet": _table(images, notes).to_parquet(index=False)}


def _table(images: dict[str, LabelledImage], notes: Notes) -> "pd.DataFrame":
    import pandas as pd

    notes.add("A table holds no images; its `image` column has the names that the other formats give them")
    fields = ("source", "frame_index", "group", "split", "width", "height")
    frames = pd.DataFrame({"image": list(images), **{f: [getattr(one, f) for one in images.values()] for f in fields}})
    shown = list(map(shown_people, images.values()))
    people = People.joined(shown)
    columns: dict[str, Any] = {
        "image": np.repeat(list(images), list(map(len, shown))),
        "person": [row for some in shown for row in range(len(some))],
        "track": np.where(people.tracks == NO_TRACK, None, people.tracks),  # type: ignore[call-overload]
        "crowd": people.crowd.astype(int),
        **dict(zip(("left", "top", "right", "bottom"), people.boxes.T, strict=True)),
    }
    joints = np.where(people.labelled[..., None], people.joints, np.nan)
    for joint, name in enumerate(JOINTS):
        flags = (people.visibility * people.labelled)[:, joint]
        columns |= {f"{name}_x": joints[:, joint, 0], f"{name}_y": joints[:, joint, 1], f"{name}_visibility": flags}
    if any(image.people is None for image in images.values()):
        pairs = zip(images.values(), shown, strict=True)
        guess = Predictions.joined([one.proposal or Predictions.of(own.boxes, 0, np.nan, np.nan) for one, own in pairs])
        columns["score"] = guess.scores
        columns |= {f"{name}_confidence": guess.confidence[:, joint] for joint, name in enumerate(JOINTS)}
    whole = ["frame_index", "person", "track", "crowd", *(f"{name}_visibility" for name in JOINTS)]
    return frames.merge(pd.DataFrame(columns), "left", "image").astype(dict.fromkeys(whole, "Int64"))
