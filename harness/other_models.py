"""Predictions in the layouts of other tools' writers.

Each function takes a folder, and each image's name with its `Predictions`. A video's frames have numbers for names.
"""

import json

import numpy as np

BODY_25 = [0, None, 6, 8, 10, 5, 7, 9, None, 12, 14, 16, 11, 13, 15, 2, 1, 4, 3, *[None] * 6]
COCO_18 = [0, None, 6, 8, 10, 5, 7, 9, 12, 14, 16, 11, 13, 15, 2, 1, 4, 3]
"""The COCO joint at each of OpenPose's places."""


def dump(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))
    return path


def rows(people):
    """Each person's (17, 3) points, corners, corner with size, and score."""
    for joints, confidence, box, score in zip(
        people.joints, people.confidence, people.boxes, people.scores, strict=True
    ):
        yield np.column_stack([joints, confidence]), box.tolist(), [*box[:2], *(box[2:] - box[:2])], float(score)


def results(folder, found):
    entries = [
        {"image_id": image_id, "category_id": 1, "keypoints": points.ravel().tolist(), "score": score}
        for image_id, people in found.items()
        for points, _, _, score in rows(people)
    ]
    return dump(folder / "results.json", entries)


def alphapose(folder, found, video=None):
    entries = [
        {"image_id": f"{name}.jpg", "category_id": 1, "keypoints": points.ravel().tolist(), "score": 3.25 * score}
        | {"box": box, "idx": [0.0]}
        for name, people in found.items()
        for points, _, box, score in rows(people)
    ]
    return dump(folder / "alphapose-results.json", entries)


def _instances(people):
    return [
        {"keypoints": points[:, :2].tolist(), "keypoint_scores": points[:, 2].tolist(), "bbox": [box]}
        | {"bbox_score": score}
        for points, box, _, score in rows(people)
    ]


def mmpose(folder, found, video=None):
    if video:
        return dump(folder / f"{video}.json", [{"frame_id": n, "instances": _instances(p)} for n, p in found.items()])
    for name, people in found.items():
        dump(folder / f"{name}.json", _instances(people))
    return folder


def mmpose_demo(folder, found, video=None):
    files = {name: _instances(people) for name, people in found.items()}
    if video:
        files = {video: [{"frame_id": number + 1, "instances": people} for number, people in files.items()]}
    for name, instances in files.items():
        dump(folder / f"results_{name}.json", {"meta_info": {"dataset_name": "coco"}, "instance_info": instances})
    return folder


def openpose(folder, found, video=None, order=BODY_25):
    for name, people in found.items():
        bodies = [
            {
                "person_id": [-1],
                "pose_keypoints_2d": [v for j in order for v in ([7, 7, 0.9] if j is None else points[j])],
            }
            for points, *_ in rows(people)
        ]
        stem = f"{video}_{name:012}" if video else name
        dump(folder / f"{stem}_keypoints.json", {"version": 1.3, "people": bodies})
    return folder


def openpose_coco(folder, found, video=None):
    return openpose(folder, found, video, COCO_18)


def _ultralytics(folder, found, video, size):
    """Its own `Results`, each with the stem that its predictor gives."""
    from thermdata.propose import ultralytics_setup  # noqa: F401, I001
    import torch
    from ultralytics.engine.results import Results

    folder.mkdir(parents=True, exist_ok=True)
    for name, people in found.items():
        boxes = torch.tensor(np.column_stack([people.boxes, people.scores, np.zeros(len(people))]))
        points = torch.tensor(np.dstack([people.joints, people.confidence]))
        result = Results(np.zeros(size[::-1], np.uint8), None, {0: "person"}, boxes=boxes, keypoints=points)
        yield f"{video}_{name + 1}" if video else name, result


def save_txt(folder, found, video=None, size=(640, 512), save_conf=True):
    for stem, result in _ultralytics(folder, found, video, size):
        result.save_txt(folder / "labels" / f"{stem}.txt", save_conf=save_conf)
    return folder


def to_json(folder, found, video=None, size=(640, 512), normalize=False):
    for stem, result in _ultralytics(folder, found, video, size):
        (folder / f"{stem}.json").write_text(result.to_json(normalize=normalize))
    return folder
