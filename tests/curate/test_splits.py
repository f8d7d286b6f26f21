import tempfile
from itertools import groupby

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.projects import add_recording, label, standing
from thermdata import Project, ThermdataError, status
from thermdata.curate.splits import assign_splits, divided_groups
from thermdata.workflows.footage.split import redraw, regroup


def splits(project):
    return {frame.id: frame.split for frame in project.frames.find()}


def test_one_recording_gets_time_blocks_with_gaps_and_a_warning(project):
    add_recording(project, "only", 59)
    assign_splits(project)
    blocks = [(split, len(list(run))) for split, run in groupby(splits(project).values())]
    assert blocks == [("train", 35), ("gap", 4), ("val", 8), ("gap", 4), ("test", 8)]
    assert "weaker" in status(project).notes[0]


@settings(max_examples=15)
@given(st.lists(st.integers(1, 40), min_size=3, max_size=8), st.lists(st.integers(1, 40), max_size=3))
def test_groups_stay_whole_and_splits_stay_put_as_data_is_added(first, later):
    with tempfile.TemporaryDirectory() as folder:
        project = Project.create(folder)
        for number, frames in enumerate(first):
            add_recording(project, "clip", frames, group=f"subject {number}")
        assign_splits(project)
        before = splits(project)
        assert set(before.values()) == {"train", "val", "test"}
        for number, frames in enumerate(later):
            add_recording(project, "clip", frames, group=f"subject {5 * number}")
            assign_splits(project)
        assert before.items() <= splits(project).items()
        assert None not in splits(project).values()
        assert not divided_groups(project)


def test_shares_come_close_and_a_tenth_of_the_test_is_blind(project):
    for _ in range(20):
        add_recording(project, "clip", 20)
    assign_splits(project)
    assert {split: counts["frames"] for split, counts in status(project).splits.items()} == {
        "train": 280,
        "val": 60,
        "test": 60,
    }
    assert [frame.split for frame in project.frames.find() if frame.blind] == ["test"] * 6


def test_labelled_frames_are_never_drawn_as_blind(project):
    for frame_id in add_recording(project, "clip", 100):
        label(project, frame_id, standing(100))
    assign_splits(project)
    assert not any(frame.blind for frame in project.frames.find())


def test_regrouping_moves_a_recording_to_its_groups_split_and_nothing_else(project):
    for name in "abcd":
        add_recording(project, name, 20)
    assign_splits(project)
    before = {r.name: r.split for r in status(project).recordings}
    moved, held_out = (next(name for name in before if before[name] == split) for split in ("train", "test"))
    regroup(project, {moved: held_out})
    assert {r.name: r.split for r in status(project).recordings} == before | {moved: "test"}
    with pytest.raises(ThermdataError, match="no recording called z"):
        regroup(project, {"z": "a"})


def test_a_redraw_ends_time_blocks_once_there_are_enough_groups(project):
    for name in "abc":
        add_recording(project, name, 30)
        assign_splits(project)
    assert divided_groups(project) == ["a", "b"]
    redraw(project, seed=1)
    assert sorted(r.split for r in status(project).recordings) == ["test", "train", "val"]
