import pytest

from thermdata.propose.ultralytics_setup import load_model
from thermdata.simulate import Clip
from thermdata.train.snapshot import read_snapshot
from thermdata.train.starter import FIRST_SEED, IMGSZ, train_starter


def test_trains_on_simulated_frames_and_goes_on_after_a_cancel_in_either_phase(tmp_path):
    for stop_at in [("Simulating frames", 1), ("Training, epoch 2 of 2", 2)]:

        def cancel(activity, done, total, stop_at=stop_at):
            if (activity, done) == stop_at:
                raise InterruptedError

        with pytest.raises(InterruptedError):
            train_starter(tmp_path, cancel, clips=2, epochs=2)
    activities = set()
    trained = train_starter(tmp_path, lambda activity, *_: activities.add(activity), clips=2, epochs=2)

    assert activities == {"Loading images", "Training, epoch 2 of 2"}
    assert trained.details["images"] == {"train": 24, "val": 0}
    assert load_model(trained.weights).args["imgsz"] == IMGSZ
    [first] = [example for example in read_snapshot(tmp_path, "train") if example.origin == "0-0.png"]
    assert first.people.boxes * 640 / IMGSZ == pytest.approx(Clip(FIRST_SEED, people=1).frame(0).people.boxes)
