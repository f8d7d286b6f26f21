"""Projects that each release really wrote, with write_fixture.py, open whole."""

import gzip
import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from xml.etree.ElementTree import canonicalize, fromstring, tostring

import pytest

from harness.projects import add_recording
from tests.store.write_fixture import results
from thermdata import Project, ThermdataError, check, export_labels, import_labels
from thermdata.store import Outcome, State, migrations

FORMATS = range(1, migrations.current_format() + 1)


def copy_of(version, tmp_path):
    return shutil.copytree(Path(__file__).with_name(f"format-{version}"), tmp_path / "stored")


def query(file, sql):
    with closing(sqlite3.connect(file)) as database:
        return database.execute(sql).fetchall()


def within(new, old):
    """As much of `new` as `old` has, since a later release may say more."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: within(new[key], old[key]) for key in old if key in new}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(within, new, old))
    return old if isinstance(old, float) and new == pytest.approx(old) else new


@pytest.mark.parametrize("version", FORMATS)
def test_exports_and_scores_are_those_of_the_release_that_wrote_it(version, tmp_path, monkeypatch):
    project = Project.open(copy_of(version, tmp_path))
    assert check(project).problems == []
    expected = json.loads(gzip.decompress(Path(__file__).with_name(f"format-{version}.json.gz").read_bytes()))
    if version == 1:  # It exported the proposals of frames that wait to be labelled blind.
        assert export_labels(project, tmp_path / "hidden", proposals=True).notes[-1].endswith("blind: 1 frame.")
        monkeypatch.setattr(project.blindness, "waiting", set)
    found = results(project, tmp_path)
    if version < 3:  # Its exports had no list of their frames to compare a later export with.
        found = {name: text for name, text in found.items() if "datacard-frames" not in name}
    for files in (expected, found):  # A data card names the release that wrote it.
        files |= {name: re.sub(r"thermdata \d+(\.\d+)+", "", files[name]) for name in files if "datacard" in name}
    for name in [name for name in expected if name.endswith(".json")]:
        expected[name], found[name] = json.loads(expected[name]), json.loads(found[name])
    if version == 1:  # It called labels blind that a double click may have made. The next test has those.
        for results_of in (expected, found):
            forget_blindness(results_of)
        allow_for_format_1(found, expected)
    assert found.keys() == expected.keys()
    for name in expected:
        assert within(found[name], expected[name]) == expected[name], name


def allow_for_format_1(found, expected):
    """Take out of `found` each thing that has changed on purpose, having checked it."""
    # There is now a labelling model, whose help counts too.
    notes = found["scores"]["notes"]
    notes[-1] = notes[-1].replace("began from this model or the labelling model", "began as this model's proposals")
    # Origins go with each image. In JSON they are one more field, which `within` allows.
    assert len(found.pop("yolo/thermdata.json")) > 0
    assert found["cvat/cvat-labels.json"].pop()["name"] == "thermdata"
    # An empty segmentation broke pycocotools' masks.
    for name in [name for name in found if "person_keypoints" in name]:
        for annotation in found[name]["annotations"]:
            assert annotation["segmentation"]
            annotation["segmentation"] = []
    # CVAT needs names that begin with the folder, and ids in the names' order.
    new, old = (fromstring(results_of["cvat/annotations.xml"]) for results_of in (found, expected))
    labels, images = new.find("meta/task/labels"), new.findall("image")
    labels.remove(labels.find("label[name='thermdata']"))
    assert [(one.get("id"), one.get("name")) for one in images] == [
        (str(number), f"images/{name}")
        for number, name in enumerate(sorted(one.get("name") for one in old.iter("image")))
    ]
    for image in images:
        image.remove(image.find("tag[@label='thermdata']"))
        image.set("name", image.get("name").removeprefix("images/"))
    for root, results_of in (new, found), (old, expected):
        for image in root.iter("image"):
            del image.attrib["id"]
        results_of["cvat/annotations.xml"] = sorted(canonicalize(tostring(part), strip_text=True) for part in root)


@pytest.mark.parametrize("version", FORMATS)
@pytest.mark.parametrize("format", ["coco", "yolo", "cvat", "label-studio", "proposals"])
def test_each_releases_exports_still_import(version, format, tmp_path):
    exported = json.loads(gzip.decompress(Path(__file__).with_name(f"format-{version}.json.gz").read_bytes()))
    for name in [name for name in exported if name.startswith(f"{format}/") and not name.endswith(".jpg")]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(exported[name], "utf-8")
    result = import_labels(Project.open(copy_of(version, tmp_path)), tmp_path / format)
    frames = json.loads(exported[f"{format}/datacard.json"])["frames"]
    assert (result.labelled, result.new_frames, result.images_read) == (0, 0, frames)
    assert (result.proposed if format == "proposals" else result.unchanged + result.kept) == frames
    assert not result.kept or format == "yolo"  # It cuts what lies outside the image.


def forget_blindness(results):
    del results["scores"]["by_basis"]["blind"]
    for row in results["scores"]["by_frame"]:
        row["basis"] = row["basis"].replace("unknown", "blind")
    for name in [name for name in results if name.endswith("datacard.md")]:
        del results[name]
        provenance = results[name.replace(".md", ".json")]["provenance"]
        provenance["blind"] = provenance.pop("blind", 0) + provenance.pop("unknown", 0)


def test_format_1_gets_the_origins_that_it_can_vouch_for(tmp_path):
    project = Project.open(copy_of(1, tmp_path))
    found = set()
    for frame in project.frames.find():
        history = [one for one in project.labels.history(frame.id) if one.outcome is not Outcome.CONFLICT]
        for origin, model, touched, _ in (person for revision in history for person in revision.provenance):
            shown = history[0].proposal_id and project.proposals[history[0].proposal_id].method
            name = model and project.models[model].name
            found.add((history[0].mode, shown, origin, name, len(touched) > 9 or touched))
    assert found == {
        ("editor", None, "unknown", None, ()),
        ("editor", "carried", "unknown", None, ()),
        ("editor", "carried", "propagated", "run-1", ()),
        ("editor", "fast", "model", "run-1", ()),
        ("editor", "fast", "model", "run-1", (9,)),
        ("blind", None, "manual", None, True),
        ("import", None, "imported", None, ()),
    }
    by_basis = results(project, tmp_path)["scores"]["by_basis"]
    assert (by_basis["blind"]["frames"], by_basis["unknown"]["frames"]) == (1, 2)


@pytest.mark.parametrize("version", FORMATS)
def test_everything_else_is_there_and_work_goes_on(version, tmp_path):
    project = Project.open(copy_of(version, tmp_path))
    frames = list(project.frames.find())
    assert {frame.state for frame in frames} == set(State)
    assert [(frame.position, frame.index) for frame in frames] == [(n, 5 * n) for n in range(12)] * 4
    assert [conflict.author for conflict in project.labels.conflicts()] == ["Ben"]
    assert [member.name for member in project.members.all()] == ["Ada", "Ben"]
    claim = {"annotator": "Cy", "holder": "tab", "keep": [], "after": None, "count": 9}
    waiting, _ = project.queues.claim(project.queues["list-2"], **claim)
    assert [project.frames[frame].position for frame in waiting] == [3, 1, 1]
    assert len(project.runs.trained_on(project.runs.get("run-1").model_id)) == 12
    [imported] = [frame for frame in frames if frame.head_id and project.labels[frame.head_id].mode == "import"]
    assert project.tracks.new(imported.recording_id) == 43
    assert add_recording(project, "later", 1) == [49]


def test_a_migrated_database_has_the_schema_of_a_new_one(project, tmp_path):
    migrated = Project.open(copy_of(1, tmp_path))
    schema = "SELECT name, sql FROM sqlite_master ORDER BY name"
    assert query(migrated.folder / "project.sqlite", schema) == query(project.folder / "project.sqlite", schema)


def test_a_migration_is_all_or_nothing_and_keeps_a_backup(tmp_path, monkeypatch):
    folder = copy_of(1, tmp_path)
    before = query(folder / "project.sqlite", "SELECT * FROM revisions")
    with monkeypatch.context() as patch:
        patch.setattr(migrations, "STEPS", [*migrations.STEPS, lambda database: database.execute("NOT SQL")])
        with pytest.raises(ThermdataError, match="can't be opened"):
            Project.open(folder)
    assert query(folder / "project.sqlite", "SELECT * FROM revisions") == before
    assert len(Project.open(folder).frames) == 48
    assert query(folder / "project.format-1.backup", "SELECT * FROM revisions") == before
