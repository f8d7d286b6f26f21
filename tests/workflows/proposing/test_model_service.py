import threading
from dataclasses import replace
from itertools import groupby

from harness.serving import eventually
from thermdata import ingest, propose_people
from thermdata.pose import Predictions
from thermdata.propose import Yolo
from thermdata.simulate import Clip
from thermdata.workflows.proposing import model_service
from thermdata.workflows.proposing.improving import improvement
from thermdata.workflows.proposing.models import find_model


def test_a_click_waits_for_one_call_of_the_model_and_then_has_it_alone(project, small_weights, tmp_path, monkeypatch):
    Clip(0, seconds=1).write(tmp_path / "clip.mp4")
    ingest(project, [tmp_path / "clip.mp4"], every=8)
    project.frames.set_splits([1, 2, 3], "train")
    propose_people(project, weights=small_weights)
    service, callers, go_on = model_service.ModelService(project), [], threading.Event()
    service.find_person(1, [320, 256]).result(120)
    predict = Yolo.predict

    def held_predict(*arguments, **keywords):
        callers.append(threading.current_thread())
        go_on.wait(120)
        return predict(*arguments, **keywords)

    def click_waits():
        if free := model_service._CLICK.acquire(blocking=False):
            model_service._CLICK.release()
        return not free

    monkeypatch.setattr(Yolo, "predict", held_predict)
    service.prefetch("editor", [1, 2])
    eventually(lambda: callers)
    click = service.find_person(1, [320, 256])
    eventually(click_waits)
    assert len(callers) == 1
    go_on.set()
    assert click.result(120)[1] == project.proposals[project.frames[1].proposal_id].model_id
    eventually(lambda: project.proposals[project.frames[2].proposal_id].method == "thorough")
    assert [clicking for clicking, _ in groupby(caller is callers[1] for caller in callers)] == [False, True, False]
    assert callers[1] is not callers[0]


def test_a_new_labelling_model_proposes_the_frames_ahead_anew_and_those_that_had_nothing(
    project, small_weights, tmp_path
):
    Clip(0, seconds=1).write(tmp_path / "clip.mp4")
    ingest(project, [tmp_path / "clip.mp4"], every=6)
    project.frames.set_splits([1, 2, 3, 4], "train")
    start, other = find_model(project, small_weights)[0], project.models.register("other", "other", None)
    project.proposals.add(start.id, [(1, Predictions.of()), (2, Predictions.of())])
    project.proposals.add(other.id, [(4, Predictions.of())])
    (learnt := tmp_path / "learnt.pt").write_bytes(
        small_weights.read_bytes() + b"\0"
    )  # The same model under another hash.
    begun = replace(project.learning.new_round(), start_id=start.id)
    new = project.learning.take_over(begun, learnt, [], {}, afresh=True).model_id

    def models():
        return [
            frame.proposal_id and project.proposals[frame.proposal_id].model_id
            for frame in project.frames.each([1, 2, 3, 4])
        ]

    model_service.ModelService(project).prefetch("editor", [1, 2, 3, 4])
    eventually(lambda: models() == [start.id, new, new, other.id])
    assert improvement(project, project.frames[2]) is None
