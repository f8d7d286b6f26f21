"""A COCO file's annotations to people, whichever tool wrote them."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np

from thermdata.formats.bodies import Body, refuse_misread, with_flags
from thermdata.formats.coco.schema import Annotation, Category, Document
from thermdata.formats.labels import Notes
from thermdata.formats.names import COCO_SKELETON, UNNAMED_COUNTS, Skeleton, is_person, unnamed_skeleton
from thermdata.formats.shapes import join_boxes_and_poses
from thermdata.pose import NO_TRACK, Floats
from thermdata.pose.skeleton import JOINT_COUNT, VISIBLE
from thermdata.support.errors import ThermdataError
from thermdata.support.words import some

_HALPE_VISIBLE = 0.35
"""Halpe's training set has a confidence in place of some flags. AlphaPose counts a joint from this one."""


def bodies_by_image(document: Document, faults: dict[int, list[str]], file: str, notes: Notes) -> dict[str, list[Body]]:
    """The people in each image, by its id. `faults` are those of the annotation at each place."""
    categories = {category.id: category for category in document.categories}
    skeletons = _skeletons(document, file, notes)
    unnamed = _unnamed(document, [name for name, skeleton in skeletons.items() if skeleton is None], notes)
    bodies: dict[str, list[Body]] = {image.id: [] for image in document.images if image.id is not None}
    loose: dict[str, list[Body]] = {}
    unread: dict[str, list[Body]] = {}
    split_form, strays = None in skeletons.values() and any(skeletons.values()), []
    for position, annotation in enumerate(document.annotations):
        name, image_id, kind = annotation.id or f"number {position + 1}", annotation.image_id, annotation.category_id
        where, entry = f"{file}, annotation {name}", f"Annotation {name}"
        if kind in categories and kind not in skeletons:
            notes.add("Categories other than people were left out", categories[kind].name)
        elif image_id is None or image_id not in bodies:
            strays.append(f"{where}: {_no_such('image', image_id)}.")
        elif kind is None or kind not in categories:
            body = Body.empty(where, entry).faulty(_no_such("category", kind), "Correct it.")
            unread.setdefault(image_id, []).append(body)
        else:
            body = _body(annotation, skeletons[kind] or unnamed, where, entry, faults.get(position, ()), notes)
            body = body.checked(notes)
            apart = split_form and skeletons[kind] and len(body.placed)
            if body.has_area or body.faults:
                (loose if apart else bodies if body.has_area else unread).setdefault(image_id, []).append(body)
    if strays and not any(chain(bodies.values(), loose.values(), unread.values())):
        raise ThermdataError(f"{strays[0]} Correct it, or export the file again.")
    for stray in strays:
        notes.leave_out(stray)
    # People with a box alone say nothing of how the file lays out its joints.
    everyone = chain(*bodies.values(), *loose.values(), *unread.values())
    refuse_misread(body for body in everyone if body.faults or len(body.placed))
    if any(annotation.image_id is None for annotation in document.annotations):
        unsure = Body.empty(file).faulty("it has nobody, but an annotation that names no image may be its own")
        unread = {image_id: [unsure] for image_id, own in bodies.items() if not (own or image_id in loose)} | unread
    for image_id, poses in loose.items():
        bodies[image_id] = join_boxes_and_poses(bodies[image_id], poses, notes)
    return {image_id: own + unread.get(image_id, []) for image_id, own in bodies.items()}


def _no_such(kind: str, name: str | None) -> str:
    return f"it names no {kind}" if name is None else f"no {kind} has the id {name}"


def _unnamed(document: Document, categories: list[str], notes: Notes) -> Skeleton:
    """The skeleton of the categories that name none, by how many values most of their people have."""
    lengths = Counter(
        len(one.keypoints) for one in document.annotations if one.keypoints and one.category_id in categories
    )
    if not lengths:
        return COCO_SKELETON
    usual = lengths.most_common(1)[0][0]
    return unnamed_skeleton(next((count for count in UNNAMED_COUNTS if 3 * count == usual), JOINT_COUNT), notes)


def _skeletons(document: Document, file: str, notes: Notes) -> dict[str, Skeleton | None]:
    """The categories that are people, by id, each with its skeleton where it names one."""
    used = {annotation.category_id for annotation in document.annotations}
    categories = [category for category in document.categories if category.id in used]
    named = {each.id: Skeleton(each.keypoints, _where(file, each)) for each in categories if each.keypoints}
    people = [category for category in categories if is_person(category.name)]
    if not any(category.id in named for category in people):
        others = [each for each in categories if each.id in named and named[each.id].is_human]
        for category in others:
            notes.add("Categories with a person's joints were read as people", category.name)
        people = [*people, *others] if others or not named else []
    for category in people or categories:
        if skeleton := named.get(category.id):
            skeleton.check(_where(file, category), notes)
    if categories and not people:
        raise ThermdataError(
            f"{file} has no people, only {some([category.name for category in categories])}. "
            "If one of these is people, rename it to person."
        )
    return {category.id: named.get(category.id) for category in people}


def _where(file: str, category: Category) -> str:
    return f"{file}, category {category.name!r}"


def _body(
    annotation: Annotation, skeleton: Skeleton, where: str, entry: str, faults: Sequence[str], notes: Notes
) -> Body:
    box, misread = annotation.bbox or [0, 0, 0, 0], ""
    if len(box) != 4:
        box, faults = [0, 0, 0, 0], [*faults, f"`bbox` has {len(box)} values, not x, y, width and height"]
    left, top, width, height = box
    values, count = len(annotation.keypoints or ()), len(skeleton.names)
    if values in (2 * count, 3 * count):
        points = _points(annotation, skeleton, notes)
    else:
        points = np.zeros((JOINT_COUNT, 3))
        if values:
            faults = [*faults, f"`keypoints` has {values} values, where {count} points need {3 * count}"]
            misread = "Correct it, or list the points' names under `keypoints` in its category."
    corners, crowd = np.array([left, top, left + width, top + height], float), bool(annotation.iscrowd)
    track = NO_TRACK if annotation.track_id is None else annotation.track_id
    return Body(where, corners, points, annotation.score, crowd, track, entry, tuple(faults), misread)


def _points(annotation: Annotation, skeleton: Skeleton, notes: Notes) -> Floats:
    """(17, 3)."""
    count, scored = len(skeleton.names), annotation.score is not None
    points = with_flags(np.array(annotation.keypoints).reshape(count, -1), scored=scored)
    if scored and annotation.keypoint_scores and len(annotation.keypoint_scores) == count:
        points[:, 2] = annotation.keypoint_scores
    if scored:  # Some models write a flag of 2 here, and heat maps peak a little above 1.
        points[:, 2] = points[:, 2].clip(0, 1)
    points = skeleton.pick(points)
    if not scored and not skeleton.names[-1] and (partial := points[:, 2] % 1 > 0).any():
        notes.add(f"Joints with a confidence for a flag were read as visible from {_HALPE_VISIBLE}, as AlphaPose does")
        points[partial, 2] = VISIBLE * (points[partial, 2] >= _HALPE_VISIBLE)
    return points
