"""Labels land on the right picture in CVAT, and on the right frame when they come back."""

from dataclasses import replace

import numpy as np
import pytest

from harness import cvat
from thermdata.formats import read_labels, write_labels
from thermdata.formats.search import KnownFrame, Search
from thermdata.pose import People, Predictions
from thermdata.pose.skeleton import JOINTS
from thermdata.support.errors import ThermdataError


@pytest.fixture
def export(tmp_path, frame):
    """Out of order, with splits interleaved and a name taken twice. A box's left edge tells its image."""
    places = [("b", 10, "val"), ("a", 5, "train"), ("b", 9, "test"), ("a", 5, "train"), ("B", 1, None), ("a", 0, "val")]
    images = [
        frame(People.of([left, 1, 90, 90], 50, 2), source=f"{name}.mp4", frame_index=index, split=split)
        for left, (name, index, split) in enumerate(places)
    ]
    write_labels(tmp_path / "out", images, format="cvat")
    return tmp_path / "out"


def names_in(export, folder):
    return [path.relative_to(export / folder).as_posix() for path in (export / "images").rglob("*.png")]


@pytest.mark.parametrize(("zipped", "prefix"), [("", ""), ("images", ""), ("", "my export/")])
def test_labels_land_on_their_image_however_the_folder_was_zipped(export, zipped, prefix):
    task = cvat.upload(export, frames=[prefix + name for name in names_in(export, zipped)])
    lefts = {image.get("name").rpartition("/")[2]: float(image.find("box").get("xtl")) for image in task.iter("image")}
    stems = "b_000010", "a_000005", "b_000009", "a_000005~2", "B_000001", "a_000000"
    assert lefts == {f"{stem}.png": left for left, stem in enumerate(stems)}


def test_labels_that_cvat_put_on_other_images_are_refused(export, tmp_path):
    task = cvat.upload(export, frames=[name.rpartition("/")[2] for name in names_in(export, "")])
    with pytest.raises(ThermdataError, match=r"put the labels of b_000009 on B_000001\.png"):
        read_labels(cvat.download(task, tmp_path / "back"), images=export)


@pytest.fixture
def proposed(tmp_path, frame, person):
    """Five frames with the same two people, and one with nobody."""
    joints = np.concatenate([person.joints, person.joints + np.array([125.125, 0])])  # Some lie outside.
    guess = Predictions.of([(10, 20, 90, 80), (130.005, 20, 199, 80)], joints, 0.8, 0.75)
    images = [frame(None, predictions=one, frame_index=n) for n, one in enumerate([*[guess] * 5, Predictions.of()])]
    write_labels(tmp_path / "out", images, format="cvat")
    return tmp_path / "out"


@pytest.mark.parametrize("source", ["file", "manual"])
def test_only_proposals_that_somebody_changed_or_checked_come_back_as_labels(proposed, tmp_path, source):
    task = cvat.upload(proposed, source=source)
    _, dragged, deleted, emptied, checked, _ = task.iter("image")
    cvat.drag(dragged.find("skeleton/points"))
    for image, shapes in (deleted, "*[@group_id='2']"), (emptied, "*[@group_id]"):
        for shape in image.findall(shapes):
            image.remove(shape)
    checked.find("tag/attribute[@name='checked']").text = "true"
    back = read_labels(cvat.download(task, tmp_path / "back"), images=proposed).images
    assert [None if image.people is None else len(image.people) for image in back] == [None, 2, 1, 0, 2, None]
    assert (back[0].predictions.scores.tolist(), len(back[5].predictions)) == ([0.75, 0.75], 0)


def test_untouched_proposals_of_the_first_release_come_back_as_proposals(proposed, tmp_path):
    task = cvat.upload(proposed)
    for image in task.iter("image"):
        image.remove(image.find("tag"))
    cvat.drag(task.find("image[@id='1']/skeleton/points"))
    back = read_labels(cvat.download(task, tmp_path / "back"), images=proposed).images
    assert [image.people is None for image in back] == [True, False, True, True, True, True]


def test_the_record_of_a_crowded_frame_outlasts_cvats_limit_on_attributes(tmp_path, frame):
    people = People.of([(n, 1, n + 30, 90) for n in range(40)], 50, 2)
    write_labels(tmp_path / "out", [frame(people, group="a  <&> b " * 900)], format="cvat")
    task = cvat.upload(tmp_path / "out")
    [image] = read_labels(cvat.download(task, tmp_path / "back"), images=tmp_path / "out").images
    assert (image.origins.is_unchanged(image.people), image.group) == (True, "a  <&> b " * 900)


def test_entities_are_refused(tmp_path):
    (tmp_path / "a.xml").write_text('<!DOCTYPE a [<!ENTITY e "text">]><annotations>&e;</annotations>')
    with pytest.raises(ThermdataError, match="EntitiesForbidden"):
        read_labels(tmp_path / "a.xml")


POINTS = "".join(f'<points label="{name}" outside="0" points="{9 + x},9"/>' for x, name in enumerate(JOINTS))
TASKS = [
    ("a.mp4", "default", 0, 1, 10),
    ("b.mp4", "default", 4, 3, 5),
    ("c.mp4", "default", 0, 1, 9),
    ("d.mp4", "test", 0, 1, 9),
]


def from_project(tmp_path, blank, body, tasks=TASKS, mode="interpolation"):
    """Reads into a project that has 40 frames of each video."""
    meta = "".join(
        f"<task><id>{number}</id><size>{size}</size><mode>{mode}</mode><subset>{subset}</subset><source>{source}</source>"
        f"<start_frame>{start}</start_frame><frame_filter>{f'step={step}' * (step > 1)}</frame_filter></task>"
        for number, (source, subset, start, step, size) in enumerate(tasks)
    )
    (tmp_path / "dump").mkdir()
    (tmp_path / "dump/annotations.xml").write_text(
        f"<annotations><meta><project><tasks>{meta}</tasks></project></meta>{body}</annotations>"
    )
    path, places = blank(tmp_path / "frame.png"), [(name, index) for name in "abcd" for index in range(40)]
    known = [KnownFrame(n, path, (200, 100), f"{name}.mp4", index, name) for n, (name, index) in enumerate(places)]
    images = read_labels(tmp_path / "dump", search=Search(tmp_path, known=known)).images
    return [(*places[image.known], image.people is not None) for image in images]


def track(task, number):
    return f'<track id="{task}" label="person" task_id="{task}"><skeleton frame="{number}">{POINTS}</skeleton></track>'


def image(task, number, shapes=f'<skeleton label="person">{POINTS}</skeleton>'):
    return f'<image id="{number}" name="frame_{number:06}" task_id="{task}" width="200" height="100">{shapes}</image>'


@pytest.mark.parametrize("entry", [track, image])
@pytest.mark.parametrize("numbers", [(9, 17, 31, 2), (9, 7, 2, 2)], ids=["numbered on", "numbered apart"])
def test_a_projects_frame_numbers_go_on_through_the_tasks_of_each_subset(tmp_path, blank, entry, numbers):
    found = from_project(tmp_path, blank, "".join(map(entry, range(4), numbers)))
    assert found == [("a", 9, True), ("b", 7, True), ("c", 2, True), ("d", 2, True)]


def test_frames_of_a_video_with_nothing_on_them_are_left_alone(tmp_path, blank):
    assert from_project(tmp_path, blank, image(0, 0, "") + image(0, 1)) == [("a", 1, True)]


@pytest.mark.parametrize(
    ("body", "changes", "message"),
    [
        (track(1, 99), {}, "outside their tasks"),
        (track(1, 12), {"tasks": [TASKS[0]] * 2}, "aren't in"),
        (track(0, 1), {"mode": "annotation"}, "Export it as CVAT for images"),
    ],
    ids=["no such frame", "two videos of one name", "images as tracks"],
)
def test_frames_that_cant_be_traced_are_refused(tmp_path, blank, body, changes, message):
    with pytest.raises(ThermdataError, match=message):
        from_project(tmp_path, blank, body, **changes)


def test_an_image_with_nothing_on_it_says_nobody_only_in_our_own_exports(tmp_path, blank, frame):
    for name in "ab":
        blank(tmp_path / f"dump/{name}.png")
    turned = '<box label="person" xtl="40" ytl="45" xbr="60" ybr="55" rotation="90"/>'
    size = 'width="200" height="100"'
    images = f'<image id="0" name="a.png" {size}>{turned}</image><image id="1" name="b.png" {size}/>'
    for meta, empty in ("", None), ("<meta><label><name>person box</name></label></meta>", People.of()):
        (tmp_path / "dump/annotations.xml").write_text(f"<annotations>{meta}{images}</annotations>")
        first, second = read_labels(tmp_path / "dump").images
        assert (first.people.boxes.round(6).tolist(), second.people) == ([[45, 40, 55, 60]], empty)
    write_labels(tmp_path / "out", [replace(frame(), people=People.of())], format="cvat")
    assert read_labels(tmp_path / "out").images[0].people == People.of()
