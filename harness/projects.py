"""Small projects with known contents."""

import io
from dataclasses import replace
from itertools import cycle

import numpy as np
from PIL import Image

from thermdata.media import Tone
from thermdata.pose import People, Predictions
from thermdata.simulate import Clip
from thermdata.store import Action, Edit, Mode, Origin, Provenance
from thermdata.support.files import sha256
from thermdata.workflows.labelling import annotate

_LEFT_SIDE = [(3, 6), (6, 8), (12, 20), (18, 35), (20, 49), (7, 52), (9, 74), (10, 96)]
STANDING = np.array([(0, 9), *((side * x, y) for x, y in _LEFT_SIDE for side in (1, -1))]) / 100
"""Facing the camera, in body heights from the top of the head."""


def standing(*xs, top=100, height=300):
    """People who stand side by side, every joint visible."""
    joints = [STANDING * height + (x, top) for x in xs]
    return People.of([(x - height / 4, top, x + height / 4, top + height) for x in xs], joints, 2)


def predicted(people, shift=0, score=0.9):
    return Predictions.of(people.boxes, people.joints + shift, 0.9, score)


def add_recording(project, name, frames, *, group=None, split=None, size=(640, 512), cuts=False):
    """A recording of blank frames, entered straight into the store. Returns their ids.

    With `cuts`, each frame is another scene than the one before, so that no label is carried over to it.
    """
    strips = [(0, size[1] - 32, *size), (size[0] - 32, 0, *size)] if cuts else [(0, 0, 0, 0)]
    images = cycle([_blank(project, size, strip, name) for strip in strips])
    with project.transaction():
        recording = project.recordings.add(name, kind="video", group=group, tone=Tone().to_json(), every=5)
        source = project.recordings.add_source(recording.id, name=f"{name}.mp4", file=f"{recording.id}.mp4")
        return [
            project.frames.add(recording.id, source, index=5 * n, timestamp=n / 5, size=size, image=image, split=split)
            for n, image in zip(range(frames), images, strict=False)
        ]


def _blank(project, size, warm_strip, recording):
    image, data = Image.new("L", size, 60), io.BytesIO()
    image.paste(120, warm_strip)
    image.save(data, "JPEG", comment=recording)  # Or two recordings would be copies of each other.
    return project.frames.keep_image(data.getvalue(), ".jpg")


def add_simulated(project, seed, split, frames=4, *, clip=None, labelled=True):
    """A recording of simulated frames, with the simulator's labels accepted if `labelled`. Returns their ids."""
    clip, ids = clip or Clip(seed), []
    name = f"simulated-{seed}"
    with project.transaction():
        recording = project.recordings.add(name, kind="video", group=None, tone=Tone().to_json())
        source = project.recordings.add_source(recording.id, name=f"{name}.mp4", file=_stand_in(project, name))
        for index in np.linspace(0, len(clip) - 1, frames, dtype=int).tolist():
            truth, data = clip.frame(index), io.BytesIO()
            Image.fromarray(truth.image).save(data, "JPEG", quality=95)
            where = {"index": index, "timestamp": index / 25, "size": truth.image.shape[::-1], "split": split}
            ids.append(
                project.frames.add(
                    recording.id, source, image=project.frames.keep_image(data.getvalue(), ".jpg"), **where
                )
            )
            exact = {"people": truth.people, "author": "simulator", "mode": Mode.IMPORT}
            if labelled:
                project.labels.save(Edit(frame_id=ids[-1], action=Action.ACCEPT, base=None, **exact))
    return ids


def _stand_in(project, name):
    """For a source file that nothing reads."""
    (path := project.folder / "stand-in.bin").write_text(name)
    return project.recordings.keep_file(path, sha256(path))


def add_proposals(project, frame_ids, predictions, model="model.pt"):
    model = project.models.register(model, model, model)
    project.proposals.add(model.id, [(frame_id, predictions) for frame_id in frame_ids])
    return model


def label(project, frame_id, people=None, *, action=Action.ACCEPT, author="first", blind=False, **more):
    """Save as the editor does: on top of what this annotator is shown, which is also the default for `people`."""
    view = annotate.open_frame(project, frame_id, annotator=author, blind=blind)
    people = view.people if people is None else people
    provenance = [*view.provenance, *[Provenance(Origin.MANUAL)] * len(people)][: len(people)]
    edit = Edit(
        frame_id=frame_id,
        people=people,
        action=action,
        author=author,
        base=view.revision and view.revision.key,
        mode=Mode.BLIND if view.blind else Mode.EDITOR,
        **{"provenance": provenance, "proposal_id": view.proposal and view.proposal.id} | more,
    )
    return annotate.save(project, edit)


def add_tracked(project, name, *numbers):
    """A recording whose frames propose people with these tracks, who stand 100 px apart. Returns the frames' ids."""
    ids = add_recording(project, name, len(numbers), cuts=True)
    for frame, own in zip(ids, numbers, strict=True):
        found = predicted(standing(*(100 + 100 * (number % 5) for number in own)))
        add_proposals(project, [frame], replace(found, tracks=np.array(own, np.int64)))
    return ids
