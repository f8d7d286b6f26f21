import bson
import numpy as np
import pytest

from harness.projects import label, predicted, standing
from tests.indexes import BACK, BLIND, FALSE, GOOD, HIDDEN, MISSED, OFF, PROPOSED, add_scores, fill
from thermdata.browse.documents import documents
from thermdata.browse.schema import groups
from thermdata.curate.scored import Scorer
from thermdata.pose import People
from thermdata.store import Action


@pytest.fixture
def project(project):
    return fill(project)


def scored(project):
    return [project.models[model_id] for model_id in project.scores.reports()]


def made(project):
    scorers = [Scorer(project, model) for model in scored(project)]
    return {d["frame"]: bson.decode(bson.encode(d)) for d in documents(project, scorers, [*project.frames.find()])}


def people(document, field="label"):
    return document[f"{field}_boxes"]["detections"]


def test_scores_are_the_scorers(project):
    scorer, found = Scorer(project, scored(project)[0]), made(project)
    for frame_id in (GOOD, OFF, HIDDEN, BACK, MISSED, FALSE):
        score, document = scorer.score(project.labels.history(frame_id)[-1]), found[frame_id]
        assert (document["oks"], document["body_oks"]) == pytest.approx((score.oks, score.body_oks))
        assert (document["worst_joint"], document["basis"]) == (score.worst_joint, "blind")
        assert [person["oks"] for person in people(document)] == pytest.approx(score.person_oks)
    assert [(person["oks"], person["missed"]) for person in people(found[MISSED])] == [(1, False), (0, True)]
    assert [person["false"] for person in people(found[FALSE], "prediction")] == [False, True]
    assert (found[MISSED]["missed_people"], found[FALSE]["false_people"]) == (1, 1)
    assert found[OFF]["worst_joint"] == "left_wrist"


def test_places_are_shares_of_the_frame_and_an_absent_joint_has_none(project):
    document = made(project)[HIDDEN]
    points = np.array(document["label"]["keypoints"][0]["points"]) * (640, 512)
    assert points[:16] == pytest.approx(standing(200).joints[0, :16])
    assert np.isnan(points[16]).all()
    assert people(document)[0]["bounding_box"] == pytest.approx([125 / 640, 100 / 512, 150 / 640, 300 / 512])
    assert document["slices"] == ["front-facing", "occluded", "standing", "upright"]


def test_a_proposal_stands_in_until_there_is_a_label(project):
    label(project, PROPOSED, action=Action.EDIT)
    draft = made(project)[PROPOSED]
    assert (draft["estimated"], people(draft, "proposal")[0]["facing"], "label" in draft) == (True, "back", False)
    label(project, PROPOSED)
    add_scores(project, "model.pt", {PROPOSED: predicted(standing(200))})
    done = made(project)[PROPOSED]
    assert (done["estimated"], done["basis"], "proposal" in done) == (False, "assisted", False)


@pytest.mark.parametrize("action", [None, Action.EDIT, Action.EXCLUDE])
def test_a_blind_frame_shows_nothing_until_it_is_labelled(project, action):
    add_scores(project, "model.pt", {BLIND: predicted(standing(200))})
    if action:
        label(project, BLIND, standing(200), action=action)
    assert not made(project)[BLIND].keys() & {"proposal", "proposal_boxes", "prediction", "label", "slices", "people"}


def test_a_change_of_oks_is_against_each_earlier_model(project):
    add_scores(project, "second", {GOOD: predicted(standing(200), 4), OFF: predicted(standing(200))})
    add_scores(project, "newest", {GOOD: predicted(standing(200), 9), HIDDEN: predicted(standing(200))})
    found = made(project)
    assert found[GOOD]["oks_change"] == found[GOOD]["oks"] - found[GOOD]["m2_second_oks"]
    assert found[GOOD]["m1_model_oks_change"] == found[GOOD]["oks"] - 1
    assert ("oks_change" in found[HIDDEN], "oks_change" in found[OFF]) == (False, False)


def test_labels_have_the_audits_findings_and_proposals_an_uncertainty(project):
    label(project, GOOD, standing(200, 201))
    found = made(project)
    assert (found[GOOD]["suspected"], "uncertainty" in found[GOOD]) == (["duplicate person"], False)
    assert 0 <= found[PROPOSED]["uncertainty"] <= 1
    assert "uncertainty" not in found[BLIND]


def test_nobody_and_a_crowd_have_no_score(project):
    label(project, GOOD, People.of())
    label(project, OFF, People.of([0, 0, 640, 512], crowd=True))
    found = made(project)
    assert [("oks" in found[i], found[i]["false_people"]) for i in (GOOD, OFF)] == [(False, 1), (False, 0)]
    assert people(found[OFF])[0]["label"] == "crowd"


def test_every_value_has_a_field_whatever_a_model_is_called(project):
    add_scores(project, "$Über.run 2/<b>.pt", {GOOD: predicted(standing(200), 4)})
    add_scores(project, "newest", {GOOD: predicted(standing(200), 9)})
    found = made(project)
    assert found[GOOD]["oks"] < found[GOOD]["m2_ber_run_2_b_oks"] < found[GOOD]["m1_model_oks"]
    paths = {name for document in found.values() for name in document}
    paths |= {
        f"{field}.detections.{name}"
        for document in found.values()
        for field in document
        if field.endswith("_boxes")
        for person in document[field]["detections"]
        for name in person
    }
    built_in = {"filepath", "metadata", "attributes", "tags", "label", "bounding_box", "index", "confidence"}
    undeclared = paths - {path for group in groups(scored(project)) for path in group.fields}
    assert {name for path in undeclared if not (name := path.split(".")[-1]).startswith("_")} <= built_in
