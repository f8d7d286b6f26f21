"""A COCO file's annotations to people, whichever tool wrote them."""

import numpy as np

from thermdata.formats.bodies import Body, with_flags
from thermdata.formats.coco.schema import Annotation, Category, Document
from thermdata.formats.labels import Notes, some
from thermdata.formats.names import COCO_SKELETON, Skeleton, is_person
from thermdata.formats.shapes import join_boxes_and_poses
from thermdata.pose import NO_TRACK, Floats
from thermdata.pose.skeleton import JOINT_COUNT
from thermdata.support.errors import ThermdataError


def bodies_by_image(document: Document, file: str, notes: Notes) -> dict[str, list[Body]]:
    """The people in each image, by its id."""
    categories = {category.id: category for category in document.categories}
    skeletons = _skeletons(document, file, notes)
    bodies: dict[str, list[Body]] = {image.id: [] for image in document.images}
    loose: dict[str, list[Body]] = {}
    split_form = None in skeletons.values() and any(skeletons.values())
    for position, annotation in enumerate(document.annotations, 1):
        where = f"{file}, annotation {annotation.id or f'number {position}'}"
        if annotation.image_id not in bodies:
            raise ThermdataError(f"{where}: no image has the id {annotation.image_id}. Correct or remove it.")
        if annotation.category_id not in categories:
            raise ThermdataError(f"{where}: no category has the id {annotation.category_id}. Correct or remove it.")
        if annotation.category_id not in skeletons:
            notes.add("Categories other than people were left out", categories[annotation.category_id].name)
        elif body := _body(annotation, skeletons[annotation.category_id], where, notes).checked(notes):
            apart = split_form and skeletons[annotation.category_id] and len(body.placed)
            (loose if apart else bodies).setdefault(annotation.image_id, []).append(body)
    for image_id, poses in loose.items():
        bodies[image_id] = join_boxes_and_poses(bodies[image_id], poses, notes)
    return bodies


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


def _body(annotation: Annotation, skeleton: Skeleton | None, where: str, notes: Notes) -> Body:
    box = annotation.bbox or [0, 0, 0, 0]
    if len(box) != 4:
        raise ThermdataError(f"{where}: `bbox` has {len(box)} values, not x, y, width and height. Correct it.")
    left, top, width, height = box
    return Body(
        where,
        np.array([left, top, left + width, top + height]),
        _points(annotation, skeleton, where, notes),
        annotation.score,
        bool(annotation.iscrowd),
        NO_TRACK if annotation.track_id is None else annotation.track_id,
    )


def _points(annotation: Annotation, skeleton: Skeleton | None, where: str, notes: Notes) -> Floats:
    """(17, 3)."""
    values, scored = annotation.keypoints, annotation.score is not None
    if not values:
        return np.zeros((JOINT_COUNT, 3))
    if skeleton is None:
        notes.add("The file doesn't name its joints, so they were taken to be COCO's 17 in COCO's order")
        skeleton = COCO_SKELETON
    count = len(skeleton.names)
    if len(values) not in (2 * count, 3 * count):
        raise ThermdataError(
            f"{where}: `keypoints` has {len(values)} values, where {count} points need {3 * count} (or {2 * count} "
            "without flags). Correct it, or list the points' names under `keypoints` in its category."
        )
    points = with_flags(np.array(values).reshape(count, -1), scored=scored)
    if scored and annotation.keypoint_scores and len(annotation.keypoint_scores) == count:
        points[:, 2] = annotation.keypoint_scores
    if scored:  # Some models write a flag of 2 here, and heat maps peak a little above 1.
        points[:, 2] = points[:, 2].clip(0, 1)
    return skeleton.pick(points)
