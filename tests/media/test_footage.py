from pathlib import Path

import pytest

from thermdata.media import find_footage
from thermdata.support.errors import ThermdataError


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def summary(paths):
    return [(found.name, found.kind, [file.name for file in found.files]) for found in find_footage(paths)[0]]


def test_each_video_and_each_folder_of_stills_is_one(tmp_path):
    touch(tmp_path, "a/10.PNG", "a/9.tiff", "a/night/1.jpg", "b/walk.MP4", "b/walk.mov")
    touch(tmp_path, "a/notes.txt", "a/._9.tiff", ".trash/old.mp4", "__MACOSX/x.jpg")
    assert summary([tmp_path]) == [
        ("a", "stills", ["9.tiff", "10.PNG"]),
        ("night", "stills", ["1.jpg"]),
        ("walk", "video", ["walk.MP4"]),
        ("walk", "video", ["walk.mov"]),
    ]


def test_loose_relative_and_repeated_paths(tmp_path, monkeypatch):
    touch(tmp_path, "lab/f10.png", "lab/f2.png", "lab/f3.png")
    monkeypatch.chdir(tmp_path / "lab")
    paths = [Path("f10.png"), Path("../lab/f2.png"), tmp_path / "lab/f10.png"]
    assert summary(paths) == [("lab", "stills", ["f2.png", "f10.png"])]


def test_links_to_folders_are_followed_but_not_in_circles(tmp_path):
    touch(tmp_path, "disk/walk.mp4", "all/notes.txt")
    (tmp_path / "all/disk").symlink_to(tmp_path / "disk")
    (tmp_path / "disk/back").symlink_to(tmp_path / "all")
    assert summary([tmp_path / "all"]) == [("walk", "video", ["walk.mp4"])]


def test_other_files_are_told_apart_from_stray_ones(tmp_path):
    touch(tmp_path, "a/notes.txt", "a/Thumbs.db", "a/.DS_Store", "a/._1.png")
    assert find_footage([tmp_path / "a", tmp_path / "a/._1.png"]) == ([], [tmp_path / "a/notes.txt"])
    with pytest.raises(ThermdataError, match="no file or folder"):
        find_footage([tmp_path / "gone.mp4"])
