from functools import partial

import pytest

from harness.projects import add_recording
from harness.serving import free_port
from thermdata import ThermdataError, status
from thermdata.propose.yolo import weights
from thermdata.train import starter
from thermdata.workflows import sample
from thermdata.workflows.training.train import default_start


def test_offline_the_sample_proposes_with_a_starter_model_of_its_own(project, monkeypatch):
    monkeypatch.setattr(weights, "RELEASE", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setattr(starter, "train_starter", partial(starter.train_starter, clips=1, epochs=1))
    add_recording(project, "simulated", 2)
    proposed = sample.propose_for_sample(project)
    assert (proposed.model, status(project).proposed, default_start(project)) == ("starter", 2, "starter")
    assert project.runs.get("starter").record["settings"]["imgsz"] == starter.IMGSZ


def test_the_sample_never_goes_into_a_real_project(project):
    add_recording(project, "real", 1)
    with pytest.raises(ThermdataError, match="holds real footage"):
        sample.open_sample(project.folder)
