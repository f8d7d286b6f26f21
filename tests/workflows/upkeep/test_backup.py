import json
import os
import random
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace

import pytest

from harness.damage import HARMS, contents, corrupt, query, stored
from harness.projects import add_simulated, label, standing
from thermdata import Project, ThermdataError, backup, check, ingest, status
from thermdata.store import Member
from thermdata.support.files import sha256
from thermdata.workflows.background import jobs


def restore(folder, name="restored"):
    return Project.open(shutil.copytree(folder, folder.with_name(name)))


def keys(folder):
    return {key for (key,) in query(folder / "project.sqlite", "SELECT key FROM revisions")}


@pytest.fixture
def trained(tmp_path):
    """A project with labels and a run."""
    return Project.open(stored(1, tmp_path / "trained"))


@pytest.fixture
def old_backup(tmp_path):
    """Of `trained`, as format 1 had them: with links, and with the job that made it still running."""
    folder = stored(1, tmp_path / "trained-backup")
    file = folder / "project.sqlite"
    query(file, "INSERT INTO jobs (kind, arguments, created) VALUES ('backup', '{}', 0)")
    [(project_id,)] = query(file, "SELECT value FROM settings WHERE name = 'id'")
    (folder / ".thermdata-backup").write_text(json.dumps({"project": project_id, "databases": [sha256(file)]}))
    return folder


def test_a_backup_restores_and_gets_only_what_is_new(project, tmp_path):
    label(project, 1, standing(100))
    assert backup(project).copied == 6
    opened = Project.open(tmp_path / "project-backup")
    add_simulated(project, 1, "train", 1)
    again = backup(project)
    assert (again.folder, again.copied, again.problems, again.notes) == (opened.folder, 2, [], [])
    for one in (opened, restore(again.folder)):
        assert (check(one).problems, status(one).people) == ([], status(project).people)
        assert one.labels.accepted([one.frames[1]]) == [standing(100)]


def test_other_folders_are_refused(project, tmp_path):
    others = backup(Project.create(tmp_path / "other")).folder
    for folder, reason in [(tmp_path, "neither empty nor"), (others, "neither"), (project.folder / "b", "inside")]:
        with pytest.raises(ThermdataError, match=reason):
            backup(project, folder)


WORK = {
    "label": lambda project, clips: label(project, 2, standing(200)),
    "tag": lambda project, clips: project.frames.set_tags(2, ["night"]),
    "ingest": lambda project, clips: ingest(project, clips[1:]),
    "setting": lambda project, clips: project.set("weights", "best.pt"),
    "removal": lambda project, clips: project.remove_recording(1),
}


@pytest.mark.parametrize("work", WORK)
def test_a_restored_copy_cannot_undo_a_later_backup(project, clips, work):
    folder = backup(project).folder
    copy = restore(folder)
    WORK[work](project, clips)
    backup(project)
    for frame_id in (3, 4, 5):  # Having more doesn't make up for it.
        label(copy, frame_id, standing(100))
    before = contents(folder)
    with pytest.raises(ThermdataError, match="holds work that this project lacks"):
        backup(copy, folder)
    assert contents(folder) == before


@pytest.mark.parametrize("work", WORK)
def test_work_in_the_backup_itself_is_not_lost(project, clips, work):
    WORK[work](Project.open(backup(project).folder), clips)
    with pytest.raises(ThermdataError, match="has worked in"):
        backup(project)


def test_work_that_is_done_in_the_backup_meanwhile_is_not_lost(project):
    opened = Project.open(backup(project).folder)

    def work(activity, done, total):
        if (activity, done) == ("Copying the files", 0):
            label(opened, 2, standing(200))

    with pytest.raises(ThermdataError, match=r"\(1 saved label\)"):
        backup(project, progress=work)
    assert len(keys(opened.folder)) == 1


def test_looking_at_a_backup_is_no_work(project):
    opened = Project.open(backup(project).folder)
    opened.jobs.report(opened.jobs.add("check", {}), "Checking", 1, 2)
    opened.members.invite(Member("owner", owner=True))
    assert opened.queues.claim(opened.queues.all()[0], annotator="A", holder="tab", keep=[], after=None, count=1)[0]
    assert backup(project).problems == []


def test_a_restored_copy_takes_over_the_backup(project):
    copy = restore(folder := backup(project).folder)
    label(copy, 1, standing(100))
    backup(copy, folder)
    assert len(keys(folder)) == 1
    with pytest.raises(ThermdataError, match=r"lacks \(1 saved label\)"):
        backup(project)


@pytest.mark.parametrize("seed", range(3))
def test_among_many_copies_a_backup_is_refused_just_when_it_would_lose_a_label(project, seed):
    folder, copies, random_ = backup(project).folder, [project], random.Random(seed)
    for step in range(25):
        one, before = random_.choice(copies), keys(folder)
        match random_.choice(["label", "back up", "back up", "restore"]):
            case "label":
                label(one, random_.randint(1, 5), standing(100 + step))
            case "restore":
                copies.append(restore(folder, f"copy-{step}"))
            case _:
                with suppress(ThermdataError):
                    backup(one, folder)
                assert keys(folder) == (keys(one.folder) if before <= keys(one.folder) else before)


def test_a_removed_recording_can_still_be_had_from_the_backup(project, clips):
    ingest(project, clips[1:])
    label(project, 1, standing(100))
    backup(project)
    project.remove_recording(1)
    result = backup(project)
    assert "removed from the project: 1 saved label, 1 source file" in str(result)
    assert (result.problems, backup(project).notes) == ([], [])
    assert [one.name for one in restore(result.folder).recordings.all()] == ["other"]
    earlier = shutil.copytree(result.folder, result.folder.with_name("earlier"))
    (earlier / "project.earlier-1.sqlite").replace(earlier / "project.sqlite")
    assert (status(Project.open(earlier)).labelled, check(Project.open(earlier)).problems) == (1, [])


FILES = {
    "source": lambda project: project.recordings.file_of(1),
    "image": lambda project: project.frames.path(project.frames[1].image),
    "weights": lambda project: project.runs.get("run-1").weights,
    "snapshot's image": lambda project: min(project.folder.glob("runs/run-1/data/images/*")),
    "snapshot's labels": lambda project: project.folder / "runs/run-1/data/labels.json",
    "checkpoint": lambda project: project.folder / "runs/run-1/start.pt",
}


@pytest.mark.parametrize("harm", HARMS)
def test_a_damaged_file_never_replaces_a_good_one(trained, harm):
    shutil.copyfile(FILES["weights"](trained), FILES["checkpoint"](trained))
    folder = backup(trained).folder
    for name, find in FILES.items():
        good = (path := find(trained)).read_bytes()
        HARMS[harm](path)
        for _ in range(2):
            problems = "".join(backup(trained).problems)
            if path.exists() or name in ("source", "image", "weights"):
                assert path.name in problems
                assert "keeps its good copy" in problems
            assert (folder / path.relative_to(trained.folder)).read_bytes() == good
        path.write_bytes(good)
    assert (backup(trained).problems, check(Project.open(folder)).problems) == ([], [])


def test_the_labelling_model_is_kept_until_it_is_superseded(project, tmp_path):
    teacher = project.models.register("teacher", "teacher", None)

    def learn(number):
        (weights := tmp_path / f"{number}.pt").write_bytes(bytes([number]))
        project.learning.take_over(
            replace(project.learning.new_round(), start_id=teacher.id), weights, [], {}, afresh=True
        )
        for path in project.learning.superseded():
            path.unlink()
        return backup(project).folder / "labelling"

    for number in range(4):
        folder = learn(number)
    assert sorted(path.read_bytes() for path in folder.iterdir()) == [b"\2", b"\3"]
    shutil.rmtree(project.learning.folder)
    assert "thermdata learn" in str(check(project))
    assert "keeps its good copy" in str(backup(project))
    assert check(Project.open(folder.parent)).problems == []


def test_a_backup_that_is_cut_off_leaves_the_earlier_one_whole(project, clips):
    def cancel(activity, done, total):
        if done == total - 1 > 0:
            raise SystemExit

    with pytest.raises(SystemExit):
        backup(project, progress=cancel)
    with pytest.raises(ThermdataError, match="didn't finish"):
        Project.create(f"{project.folder}-backup")
    folder = backup(project).folder
    ingest(project, clips[1:])
    with pytest.raises(SystemExit):
        backup(project, progress=cancel)
    assert (len(Project.open(folder).frames), check(Project.open(folder)).problems) == (5, [])
    assert (backup(project).copied, len(Project.open(folder).frames)) == (1, 10)


def test_a_table_that_is_cut_short_replaces_nothing(trained):
    folder = backup(trained).folder
    good = (table := trained.folder / "runs/run-1/results.csv").read_bytes()
    HARMS["cut short"](table)
    assert "results.csv" in backup(trained).problems[0]
    assert (folder / "runs/run-1/results.csv").read_bytes() == good


def test_a_first_backup_takes_what_is_left_of_a_damaged_file_and_says_so_until_it_is_mended(project):
    good = (source := project.recordings.file_of(1)).read_bytes()
    HARMS["cut short"](source)
    for _ in range(2):
        assert "and so in the backup: clip.mp4" in (result := backup(project)).problems[0]
    assert (copy := result.folder / "sources" / source.name).read_bytes() == source.read_bytes()
    source.write_bytes(good)
    assert (backup(project).problems, copy.read_bytes()) == ([], good)


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize("part", ["sources/*", "frames/*/*", "project.sqlite"])
def test_a_damaged_backup_is_mended(project, part, harm):
    label(project, 1, standing(100))
    folder = backup(project).folder
    HARMS[harm](min(folder.glob(part)))
    (left := folder / "sources/.0123abcd.killed.mp4").write_bytes(b"half")
    assert backup(project).problems == []
    assert (check(Project.open(folder)).problems, len(keys(folder)), left.exists()) == ([], 1, False)


@pytest.mark.parametrize("table", ["revisions", "frames_by_image", "tracks"])
def test_a_damaged_database_replaces_nothing(trained, tmp_path, table):
    before = contents(folder := backup(trained).folder)
    corrupt(shutil.copytree(folder, tmp_path / "damaged") / "project.sqlite", table)
    with pytest.raises(ThermdataError, match=r"is damaged.* left as it is"):
        backup(Project.open(tmp_path / "damaged"), folder)
    assert contents(folder) == before


def test_a_backup_has_no_jobs_and_no_links(project):
    project.jobs.add("backup", {})
    token = project.members.invite(Member("A", owner=False))
    restored = restore(backup(project).folder)
    assert (jobs.latest(restored), restored.members.with_token(token)) == ([], None)
    assert project.members.with_token(token)


def test_a_backup_of_format_1_opens_with_no_jobs_and_no_links(trained, old_backup):
    opened = Project.open(old_backup)
    assert (jobs.latest(opened), opened.members.all(), check(opened).problems) == ([], [], [])
    assert (status(opened).people, len(trained.members.all())) == (status(trained).people, 2)
    assert backup(trained).problems == []


def test_a_backup_of_format_1_is_brought_up_to_date_and_its_database_kept(trained, old_backup):
    before = keys(old_backup)
    trained.remove_recording(1)
    result = backup(trained)
    assert (result.problems, result.copied, keys(old_backup)) == ([], 0, keys(trained.folder))
    assert {key for (key,) in query(old_backup / "project.earlier-1.sqlite", "SELECT key FROM revisions")} == before


@pytest.mark.parametrize(
    ("change", "lacking"),
    [
        ("UPDATE revisions SET key = 'later' WHERE id = 1", "1 saved label"),
        ("UPDATE sources SET sha256 = 'later' WHERE id = 1", "1 source file"),
        ("UPDATE runs SET created = 1", "1 run"),
    ],
)
def test_a_backup_of_format_1_that_has_more_is_refused(trained, old_backup, change, lacking):
    query(old_backup / "project.sqlite", change)
    before = contents(old_backup)
    with pytest.raises(ThermdataError, match=lacking):
        backup(trained)
    assert contents(old_backup) == before


def command(*words):
    """In a process that permissions hold for, which as root they don't."""
    bound = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    return subprocess.run([*bound, sys.executable, "-m", "thermdata", *words], capture_output=True, text=True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs folders that can be read-only")
@pytest.mark.parametrize("state", ["format 1", "closed", "in use", "killed"])
def test_a_read_only_project_is_backed_up_and_left_as_it_is(tmp_path, state):
    folder = stored(1, tmp_path / "stored")
    if state != "format 1":
        label(in_use := Project.open(folder), 2, standing(40, top=10, height=50))  # This is only in the log.
    expected = keys(folder)
    if state == "closed":
        folder = backup(in_use, tmp_path / "closed").folder
    elif state == "killed":
        folder = shutil.copytree(folder, tmp_path / "killed", ignore=shutil.ignore_patterns("*-shm"))
    paths = {folder, *folder.rglob("*")}
    for path in paths:
        path.chmod(0o555 if path.is_dir() else 0o444)
    try:
        done = command("backup", tmp_path / "copy", "--project", folder)
        assert done.returncode == 0, done.stderr
        assert "is read-only" in command("invite", "Cy", "--project", folder).stderr
        assert {folder, *folder.rglob("*")} == paths
    finally:
        for path in paths:
            path.chmod(0o755)
    assert (keys(tmp_path / "copy"), check(Project.open(tmp_path / "copy")).problems) == (expected, [])
    assert all(path.stat().st_mode & 0o200 for path in (tmp_path / "copy").rglob("*"))
