import struct
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

import pytest

from thermdata.support.archives import unpacked
from thermdata.support.errors import ThermdataError


def zipped(path, files, method=ZIP_DEFLATED):
    with ZipFile(path, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return path


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_files_are_there_until_the_block_ends(tmp_path):
    link = ZipInfo("link")
    link.external_attr = 0o120777 << 16
    archive = zipped(tmp_path / "день 1.zip", {"a/": "", "a/夜.txt": "1", "b\\c.txt": "2", "./d": "3", link: "../x"})
    with unpacked(archive, tmp_path / "scratch") as folder:
        assert folder.name == "день 1"
        assert contents(folder) == {"a/夜.txt": "1", "b/c.txt": "2", "d": "3", "link": "../x"}
    assert not list((tmp_path / "scratch").iterdir())


@pytest.mark.parametrize("name", ["../../out", "a/../../../out", "..\\..\\out", "{}/out", "C:\\out", "a/C:out"])
def test_a_name_that_points_outside_refuses_the_archive(tmp_path, name):
    archive = zipped(tmp_path / "a.zip", {"fine": "", name.format(tmp_path): ""})
    with pytest.raises(ThermdataError, match="points outside"), unpacked(archive, tmp_path):
        pass
    assert list(tmp_path.iterdir()) == [archive]


@pytest.mark.parametrize(
    ("offset", "value", "reason"),
    [(24, struct.pack("<I", 2**31), "more than 100 times"), (8, b"\1", "password"), (10, bytes([ZIP_BZIP2]), "method")],
)
def test_what_the_directory_gives_away_is_refused(tmp_path, offset, value, reason):
    data = bytearray(zipped(tmp_path / "a.zip", {"a": "text"}).read_bytes())
    start = data.index(b"PK\1\2") + offset
    data[start : start + len(value)] = value
    (tmp_path / "a.zip").write_bytes(data)
    with pytest.raises(ThermdataError, match=reason), unpacked(tmp_path / "a.zip"):
        pass


def test_damage_stops_it_or_is_reported(tmp_path):
    archive = zipped(tmp_path / "a.zip", {"bad": "first", "good": "second"}, ZIP_STORED)
    archive.write_bytes(archive.read_bytes().replace(b"first", b"worst"))
    with pytest.raises(ThermdataError, match="bad can't be read"), unpacked(archive):
        pass
    problems = []
    with unpacked(archive, on_damage=problems.append) as folder:
        assert (contents(folder), len(problems)) == ({"good": "second"}, 1)
    archive.write_bytes(archive.read_bytes()[:-30])
    with pytest.raises(ThermdataError, match="cut short"), unpacked(archive):
        pass


@pytest.mark.parametrize(("system", "encoding"), [(0, "cp437"), (0, "utf-8"), (3, "utf-8"), (3, "latin-1")])
def test_names_whose_encoding_is_not_stated(tmp_path, system, encoding):
    raw = "café".encode(encoding)
    member = ZipInfo("x" * len(raw))
    member.create_system = system
    archive = zipped(tmp_path / "a.zip", {member: "1"})
    archive.write_bytes(archive.read_bytes().replace(b"x" * len(raw), raw))
    with unpacked(archive) as folder:
        assert contents(folder) == {"café": "1"}
