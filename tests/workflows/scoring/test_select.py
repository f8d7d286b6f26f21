import json
from dataclasses import asdict

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from harness.projects import STANDING, add_proposals, add_recording, label, predicted, standing
from thermdata import ThermdataError, measure_uncertainty, select
from thermdata.cli import commands
from thermdata.curate.selection.selector import GUESSED, MISSED, RANDOM
from thermdata.pose import People, Predictions
from thermdata.store import Action

EMPTY = People.of()


def person(x, *, lying=False):
    if not lying:
        return standing(x, top=200, height=200)
    return People.of([(x - 100, 350, x + 100, 410)], [STANDING[:, ::-1] * 200 + (x - 100, 380)], 2)


def walk(frames, **how):
    """Never twice in one place."""
    return [person(x, **how) for x in np.linspace(140, 500, frames)]


def film(project, name, scenes, *, split="train", sees=lambda people: True, black_hot=False):
    """A frame a second of warm boxes in a noisy room with a radiator, and the proposals of those the model `sees`."""
    rng = np.random.default_rng(list(name.encode()))
    recording = project.recordings.add(name, kind="video", group=None, tone="{}")
    source, ids = project.recordings.add_source(recording.id, name=f"{name}.mp4", file=name), []
    radiator = rng.integers(2, 130)
    with project.transaction():
        for number, people in enumerate(scenes):
            pixels = rng.integers(57, 63, (128, 160), np.uint8)
            pixels[10:22, radiator : radiator + 16] = 210
            for left, top, right, bottom in (people.boxes / 4).astype(int):
                pixels[top + 2 : bottom - 2, left + 2 : right - 2] = 200
            data = cv2.imencode(".png", cv2.resize(255 - pixels if black_hot else pixels, (640, 512)))[1]
            image = project.frames.keep_image(data.tobytes(), ".png")
            where = {"index": 25 * number, "timestamp": number, "size": (640, 512), "split": split}
            ids.append(project.frames.add(recording.id, source, image=image, **where))
            add_proposals(project, ids[-1:], predicted(people if sees(people) else EMPTY))
    return ids


def upright(people):
    return not len(people) or people.boxes[0, 1] < 300


def picked(result):
    return [one.frame for one in result.frames]


def test_the_picks_become_a_queue_and_a_second_call_picks_others(project):
    film(project, "a", walk(20))
    first, second = select(project, 5, seed=0), select(project, 5, seed=0)
    asked = {"annotator": "ann", "holder": "tab", "keep": [], "after": None, "count": 9}
    assert project.queues.claim(project.queues[first.queue], **asked)[0] == picked(first)
    assert (first.name, second.name, len({*picked(first), *picked(second)})) == ("Selection 1", "Selection 2", 10)
    assert all((one.source, one.frame_index) == ("a.mp4", 25 * (one.frame - 1)) for one in first.frames)
    json.dumps(asdict(first))


def test_a_fifth_is_random_and_a_seed_repeats_it(project):
    film(project, "a", walk(30))

    def once(seed):
        result = select(project, 10, seed=seed)
        project.queues.remove(project.queues[result.queue])
        return result.frames

    assert once(1) == once(1) != once(2)
    assert [one.reason == RANDOM for one in once(1)] == [False, False, True, False, False] * 2


def test_only_untouched_train_frames_are_picked_and_a_shortfall_is_explained(project):
    for split in ("test", "val", "gap"):
        film(project, split, walk(4, lying=True), split=split)
    train = film(project, "train", [*walk(6), EMPTY])
    for frame_id, action in zip(train, (Action.ACCEPT, Action.EDIT, Action.EXCLUDE), strict=False):
        label(project, frame_id, action=action)
    result = select(project, 10**12)
    assert sorted(picked(result)) == train[3:6]
    assert "Found only 3 of" in str(result)
    assert "1 seem empty" in str(result)
    assert "Label some in val and test" in str(result)


def test_a_copy_of_a_test_frame_is_not_picked(project):
    film(project, "a", walk(3), split="test")
    longer = film(project, "a", [*walk(3), person(230)])
    assert picked(select(project, 4)) == longer[3:]


def test_a_still_scene_gives_one_frame_however_the_proposals_jitter(project):
    still, rng = film(project, "still", [person(300)] * 12), np.random.default_rng(0)
    for frame_id in still:
        add_proposals(project, [frame_id], predicted(person(300), rng.normal(0, 25, (1, 17, 2))))
    assert len(select(project, 5).frames) == 1
    with pytest.raises(ThermdataError, match="11 repeat what is labelled or queued"):
        select(project, 5)


def test_the_uncertain_frame_comes_first(project):
    scenes = walk(10)
    for frame_id, people in zip(film(project, "a", scenes), scenes, strict=True):
        mirrored = predicted(people, 30 * (frame_id == 7))
        project.proposals.add_flips([(project.frames[frame_id].proposal_id, mirrored)])
    result = select(project, 1)
    assert (picked(result), result.frames[0].reason, result.notes) == ([7], "differs when mirrored", [])


def test_a_rare_pose_is_found(project):
    scenes = walk(40)
    scenes[23] = person(350, lying=True)
    film(project, "a", scenes)
    [first] = select(project, 1).frames
    assert (first.frame, first.reason[:10]) == (24, "rare slice")


@pytest.mark.parametrize("weak", ["work", "play"])
@pytest.mark.parametrize(
    ("split", "own_proposal", "heeded"), [("val", False, True), ("val", True, False), ("test", False, False)]
)
def test_a_slice_with_low_fair_oks_outside_the_test_split_is_favoured(project, weak, split, own_proposal, heeded):
    model = project.models.register(*["model.pt" if own_proposal else "scored.pt"] * 3)
    for activity in ("work", "play"):
        pool, scored = film(project, activity, walk(8)), film(project, f"{activity} 2", walk(8), split=split)
        for ids in (pool, scored):
            project.frames.set_activity(project.frames[ids[0]], project.frames[ids[-1]], activity)
        for frame_id, people in zip(scored, walk(8), strict=True):
            label(project, frame_id)
            project.scores.add_predictions(model.id, [(frame_id, predicted(people, 15 * (activity == weak)))])
    project.scores.set_report(model.id, {})
    assert (select(project, 1).frames[0].reason == f"weak slice (activity: {weak})") == heeded


@pytest.mark.parametrize("black_hot", [False, True])
def test_a_person_who_lies_down_unseen_is_picked_but_not_the_room_after_one_has_left(project, black_hot):
    how = {"sees": upright, "black_hot": black_hot}
    fall = film(project, "fall", [person(300), *[person(x, lying=True) for x in (260, 300, 340)]], **how)
    door = film(project, "door", [person(300), *[EMPTY] * 3], **how)
    reasons = {one.frame: one.reason for one in select(project, 8, seed=0).frames}
    assert sorted(reasons) == [*fall, door[0]]
    assert {reasons[frame_id] for frame_id in fall[1:]} - {RANDOM} == {MISSED}


def test_somebody_whom_the_model_never_sees_is_offered_sparingly(project):
    film(project, "walk", walk(20))
    lying = film(project, "bed", walk(8, lying=True), sees=upright)
    film(project, "store room", [EMPTY] * 3)
    result = select(project, 10, seed=0)
    assert [one.reason for one in result.frames if one.source != "walk.mp4"] == [GUESSED]
    assert len(set(lying) & set(picked(result))) == 1
    assert "Nobody was found in store room." in str(result)


def test_a_short_clip_of_an_unseen_person_is_found_among_thousands_of_empty_frames(project):
    add_proposals(project, add_recording(project, "before", 2600, split="train"), Predictions.of())
    lying = film(project, "bed", walk(2, lying=True), sees=upright)
    add_proposals(project, add_recording(project, "after", 2500, split="train"), Predictions.of())
    assert set(picked(select(project, 1))) < set(lying)


def test_a_faint_person_where_the_picture_shows_nothing_is_an_empty_frame(project):
    ids = film(project, "a", [person(150), EMPTY])
    add_proposals(project, ids, predicted(person(150), score=0.3))
    assert picked(select(project, 2)) == ids[:1]


def test_what_is_lacking_is_named_and_no_queue_is_left(project):
    def refused(reason, count=1, **more):
        with pytest.raises(ThermdataError, match=reason):
            select(project, count, **more)

    refused("no unlabelled frame")
    ids = add_recording(project, "a", 3, split="train")
    refused("thermdata propose")
    refused("1 or more", 0)
    refused("0 or more", seed=-1)
    add_proposals(project, ids, Predictions.of())
    refused("3 seem empty")
    assert not any(queue.stored_id for queue in project.queues.all())


def test_the_command_prints_the_picks(project):
    film(project, "[a]", walk(6))
    arguments = ["select", "2", "--project", str(project.folder)]
    assert "[a].mp4" in CliRunner().invoke(commands, arguments).stdout
    assert len(json.loads(CliRunner().invoke(commands, [*arguments, "--json"]).stdout)["frames"]) == 2


@pytest.mark.parametrize("fate", ["imported", "moved", "overwritten"])
def test_no_other_model_stands_in_for_weights_that_are_gone(project, tmp_path, fate):
    ids = add_recording(project, "a", 2)
    with pytest.raises(ThermdataError, match="thermdata propose"):
        measure_uncertainty(project)
    if fate == "overwritten":
        (tmp_path / "best.pt").write_bytes(b"newer")
    model = project.models.register("best.pt", "0" * 64, None if fate == "imported" else str(tmp_path / "best.pt"))
    project.proposals.add(model.id, [(ids[0], predicted(standing(300)))])
    result = measure_uncertainty(project)
    assert (result.frames, result.flipped) == (1, 0)
    assert "best.pt aren't at hand" in str(result)
    assert "1 frame with no proposal" in str(result)
