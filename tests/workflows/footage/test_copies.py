"""The same footage is never on both sides of a split."""

import json
from itertools import count, permutations

import cv2
import numpy as np
import pytest

from harness.footage import filmed, write_stills, write_video
from harness.projects import label, standing
from thermdata import Project, ThermdataError, import_labels, ingest, status
from thermdata.curate.leaks import known_leaks
from thermdata.curate.splits import SPLITS
from thermdata.workflows.footage import ingest as ingesting
from thermdata.workflows.footage.split import redraw, regroup

TAKE = filmed(0, 300)
STARTS = {"whole": 0, "truncated": 0, "early": 13, "late": 187, "excerpt": 142}
"""Where in the take each video begins."""


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("footage")
    whole = write_video(folder / "whole.mp4", TAKE)
    (folder / "truncated.mp4").write_bytes(whole.read_bytes()[: whole.stat().st_size // 2])
    for name, end in (("early", 110), ("late", 290), ("excerpt", 283)):
        write_video(folder / f"{name}.mp4", TAKE[STARTS[name] : end], crf=26)
    write_video(folder / "small.mp4", TAKE, size=(96, 72), crf=28)
    write_video(folder / "faster.mp4", TAKE[7:99], rate=30)
    write_video(folder / "fewer.mp4", [TAKE[round(n * 25 / 15)] for n in range(20, 90)], rate=15)
    write_video(folder / "brief.mp4", TAKE[101:103])
    write_video(folder / "spliced.mp4", [*filmed(50, 40), *TAKE[61:120], *filmed(51, 40)])
    write_stills(folder / "still", [TAKE[283]], size=(320, 240))
    write_stills(folder / "stills", TAKE[3::20])
    for seed in range(1, 6):
        write_video(folder / f"other{seed}.mp4", filmed(seed, 40 + 30 * seed))
    return {path.stem: path for path in folder.iterdir()}


@pytest.fixture
def three_groups(project, files):
    ingest(project, [files[f"other{seed}"] for seed in (1, 2, 3)])
    return project


def places(project):
    return {recording.name: (recording.group, recording.split) for recording in status(project).recordings}


def put(project, name, split):
    frames = project.frames.find(recording_id=project.recordings.named(name).id)
    project.frames.set_splits([frame.id for frame in frames], split)


def assert_blocks_agree(project):
    """Frames of the take that lie in two splits are more than a kept frame apart, in whichever file."""
    moments = [
        (3 + 20 * int(f.source[:-4]) if f.recording == "stills" else STARTS[f.recording] + f.index, f.split)
        for f in project.frames.find()
        if f.split in SPLITS
    ]
    assert {split for _, split in moments} == set(SPLITS)
    assert min(abs(one - other) for one, a in moments for other, b in moments if a != b) > 5


@pytest.mark.parametrize("copy_first", [False, True])
@pytest.mark.parametrize(
    "copy", ["truncated", "excerpt", "small", "faster", "fewer", "brief", "spliced", "still", "stills"]
)
def test_a_copy_and_its_original_share_a_group_and_split(three_groups, files, copy, copy_first):
    first, second = (copy, "whole") if copy_first else ("whole", copy)
    ingest(three_groups, [files[first]])
    put(three_groups, first, "test")
    before = places(three_groups)
    result = ingest(three_groups, [files[second]], group="other1")
    assert places(three_groups) == before | {second: (first, "test")}
    assert f"{second} shares footage with {first}" in str(result)


def test_copies_within_one_ingest_and_after_any_redraw_or_regrouping(project, files):
    ingest(project, files.values())
    copies = [name for name in files if not name.startswith("other")]
    for seed in range(4):
        assert len({places(project)[name] for name in copies}) == 1
        assert len({group for group, _ in places(project).values()}) == 6
        redraw(project, seed=seed)
    assert len(regroup(project, {"late": "other2"})) == len(copies) - 1
    assert {places(project)[name] for name in copies} == {places(project)["other2"]}
    with pytest.raises(ThermdataError, match="shares footage"):
        regroup(project, {"early": "a", "late": "b"})


@pytest.mark.parametrize(
    "order", [*permutations(["whole", "excerpt", "stills"]), ("truncated", "whole"), ("early", "late", "whole")]
)
def test_copies_follow_time_blocks(project, files, order):
    for name in order:
        before = {frame.id: frame.split for frame in project.frames.find()}
        ingest(project, [files[name]])
        assert before.items() <= {frame.id: frame.split for frame in project.frames.find()}.items()
    assert_blocks_agree(project)
    redraw(project, seed=0)
    assert_blocks_agree(project)


def test_a_file_that_bridges_two_groups_joins_them_on_the_side_of_train(three_groups, files):
    ingest(three_groups, [files["early"], files["other4"]], group="monday")
    ingest(three_groups, [files["late"]])
    for name, split in (("early", "test"), ("other4", "test"), ("late", "train")):
        put(three_groups, name, split)
    assert places(three_groups)["late"] == ("late", "train")
    result = ingest(three_groups, [files["whole"]])
    assert {places(three_groups)[name] for name in ("early", "other4", "late", "whole")} == {("monday", "train")}
    assert "other4 moved from test to train" in str(result)
    assert not any(frame.blind for frame in three_groups.frames.find(split="train"))


def test_a_folder_of_stills_from_several_clips_does_not_join_them(three_groups, tmp_path):
    before = places(three_groups)
    ingest(three_groups, [write_stills(tmp_path / "picks", [filmed(seed)[33] for seed in (1, 2, 3, 9)])])
    assert before.items() <= places(three_groups).items()
    picks = {f.source: (f.group, f.split) for f in three_groups.frames.find() if f.timestamp is None}
    assert [picks[f"{n}.jpg"] for n in range(3)] == list(before.values())
    assert picks["3.jpg"][0] == "picks"
    assert not list(three_groups.integrity.faults())


def test_takes_of_one_scene_and_blank_footage_stay_apart(project, tmp_path):
    def with_clock(pictures, hour):
        for number, picture in enumerate(pictures):
            cv2.putText(picture, f"{hour}:{number // 5:02}", (4, 16), cv2.FONT_HERSHEY_PLAIN, 1, 255, 2)
        return pictures

    for seed in range(3):
        write_video(tmp_path / f"take{seed}.mp4", filmed(seed, scene=7))
        write_video(tmp_path / f"empty{seed}.mp4", filmed(10 + seed, 60, scene=7, moving=False))
        write_video(tmp_path / f"clock{seed}.mp4", with_clock(filmed(20 + seed, 60, scene=7, moving=False), seed))
        write_video(tmp_path / f"blank{seed}.mp4", [np.full((120, 160), 16, np.uint8)] * (20 + seed))
        write_stills(tmp_path / f"empties{seed}", filmed(30 + seed, 3, scene=7, moving=False))
        write_stills(tmp_path / f"black{seed}", [np.zeros((120, 160), np.uint8)], quality=80 + seed)
    ingest(project, [tmp_path])
    assert [name for name, (group, _) in places(project).items() if name != group] == []


def test_copies_of_footage_in_which_nothing_moves_are_known_by_its_noise(project, tmp_path):
    empty = filmed(0, 80, moving=False)
    write_video(tmp_path / "empty.mp4", empty, crf=10)
    write_video(tmp_path / "excerpt.mp4", empty[17:60], crf=10)
    write_stills(tmp_path / "still", [empty[71]], quality=95)
    ingest(project, [tmp_path])
    assert {group for group, _ in places(project).values()} == {"empty"}


def as_migrated(project):
    for statement in ("DELETE FROM fingerprints", "UPDATE sources SET fingerprinted = 0"):
        project._database.write(statement)


def test_footage_from_an_earlier_release_is_fingerprinted_and_its_leaks_end(three_groups, files):
    for name, split in (("truncated", "test"), ("whole", "train"), ("still", "val")):
        ingest(three_groups, [files[name]])
        put(three_groups, name, split)
        three_groups._database.write("UPDATE sources SET fingerprinted = 1")
        three_groups._database.write("DELETE FROM fingerprints")
    as_migrated(three_groups)
    assert "truncated moved from test to train" in str(ingest(three_groups, [files["late"]]))
    assert {places(three_groups)[name] for name in ("truncated", "whole", "still", "late")} == {("truncated", "train")}


def test_twins_in_two_splits_are_a_known_leak(three_groups, files):
    ingest(three_groups, [files["whole"], files["excerpt"]])
    put(three_groups, "whole", "train")
    put(three_groups, "excerpt", "test")
    assert not known_leaks(three_groups)
    label(three_groups, last := len(three_groups.frames), standing(100))
    assert known_leaks(three_groups).frame_ids == {last}
    assert "frame 140 (test) is the same footage as whole.mp4, frame 280" in str(known_leaks(three_groups))


def coco(folder, split, pictures):
    write_stills(folder / "images" / split, pictures)
    images = [{"id": n, "file_name": f"{n}.jpg", "width": 160, "height": 120} for n in range(len(pictures))]
    people = [
        {"id": n, "image_id": n, "category_id": 1, "bbox": [9, 9, 40, 80], "keypoints": [20, 30, 2] * 17}
        for n in range(len(pictures))
    ]
    (folder / "annotations").mkdir(exist_ok=True)
    content = {"images": images, "annotations": people, "categories": [{"id": 1, "name": "person"}]}
    (folder / f"annotations/person_keypoints_{split}.json").write_text(json.dumps(content))
    return folder


@pytest.mark.parametrize("unrelated", [0, 6])
def test_an_imports_stills_of_a_test_clip_join_it(three_groups, files, tmp_path, unrelated):
    ingest(three_groups, [files["whole"]])
    put(three_groups, "whole", "test")
    before = places(three_groups)
    pictures = [TAKE[33], TAKE[207], *(filmed(60 + n, 1)[0] for n in range(unrelated))]
    result = import_labels(three_groups, coco(tmp_path / "set", "train", pictures))
    assert before.items() <= places(three_groups).items()
    splits = {frame.source: frame.split for frame in three_groups.frames.find(states=["done"])}
    assert [splits[name] for name in sorted(splits)] == ["test"] * 2 + ["train"] * unrelated
    assert "keeps its split, though the files give another for 2 frames" in str(result)


def test_an_import_leaves_the_projects_frames_in_their_split(three_groups, tmp_path):
    held_out = list(three_groups.frames.find(split="test"))
    folder = coco(tmp_path / "set", "train", TAKE[: len(held_out)])
    for number, frame in enumerate(held_out):
        (folder / f"images/train/{number}.jpg").write_bytes(three_groups.frames.path(frame.image).read_bytes())
    result = import_labels(three_groups, folder)
    assert [(f.id, f.blind) for f in three_groups.frames.find(split="test")] == [(f.id, f.blind) for f in held_out]
    assert (result.new_frames, "keeps its split" in str(result)) == (0, True)


@pytest.mark.parametrize("killed", [False, True])
def test_an_interrupted_ingest_ends_in_the_splits_of_an_unbroken_one(tmp_path, files, monkeypatch, killed):
    paths = [files[name] for name in ("early", "other1", "late", "other2", "whole", "still")]

    def outcome(project):
        return [(f.recording, f.group, f.index, f.split, f.blind) for f in project.frames.find()]

    steps = []
    ingest(unbroken := Project.create(tmp_path / "unbroken"), paths, progress=lambda what, *_: steps.append(what))
    for stop in map(steps.index, ["Reading other1", "Looking for copies of whole", "Checking still"]):

        def interrupt(*_, calls=count(), stop=stop):  # noqa: B008
            if next(calls) == stop:
                if killed:  # Nothing runs after a kill.
                    monkeypatch.setattr(ingesting, "find_twins", lambda _: None)
                    monkeypatch.setattr(ingesting, "assign_splits", lambda _: None)
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            ingest(project := Project.create(tmp_path / str(stop)), paths, progress=interrupt)
        monkeypatch.undo()
        assert killed or not project.frames.without_split()
        ingest(project, paths)
        assert outcome(project) == outcome(unbroken)


def test_a_finished_ingest_is_not_drawn_again_by_a_repeat(project, files):
    ingest(project, [files["other1"]])
    before = [frame.split for frame in project.frames.find()]
    ingest(project, [files[f"other{seed}"] for seed in range(1, 6)])
    assert [frame.split for frame in project.frames.find(recording_id=1)] == before


@pytest.mark.parametrize("harm", [lambda copy: copy.unlink(), lambda copy: copy.write_bytes(b"stub")])
def test_ingesting_the_original_restores_its_lost_or_damaged_copy(project, files, tmp_path, harm):
    ingest(project, [files["whole"]])
    harm(copy := project.recordings.file_of(1))
    ingest(project, [files["late"]])
    (renamed := tmp_path / "renamed.mov").write_bytes(files["whole"].read_bytes())
    assert "Restored 1 lost or damaged source file" in str(ingest(project, [renamed]))
    assert copy.read_bytes() == renamed.read_bytes()
    assert places(project)["late"][0] == "whole"
    assert not ingest(project, [renamed]).restored
