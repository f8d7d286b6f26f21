import shutil
import sqlite3
import zipfile
from contextlib import closing

import av
import cv2
import numpy as np
import pandas as pd
import pytest

from thermdata import Predictions, ThermdataError, ingest, predict, set_tone
from thermdata.media import load_image
from thermdata.pose.oks import oks
from thermdata.pose.skeleton import JOINTS
from thermdata.simulate import FPS, Clip

CLIP = Clip(1, seconds=1, people=1)


class Watcher:
    """A model of one's own, which always finds one person and keeps what it was shown."""

    name = "watcher"

    def __init__(self):
        self.shown = []

    def predict(self, images, boxes=None):
        self.shown += images
        return [Predictions.of([10, 10, 60, 90], np.linspace((20, 15), (50, 85), 17)) for _ in images]


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("footage") / "=walk.mp4"
    CLIP.write(path)
    return path


def table(result, place=0):
    return pd.read_csv(result.tables[place])


def pictures(video):
    with av.open(video) as container:
        return [(frame.time, frame.to_ndarray(format="rgb24")) for frame in container.decode(video=0)]


def test_every_frame_gets_its_time_track_joints_and_picture(video, small_weights, project, tmp_path):
    own = shutil.copy(small_weights, (project.folder / "exports").mkdir() or project.folder / "exports")
    result = predict(video, tmp_path / "out", weights=own, project=project)
    assert (result.frames, result.problems) == (len(CLIP), [])
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["=walk-poses.csv", "=walk-poses.mp4"]
    rows = table(result)
    walker = rows[rows.track == rows.loc[rows.score.idxmax()].track]
    assert (set(rows.source), walker.frame_index.tolist()) == ({"'=walk.mp4"}, list(range(len(CLIP))))
    assert walker.time.tolist() == pytest.approx(np.arange(len(CLIP)) / FPS)
    joints = walker[[f"{joint}_{axis}" for joint in JOINTS for axis in "xy"]].to_numpy().reshape(-1, 1, 17, 2)
    assert np.mean([oks(CLIP.frame(n).people, joints[n]) for n in (0, 12, 24)]) > 0.7

    data, shown = result.videos[0].read_bytes(), pictures(result.videos[0])
    assert data.index(b"avc1") < data.index(b"mdat")
    assert [time for time, _ in shown] == pytest.approx(walker.time.tolist())
    x, y = joints[12, 0, JOINTS.index("left_hip")].astype(int)
    assert np.ptp(shown[12][1][y, x]) > 60

    written = result.videos[0].stat().st_mtime_ns
    again = predict([video], tmp_path / "out", weights=own)
    assert (again.known, again.videos, result.videos[0].stat().st_mtime_ns) == (1, result.videos, written)


def test_footage_that_the_project_has_keeps_its_tone_and_the_project_is_unchanged(video, project, tmp_path):
    ingest(project, [video])
    set_tone(project, "=walk", palette="black-hot")
    with closing(sqlite3.connect(project.folder / "project.sqlite")) as database:
        before, model = list(database.iterdump()), Watcher()
        predict(video, tmp_path / "out", weights=model, project=project)
        assert list(database.iterdump()) == before
    stored = [load_image(project.frames.path(frame.image)) for frame in project.frames.find()]
    assert min(abs(one[..., 0].astype(int) - stored[0]).mean() for one in model.shown) < 2


def test_raw_stills_in_a_zip_are_shown_as_ingest_shows_them(project, tmp_path):
    with zipfile.ZipFile(archive := tmp_path / "night.zip", "w") as zipped:
        for n in range(3):
            raw = 7000 + 9 * CLIP.frame(n).image[:511, :639].astype(np.uint16)
            zipped.writestr(f"{n}.png", cv2.imencode(".png", raw)[1].tobytes())
    model = Watcher()
    result = predict(archive, tmp_path / "out", weights=model)
    ingest(project, [archive])
    for frame, seen in zip(project.frames.find(), model.shown, strict=True):
        stored = load_image(project.frames.path(frame.image))
        assert seen.mean() == pytest.approx(stored.mean(), abs=0.5)
    assert (table(result).source.tolist(), table(result).time.isna().all()) == (["0.png", "1.png", "2.png"], True)
    assert [picture.shape for _, picture in pictures(result.videos[0])] == [(512, 640, 3)] * 3
    assert table(predict(archive, tmp_path / "out", weights=model, fps=10)).time.tolist() == [0, 0.1, 0.2]


def test_nothing_of_the_users_is_overwritten_and_results_are_not_taken_for_footage(video, tmp_path):
    for name in ("a/walk.mp4", "b/walk.mp4"):
        (tmp_path / name).parent.mkdir()
        shutil.copy(video, tmp_path / name)
    (tmp_path / "walk-poses.csv").write_text("mine")
    (tmp_path / "broken.mp4").write_bytes(b"not a video")
    for _ in range(2):
        result = predict(tmp_path, tmp_path, weights=Watcher())
        assert [one.name for one in result.videos] == ["walk 2-poses.mp4", "walk 3-poses.mp4"]
        assert ["broken.mp4 can't be read" in problem for problem in result.problems] == [True]
    assert (tmp_path / "walk-poses.csv").read_text() == "mine"


def test_other_footage_of_the_same_name_keeps_its_own_results(tmp_path):
    for day in (1, 2):
        (tmp_path / f"day {day}").mkdir()
        cv2.imwrite(str(tmp_path / f"day {day}/FLIR0001.png"), CLIP.frame(day).image)
    made = [predict(tmp_path / f"day {day}", tmp_path / "out", weights=Watcher()).videos[0] for day in (1, 2, 2, 1)]
    assert [one.stem for one in made] == ["FLIR0001-poses", "FLIR0001 2-poses", "FLIR0001 2-poses", "FLIR0001-poses"]


def test_a_guessed_palette_is_put_right_by_predicts_own_option(tmp_path):
    cv2.imwrite(str(still := tmp_path / "iron.png"), cv2.applyColorMap(CLIP.frame(0).image, cv2.COLORMAP_INFERNO))
    assert "change it with `--palette`." in str(predict(still, tmp_path / "out", weights=Watcher()))


def test_a_cancel_leaves_nothing(video, tmp_path):
    def cancel(_, done, __):
        if done == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        predict(video, tmp_path, weights=Watcher(), progress=cancel)
    assert not list(tmp_path.iterdir())


def test_mistakes_are_named(video, project, tmp_path):
    for arguments, cause in [
        ({"out": project.folder / "frames"}, "project's own folders"),
        ({"out": video}, "is a file"),
        ({"fps": 0}, "frame rate"),
        ({"paths": tmp_path / "absent"}, "no file or folder"),
        ({"weights": "run-9"}, "neither a file nor"),
        ({"palette": "plaid"}, "no palette"),
    ]:
        with pytest.raises(ThermdataError, match=cause):
            predict(**{"paths": video, "out": tmp_path / "out", "weights": Watcher()} | arguments)
