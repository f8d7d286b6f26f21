"""Starting FiftyOne takes seconds, so these tests take turns with one project, each on frames of its own."""

import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
from pymongo import MongoClient

from harness.projects import add_recording, label, predicted, standing
from tests.indexes import FALSE, GOOD, HIDDEN, OFF, PROPOSED, add_scores, fill, indexed, samples_of
from thermdata import Project, export_labels
from thermdata.support.progress import silent
from thermdata.workflows.browsing.database import connected
from thermdata.workflows.browsing.index import update_index
from thermdata.workflows.browsing.mongod import running_mongod

NOT_PATCHES = {"sample_collection_name": {"$regex": "^samples"}}  # FiftyOne keeps patches as data sets of their own.


def edit_sample(project, frame_id, update):
    with samples_of(project) as samples:
        samples.update_one({"frame": frame_id}, update | {"$currentDate": {"last_modified_at": True}})


@pytest.fixture(scope="module")
def uri():
    with running_mongod(silent) as uri:
        yield uri


@pytest.fixture(scope="module")
def project(tmp_path_factory, uri):
    project = fill(Project.create(tmp_path_factory.mktemp("index") / "Ann's wärme $et"))
    result = update_index(project)
    assert str(result) == f"The FiftyOne data set {result.dataset} has 8 frames, 8 just updated."
    return project


def test_only_what_changed_is_written_and_the_users_fields_stay(project):
    edit_sample(project, PROPOSED, {"$set": {"mine": 7}})
    assert update_index(project).updated == 0
    label(project, PROPOSED)
    assert update_index(project).updated == 1
    sample = indexed(project)[PROPOSED]
    assert (sample["state"], sample["mine"], "label" in sample, "proposal" in sample) == ("done", 7, True, False)


def test_tags_from_both_sides_are_merged(project):
    project.frames.set_tags(GOOD, ["a", "b", "c"])
    update_index(project)
    edit_sample(project, GOOD, {"$set": {"tags": ["b", "c", "$theirs"], "label.keypoints.0.tags": ["person's"]}})
    project.frames.set_tags(GOOD, ["a", "b", "ours"])
    update_index(project)
    assert [*project.frames[GOOD].tags] == indexed(project)[GOOD]["tags"] == ["$theirs", "b", "ours", "person's"]
    edit_sample(project, GOOD, {"$set": {"tags": []}})
    update_index(project)
    assert (project.frames[GOOD].tags, update_index(project).updated) == ((), 0)


def test_what_is_deleted_from_the_index_comes_back(project):
    project.frames.set_tags(OFF, ["kept"])
    with samples_of(project) as samples:
        samples.delete_one({"frame": HIDDEN})
        assert update_index(project).updated == 2
        samples.database.client.drop_database(samples.database.name)
    assert update_index(project).updated == 8
    assert indexed(project)[OFF]["tags"] == ["kept"]


def test_a_removed_recording_leaves_the_index(project):
    frames = add_recording(project, "by mistake", 2)
    update_index(project)
    assert set(frames) <= indexed(project).keys()
    project.remove_recording(project.frames[frames[0]].recording_id)
    update_index(project)
    assert sorted(indexed(project)) == list(range(1, 9))


def test_the_newest_model_has_the_plain_names(project):
    add_scores(project, "second", {GOOD: predicted(standing(200), 9)})
    update_index(project)
    sample = indexed(project)[GOOD]
    assert sample["oks"] < sample["m1_model_oks"] == 1
    add_scores(project, "model.pt", {})
    update_index(project)
    sample = indexed(project)[GOOD]
    assert sample["m2_second_oks"] < sample["oks"] == 1
    assert "m1_model" not in str(sample)


def test_a_copy_has_its_own_data_set_and_takes_it_along(project, tmp_path):
    copy = Project.open(shutil.copytree(project.folder, tmp_path / "copy"))
    assert update_index(copy).dataset != update_index(project).dataset
    edit_sample(copy, FALSE, {"$set": {"tags": ["of the copy"]}})
    # Made anew, since a folder with an open database can't be moved everywhere.
    moved = Project.open(shutil.copytree(copy.folder, tmp_path / "moved"))
    del copy
    shutil.rmtree(tmp_path / "copy")
    names = {update_index(moved).dataset, update_index(project).dataset}
    assert (moved.frames[FALSE].tags, project.frames[FALSE].tags) == (("of the copy",), ())
    for own in (project, moved):
        assert all(sample["filepath"].startswith(str(own.folder)) for sample in indexed(own).values())
    with samples_of(project) as samples:
        assert set(samples.database.datasets.distinct("name", NOT_PATCHES)) == names


def test_a_project_that_went_back_to_a_backup_is_written_again(project):
    update_index(project)
    token = project.setting("index")
    label(project, FALSE, standing(100))
    update_index(project)
    project.set("index", token)
    assert update_index(project).updated == 8


def test_the_users_database_is_used_and_left_as_it_was(uri, tmp_path, monkeypatch):
    config = tmp_path / "config.json"
    config.write_text(json.dumps({"database_uri": uri, "database_name": "theirs"}))
    monkeypatch.setenv("FIFTYONE_CONFIG_PATH", str(config))
    scratch = {"name": "scratch", "slug": "scratch", "persistent": False, "created_at": datetime.now(UTC)}
    with MongoClient(uri) as client:
        client.theirs.config.insert_one({"version": "1.5.0", "type": "fiftyone"})
        client.theirs.datasets.insert_one(scratch | {"sample_collection_name": "samples.0"})
        name = update_index(Project.create(tmp_path / "empty")).dataset
        assert set(client.theirs.datasets.distinct("name", NOT_PATCHES)) == {"scratch", name}
        assert client.theirs.config.distinct("version") == ["1.5.0"]


def test_fiftyones_coco_importer_reads_an_export(tmp_path, monkeypatch):
    project = Project.create(tmp_path / "project")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    label(project, add_recording(project, "clip", 1, split="train")[0], standing(100, 400))
    export_labels(project, tmp_path / "out")
    with (
        connected(project, silent) as database,
        database.in_fiftyone("tests.browse.reading:main", tmp_path / "out") as reading,
    ):
        points = np.array(reading.result()) * (640, 512)
    assert points == pytest.approx(standing(100, 400).joints, abs=0.01)
