"""Importing the predictions of a model that ran elsewhere, so that its name serves as weights."""

import os
import re
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from thermdata.curate.precision import ranked
from thermdata.formats.coco.read import is_coco
from thermdata.formats.coco.schema import Document, parsed
from thermdata.formats.joint_order import IMPOSSIBLE, impossible_bodies
from thermdata.formats.labels import LabelledImage, Notes
from thermdata.formats.names import Skeleton, is_person
from thermdata.formats.predictions.output import Output
from thermdata.formats.predictions.recognise import lists_its_images, read_predictions
from thermdata.formats.text import read_json
from thermdata.pose import CONFIDENT, Predictions
from thermdata.pose.boxes import iou
from thermdata.store import LABELLED, Frame, Project
from thermdata.store.imported import digest_of
from thermdata.store.learning import LABELLING_MODEL
from thermdata.support.archives import is_archive, unpacked
from thermdata.support.bulk import in_bulk
from thermdata.support.errors import ThermdataError, remedy
from thermdata.support.names import readable
from thermdata.support.progress import Progress, silent
from thermdata.support.words import count, frame_name, some
from thermdata.workflows.exchange.mentions import Locator, Placement
from thermdata.workflows.scoring.score import score

LONGEST_NAME = 60

_LIKE_WEIGHTS = re.compile(rf".*[/\\].*|.*\.(pt|yaml)|yolo\w+-pose(-p6)?|run-\d+|{LABELLING_MODEL}.*")
_CHECKED = 200
"""Frames whose predictions are looked at for signs of a mix-up."""
_ON_SOMEBODY = 0.3
_BEYOND_A_PEAK = 1.5
"""Scores from heat maps may be a little above 1."""


@dataclass(frozen=True)
class ImportedPredictions:
    model: str
    format: str
    dry_run: bool
    frames: int
    """The project's frames that the files mention."""
    people: int
    without_entry: int
    """Frames that the model was run on, but that the files don't mention. It found nobody there."""
    not_run: int
    """Done frames on which it hasn't been run, after this import and any before."""
    notes: list[str]

    def __str__(self) -> str:
        read = (
            f"Read {count(self.people, 'person', 'people')} in {count(self.frames, 'frame')} from {self.format}, as "
            f"the predictions of {self.model}."
        )
        trial = ["This was a dry run, and changed nothing. A real one would say:"] * self.dry_run
        return "\n".join([*trial, read, *self.notes])


@in_bulk()
def import_predictions(
    project: Project,
    path: str | os.PathLike[str],
    *,
    model: str,
    ids_from: str | os.PathLike[str] | None = None,
    recording: str | None = None,
    replace: bool = False,
    dry_run: bool = False,
    progress: Progress = silent,
) -> ImportedPredictions:
    """Keep the predictions in a file, a folder or a zip archive under the name `model`, all or nothing.

    `ids_from` is the COCO file that the model was run on, if that isn't an export of this project. `recording` says
    which recording the files are about, where they don't. A second import under a name adds frames. It may not change
    those that are there, unless `replace` drops all the earlier ones.
    """
    name, notes, store = readable(model).strip(), Notes(), project.models.imported
    _check_name(project, name)
    try:
        output, placement = _read(project, Path(path).expanduser().absolute(), ids_from, recording, notes, progress)
    except OSError as error:
        raise ThermdataError(f"Couldn't read the predictions: {error}. Put that right and import again.") from error
    found = _by_frame(output, placement)
    silent_on = placement.run_on - found.keys() if placement.listed or not output.names_empty else set()
    progress("Storing the predictions", 0, 0)
    with project.transaction():
        _check_name(project, name)
        known = store.named(name)
        report, earlier = project.scores.reports().get(known or 0), store.frames(known or 0)
        if known and not replace and (differing := store.differing(known, found)):
            raise _differs(project, name, differing)
        kept = set() if replace else earlier
        done = {frame.id for frame in project.frames.find(states=LABELLED)}
        without_entry, not_run = silent_on - kept, done - kept - found.keys() - silent_on
        if not dry_run:
            if known and replace:
                store.forget(known)
            store.add(store.register(name), found, silent_on)
    said = {
        f"{count(len(without_entry), 'frame')} of {placement.basis} had no predictions, and "
        f"count{'s' * (len(without_entry) == 1)} as frames in which it found nobody.": without_entry,
        f"It wasn't run on {count(len(not_run), 'done frame')}, which its scores leave out.": not_run,
        f"Its earlier predictions for {count(len(earlier), 'frame')} were dropped.": replace and earlier,
        f"{count(len(kept & found.keys()), 'frame')} had been imported already.": kept & found.keys(),
    }
    sentences = [*(sentence for sentence, holds in said.items() if holds), *notes.sentences(), *_doubts(project, found)]
    if report and not dry_run:  # Its figures went with the import. Failures and FiftyOne shouldn't lose it.
        with suppress(ThermdataError):
            score(project, weights=name, split=report.get("from", {}).get("asked"), progress=progress)
    people = sum(map(len, found.values()))
    return ImportedPredictions(
        name, output.tool, dry_run, len(found), people, len(without_entry), len(not_run), sentences
    )


def _check_name(project: Project, name: str) -> None:
    if not name or len(name) > LONGEST_NAME or not name.isprintable():
        raise ThermdataError(f"Give the model a name of 1 to {LONGEST_NAME} characters, such as vitpose-b.")
    if project.models.imported.named(name):
        return
    others = (model for model in project.models.all() if model.sha256 != digest_of(name))
    if project.runs.get(name) or any(name in (model.name, model.weights) for model in others):
        raise ThermdataError(f"The project has a run or a model called {name} already. Choose another name.")
    if _LIKE_WEIGHTS.fullmatch(name):
        raise ThermdataError(
            f"{name} would be taken for a file, a run or one of Ultralytics' own models. Choose a plain name, "
            "such as vitpose-b or yolo11x-imported."
        )


def _read(
    project: Project,
    path: Path,
    ids_from: str | os.PathLike[str] | None,
    recording: str | None,
    notes: Notes,
    progress: Progress,
) -> tuple[Output, Placement]:
    progress("Reading the predictions", 0, 0)
    listing = Path(ids_from).expanduser().absolute() if ids_from else None
    listing = listing or (path if lists_its_images(path) else None)
    document = _coco_file(listing) if listing else None
    skeletons = {
        one.id: Skeleton(one.keypoints, str(listing)) if one.keypoints else None
        for one in (document.categories if document else ())
        if one.keypoints or is_person(one.name)
    }
    with ExitStack() as stack:
        source = (
            stack.enter_context(unpacked(path, stack.enter_context(project.scratch()))) if is_archive(path) else path
        )
        try:
            output = read_predictions(source, notes, skeletons=skeletons, progress=progress)
        except ThermdataError as error:
            raise ThermdataError(readable(str(error).replace(str(source), str(path)))) from error
    progress("Finding the frames", 0, 0)
    locator = Locator(project, notes, recording)
    if listing and document:
        placement = locator.through_file(output.found, document, listing)
    else:
        placement = locator.by_themselves(output.found, [path.stem, path.parent.name])
    if not placement.frames:
        add = remedy(command="Add that footage with `thermdata ingest`", app="Add that footage on the Ingest page")
        raise ThermdataError(
            f"The project has none of the images that these predictions are for: "
            f"{some([readable(str(one)) for one in output.found])}. {add} first, or run the model on an export."
        )
    return output, placement


def _coco_file(path: Path) -> Document:
    if not path.is_file():
        raise ThermdataError(f"There is no file {path}. Give the COCO JSON file that the model was run on.")
    content = read_json(path)
    # A file for testing lists images and has no annotations, which aren't needed here anyway.
    content = {"categories": [], **content, "annotations": []} if isinstance(content, dict) else None
    if content is None or not is_coco(content):
        raise ThermdataError(f"{path} doesn't list images. Give the COCO JSON file that the model was run on.")
    document, _ = parsed(content, path)
    if any(image.id is None or not image.file_name for image in document.images):
        raise ThermdataError(f"{path} has an image without an `id` or a `file_name`. Correct it, or export it again.")
    return document


def _by_frame(output: Output, placement: Placement) -> dict[int, Predictions]:
    found: dict[int, Predictions] = {}
    for mention, frame in placement.frames.items():
        if frame.id in found:
            raise ThermdataError(f"The files have predictions for {frame_name(frame)} twice. Import one of each.")
        found[frame.id] = ranked(output.in_pixels(mention, frame.width, frame.height))
    return found


def _differs(project: Project, name: str, frame_ids: list[int]) -> ThermdataError:
    how = remedy(
        command="import again with --replace", app="tick “Replace its earlier predictions” under “More options”"
    )
    return ThermdataError(
        f"{name} has other predictions already for {count(len(frame_ids), 'frame')}, such as "
        f"{frame_name(project.frames[frame_ids[0]])}. To keep both, choose another name. To drop all of the earlier "
        f"ones, so that two versions of a model are never mixed, {how}."
    )


def _doubts(project: Project, found: dict[int, Predictions]) -> list[str]:
    """Signs that the predictions are of other images, on another scale, or of another skeleton."""
    doubts, best = [], [people.scores[0] for people in found.values() if len(people)]
    if best and (max(best) < CONFIDENT or np.median(best) > _BEYOND_A_PEAK):
        doubts.append(
            f"Its best scores run from {min(best):.3g} to {max(best):.3g}. That leaves mAP as it is, but OKS and "
            f"proposals take the people who score {CONFIDENT} or more, on a scale from 0 to 1."
        )
    sampled = islice(found.values(), 0, None, len(found) // _CHECKED + 1)
    if impossible_bodies([LabelledImage(Path(), 0, 0, None, people.confident()) for people in sampled]):
        doubts.append(f"{IMPOSSIBLE}, so the model's joints are probably not in COCO's order.")
    done: list[Frame] = [f for f in project.frames.find(states=LABELLED) if len(found.get(f.id, ()))]
    done = list(islice(done, 0, None, len(done) // _CHECKED + 1))
    labels = [(frame, label) for frame, label in zip(done, project.labels.accepted(done), strict=True) if len(label)]
    astray = sum(iou(found[frame.id].boxes[:, None], label.boxes).max() < _ON_SOMEBODY for frame, label in labels)
    if 2 * astray > len(labels):
        doubts.append(
            f"On {astray:,} of {count(len(labels), 'done frame')} checked, nobody that it found lies on a labelled "
            "person. Check that it was run on these very images, at their size, and that the ids are of that file."
        )
    return doubts
