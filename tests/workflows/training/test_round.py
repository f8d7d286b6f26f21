from harness.projects import add_simulated
from thermdata import active_round, ingest, propose_people
from thermdata.simulate import Clip


def test_a_round_trains_once_proposes_with_the_better_model_and_queues_frames(project, small_weights, tmp_path):
    for seed, split in enumerate(["train"] * 4 + ["val"] * 2):
        add_simulated(project, seed, split, 3)
    Clip(20, seconds=2).write(tmp_path / "new.mp4")
    ingest(project, [tmp_path / "new.mp4"], group="simulated-0")
    propose_people(project, weights=small_weights)
    settings = {"model": small_weights, "epochs": 1, "imgsz": 64, "count": 2}
    first, second = (active_round(project, **settings) for _ in range(2))
    # At this size, the run can't match the model that it started from.
    assert (first.adoption.adopted, first.proposed.model) == (False, small_weights.name)
    assert (first.run.name, second.run.name) == ("run-1", "run-1")
    assert [project.frames[one.frame].recording for one in first.selected.frames] == ["new", "new"]
