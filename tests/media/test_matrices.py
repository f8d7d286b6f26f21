import numpy as np
import pandas as pd
import pytest

from harness.cameras import room
from thermdata.media import find_footage
from thermdata.media.readers import reader_for
from thermdata.support.errors import ThermdataError

COLD = room(32, 24) - np.float32(21)
STACK = np.array([room(32, 24, seed) for seed in range(5)])


def text(values=COLD, between=",", cell="{:.2f}", *, comma=False, first="", last="", end="\n"):
    cells = [[cell.format(one).replace(".", "," if comma else ".") for one in row] for row in values]
    return "".join(first.format(number) + between.join(row) + last + end for number, row in enumerate(cells, 1))


def frames(path, content=None):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    assert find_footage([path])[0]
    return list(reader_for(path).decode(1))


DIALECTS = {
    "plain": text(),
    "semicolons": text(between=";", comma=True, last=";", end="\r\n"),
    "tabs in UTF-16": text(between="\t", comma=True).encode("utf-16"),
    "spaces": text(between=" ", cell="{:8.2f}"),
    "savetxt": text(between=" ", cell="{:.18e}"),
    "padded": text(between=", ", end="\r"),
    "quoted decimal commas": text(cell='"{:.2f}"', comma=True),
    "decimal commas between commas": text(comma=True),
    "a BOM": text().encode("utf-8-sig"),
    "units": text(between=";", cell="{:.2f} °C", comma=True).encode("cp1252"),
    "units and minus signs": text(cell="{:.2f}℃").replace("-", "−"),
    "marks": text(cell="<{:.2f}"),
    "header lines": "sep=;\nFile:;C:\\Wärme\\1.jpg\n\nEmissivity;0,95" + ";" * 30 + "\n160;120\n" + text(between=";"),
    "a row of units": ",".join(["°C"] * 32) + "\n" + text(),
    "a footer": text() + "\nMax,34.0\nMin,19.0\n",
    "FLIR Tools": "File:,a.jpg\n\nFrame 1" + text(first=","),
    "pandas": pd.DataFrame(COLD).to_csv(),
    "pandas without an index": pd.DataFrame(COLD).to_csv(index=False),
    "R": '""' + "".join(f',"V{one}"' for one in range(1, 33)) + "\n" + text(first='"{}",'),
    "axes": "Axis X\\Y;" + ";".join(map(str, range(1, 33))) + "\n" + text(between=";", first="{};", comma=True),
    "row labels": text(first="Row {},"),
    "empty lines": text(end="\r\r\n"),
    "one empty line": text(COLD[:17]) + "\n" + text(COLD[17:]),
    "one empty line in the middle": text(COLD[:12]) + "\n" + text(COLD[12:]),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_dialect_gives_the_same_values(tmp_path, dialect):
    [frame] = frames(tmp_path / "a.csv", DIALECTS[dialect])
    assert np.allclose(frame.pixels, COLD, atol=1e-4)


@pytest.mark.parametrize("missing", ["", "NaN", "#N/A"])
def test_missing_values_are_said(tmp_path, missing):
    holed = COLD.copy()
    holed[0, 0] = holed[5, 5] = holed[7, -1] = holed[13, 0] = np.nan
    [frame] = frames(tmp_path / "a.csv", text(holed).replace("nan", missing))
    assert np.allclose(frame.pixels, holed, atol=1e-4, equal_nan=True)
    assert "missing" in frame.remark


@pytest.mark.parametrize(("before", "first"), [("\n", ""), ("Frame {}\n", ""), ("Frame {}", ","), ("", "")])
def test_a_csv_of_several_frames(tmp_path, before, first):
    content = "".join(before.format(number) + text(one, first=first) for number, one in enumerate(STACK))
    assert np.allclose([one.pixels for one in frames(tmp_path / "a.csv", content)], STACK, atol=1e-4)
    assert [one.index for one in reader_for(tmp_path / "a.csv").scan(2, None, 1)] == [2, 4]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (text()[:-40], "line 24 has 2. values, where the others have 32"),
        (text(COLD[:20]) + text(COLD[20:]).replace(",", ",oops", 1), "line 21 has 'oops"),
        (text(COLD[:20]) + "oops\n" + text(COLD[20:]), "line 21 isn't a row of numbers"),
        (text().replace(",", ",#REF!", 1), "line 1 has '#REF!"),
        (text(COLD[:2]) + text(COLD[2:]).replace(",", ",1.2.", 1), r"line 3 has '1\.2\."),
        (text() + "\n" + text() + "\n" + text(COLD[:9]), "line 51 doesn't have 24 rows"),
    ],
    ids=["cut", "word", "line", "first row", "number", "frame"],
)
def test_a_damaged_matrix_names_its_line(tmp_path, content, reason):
    with pytest.raises(ThermdataError, match=reason):
        frames(tmp_path / "a.csv", content)


def test_other_tables_and_arrays_are_passed_over(tmp_path):
    random = np.random.default_rng(0)
    log = pd.DataFrame(random.normal(size=(30, 20)).cumsum(axis=0) + random.uniform(0, 500, 20))
    log.to_csv(tmp_path / "log.csv", header=False, index=False)
    joints = [f"{axis}{joint}" for joint in range(17) for axis in "xy"]
    pd.DataFrame(random.uniform(0, 640, (40, 34)), columns=joints).to_csv(tmp_path / "joints.csv")
    pd.DataFrame(random.normal(20, 1, (900, 16))).to_csv(tmp_path / "thermocouples.csv")
    (tmp_path / "notes.csv").write_text("file,subject\n" + "a.png,7\n" * 50)
    (tmp_path / "binary.csv").write_bytes(random.bytes(99_999))
    for name in ("empty.csv", "empty.npy"):
        (tmp_path / name).touch()
    for name, array in {"joints": np.ones((99, 17, 3)), "times": np.ones(99), "pickle": np.full((9, 9), None)}.items():
        np.save(tmp_path / name, array)
    found, others = find_footage([tmp_path])
    assert (found, len(others)) == ([], 10)


@pytest.mark.parametrize(
    "array",
    [STACK, STACK.astype(">f8"), STACK[..., None], np.asfortranarray(STACK), np.moveaxis(STACK, 0, 2).copy()],
    ids=["plain", "big-endian", "a channel", "Fortran", "time last"],
)
def test_a_stack_in_any_layout(tmp_path, array):
    np.save(path := tmp_path / "a.npy", array)
    assert np.array_equal([one.pixels for one in frames(path)], STACK)
    assert np.array_equal([one.pixels for one in reader_for(path).scan(2, None, 1)], STACK[2::2])
    path.write_bytes(path.read_bytes()[:-99])
    with pytest.raises(ThermdataError, match="cut short"):
        frames(path)


def test_whole_degrees_are_temperatures_and_not_greys(tmp_path):
    np.save(path := tmp_path / "a.npy", STACK[0].astype(np.uint8))
    assert frames(path)[0].pixels.dtype == np.float32
