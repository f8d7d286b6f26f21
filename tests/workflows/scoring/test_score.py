import json
from dataclasses import asdict

import pytest

from harness.projects import add_proposals, add_recording, label, predicted, standing
from thermdata import ThermdataError, score
from thermdata.store import Action, Edit, Mode
from thermdata.store.runs import labels_of
from thermdata.workflows.proposing.models import find_model


@pytest.fixture
def weights_file(project, tmp_path):
    """Its predictions are stored already: right on the train frames, and missing one of two people on test."""
    (path := tmp_path / "model.pt").write_bytes(b"never loaded")
    model, _ = find_model(project, path)
    train, test = add_recording(project, "a", 2, split="train"), add_recording(project, "b", 1, split="test")
    project.proposals.add(model.id, [(train[0], predicted(standing(100)))])
    project.scores.add_predictions(model.id, [(frame, predicted(standing(100))) for frame in train + test])
    for frame in train:
        label(project, frame, standing(100))
    return path


def test_the_figures_are_the_test_splits_once_it_has_labels(project, weights_file):
    early = score(project)
    assert (early.model, early.split, early.oks) == ("model.pt", "all", 1)
    assert "test split has no labelled people" in early.notes[0]
    label(project, 3, standing(100, 400))
    result = score(project)
    assert (result.split, result.oks, result.missed, result.notes) == ("test", 0.5, 1, [])
    assert result.map50_95 == pytest.approx(51 / 101)


def test_all_frames_are_averaged_by_person_with_flattering_ones_apart(project, weights_file):
    label(project, 3, standing(100, 400))
    result = score(project, split="all")
    assert (result.oks, result.people, result.by_frame[0]["frame"]) == (0.75, 4, 3)
    assert {basis: row["frames"] for basis, row in result.by_basis.items()} == {"assisted": 1, "blind": 2}
    json.dumps(asdict(result), allow_nan=False)


def test_frames_that_a_runs_ancestor_trained_on_are_marked(project, weights_file):
    model, _ = find_model(project, weights_file)
    ancestor = project.models.register("first", "1", "first")
    for name, own, start, frames in [("first", ancestor, None, [2]), ("second", model, ancestor.id, [])]:
        run = project.runs.add(name, {"start_model_id": start}, labels_of(project.frames[frame] for frame in frames))
        project.runs.update(type(run)(**vars(run) | {"model_id": own.id}))
    assert [row["basis"] for row in score(project).by_frame] == ["trained nearby", "trained on"]


def test_labels_from_another_model_or_an_import_are_not_blind(project, weights_file):
    add_proposals(project, [3], predicted(standing(100)), "other.pt")
    label(project, 3)
    head = project.labels[project.frames[2].head_id]
    project.labels.save(
        Edit(frame_id=2, people=head.people, action=Action.ACCEPT, author="a", base=head.key, mode=Mode.IMPORT)
    )
    label(project, 2, action=Action.APPROVE)
    by_frame = score(project, weights=weights_file, split="all").by_frame
    assert [row["basis"] for row in by_frame] == ["assisted", "imported", "other model"]


@pytest.mark.parametrize(("split", "reason"), [("val", "No frame in the val split"), ("tset", "no split 'tset'")])
def test_a_split_with_nothing_to_score_is_refused(project, weights_file, split, reason):
    with pytest.raises(ThermdataError, match=reason):
        score(project, split=split)
