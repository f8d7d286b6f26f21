"""Whichever value of a label file is missing or wrong, reading it ends in a result or in a sentence."""

import json
import random
import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from thermdata.formats import read_labels, write_labels
from thermdata.formats.joint_order import impossible_bodies
from thermdata.simulate import Clip
from thermdata.support.errors import ThermdataError

FILES = {
    "coco": "annotations/person_keypoints_unsplit.json",
    "label-studio": "tasks.json",
    "cvat": "annotations.xml",
    "yolo": "labels/unsplit/b.txt",
}
ROUNDS = 60
WRONG = [None, "", "x", [], {}, [[1]], -1, 0, 1e308, 10**400, float("nan"), True]


def places(value):
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield value, key
        yield from places(inner)


def damaged(text, rng):
    if text[0] not in "[{":
        value = rng.choice([*re.finditer(r"-?\d[\d.]*", text)])
        return text[: value.start()] + str(rng.choice(WRONG)) + text[value.end() :]
    content = json.loads(text)
    # Each kind of field is as likely as any other, however often it occurs.
    kinds = {}
    for holder, key in places(content):
        kinds.setdefault(key if isinstance(key, str) else type(holder[key]), []).append((holder, key))
    holder, key = rng.choice(rng.choice([*kinds.values()]))
    holder[key] = rng.choice(WRONG)
    if rng.random() < 0.2:
        del holder[key]
    return json.dumps(content)


@pytest.mark.filterwarnings("ignore:(overflow|invalid value) encountered")
@pytest.mark.parametrize("format", FILES)
def test_no_wrong_value_gives_a_traceback_or_a_label_that_cant_be_stored(tmp_path, frame, format):
    write_labels(tmp_path / "out", [frame(source=f"{name}.png") for name in "ab"], format=format)
    file, rng, read = tmp_path / "out" / FILES[format], random.Random(0), 0
    text = file.read_text()
    for _ in range(ROUNDS):
        file.write_text(damaged(text, rng))
        with suppress(ThermdataError):
            for image in read_labels(tmp_path / "out").images:
                found = image.people or image.predictions
                assert not found or np.isfinite([*found.boxes.flat, *found.joints.flat]).all()
            read += 1
    assert read > 0.75 * ROUNDS


def test_bodies_in_another_order_than_named_are_noticed(frame):
    people = [Clip(seed).frame(0).people for seed in range(3)]
    assert impossible_bodies([frame(one) for one in people]) == []
    by_side = [0, *range(1, 17, 2), *range(2, 17, 2)]
    mixed = [replace(one, joints=one.joints[:, by_side], visibility=one.visibility[:, by_side]) for one in people]
    assert "another order" in impossible_bodies([frame(one) for one in mixed])[0]
