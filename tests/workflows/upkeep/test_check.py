from dataclasses import replace

import pytest

from harness.damage import HARMS, corrupt, stored
from thermdata import Project, backup, check
from thermdata.support.files import link_or_copy, sha256


@pytest.mark.parametrize("harm", HARMS)
def test_lost_images_are_named_and_drawn_again(project, harm):
    images = [project.frames.path(project.frames[frame_id].image) for frame_id in (1, 2)]
    link_or_copy(images[0], in_run := project.folder / f"runs/run-1/data/images/{sha256(images[0])}.jpg")
    for image in images:
        HARMS[harm](image)
    assert "2 images of clip" in str(check(project))
    repaired = check(project, repair=True)
    assert (repaired.repaired, repaired.problems, check(project).problems) == (2, [], [])
    assert sha256(in_run) == in_run.stem


def test_images_are_not_drawn_from_a_damaged_source(project):
    before = [frame.image for frame in project.frames.find()]
    HARMS["overwritten in part"](project.recordings.file_of(1))
    HARMS["cut short"](image := project.frames.path(before[4]))
    result = check(project, repair=True)
    assert "Missing or changed: clip.mp4" in str(result)
    assert (result.repaired, [frame.image for frame in project.frames.find()], image.exists()) == (0, before, True)


@pytest.mark.parametrize("file", ["weights/best.pt", "data/labels.json", "data/images/*"])
def test_a_runs_damaged_files_are_named(tmp_path, file):
    project = Project.open(stored(1, tmp_path / "stored"))
    HARMS["cut short"](path := min(project.folder.glob(f"runs/run-1/{file}")))
    assert path.name in check(project).problems[0]


def test_a_corrupt_page_is_found(project):
    corrupt((folder := backup(project).folder) / "project.sqlite", "frames")
    [problem] = check(Project.open(folder)).problems
    assert "The database is damaged" in problem


def test_a_deleted_snapshot_image_or_start_is_noticed_and_mended_from_a_copy(tmp_path):
    project = Project.open(stored(2, tmp_path / "stored"))
    [run] = project.runs.all()
    project.runs.update(replace(run, record=run.record | {"start_model_id": run.model_id}))
    (image := min(run.folder.glob("data/images/*"))).unlink()
    [problem] = check(project).problems
    assert image.name in problem
    assert "runs/run-1/start.pt" in problem
    assert (check(project, repair=True).problems, sha256(image)) == ([], image.stem)
    assert sha256(run.folder / "start.pt") == sha256(run.weights)
