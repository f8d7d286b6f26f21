import pytest

from harness.projects import add_recording, label, predicted, standing
from thermdata import ThermdataError, adopt, compare, score
from thermdata.store.runs import labels_of
from thermdata.workflows.proposing.models import default_weights, find_model
from thermdata.workflows.scoring.compare import present_proposer, pretrained_model


@pytest.fixture
def pretrained(project, tmp_path):
    """It has proposed, and is 4 px off. Of the runs, `bad` is 12 px off and `good` is right. None is ever loaded."""
    (path := tmp_path / "theirs.pt").write_bytes(b"never loaded")
    frames = [frame for split in ("train", "val", "test") for frame in add_recording(project, split, 2, split=split)]
    for frame in frames:
        label(project, frame, standing(100))
    start, _ = find_model(project, path)
    models = {4: start}
    for name, shift in {"bad": 12, "good": 0}.items():
        record = {"start_model_id": start.id, "weights": "best.pt"}
        run = project.runs.add(name, record, labels_of(project.frames.find()))
        models[shift] = project.models.register(name, name, name)
        project.runs.update(type(run)(**vars(run) | {"model_id": models[shift].id}))
    for shift, model in models.items():
        project.scores.add_predictions(model.id, [(frame, predicted(standing(100), shift)) for frame in frames])
    propose_with(project, path)
    return str(path)


def propose_with(project, weights):
    project.proposals.add(find_model(project, weights)[0].id, [(1, predicted(standing(100)))])


def test_proposing_with_a_worse_run_does_not_get_it_adopted(project, pretrained):
    assert not adopt(project, "bad").adopted
    propose_with(project, "bad")
    again = adopt(project, "bad")
    assert (again.adopted, again.proposer, present_proposer(project)) == (False, pretrained, pretrained)
    assert [one.model for one in again.comparison.models] == ["theirs.pt", "bad"]


def test_there_is_a_way_back_to_the_pretrained_model(project, pretrained):
    assert adopt(project, "good").adopted
    propose_with(project, "good")
    assert (default_weights(project), pretrained_model(project)) == ("good", pretrained)
    assert adopt(project, "good").comparison is None
    assert not adopt(project, pretrained).adopted
    assert str(adopt(project, pretrained=True)) == "theirs.pt is now the project's proposer."
    assert default_weights(project) == pretrained


@pytest.mark.parametrize("arguments", [{}, {"weights": "good", "pretrained": True}])
def test_adopt_needs_to_be_told_one_model(project, arguments):
    with pytest.raises(ThermdataError, match="Name a model"):
        adopt(project, **arguments)


def test_the_test_split_never_chooses_the_proposer(project, pretrained):
    project.remove_recording(project.recordings.named("val").id)
    refused = adopt(project, "good")
    assert (refused.adopted, refused.comparison) == (False, None)
    assert "No done frame in val" in refused.problems[0]
    assert adopt(project, "good", force=True).adopted


def copy_from_train(project, *frames):
    for frame in frames:
        predictions = {model.id: project.scores.predictions(model.id, frame) for model in project.models.all()}
        project.frames.set_image(project.frames[frame], project.frames[1].image, None)
        for model_id, found in predictions.items():
            project.scores.add_predictions(model_id, [(frame, found)])


def test_a_leaked_frame_is_neither_held_out_nor_blind(project, pretrained):
    copy_from_train(project, 5)
    compared = compare(project, [pretrained, "good"])
    assert (compared.split, compared.frames) == ("test", 1)
    assert "The splits leak in 1 frame" in str(compared)
    for weights in (pretrained, "good"):
        assert [row["frame"] for row in score(project, weights=weights).by_frame] == [6]
        assert score(project, weights=weights, split="all").by_basis["leaked"]["frames"] == 1


def test_a_split_that_leaks_throughout_gives_no_figure(project, pretrained):
    copy_from_train(project, 5, 6)
    assert score(project, weights="good").split == compare(project, [pretrained, "good"]).split == "val"
    with pytest.raises(ThermdataError, match="No done frame of the test split is held out"):
        score(project, weights="good", split="test")
    copy_from_train(project, 3, 4)
    assert "The splits leak" in adopt(project, "good").problems[0]


def test_a_redraw_does_not_make_trained_footage_held_out(project, pretrained):
    """The run learnt frames 1 and 2. Their group is then cut into blocks, with frame 2 in test."""
    later = add_recording(project, "later", 1, group="train", split="test")
    label(project, later[0], standing(100))
    project.scores.add_predictions(find_model(project, "good")[0].id, [(later[0], predicted(standing(100)))])
    assert score(project, weights="good").frames == 3
    project.frames.set_splits([2], "test")
    assert [row["frame"] for row in score(project, weights="good").by_frame] == [5, 6]


def test_removing_a_recording_does_not_make_its_group_new_to_a_run(project, pretrained):
    [sibling] = add_recording(project, "sibling", 1, group="train", split="train")
    label(project, sibling, standing(100))
    project.scores.add_predictions(find_model(project, "good")[0].id, [(sibling, predicted(standing(100)))])
    project.remove_recording(project.recordings.named("train").id)
    assert list(score(project, weights="good", split="train").by_basis) == ["trained nearby"]
