import threading
from itertools import groupby

from harness.serving import eventually
from thermdata import ingest, propose_people
from thermdata.propose import Yolo
from thermdata.simulate import Clip
from thermdata.workflows.proposing import model_service


def test_a_click_waits_for_one_call_of_the_model_and_then_has_it_alone(project, weights, tmp_path, monkeypatch):
    Clip(0, seconds=1).write(tmp_path / "clip.mp4")
    ingest(project, [tmp_path / "clip.mp4"], every=8)
    project.frames.set_splits([1, 2, 3], "train")
    propose_people(project, weights=weights)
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
    assert [prefetching for prefetching, _ in groupby(caller is callers[0] for caller in callers)] == [
        True,
        False,
        True,
    ]
    assert callers[1] is not callers[0]
