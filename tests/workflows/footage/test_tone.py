import os
import shutil
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

import thermdata
from harness.cameras import dji_jpeg, fff_block, flir_jpeg, greys, room, stacked_words, write_stacked
from thermdata.media import Tone, choose_tone, footage, load_image
from thermdata.workflows.footage import adding
from thermdata.workflows.footage.sources import source_pixels


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "day").mkdir()
    return tmp_path / "day"


def save(path, values):
    cv2.imwrite(path, values if values.dtype == np.uint8 or path.suffix == ".tif" else values.astype(np.uint16))


def images(project):
    return {frame.source: load_image(project.frames.path(frame.image)) for frame in project.frames.find()}


def assert_all_visible(project):
    assert {name: np.ptp(image) for name, image in images(project).items() if np.ptp(image) < 100} == {}


def ingest_as_version_1(project, paths, monkeypatch):
    """One recording a folder, with one window for all of it, through the first readers."""

    def old_tone(files, palette):
        tone = choose_tone(files, version=1)
        return replace(tone, scales=(), stills=False)

    with monkeypatch.context() as patch:
        patch.setattr(footage, "_MOST_CAMERAS", 0)
        patch.setattr(adding, "choose_tone", old_tone)
        thermdata.ingest(project, paths)


def test_cameras_and_scales_never_share_a_window(project, folder):
    for number in range(3):
        save(folder / f"counts{number}.png", room(seed=number) * 30 + 7000)
    save(folder / "kelvin.png", room(seed=3) * 100 + 27315)
    save(folder / "celsius.tif", room(seed=4))
    save(folder / "furnace.tif", (room(seed=5) - 19) * 60)
    (folder / "flir.jpg").write_bytes(flir_jpeg(greys(room(seed=6)), fff_block(room(seed=6)), model="E8"))
    result = thermdata.ingest(project, [folder])
    assert_all_visible(project)
    assert (len(project.recordings.all()), len({one.group for one in project.recordings.all()})) == (3, 1)
    assert "come from 3 cameras" in str(result)
    assert all(f"{one.name} holds the " in str(result) for one in project.recordings.all())
    assert "kelvin.png: The raw values are on another scale" in str(result)

    save(folder / "counts3.png", room(seed=7) * 30 + 7010)
    save(folder / "small.png", room(80, 60) * 30)
    thermdata.ingest(project, [folder / name for name in ("counts0.png", "counts3.png", "small.png")])
    save(folder / "winter.png", room(seed=8) * 30 + 2000)
    thermdata.ingest(project, [folder])
    assert_all_visible(project)
    homes = {frame.source: frame.recording for frame in project.frames.find()}
    assert homes["counts3.png"] == homes["counts0.png"] not in (homes["small.png"], homes["winter.png"])


def test_an_empty_room_stays_dark_beside_the_same_room_with_a_person(project, folder):
    save(folder / "1.tif", room().clip(max=20.5))
    save(folder / "2.tif", room())
    save(folder / "3.tif", np.random.default_rng(0).normal(20, 0.03, (120, 160)).astype(np.float32))
    result = thermdata.ingest(project, [folder])
    assert [image.max() < 60 for image in images(project).values()] == [True, False, True]
    assert "1 frame of day came out flat, with nothing to see: 3.tif." in result.warnings[0]


def test_a_still_in_another_palette_is_not_read_in_the_folders(project, folder):
    for number in range(13):  # Every other one is sampled.
        colours = cv2.applyColorMap(greys(room(seed=number)), cv2.COLORMAP_JET if number == 5 else cv2.COLORMAP_INFERNO)
        save(folder / f"{number}.png", colours)
    assert "5.png: Taken to be in the palette jet" in str(thermdata.ingest(project, [folder]))
    assert np.corrcoef(images(project)["5.png"].ravel(), room(seed=5).ravel())[0, 1] > 0.99


def test_a_chosen_window_holds_for_its_scale_and_is_reported_if_it_shows_nothing(project, folder):
    for name, values in (("1", room()), ("2", room(seed=1)), ("3", room(seed=2) + 273)):
        save(folder / f"{name}.tif", values)
    thermdata.ingest(project, [folder])
    before = images(project)
    assert not thermdata.set_tone(project, "day", window=(30, 34)).warnings
    assert [np.median(image) for image in images(project).values()] == [0, 0, np.median(before["3.tif"])]
    assert "2 frames of day came out flat" in thermdata.set_tone(project, "day", window=(100, 120)).warnings[0]
    thermdata.set_tone(project, "day", auto=True)
    assert np.array_equal(list(images(project).values()), list(before.values()))


def test_an_old_recording_with_a_shared_window_is_mended(project, folder, monkeypatch):
    for number in range(2):
        save(folder / f"{number}.png", room(seed=number) * 30 + 7000)
    save(folder / "celsius.tif", room(seed=2))
    ingest_as_version_1(project, [folder], monkeypatch)
    assert images(project)["celsius.tif"].max() == 0
    assert thermdata.set_tone(project, "day", auto=True).changed == 1
    assert_all_visible(project)


def test_old_recordings_are_drawn_again_as_they_were(project, folder, monkeypatch):
    scene = room(320, 256)
    (folder / "dji.jpg").write_bytes(dji_jpeg(greys(-scene), scene))
    (folder / "xt2.jpg").write_bytes(flir_jpeg(greys(scene[::-1]), fff_block(scene[::-1]), make="DJI"))
    write_stacked(folder / "p2.avi", [stacked_words(room(256, 192))])
    ingest_as_version_1(project, [folder], monkeypatch)
    before = [(frame.image, frame.height) for frame in project.frames.find()]
    assert [source_pixels(project, frame).dtype for frame in project.frames.find()] == [np.uint8] * 3

    shutil.rmtree(project.folder / "frames")
    assert not thermdata.check(project, repair=True).problems
    assert [thermdata.set_tone(project, name, masks=[]).changed for name in ("day", "p2")] == [0, 0]
    assert [(frame.image, frame.height) for frame in project.frames.find()] == before

    assert "would change in size" in str(thermdata.set_tone(project, "p2", auto=True))
    assert thermdata.set_tone(project, "day", auto=True).tone.deep
    assert np.corrcoef(images(project)["dji.jpg"].ravel(), scene.ravel())[0, 1] > 0.99
    assert [len(image) for image in images(project).values()] == [height for _, height in before]


def test_identical_neighbours_are_redrawn_and_repaired(project, folder):
    for name, seed in (("1", 0), ("2", 0), ("3", 1)):
        Image.fromarray(greys(room(seed=seed))).save(folder / f"{name}.png")
    thermdata.ingest(project, [folder])
    assert thermdata.set_tone(project, "day", palette="black-hot").changed == 3
    shutil.rmtree(project.folder / "frames")
    assert not thermdata.check(project, repair=True).problems
    assert Tone.from_json(project.recordings.named("day").tone).palette == "black-hot"


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems allow only valid names.")
def test_latin_1_names_of_each_kind(project, tmp_path):
    (folder := tmp_path / os.fsdecode(b"caf\xe9")).mkdir()
    (folder / os.fsdecode(b"\xe4.jpg")).write_bytes(flir_jpeg(greys(room()), fff_block(room())))
    (folder / os.fsdecode(b"\xf6.seq")).write_bytes(fff_block(room(seed=1)))
    (folder / os.fsdecode(b"\xdf.png")).write_bytes(b"broken")
    write_stacked(tmp_path / "a.avi", [stacked_words(room(256, 192, 2))]).rename(folder / os.fsdecode(b"\xfc.avi"))
    np.savetxt(folder / os.fsdecode(b"\xe9.csv"), room(seed=3), "%.2f", ";")
    result = thermdata.ingest(project, [folder])
    assert set(images(project)) == {"ä.jpg", "ö.seq", "ü.avi", "é.csv"}
    assert "ß.png can't be read" in str(result).encode().decode()
