import shutil
from zipfile import ZipFile

import numpy as np
import pytest
from PIL import Image

from harness.cameras import fff_block, room
from harness.projects import add_proposals, label, predicted, standing
from thermdata import Project, ThermdataError, export_labels, import_labels, ingest, set_tone, status
from thermdata.media import load_image
from thermdata.simulate import Clip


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


def test_a_zip_with_stray_damaged_and_same_named_files(project, clip, tmp_path):
    for path, grey in (("a/1.png", 10), ("b/1.png", 90), ("b/走廊 2.PNG", 170)):
        still(tmp_path / path, grey)
    with ZipFile(tmp_path / "camera.ZIP", "w") as archive:
        for path in ("a/1.png", "b/1.png", "b/走廊 2.PNG"):
            archive.write(tmp_path / path, path)
        archive.write(clip, "DCIM/clip.mp4")
        for name in ("__MACOSX/a/._1.png", "a/Thumbs.db", "b/bad.jpg"):
            archive.writestr(name, b"stray")
    result = ingest(project, [tmp_path / "camera.ZIP"])
    assert [(r.name, r.frames) for r in status(project).recordings] == [("a", 1), ("b", 2), ("clip", 3)]
    assert [problem.partition(" can't")[0] for problem in result.problems] == [str(tmp_path / "camera.ZIP/b/bad.jpg")]
    assert not list((project.folder / "uploads").iterdir())


def test_repeats_stay_out_of_the_queues(project, tmp_path):
    walk = Clip(1, activities=["walk"])
    (tmp_path / "stills").mkdir()
    for number, index in enumerate((0, 5, 10, 10, 25)):
        Image.fromarray(walk.frame(index).image).save(tmp_path / f"stills/{number}.png")
    assert ingest(project, [tmp_path / "stills"]).repeats == 1
    queue = project.queues["all"]
    handed, _ = project.queues.claim(queue, annotator="first", holder="tab", keep=[], after=None, count=9)
    assert (handed, project.queues.left(queue, "first"), status(project).to_do) == ([1, 2, 3, 5], 4, 4)


def test_a_new_palette_and_a_mask_keep_the_labels(project, clip, tmp_path):
    ingest(project, [clip])
    add_proposals(project, [1, 2, 3], predicted(standing(100)))
    label(project, 2, standing(100))
    export_labels(project, tmp_path / "before")
    old = project.frames.path(project.frames[2].image)
    before = load_image(old)
    assert set_tone(project, "clip", palette="black-hot", masks=[(0, 0, 80, 40)]).changed == 3
    after = load_image(project.frames.path(project.frames[2].image))
    assert abs(after[48:] - (255.0 - before[48:])).mean() < 1
    assert np.ptp(after[:32, :72]) <= 1 < np.ptp(before[:32, :72])
    assert (project.labels.accepted([project.frames[2]]), old.exists()) == ([standing(100)], False)
    assert project.proposals.frames_of(1, ["fast"]) == set()
    assert (import_labels(project, tmp_path / "before").unchanged, len(project.frames)) == (1, 3)
    with pytest.raises(ThermdataError, match="isn't a mask"):
        set_tone(project, "clip", masks=[(700, 0, 720, 40)])


def test_named_files_that_are_not_footage_are_refused_together(project, tmp_path):
    (tmp_path / "below").mkdir()
    np.save(tmp_path / "a.npy", room())
    for name in "bc":
        (tmp_path / f"{name}.txt").touch()
    [problem] = ingest(project, [tmp_path / name for name in ("a.npy", "b.txt", "below/../c.txt")]).problems
    assert problem.startswith(f"{tmp_path / 'b.txt'}, {tmp_path / 'c.txt'} aren't footage.")


def test_a_file_that_is_cut_short_says_what_was_kept(project, tmp_path):
    whole = b"".join(fff_block(room(80, 60, seed), clock=9 + seed) for seed in range(3))
    (path := tmp_path / "a.seq").write_bytes(whole[:-999])
    [problem] = ingest(project, [path], every=1).problems
    assert problem.endswith("Kept the 2 frames that could be read.")
