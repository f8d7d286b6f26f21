from dataclasses import replace

import pytest

from thermdata.pose import People
from thermdata.support.errors import ThermdataError
from thermdata.train import write_snapshot
from thermdata.train.snapshot import read_snapshot


def test_keeps_labelled_train_and_val_images_when_the_originals_go_and_the_folder_moves(tmp_path, images):
    images[0] = replace(images[0], split="test")
    images[1] = replace(images[1], people=None)
    images[2] = replace(images[2], people=People.of())
    write_snapshot(tmp_path / "run", images)
    content = images[3].path.read_bytes()
    for image in images:
        image.path.unlink()
    moved = (tmp_path / "run").rename(tmp_path / "moved")

    kept = {example.origin: example for example in read_snapshot(moved, "train")}
    assert {name: example.people for name, example in kept.items()} == {"2.png": People.of(), "3.png": images[3].people}
    assert kept["3.png"].path.read_bytes() == content
    assert len(read_snapshot(moved, "val")) == 2


def test_the_hash_follows_pixels_labels_and_splits_alone(tmp_path, images):
    first, *rest = images
    people = first.people
    changes = [
        {"path": rest[0].path},
        {"people": replace(people, joints=people.joints + 0.01)},
        {"people": replace(people, visibility=people.visibility // 2)},
        {"people": replace(people, crowd=~people.crowd)},
        {"split": "val"},
    ]
    original = write_snapshot(tmp_path / "original", images)
    changed = {write_snapshot(tmp_path / str(n), [replace(first, **change), *rest]) for n, change in enumerate(changes)}
    assert len(changed - {original}) == len(changes)

    renamed = replace(first, path=first.path.rename(tmp_path / "other name.png"), source="clip.mp4")
    assert write_snapshot(tmp_path / "same", [*reversed(rest), renamed]) == original


def test_needs_joints_to_train_on(tmp_path, images):
    box_only = replace(images[0], people=People.of([1, 1, 50, 50]))
    with pytest.raises(ThermdataError, match="No frame in the train split has a person with joints"):
        write_snapshot(tmp_path / "run", [box_only, *images[4:]])


def test_is_never_overwritten(tmp_path, images):
    write_snapshot(tmp_path / "run", images)
    with pytest.raises(ThermdataError, match="already holds"):
        write_snapshot(tmp_path / "run", images[:1])
