import json

import numpy as np
import pytest

from thermdata.formats import read_labels
from thermdata.pose import People
from thermdata.pose.skeleton import JOINTS
from thermdata.support.errors import ThermdataError

BOX = "0 0.25 0.5 0.25 0.5"
LINE = BOX + " 0.25 0.5 2" * 16 + " 0 0 0"
PERSON = People.of([25, 25, 75, 75], [*[(50, 50)] * 16, (0, 0)], [*[2] * 16, 0])


@pytest.fixture
def read(tmp_path, blank):
    """Write the files, and a blank image for each label file, and read `path`."""

    def read(files, path=""):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text.encode())
            if "labels/" in name:
                blank((tmp_path / name.replace("labels/", "images/")).with_suffix(".png"))
        return read_labels(tmp_path / path)

    return read


@pytest.mark.parametrize(
    "files",
    [
        {"labels/a.txt": f"\ufeff{LINE}\r\n\r\n"},
        {"labels/a.txt": LINE.replace(".", ",")},
        {"labels/a.txt": LINE, "data.yaml": "names: [person, no]\ncreated: 2024-02-30\ntest:", "ci.yml": "[" * 2000},
        {"labels/a.txt": LINE + " 0.1 0.1 2" * 9, "data.yaml": "kpt_shape: [26, 3]"},
        {"labels/a.txt": LINE.replace(" 0 0 0", " nan nan 0")},
        {"labels/a.b.txt": LINE.replace(" ", "\t")},
        {"labels/a.txt": BOX + " 0.25 0.5" * 16 + " 0 0"},
        {"labels/a.txt": f"0 0.1 0.1 0.1 0.1\n1{LINE[1:]}", "data.yaml": "\ufeffnames: [dog, Person]\r\n"},
        {"labels/a.txt": f"0 0.1 0.1 0.1 0.1\n1{LINE[1:]}", "classes.txt": "dog\nperson\n"},
        {"unzipped/labels/a.txt": f"1{LINE[1:]}", "unzipped/data.yaml": "names: [dog, person]"},
        {
            "labels/a.txt": BOX + " 0.9 0.9 2" + " 0.25 0.5 2" * 16,
            "data.yaml": f"names: [worker]\nkpt_names: {{0: {['neck', *JOINTS[:16]]}}}",
        },
    ],
)
def test_other_ways_to_say_the_same(read, files):
    assert [image.people for image in read(files).images] == [PERSON]


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        (LINE.replace(" ", ";"), "", "line 1.*spaces between"),
        (LINE.replace("0.25", "50"), "", "line 1.*not pixels"),
        (LINE.replace(" 2", " 3"), "", "line 1.*visibility is 3"),
        (LINE, f"names: {'[' * 2000}{']' * 2000}", "nested too deeply"),
        (LINE, "names: [person]\ncreated: !!timestamp 2024-02-30", "isn't valid YAML"),
        (f"3{LINE[1:]}", "names: [person]", "line 1.*no class 3"),
        ("", "", "no annotations"),
        (LINE, "names: [tiger]", "no class of people, only tiger"),
        (LINE, "kpt_shape: [21, 3]", "21 points"),
        (LINE, "kpt_shape: [17, 2]", "56 values"),
        (LINE, f"names: [person]\nflip_idx: {list(range(17))[::-1]}", "aren't COCO's"),
        (LINE, "names: [person", "isn't valid YAML"),
    ],
)
def test_refusals_name_the_cause(read, text, settings, message):
    with pytest.raises(ThermdataError, match=message):
        read({"labels/a.txt": text, "data.yaml": settings})


@pytest.mark.parametrize(
    ("settings", "train", "val"),
    [
        ("train: ../train/images\nval: ../valid/images", "train/labels/a.txt", "valid/labels/a.txt"),
        ("path: C:/set\ntrain: D:\\set\\images\\day\nval: [images/night]", "labels/day/a.txt", "labels/night/a.txt"),
        ("train: train.txt\nval: /mnt/set/val.txt", "labels/a.txt", "labels/b.txt"),
        ("", "labels/train2017/a.txt", "labels/val2017/a.txt"),
    ],
)
@pytest.mark.parametrize("path", ["", "data.yaml"])
def test_splits(read, settings, train, val, path):
    lists = {"train.txt": "./images/a.png\n", "val.txt": "data/images/b.png\n"}
    labels = read({"data.yaml": f"names: [person]\n{settings}", train: LINE, val: "", **lists}, path)
    assert {image.split: len(image.people) for image in labels.images} == {"train": 1, "val": 0}


@pytest.mark.parametrize("path", ["valid", "valid/labels", "valid/labels/a.txt"])
def test_part_of_a_data_set_still_has_its_classes_and_split(read, path):
    (image,) = read({"data.yaml": "names: [dog, person]", "valid/labels/a.txt": f"1{LINE[1:]}"}, path).images
    assert (image.people, image.split) == (PERSON, "val")


def test_an_empty_file_is_nobody_and_a_missing_one_is_not_labelled(read, tmp_path, blank):
    blank(tmp_path / "images/c.png")
    labels = read({"labels/a.txt": LINE, "labels/b.txt": ""})
    assert [image.people for image in labels.images] == [PERSON, People.of(), None]


def test_a_models_output_is_predictions(read):
    (image,) = read({"labels/a.txt": BOX + " 0.25 0.5 0.9" * 16 + " 0 0 0 0.8"}).images
    assert (image.people, image.predictions.scores.tolist()) == (None, [0.8])
    np.testing.assert_array_equal(image.predictions.as_draft(200, 100).visibility, PERSON.visibility)


GUESS = BOX + " 0.25 0.5 0.9" * 17


@pytest.mark.parametrize(
    ("line", "score", "track"),
    [
        (f"{LINE} 1", None, 1),
        (GUESS, 1, -1),
        (f"{GUESS} 1", 1, 1),
        (f"{GUESS} 0.8", 0.8, -1),
        (f"{GUESS} 0.8 2", 0.8, 2),
    ],
)
def test_what_save_txt_adds_to_a_line(read, line, score, track):
    (image,) = read({"labels/a.txt": line}).images
    found = image.people or image.predictions
    assert (image.predictions and image.predictions.scores[0], found.tracks[0], image.doubts) == (score, track, ())


@pytest.mark.parametrize(
    ("line", "reason", "joints"),
    [
        (LINE.replace("0.25 0.5 2", "nan 0.5 2", 1), "NaN", 15),
        (LINE.replace("0.5", "None", 1), "no number", 16),
        (LINE.replace("0.25 0.5 0.25 0.5", "0.25 0.5 -0.25 0.5", 1), "negative", 16),
        (" ".join(LINE.split()[:39]), "39 values", 0),
        (LINE.replace("0.25", "50"), "aren't shares", 0),
        (f"7{LINE[1:]}", "no class 7", 0),
    ],
)
def test_a_faulty_line_makes_its_image_doubtful(read, line, reason, joints):
    files = {"labels/a.txt": f"\n{line}", "labels/b.txt": f"{LINE}\n{LINE}", "data.yaml": "names: [person]"}
    doubtful, sound = read(files).images
    [doubt] = doubtful.doubts
    assert (sound.doubts, doubt.startswith("Line 2: "), doubtful.people.labelled.sum()) == ((), True, joints)
    assert reason in doubt


def test_the_painted_pictures_of_a_run_are_not_taken_for_the_images(tmp_path, blank):
    blank(tmp_path / "predict/a.jpg"), blank(tmp_path / "originals/a.png")
    (tmp_path / "predict/labels").mkdir()
    (tmp_path / "predict/labels/a.txt").write_text(GUESS)
    with pytest.raises(ThermdataError, match="--images"):
        read_labels(tmp_path / "predict")
    assert read_labels(tmp_path / "predict", images=tmp_path / "originals").images[0].path.name == "a.png"


def test_ndjson(tmp_path, blank):
    row = [float(value) for value in LINE.split()]
    records = [
        {"type": "dataset", "task": "pose", "class_names": {"0": "person"}},
        {"file": "a.png", "split": "train", "url": "https://example.org/a.png", "annotations": {"pose": [row]}},
        {"file": "a.png", "split": "val", "annotations": {"pose": []}},
        {"file": "b.png", "split": "val"},
        {"file": "c.png", "split": "val", "annotations": {"pose": [[*row[:5], None, *row[6:]]]}},
    ]
    for record in records[1:]:
        blank(tmp_path / "images" / record["split"] / record["file"])
    (tmp_path / "set.ndjson").write_text("\r\n".join(map(json.dumps, records)) + '\n\n{"file": "d.p', "utf-8-sig")
    labels = read_labels(tmp_path)
    assert [(image.split, image.people) for image in labels.images[:3]] == [
        ("train", PERSON),
        ("val", People.of()),
        ("val", None),
    ]
    assert (labels.images[3].people.labelled.sum(), labels.images[3].doubts[0][:5]) == (15, "Row 1")
    assert labels.left_out == ["set.ndjson, line 7 can't be read, as it isn't valid JSON."]
