import json

import pytest

from thermdata.formats import FORMATS, write_labels
from thermdata.formats.export import MANIFEST
from thermdata.support.errors import ThermdataError
from thermdata.support.files import sha256


def listing(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.name != MANIFEST)


def test_names_are_readable_unique_and_harmless(tmp_path, frame):
    sources = ["walk.mp4", "WALK.avi", "../../walk.mp4", r"C:\clips\día 1.mp4"]
    write_labels(tmp_path / "out", [frame(source=each, frame_index=5, split="val") for each in sources], format="coco")
    assert listing(tmp_path / "out/images/val") == [
        "WALK_000005~2.png",
        "día_1_000005.png",
        "walk_000005.png",
        "walk_000005~3.png",
    ]


def test_exporting_again_leaves_nothing_stale_and_keeps_other_files(tmp_path, frame):
    out = tmp_path / "out"
    write_labels(out, [frame(split="train"), frame(split="val", frame_index=1)], format="yolo")
    (out / "images/val/mine.txt").write_text("mine")
    write_labels(out, [frame(split="test")], format="coco")
    assert listing(out) == [
        *("annotations", "annotations/person_keypoints_test.json"),
        *("images", "images/test", "images/test/0a1b.png", "images/val", "images/val/mine.txt"),
    ]


@pytest.mark.parametrize("exported_before", [False, True])
def test_someone_elses_file_or_edit_stops_the_export_untouched(tmp_path, frame, exported_before):
    out = tmp_path / "out"
    out.mkdir()
    if exported_before:
        write_labels(out, [frame()], format="yolo")
    (out / "data.yaml").write_text("mine")
    before = listing(out)
    with pytest.raises(ThermdataError, match=r"didn't write.*data\.yaml"):
        write_labels(out, [frame(frame_index=1)], format="yolo")
    assert (listing(out), (out / "data.yaml").read_text()) == (before, "mine")


@pytest.mark.parametrize("format", FORMATS)
def test_an_interrupted_export_can_be_run_again(tmp_path, frame, format):
    def interrupt(activity, done, total):
        if activity == "Writing files":
            raise KeyboardInterrupt

    write_labels(tmp_path / "out", [frame(frame_index=0)], format=format)
    with pytest.raises(KeyboardInterrupt):
        write_labels(tmp_path / "out", [frame(frame_index=1)], format=format, progress=interrupt)
    for folder in "out", "fresh":
        write_labels(tmp_path / folder, [frame(frame_index=2)], format=format)
    assert listing(tmp_path / "out") == listing(tmp_path / "fresh")


def test_the_manifest_cannot_claim_files_outside_the_folder(tmp_path, frame):
    (mine := tmp_path / "mine.txt").write_text("mine")
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / MANIFEST).write_text(json.dumps({"../mine.txt": [sha256(mine)]}))
    with pytest.raises(ThermdataError, match="didn't write"):
        write_labels(tmp_path / "out", [frame()], format="coco")
    assert mine.exists()


def test_mistakes_get_a_sentence(tmp_path, frame):
    with pytest.raises(ThermdataError, match="coco, yolo"):
        write_labels(tmp_path, [frame()], format="voc")
    with pytest.raises(ThermdataError, match="nothing to export"):
        write_labels(tmp_path, [frame(None)], format="coco")
    with pytest.raises(ThermdataError, match="Couldn't export"):
        write_labels(frame().path, [frame()], format="coco")
