from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from harness.footage import filmed, write_stills, write_video
from harness.projects import add_proposals, label, predicted, standing
from thermdata import Project, ThermdataError, check, ingest, set_tone
from thermdata.curate.leaks import known_leaks
from thermdata.store.track_changes import TrackChange, Verb
from thermdata.workflows.footage.split import redraw


def numbers(project):
    return [frame.index for frame in project.frames.find()]


def by_number(project):
    return {frame.index: frame for frame in project.frames.find()}


def test_stretches_in_any_order_end_in_the_frames_of_one_whole_ingest(project, walk, tmp_path):
    assert ingest(project, [walk], start=4, stop=5).frames == 5
    assert numbers(project) == [100, 105, 110, 115, 120]
    assert ingest(project, ["walk"], stop=1).frames == 5
    assert ingest(project, [walk]).frames == 30
    ingest(whole := Project.create(tmp_path / "whole"), [walk])
    ours, theirs = (
        [(f.index, f.timestamp, f.image, f.position) for f in one.frames.find()] for one in (project, whole)
    )
    assert ours == theirs
    assert len(list(project.folder.glob("sources/*"))) == 1


def test_a_repeat_adds_nothing_and_a_plain_ingest_leaves_a_whole_video_as_it_is(project, walk):
    ingest(project, [walk], every=20)
    assert ingest(project, [walk], start=1, stop=1.4, every=2).frames == 5
    assert numbers(project)[:8] == [0, 20, 26, 28, 30, 32, 34, 40]
    for options in ({"start": 1, "stop": 1.4, "every": 2}, {}, {"every": 40}):
        again = ingest(project, [walk], **options)
        assert (again.frames, again.known, again.problems) == (0, 1, [])
    assert ingest(project, [walk], every=10).frames == 9


def test_new_frames_take_their_neighbours_split_and_the_gaps_keep_their_length(project, walk):
    ingest(project, [walk])
    before = by_number(project)
    ingest(project, [walk], every=1)
    now = by_number(project)
    assert all((now[n].id, now[n].split, now[n].blind) == (f.id, f.split, f.blind) for n, f in before.items())
    for first, last in pairwise(before):
        expected = before[first].split if before[first].split == before[last].split else "gap"
        assert {now[n].split for n in range(first + 1, last)} == {expected}
    assert now[199].split == "test"
    assert not any(frame.blind for n, frame in now.items() if n not in before)
    for frame in list(now.values())[120::4]:
        label(project, frame.id, standing(100))
    assert not known_leaks(project)


def test_a_redrawn_gap_is_no_shorter_where_frames_are_dense(project, walk):
    ingest(project, [walk], every=20)
    ingest(project, [walk], start=5, every=1)
    redraw(project)
    blocks = [[f.index for f in project.frames.find(split=split)] for split in ("train", "val", "test")]
    assert [later[0] - earlier[-1] - 1 for earlier, later in pairwise(blocks)] == [199 // 12] * 2


def test_it_says_when_the_neighbours_split_takes_most_of_a_video(project, walk):
    ingest(project, [walk], stop=2.5)
    assert "18% of walk in train" in str(ingest(project, [walk]))


def test_a_copy_that_only_touches_a_stretch_joins_its_group_and_later_frames_get_twins(project, walk, tmp_path):
    ingest(project, [walk], stop=4.1)
    ingest(project, [write_video(tmp_path / "end.mp4", filmed(11, 200)[100:], crf=23)])
    assert {recording.group for recording in project.recordings.all()} == {"walk"}
    ingest(project, [walk], start=6, every=1)
    twins = {(project.frames[a].index, project.frames[b].index) for a, b in project.overlaps.twins_of(1)}
    assert {(160, 60), (161, 60), (164, 65)} <= twins
    assert not project.overlaps.twins_across_splits()


def test_frames_in_between_inherit_the_activity_and_a_deleted_track(project, walk):
    ingest(project, [walk], stop=1)
    project.frames.set_activity(project.frames[1], project.frames[2], "walking")
    add_proposals(project, [1, 2], replace(predicted(standing(100)), tracks=np.array([0])))
    made = project.tracks.change(1, TrackChange(Verb.REJECT, 0), author="first")
    ingest(project, [walk], stop=0.4, every=1)
    frames = by_number(project)
    assert [frames[n].activity for n in range(7)] == ["walking"] * 6 + [None]

    def proposed(number):
        add_proposals(project, [frames[number].id], predicted(standing(100)))
        return len(project.proposals[project.frames[frames[number].id].proposal_id].predictions)

    assert (proposed(3), proposed(7)) == (0, 1)
    project.tracks.undo(made.key, author="first")
    assert (proposed(3), check(project).problems) == (1, [])


def test_editors_keep_their_stretches_when_frames_come_before_them(project, walk):
    ingest(project, [walk], start=4, every=1)
    queue = project.queues["all"]
    for who in ("first", "second"):
        project.queues.claim(queue, annotator=who, holder=who, keep=[], after=None, count=2)
    borders = project.queues.borders(queue, 1, annotator="first", holder="first")
    ingest(project, [walk], stop=4)
    assert project.queues.borders(queue, 1, annotator="first", holder="first") == borders != []


def test_a_freeze_is_marked_in_a_stretch(project, tmp_path):
    pictures = filmed(5, 60)
    pictures[31:38] = [pictures[30]] * 7
    ingest(project, [video := write_video(tmp_path / "frozen.mp4", pictures, crf=0)], every=20)
    ingest(project, [video], start=1, stop=2, every=1)
    assert [frame.index for frame in project.frames.find() if frame.frozen] == list(range(31, 38))


def test_uneven_frames_are_redrawn_and_repaired(project, walk):
    ingest(project, [walk], start=6, every=10)
    ingest(project, [walk], start=1, stop=1.3, every=3)
    assert set_tone(project, "walk", palette="black-hot").changed == 7
    project.frames.path(by_number(project)[27].image).unlink()
    assert (check(project, repair=True).repaired, project.leftovers()) == (1, [])


@pytest.mark.parametrize("stretch", [(2, 1), (-1, None), (float("nan"), None), (None, float("nan")), (None, 0)])
def test_an_impossible_stretch_is_refused(project, walk, stretch):
    with pytest.raises(ThermdataError, match="There is no stretch"):
        ingest(project, [walk], start=stretch[0], stop=stretch[1])


def test_a_stretch_past_the_end_or_of_stills_adds_nothing_and_says_why(project, walk, tmp_path):
    result = ingest(project, [walk], start=60)
    assert (result.failed, result.problems) == (True, ["walk has no frame to keep from 60 s on. It is 8.0 s long."])
    with pytest.raises(ThermdataError, match="Stills have no times"):
        ingest(project, [write_stills(tmp_path / "stills", filmed(1, 2))], stop=1)
    assert (project.recordings.all(), project.leftovers(), project.ingests.all()) == ([], [], [])


def test_no_frames_are_taken_from_a_damaged_copy(project, walk):
    ingest(project, [walk], stop=1)
    project.recordings.file_of(1).write_bytes(walk.read_bytes()[:-9000])
    assert "copy of walk.mp4 is lost or damaged" in ingest(project, ["walk"], every=1).problems[0]
    result = ingest(project, [walk], stop=2)
    assert (result.restored, result.frames) == (1, 5)


def test_a_video_that_gives_nothing_new_says_how_to_get_more(project, walk):
    ingest(project, [walk], stop=0.4)
    steps = []
    again = ingest(project, ["walk"], stop=0.4, progress=lambda step, *_: steps.append(step))
    assert again.notes == ["walk has all the frames that you asked for. A smaller --every takes more."]
    assert steps[0] == "Checking the project's copy"
