import shutil

import pytest
from PIL import Image

from tests.projects import label, standing
from thermdata import Project, ThermdataError, export_labels, import_labels, ingest, status
from thermdata.media.simulate import Clip


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("footage") / "clip.mp4"
    Clip(0, seconds=0.5).write(path)
    return path


def still(path, grey):
    path.parent.mkdir(exist_ok=True)
    Image.new("L", (64, 48), grey).save(path)


def test_every_fifth_frame_is_kept_with_a_copy_of_the_source(project, clip):
    assert ingest(project, [clip]).frames == 3
    frames = list(project.frames.find())
    assert [(f.source, f.index, f.timestamp) for f in frames] == [("clip.mp4", n, n / 25) for n in (0, 5, 10)]
    assert [path.read_bytes() for path in (project.folder / "sources").iterdir()] == [clip.read_bytes()]


def test_a_file_that_the_project_has_adds_nothing_under_any_name(project, clip, tmp_path):
    ingest(project, [clip])
    again = ingest(project, [clip, shutil.copy(clip, tmp_path / "renamed.mp4")])
    assert (again.frames, again.known, len(project.frames)) == (0, 2, 3)


def test_a_folder_that_has_grown_extends_its_recording(project, tmp_path):
    still(tmp_path / "stills/1.png", 10)
    ingest(project, [tmp_path / "stills"])
    still(tmp_path / "stills/2.png", 20)
    ingest(project, [tmp_path / "stills"])
    assert [(recording.name, recording.frames) for recording in status(project).recordings] == [("stills", 2)]


def test_a_folder_that_holds_the_project_does_not_ingest_its_frames(clip, tmp_path):
    shutil.copy(clip, tmp_path)
    project = Project.create(tmp_path / "project")
    ingest(project, [tmp_path])
    assert ingest(project, [tmp_path]).frames == 0


def test_exported_frames_are_not_added_again_as_stills_or_from_their_video(project, clip, tmp_path):
    ingest(project, [clip], group="subject")
    label(project, 2, standing(100))
    export_labels(project, tmp_path / "out")
    assert ingest(project, [tmp_path / "out"]).frames == 0
    other = Project.create(tmp_path / "other")
    import_labels(other, tmp_path / "out")
    ingest(other, [clip])
    assert sorted((frame.index, frame.group) for frame in other.frames.find()) == [(n, "subject") for n in (0, 5, 10)]


def test_a_damaged_file_is_named_and_the_others_go_on(project, clip, tmp_path):
    (tmp_path / "bad.mp4").write_bytes(b"not a video")
    result = ingest(project, [tmp_path / "bad.mp4", clip])
    assert (result.frames, len(result.problems), len(project.recordings.all())) == (3, 1, 1)
    assert "bad.mp4" in result.problems[0]


def test_an_interrupted_ingest_can_be_run_again(project, clip):
    def interrupt(activity, done, total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ingest(project, [clip], progress=interrupt)
    assert (ingest(project, [clip]).frames, len(project.frames)) == (3, 3)


def test_a_mistyped_path_stops_it_before_anything_is_added(project, clip):
    with pytest.raises(ThermdataError, match=r"typo\.mp4"):
        ingest(project, [clip, "typo.mp4"])
    assert not len(project.frames)
