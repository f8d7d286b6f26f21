import json
import shutil

import pytest
from typer.testing import CliRunner

from harness.damage import stored
from harness.footage import filmed, write_stills
from harness.projects import label, standing
from thermdata import (
    Project,
    ThermdataError,
    backup,
    check,
    export_labels,
    import_labels,
    ingest,
    list_recordings,
    plan_removal,
    queue_frames,
    remove_recording,
    rename_recording,
    size_on_disk,
)
from thermdata.cli import commands, footage


def used(project):
    return sum(file.stat().st_size for part in ("frames", "sources") for file in project.folder.glob(f"{part}/**/*.*"))


def run(project, *arguments, answer=None):
    return CliRunner().invoke(commands, [*arguments, "--project", str(project.folder)], input=answer)


def names(project):
    return [one.name for one in list_recordings(project)]


def test_the_list_has_size_split_and_progress(project, walk):
    assert run(project, "ingest", str(walk), "--from", "2", "--to", "8", "--every", "2").exit_code == 0
    label(project, 1, standing(100))
    [row] = json.loads(run(project, "recordings", "--json").stdout)["recordings"]
    assert [row[key] for key in ("frames", "labelled", "split", "bytes")] == [75, 1, "time blocks", used(project)]
    assert size_on_disk(project, 1, sample=10) == pytest.approx(used(project), rel=0.03)


def test_removal_asks_names_the_labels_and_frees_what_it_said(project, walk, other):
    ingest(project, [walk, other])
    label(project, 2, standing(100))
    alone, mixed = queue_frames(project, "alone", [1, 3]), queue_frames(project, "mixed", [4, 41])
    project.queues.claim(mixed, annotator="second", holder="tab", keep=[], after=None, count=1)
    plan, before = plan_removal(project, "walk"), used(project)
    for answer in ("n\n", ""):
        asked = run(project, "remove", "walk", answer=answer)
        assert (asked.exit_code, used(project)) == (1, before)
    for words in ("40 frames", "1 labelled frame, saved by first", "walk.mp4, frame 5", "editor of second"):
        assert words in asked.output
    assert run(project, "remove", "walk", answer="y\n").exit_code == 0
    assert (names(project), before - used(project), check(project).problems) == (["other"], plan.bytes, [])
    assert {alone.id, mixed.id} & {queue.id for queue in project.queues.all()} == {mixed.id}
    with pytest.raises(ThermdataError, match="Its recording was removed"):
        project.frames[2]
    with pytest.raises(ThermdataError, match="no recording"):
        remove_recording(project, plan)
    assert run(project, "remove", "other", "--yes").exit_code == 0
    assert (used(project), ingest(project, [walk]).frames) == (0, 40)


def test_a_label_saved_after_the_question_is_asked_about_again(project, other, monkeypatch):
    ingest(project, [other])
    answers = iter([lambda: label(project, 1, standing(100)), lambda: False])
    monkeypatch.setattr(footage, "_agrees", lambda _: next(answers)())
    output = run(project, "remove", "other").output
    assert output.index("no labels") < output.index("worked on meanwhile") < output.index("1 labelled frame")
    assert names(project) == ["other"]


def test_files_that_another_recording_shares_stay(project, tmp_path):
    ingest(project, [write_stills(tmp_path / "stills", filmed(1, 2))])
    frame, second = project.frames[1], project.recordings.add("second", kind="stills", group=None, tone="")
    source = project.recordings.add_source(second.id, name="0.jpg", file=project.recordings.file_of(1).name)
    project.frames.add(second.id, source, index=0, timestamp=None, size=(160, 120), image=frame.image)
    before, removed = used(project), remove_recording(project, "stills")
    assert (before - used(project), check(project).problems) == (removed.bytes, [])


def test_runs_keep_their_snapshots_and_a_backup_keeps_the_recording(tmp_path):
    project = Project.open(stored(2, tmp_path / "stored"))
    snapshot, copy = sorted(project.folder.glob("runs/*/data/images/*")), backup(project).folder
    plans = [plan_removal(project, name) for name in names(project)]
    assert any("run-1" in str(plan) for plan in plans)
    for plan in plans:
        remove_recording(project, plan)
    assert (check(project, repair=True).problems, used(project)) == ([], 0)
    assert sorted(project.folder.glob("runs/*/data/images/*")) == snapshot
    assert "keeps what was removed" in str(backup(project))
    assert check(Project.open(copy), repair=True).leftovers == 0
    earlier = shutil.copytree(copy, tmp_path / "earlier", ignore=shutil.ignore_patterns("project.sqlite*"))
    (earlier / "project.earlier-1.sqlite").rename(earlier / "project.sqlite")
    assert (names(Project.open(earlier)), check(Project.open(earlier)).problems) == ([p.recording for p in plans], [])


def test_removal_does_not_run_beside_an_ingest_and_other_work_outlives_it(project, walk, other):
    ingest(project, [walk, other])
    with project.writing_footage(), pytest.raises(ThermdataError, match="Try again"):
        remove_recording(project, "walk")

    def read_all():
        frames = list(project.frames.find())
        if len(frames) > 6:
            remove_recording(project, "walk")
        return [project.frames.path(frame.image).read_bytes() for frame in frames]

    assert len(project.despite_removals(read_all)) == 6
    with pytest.raises(ZeroDivisionError):
        project.despite_removals(lambda: 1 / 0)


def test_a_renamed_recording_keeps_its_group_exports_and_folder(project, walk, other, tmp_path):
    ingest(project, [walk, write_stills(tmp_path / "stills", filmed(1, 1))])
    label(project, 1, standing(100))
    export_labels(project, tmp_path / "out")
    changed = project.frames.last_change()
    assert run(project, "rename", "walk", " Anna, day 1 ").exit_code == 0
    rename_recording(project, "stills", "photos")
    assert {frame.recording for frame in project.frames.find(changed_after=changed)} == {"Anna, day 1", "photos"}
    assert import_labels(project, tmp_path / "out").unchanged == 1
    ingest(project, [write_stills(tmp_path / "stills", filmed(1, 2)), shutil.copy(other, tmp_path / "walk.mp4")])
    assert [(one.name, one.group, one.frames) for one in list_recordings(project)] == [
        ("Anna, day 1", "walk", 40),
        ("photos", "stills", 2),
        ("walk (2)", "walk (2)", 6),
    ]
    for name in ("photos", " ", "two\nlines", "x" * 201):
        with pytest.raises(ThermdataError, match=r"already|one line"):
            rename_recording(project, "walk (2)", name)
