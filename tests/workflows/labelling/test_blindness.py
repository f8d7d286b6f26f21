"""Blind means that no model and no other label was seen, and a save counts under its author's name."""

import pytest

from harness.projects import add_proposals, add_recording, label, predicted, standing
from thermdata import ThermdataError, audit, queue_frames
from thermdata.browse.documents import documents
from thermdata.curate.scored import beginnings
from thermdata.pose import People
from thermdata.pose.skeleton import MIRROR
from thermdata.store import Action, Aid, Edit, Mode, Origin, Outcome, Provenance, State
from thermdata.workflows.browsing.index import set_excluded
from thermdata.workflows.labelling import annotate
from thermdata.workflows.labelling.queues import calibration_batch
from thermdata.workflows.labelling.team import team_progress

ONE, OTHER = standing(100), standing(300)
BY_HAND = {"provenance": [Provenance(Origin.MANUAL)]}


@pytest.fixture
def frames(project):
    return add_recording(project, "clip", 3)


@pytest.fixture
def model(project):
    return project.models.register("model.pt", "model.pt", "model.pt").id


def look(project, frame, who, **more):
    return annotate.open_frame(project, frame, annotator=who, **more)


def standing_of(project, frame, who, **more):
    return annotate.standing(project, look(project, frame, who, **more), annotator=who)


def basis(project, frame):
    return beginnings(project, [project.frames[frame]])[0]


def handed(project, queue, who):
    found, _ = project.queues.claim(project.queues[queue], annotator=who, holder=who, keep=[], after=None, count=9)
    project.queues.release(who)
    assert project.queues.left(project.queues[queue], who) == len(found)
    return found


@pytest.mark.parametrize(("origin", "named"), [(Origin.MODEL, "from model.pt"), (Origin.PROPAGATED, "unknown")])
def test_help_counts_even_if_its_person_is_deleted(project, frames, model, origin, named):
    helped = [Provenance(origin, model if origin is Origin.MODEL else None)]
    label(project, frames[0], ONE, action=Action.EDIT, provenance=helped)
    label(project, frames[0], People.of(), action=Action.EDIT)
    label(project, frames[0], OTHER, author="second")
    assert basis(project, frames[0]) == named


def test_help_counts_if_it_came_in_a_save_that_lost_a_conflict(project, frames, model):
    label(project, frames[0], ONE)
    late = {"people": OTHER, "action": Action.EDIT, "base": None, "provenance": [Provenance(Origin.MODEL, model)]}
    project.labels.save(Edit(frame_id=frames[0], author="second", **late))
    label(project, frames[0], author="second")
    assert basis(project, frames[0]) == "blind"
    label(project, frames[0], standing(301), author="second", **BY_HAND)
    assert basis(project, frames[0]) == "from model.pt"


def test_a_review_keeps_a_label_blind_until_the_reviewer_has_seen_its_assisted_history(project, frames):
    add_proposals(project, frames, predicted(ONE))
    label(project, frames[0])
    queue_frames(project, "again", frames[:1], purpose="blind")
    label(project, frames[0], OTHER, author="second")
    view = look(project, frames[0], "reviewer")
    label(project, frames[0], standing(302), author="reviewer", action=Action.APPROVE)
    assert basis(project, frames[0]) == "blind"
    annotate.history(project, view, annotator="reviewer")
    label(project, frames[0], standing(304), author="reviewer", action=Action.APPROVE)
    assert basis(project, frames[0]) == "from model.pt"


def test_a_change_after_a_finding_of_the_model_is_assisted_and_an_approval_is_not(project, frames):
    swapped = People.of(ONE.boxes, ONE.joints[:, MIRROR], 2)
    label(project, frames[0], swapped, blind=True)
    add_proposals(project, frames, predicted(ONE))
    assert annotate.findings(project, look(project, frames[0], "reviewer"), annotator="reviewer")[0]
    label(project, frames[0], author="reviewer", action=Action.APPROVE)
    assert basis(project, frames[0]) == "blind"
    label(project, frames[0], ONE, author="reviewer", action=Action.APPROVE)
    assert basis(project, frames[0]) == "from model.pt"


def test_an_import_is_imported_unless_it_says_where_it_began(project, frames, model):
    for frame, aids in zip(frames, ([], [Aid(Origin.MODEL, model)], [Aid(Origin.MANUAL)]), strict=True):
        how = {"action": Action.ACCEPT, "author": "first", "base": None, "mode": Mode.IMPORT, "aids": frozenset(aids)}
        project.labels.save(Edit(frame_id=frame, people=People.of(), **how))
        label(project, frame, action=Action.APPROVE)
    assert [basis(project, frame) for frame in frames] == ["imported", "from model.pt", "blind"]


def test_a_calibration_label_is_hidden_from_each_annotator_until_they_have_made_theirs(project, frames):
    add_proposals(project, frames, predicted(ONE))
    batch = queue_frames(project, "batch", frames[:1], purpose="calibrate")
    label(project, frames[0], OTHER, author="first")
    project.proposals.carry(frames[1], 1, predicted(OTHER), OTHER)
    for who in ("second", "newcomer"):
        view = look(project, frames[0], who)
        assert (view.people, view.proposal, annotate.history(project, view, annotator=who)) == (People.of(), None, [])
        assert annotate.hidden_states(project, frames, annotator=who) == {frames[0]: State.UNLABELLED}
        assert look(project, frames[1], who).people.boxes == pytest.approx(ONE.boxes)
        assert (handed(project, "review", who), handed(project, batch.id, who)) == ([], frames[:1])
        assert label(project, frames[0], ONE, author=who).outcome is Outcome.SECOND_OPINION
        assert (look(project, frames[0], who).people, handed(project, "review", who)) == (OTHER, frames[:1])
        assert look(project, frames[1], who).people == OTHER
    assert team_progress(project).agreement.annotators == ["first", "newcomer", "second"]

    assert project.blindness.waiting() == {frames[0]}
    assert not {"label", "proposal", "people"} & documents(project, [], [project.frames[frames[0]]])[0].keys()
    change = project.frames.last_change()
    project.queues.remove(batch)
    assert [frame.id for frame in project.frames.find(changed_after=change)] == frames[:2]
    assert "label" in documents(project, [], [project.frames[frames[0]]])[0]


def test_no_finding_repeats_a_hidden_neighbour(project, frames):
    queue_frames(project, "batch", frames[::2], purpose="calibrate")
    for frame, people in zip(frames, (ONE, People.of(), ONE), strict=True):
        label(project, frame, people)
    found = [annotate.findings(project, look(project, frames[1], who), annotator=who)[0] for who in ("first", "other")]
    assert list(map(len, found)) == [1, 0]
    audited = audit(project)
    assert (audited.frames, audited.findings, "2 frames" in audited.notes[0]) == (1, [], True)


@pytest.mark.parametrize("purpose", ["blind", "calibrate"])
@pytest.mark.parametrize("how", ["editor", "carry-over", "gallery"])
def test_whoever_saw_the_label_before_the_batch_was_made_is_not_asked_and_does_not_count(
    project, frames, model, purpose, how
):
    label(project, frames[0], ONE, author="first")
    project.proposals.carry(frames[1], model, predicted(ONE), ONE)
    if how == "gallery":
        annotate.note_overlays(project, [project.frames[frames[0]]], "early")
    else:
        look(project, frames[how == "carry-over"], "early")
    batch = queue_frames(project, "batch", frames[:1], purpose=purpose)
    assert [handed(project, batch.id, who) for who in ("first", "early", "fresh")] == [[], [], frames[:1]]
    assert label(project, frames[0], ONE, author="early", blind=True).outcome is Outcome.SECOND_OPINION
    label(project, frames[0], OTHER, author="fresh", blind=True)
    assert [revision.author for revision in project.labels.accepted_blind()] == ["fresh"]


def test_a_frame_that_joins_the_blind_sample_after_its_proposal_was_seen_is_assisted(project, frames):
    add_proposals(project, frames, predicted(ONE))
    look(project, frames[0], "first")
    project.frames.set_splits(frames, "test", blind=frames)
    for frame in frames[:2]:
        label(project, frame, OTHER)
    assert [basis(project, frame) for frame in frames[:2]] == ["from model.pt", "blind"]


def test_a_calibration_batch_prefers_frames_that_nobody_has_seen(project, frames):
    add_proposals(project, frames, predicted(ONE))
    for frame in frames[:2]:
        look(project, frame, "first")
    assert handed(project, calibration_batch(project, 1).id, "first") == frames[2:]


@pytest.mark.parametrize("where", ["editor", "FiftyOne"])
def test_anybody_can_exclude_a_blind_frame_and_its_draft_stays_hidden(project, frames, where):
    def exclude(excluded):
        if where == "FiftyOne":
            return set_excluded(project, frames[:1], excluded, author="second")
        return label(project, frames[0], action=Action.EXCLUDE if excluded else Action.INCLUDE, author="second")

    project.frames.set_splits(frames, "test", blind=frames[:1])
    label(project, frames[0], ONE, action=Action.EDIT)
    for excluded, state in ((True, State.EXCLUDED), (False, State.DRAFT)):
        exclude(excluded)
        assert (project.frames[frames[0]].state, bool(handed(project, "blind", "second"))) == (state, not excluded)
        assert [len(look(project, frames[0], who).people) for who in ("first", "second", "third")] == [1, 0, 0]
    assert standing_of(project, frames[0], "second").state is State.UNLABELLED
    assert label(project, frames[0]).outcome is Outcome.APPLIED
    assert basis(project, frames[0]) == "blind"


@pytest.mark.parametrize("verdict", [Action.SEND_BACK, Action.APPROVE, Action.ACCEPT])
def test_in_a_blind_queue_a_fix_to_ones_reviewed_label_counts(project, frames, verdict):
    project.frames.set_splits(frames, "test", blind=frames[:1])
    first = label(project, frames[0], ONE)
    label(project, frames[0], action=verdict, author="reviewer", note="Too low.")
    returned = standing_of(project, frames[0], "first", blind=True).sent_back
    assert (returned and returned.note) == ("Too low." if verdict is Action.SEND_BACK else None)
    assert look(project, frames[0], "third", blind=True).locked

    stale = Edit(
        frame_id=frames[0], people=OTHER, action=Action.ACCEPT, author="first", base=first.key, mode=Mode.BLIND
    )
    assert project.labels.save(stale).outcome is Outcome.CONFLICT
    label(project, frames[0], OTHER, blind=True)
    frame = project.frames[frames[0]]
    assert (frame.state, project.labels.accepted([frame]), basis(project, frame.id)) == (State.DONE, [OTHER], "blind")


def test_a_label_keeps_its_name_through_a_conflict_and_an_undone_edit(project, frames):
    label(project, frames[0], ONE, author="first")
    project.labels.save(Edit(frame_id=frames[0], people=OTHER, action=Action.ACCEPT, author="second", base=None))
    label(project, frames[0], action=Action.EDIT, author="second")
    assert standing_of(project, frames[0], "third").author == "first"
    for people in (OTHER, ONE):
        label(project, frames[0], people, action=Action.EDIT, author="second")
    assert standing_of(project, frames[0], "third").accepted_by == "first"
    assert [(rates.annotator, rates.frames) for rates in team_progress(project).annotators] == [
        ("first", 1),
        ("second", 0),
    ]


@pytest.mark.parametrize("mode", Mode)
def test_no_kind_of_save_takes_an_invalid_label(project, frames, mode):
    with pytest.raises(ThermdataError, match="person 2 has a box"):
        project.labels.save(
            Edit(frame_id=frames[0], people=standing(100, 900), action=Action.ACCEPT, author="a", base=None, mode=mode)
        )
    assert not project.labels.history(frames[0])
