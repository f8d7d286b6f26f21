import numpy as np
import pytest

from thermdata import ingest, measure_uncertainty, propose_people
from thermdata.curate.uncertainty import uncertainties
from thermdata.simulate import Clip


@pytest.mark.parametrize("whole", [True, False], ids=["full passes", "crops"])
def test_the_flipped_pass_resumes_and_agrees_on_a_clear_person(project, small_weights, monkeypatch, whole):
    monkeypatch.setattr("thermdata.propose.yolo.openvino_runtime.OpenVinoRuntime.on_gpu", whole)
    monkeypatch.setattr("thermdata.workflows.scoring.flip._STORED_TOGETHER", 4)
    Clip(1, seconds=1).write(project.folder / "clip.mp4")
    ingest(project, [project.folder / "clip.mp4"], every=3)
    propose_people(project, weights=small_weights)

    def interrupt(activity, done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        measure_uncertainty(project, progress=interrupt)
    rest = measure_uncertainty(project)
    assert 0 < rest.flipped < rest.frames == 9
    assert measure_uncertainty(project).flipped == 0
    frames = [f for f in project.frames.find() if (project.proposals[f.proposal_id].predictions.scores > 0.7).any()]
    assert np.median([one.flip for one in uncertainties(project, frames).values()]) < 0.25
