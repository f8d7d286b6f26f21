import av
import cv2
import numpy as np
import pytest
from PIL import Image

from harness.cameras import dji_jpeg, fff_block, flir_jpeg, greys, room, stacked_words, write_stacked
from thermdata.media import Report, choose_tone, palettes, read_frames
from thermdata.media.pictures import read_source
from thermdata.media.readers import reader_for
from thermdata.support.errors import ThermdataError

ROOM = room(320, 256)


def painted(values, palette):
    if palette in ("white-hot", "black-hot"):
        return greys(values if palette == "white-hot" else -values)
    curve = np.frombuffer(bytes.fromhex(palettes.curve_for(palette, [])), np.uint8).reshape(-1, 3)
    return np.column_stack([np.interp(range(256), np.linspace(0, 255, 64), one) for one in curve.T]).astype(np.uint8)[
        greys(values)
    ]


def read(path, **choices):
    tone, report = choose_tone([path], **choices), Report()
    return list(read_frames(path, tone=tone, report=report)), " ".join(report.notes("it", tone))


def likeness(pixels, values):
    assert pixels.shape == values.shape
    return np.corrcoef(pixels.ravel(), values.ravel())[0, 1]


@pytest.mark.parametrize("palette", ["white-hot", "black-hot", "dji-arctic", "rainbow-hc"])
@pytest.mark.parametrize("view", ["same", "enlarged", "zoomed"])
@pytest.mark.parametrize("maker", ["dji", "xt2"])
def test_raw_values_lie_over_the_picture_in_any_palette(tmp_path, maker, view, palette):
    part = ROOM[64:192, 80:240] if view == "zoomed" else ROOM
    shown = cv2.resize(part, (640, 512) if view == "enlarged" else (320, 256))
    picture, path = painted(shown, palette), tmp_path / "a.jpg"
    path.write_bytes(dji_jpeg(picture, ROOM) if maker == "dji" else flir_jpeg(picture, fff_block(ROOM), make="DJI"))
    [frame], notes = read(path)
    assert (likeness(frame.pixels, shown), notes) == (pytest.approx(1, abs=0.01), "")


def test_a_chosen_palette_does_not_invert_raw_values(tmp_path):
    (path := tmp_path / "a.jpg").write_bytes(dji_jpeg(painted(ROOM, "black-hot"), ROOM))
    [frame], notes = read(path, palette="black-hot")
    assert likeness(frame.pixels, ROOM) > 0.99
    assert "instead of the palette" in notes


@pytest.mark.parametrize(
    ("name", "palette"), [("BlackHot", "black-hot"), ("IronRed", "iron"), ("Arctic", "dji-arctic")]
)
def test_without_raw_values_the_stated_palette_counts(tmp_path, name, palette):
    cold_person = 60 - ROOM  # By its looks, the other way round.
    (path := tmp_path / "a.jpg").write_bytes(dji_jpeg(painted(cold_person, palette), description=name))
    [frame], notes = read(path)
    assert likeness(frame.pixels, cold_person) > 0.98
    assert f"states the palette {palette}" in notes


@pytest.mark.parametrize(
    ("content", "remark"),
    [
        (lambda: dji_jpeg(greys(ROOM), ROOM[:-3]), "can't be read, so the picture"),
        (lambda: dji_jpeg(np.tile(greys(ROOM[:16, :20]), (16, 16)), ROOM), "couldn't be matched"),
        (lambda: dji_jpeg(painted(ROOM, "jet"), description="Medical"), "names the palette medical"),
        (lambda: flir_jpeg(greys(ROOM), fff_block(ROOM)[:9000]), "can't be read, so the picture"),
        (lambda: flir_jpeg(np.tile(greys(ROOM[:16, :20]), (16, 16)), fff_block(ROOM)), "doesn't show the raw"),
    ],
)
def test_each_fallback_is_said(tmp_path, content, remark):
    (path := tmp_path / "a.jpg").write_bytes(content())
    assert remark in read(path)[1]


@pytest.mark.parametrize("palette", ["iron-reversed", "rainbow-hc-reversed", "jet-reversed"])
def test_reversed_palettes_keep_their_hottest_parts_white(tmp_path, palette):
    Image.fromarray(painted(ROOM, palette)).save(path := tmp_path / "a.png")
    [frame], notes = read(path, palette=palette)
    assert (likeness(frame.pixels, ROOM), notes) == (pytest.approx(1, abs=0.01), "")


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("packing", ["plain", "png", "swapped png", "jpeg-ls"])
def test_flir_video_gives_temperatures_and_times(tmp_path, order, packing):
    times, rooms = [0, 0.033, 0.067, 1.5, 1.533], [room(80, 60, seed) for seed in range(5)]
    blocks = [
        fff_block(one, order=order, packing=packing, clock=1.7e9 + 0.98 + time)
        for one, time in zip(rooms, times, strict=True)
    ]
    (path := tmp_path / "a.csq").write_bytes(b"\0FFF\0\0".join(blocks))
    frames = list(reader_for(path).decode(1))
    assert [(one.index, one.timestamp, one.remark) for one in frames] == [(*one, "") for one in enumerate(times)]
    assert np.allclose([one.pixels for one in frames], rooms, atol=0.05)
    assert [one.index for one in reader_for(path).scan(1, None, 0.067, 1.533)] == [2, 3]


@pytest.mark.parametrize(
    ("clocks", "rate", "times", "remark"),
    [
        ([0, 0, 0, 0], 50, [0, 0.02, 0.04, 0.06], "50 a second were assumed, as the file states"),
        ([9, 9, 9, 9], 0, [0, 1 / 30, 2 / 30, 0.1], "30 a second were assumed."),
        ([9, 9.1, 9, 9.1], 0, [0, 0.1, 0.2, 0.3], "jumps back"),
    ],
)
def test_flir_video_without_a_sound_clock(tmp_path, clocks, rate, times, remark):
    (path := tmp_path / "a.seq").write_bytes(b"".join(fff_block(room(), clock=one, rate=rate) for one in clocks))
    frames, notes = read(path)
    assert [one.timestamp for one in frames] == pytest.approx(times)
    assert remark in notes


@pytest.mark.parametrize("packing", ["plain", "jpeg-ls"])
def test_damaged_flir_video_gives_what_it_has(tmp_path, packing):
    whole = b"".join(fff_block(room(80, 60), packing=packing, clock=9 + one) for one in range(4))
    for content, kept in ((whole[:-999], 3), (whole[: len(whole) // 4] + b"?" + whole[len(whole) // 4 + 1 :], 3)):
        (path := tmp_path / f"{len(content)}.seq").write_bytes(content)
        frames = []
        with pytest.raises(ThermdataError, match="cut short or damaged"):
            frames.extend(reader_for(path).decode(1))
        assert len(frames) == kept
    path.write_bytes(b"\xed\xfe\0\0Norpix seq" * 99)
    with pytest.raises(ThermdataError, match="not a sequence in FLIR's"):
        read(path)


@pytest.mark.parametrize(
    ("name", "codec", "pixels", "has_raw"),
    [
        ("a.avi", "rawvideo", "yuyv422", True),
        ("a.mov", "rawvideo", "uyvy422", True),
        ("a.mkv", "ffv1", "yuv422p", True),
        ("a.mkv", "ffv1", "gray16le", True),
        ("a.avi", "huffyuv", "yuv422p", True),
        ("a.avi", "rawvideo", "bgr24", False),
        ("a.mkv", "ffv1", "yuv420p", False),
        ("a.avi", "mjpeg", "yuvj422p", False),
        ("a.mp4", "libx264", "yuv420p", False),
        ("a.avi", "mpeg4", "yuv420p", False),
    ],
)
def test_a_stacked_recording_gives_one_picture(tmp_path, name, codec, pixels, has_raw):
    path = write_stacked(tmp_path / name, [stacked_words(scene := room(256, 192))] * 2, codec, pixels)
    frames, notes = read(path)
    assert [likeness(one.pixels, scene) for one in frames] == pytest.approx([1, 1], abs=0.01)
    assert ("only the raw values" if has_raw else "only the picture") in notes
    assert not has_raw or np.allclose(read_source(path, 1, 0.04), scene, atol=0.01)


def test_stacked_recordings_of_other_shapes(tmp_path):
    words, blank = stacked_words(scene := room(384, 288)), np.full((576, 384), 0x8000, np.uint16)
    status = np.zeros((4, 384), np.uint16)
    for name, frames, rotation, expected in (
        ("waking.mkv", [blank] * 20 + [words] * 6, 0, scene),
        ("swapped.mkv", [np.roll(words, 288, axis=0)], 0, scene),
        ("status.mkv", [np.vstack([words[:288], status, words[288:], status])], 0, scene),
        ("turned.mov", [words], 90, np.rot90(scene)),
    ):
        path = write_stacked(tmp_path / name, frames, "rawvideo", "uyvy422", rotation=rotation)
        assert np.allclose(list(reader_for(path).decode(1))[-1].pixels, expected, atol=0.01), name


@pytest.mark.parametrize("zoom", [1, 3])
def test_a_stacked_recording_that_opencv_made(tmp_path, zoom):
    words, size = stacked_words(scene := room(256, 192)), (256 * zoom, 384 * zoom)
    green = cv2.resize(cv2.cvtColor(words[..., None].view(np.uint8), cv2.COLOR_YUV2BGR_YUYV), size)
    writer = cv2.VideoWriter(str(path := tmp_path / "a.avi"), cv2.VideoWriter_fourcc(*"XVID"), 25, size)
    writer.write(green)
    writer.release()
    [frame], notes = read(path)
    assert likeness(frame.pixels, cv2.resize(scene, None, fx=zoom, fy=zoom)) > 0.99
    assert "only the picture" in notes


@pytest.mark.parametrize("pages", [1, 2])
def test_stacked_words_in_a_tiff(tmp_path, pages):
    scenes = [room(256, 192, seed) for seed in range(pages)]
    cv2.imwritemulti(str(path := tmp_path / "a.tiff"), [stacked_words(scene) for scene in scenes])
    assert np.allclose([one.pixels for one in reader_for(path).decode(1)], scenes, atol=0.01)
    assert reader_for(path, 1).size() == (256, 384)


def test_stacked_snapshots_but_not_a_lawn(tmp_path):
    words = stacked_words(scene := room(256, 192))
    green = av.VideoFrame.from_ndarray(words[..., None].view(np.uint8), "yuyv422").to_ndarray(format="rgb24")
    lawn = np.vstack([np.full((192, 256, 3), (90, 150, 230), np.uint8), green[192:]])
    for name, pixels in (("a.jpg", green), ("b.png", words), ("c.png", np.rot90(green)), ("lawn.png", lawn)):
        Image.fromarray(pixels).save(tmp_path / name)
    np.save(tmp_path / "d.npy", words[..., None].view(np.uint8))
    for name, expected in (("a.jpg", scene), ("b.png", scene), ("c.png", np.rot90(scene)), ("d.npy", scene)):
        assert likeness(read(tmp_path / name)[0][0].pixels, expected) > 0.99
    assert reader_for(tmp_path / "lawn.png").size() == (256, 384)


def test_real_files(shared):
    folder = shared / "data/failing-inputs"
    for name in ("arctic", "black-hot", "unnamed-palette"):
        with Image.open(path := folder / f"dji/{name}.jpg") as image:
            counts = np.frombuffer(b"".join(data for kind, data in image.applist if kind == "APP3"), "<u2")
        assert np.array_equal(read_source(path, 0, None), counts.reshape(512, 640))
    for name, shape, times in (
        ("dji/xt2.jpg", (512, 640), [None]),
        ("flir-video/SampleSEQ.seq", (480, 640), [0, 3.967]),
        ("flir-video/SampleCSQ.csq", (768, 1024), [0, 0.034, 0.067, 0.1, 0.134, 0.167, 0.2, 0.234]),
        ("p2pro-stacked/p2.avi", (192, 256), [0]),
    ):
        frames = list(reader_for(folder / name).decode(1))
        assert ([one.timestamp for one in frames], frames[0].pixels.shape) == (times, shape)
        assert 15 < np.median(frames[0].pixels) < 40
