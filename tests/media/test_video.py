import io
from fractions import Fraction

import av
import numpy as np
import pytest
from av.video.reformatter import ColorRange
from PIL import Image

from thermdata.media import Tone, choose_tone, count_pictures, image_size, read_pictures
from thermdata.media.readers import reader_for
from thermdata.support.errors import ThermdataError


def write(path, frames, codec="mpeg4", pixels="yuv420p", *, source="gray", rotation=0, full_range=False, **options):
    with av.open(path, "w", options={"movflags": "faststart"} if path.suffix == ".mp4" else {}) as container:
        stream = container.add_stream(codec, rate=25, options=options)
        stream.height, stream.width = frames[0].shape[:2]
        stream.pix_fmt = pixels
        stream.codec_context.color_range = colour_range = ColorRange.JPEG if full_range else ColorRange.MPEG
        if rotation:
            stream.set_display_rotation(rotation)
        for values in frames:
            frame = av.VideoFrame.from_ndarray(values, format=source)
            frame = frame.reformat(format=pixels, src_color_range=ColorRange.JPEG, dst_color_range=colour_range)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def counting(count):
    return [np.full((48, 64), 4 * number, np.uint8) for number in range(count)]


def noise(count):
    return list(np.random.default_rng(0).integers(0, 256, (count, 48, 64), np.uint8))


def shown(picture):
    return np.asarray(Image.open(io.BytesIO(picture.data)))


def read(path, every=5):
    return list(read_pictures(path, tone=choose_tone([path]), every=every))


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "libx264"),
        ("a.MOV", "mpeg4"),
        ("a.avi", "mpeg4"),
        ("a:é.mkv", "libx264"),
        ("a.ts", "libx264"),
        ("a.mpg", "mpeg2video"),
        ("a.wmv", "wmv2"),
    ],
)
def test_every_fifth_frame_with_its_number_and_time(tmp_path, name, codec):
    pictures = read(write(tmp_path / name, counting(52), codec, qmax="1", qmin="1"))
    assert [picture.index for picture in pictures] == list(range(0, 52, 5))
    assert [picture.timestamp for picture in pictures] == pytest.approx(np.arange(11) / 5, abs=0.041)
    assert [shown(picture).mean() for picture in pictures] == pytest.approx(range(0, 208, 20), abs=1.9)
    assert {(picture.suffix, shown(picture).shape) for picture in pictures} == {(".jpg", (48, 64))}
    assert count_pictures(tmp_path / name, 5) == pytest.approx(11, abs=2)


@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize("colour", [(0, 0, 0), (30, 30, 30), (255, 255, 255), (230, 120, 20)])
def test_limited_and_full_range(tmp_path, colour, full_range):
    frames = [np.full((48, 64, 3), colour, np.uint8)]
    [picture] = read(write(tmp_path / "a.mp4", frames, "libx264", source="rgb24", full_range=full_range))
    assert np.abs(shown(picture)[0, 0].astype(int) - colour).max() <= 3


@pytest.mark.parametrize("rotation", [90, 180, -90])
def test_rotation_is_applied(tmp_path, rotation):
    frame = np.zeros((48, 64), np.uint8)
    frame[:16, :16] = 255
    [picture] = read(write(tmp_path / "a.mp4", [frame], rotation=rotation))
    assert np.array_equal(shown(picture) > 128, np.rot90(frame, rotation // 90) > 128)
    assert (picture.width, picture.height) == image_size(tmp_path / "a.mp4") == shown(picture).shape[::-1]


@pytest.mark.parametrize(
    ("name", "codec", "pixels", "options"),
    [("a.mkv", "ffv1", "gray", {}), ("a.avi", "rawvideo", "bgr24", {}), ("a.mp4", "libx264", "yuv420p", {"qp": "0"})],
)
def test_lossless_video_stays_lossless(tmp_path, name, codec, pixels, options):
    [picture] = read(write(tmp_path / name, noise(1), codec, pixels, full_range=True, **options))
    assert np.array_equal(shown(picture), noise(1)[0])


def test_16_bit_video_has_one_window(tmp_path):
    frames = [np.tile(np.arange(128, dtype=np.uint16), (32, 1)) + start for start in (7000, 7128)]
    path = write(tmp_path / "a.mkv", frames, "ffv1", "gray16le", source="gray16le", full_range=True)
    assert choose_tone([path]) == Tone(7000, 7255, deep=True)
    assert [shown(picture)[0].tolist() for picture in read(path, 1)] == [list(range(128)), list(range(128, 256))]


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "libx264"), ("a.avi", "mpeg4"), ("a.mkv", "libx264")])
def test_a_truncated_video_gives_what_it_has_and_then_says_so(tmp_path, name, codec):
    whole = read(path := write(tmp_path / name, noise(100), codec))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    pictures = []
    with pytest.raises(ThermdataError, match=f"{name} .* cut short"):
        pictures.extend(read_pictures(path, tone=Tone()))
    assert len(pictures) > 5
    assert pictures[:-1] == whole[: len(pictures) - 1]


@pytest.mark.parametrize("content", ["", "notes", "ffconcat version 1.0\nfile other.mp4\n"])
def test_what_is_not_a_video_is_refused_by_name(tmp_path, content):
    write(tmp_path / "other.mp4", counting(1))
    (tmp_path / "a.mp4").write_text(content)
    assert count_pictures(tmp_path / "a.mp4", 5) == 0
    with pytest.raises(ThermdataError, match=r"a\.mp4 can't be read: it is .*not a video"):
        read(tmp_path / "a.mp4")


def test_sound_may_outlast_the_picture_but_not_replace_it(tmp_path):
    for name, frames in (("long.mkv", counting(10)), ("sound.mkv", [])):
        with av.open(tmp_path / name, "w") as container:
            sound = container.add_stream("pcm_s16le", rate=8000, layout="mono")
            if frames:
                stream = container.add_stream("mpeg4", rate=25, width=64, height=48)
                for frame in [*(av.VideoFrame.from_ndarray(values, format="gray") for values in frames), None]:
                    container.mux(stream.encode(frame))
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 24000), np.int16), layout="mono")
            silence.rate, silence.pts = 8000, 0
            container.mux(sound.encode(silence))
    assert len(read(tmp_path / "long.mkv")) == 2
    with pytest.raises(ThermdataError, match="no picture"):
        read(tmp_path / "sound.mkv")


def test_every_must_be_positive(tmp_path):
    with pytest.raises(ThermdataError, match="every 0"):
        read(write(tmp_path / "a.mp4", counting(1)), 0)


def test_a_real_clip(shared):
    pictures = read(shared / "data/thermal-video/0118_1913.mp4")
    assert (len(pictures), pictures[-1].index, shown(pictures[-1]).shape) == (59, 290, (480, 640))


def test_interlaced_video_loses_its_combs(tmp_path):
    pixels = np.full((64, 96), 40, np.uint8)
    pixels[::2, 20:40] = pixels[1::2, 50:70] = 200  # Something moved between the two fields.
    with av.open(str(tmp_path / "a.mpg"), "w") as container:
        stream = container.add_stream("mpeg2video", 25, options={"flags": "+ildct+ilme", "qmax": "2"})
        stream.width, stream.height = 96, 64
        for _ in range(3):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "gray")))
        container.mux(stream.encode())
    shown = next(reader_for(tmp_path / "a.mpg").decode(1)).pixels
    assert (shown[:, 24:36].min(), shown[:, 54:66].max()) == (pytest.approx(200, abs=12), pytest.approx(40, abs=12))


def test_a_variable_frame_rate_and_an_odd_size(tmp_path):
    times = [0, 40, 80, 500, 540, 1300]
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        stream = container.add_stream("ffv1", 25)
        stream.width, stream.height, stream.pix_fmt = 33, 21, "gray"
        stream.codec_context.time_base = Fraction(1, 1000)
        for number, time in enumerate(times):
            frame = av.VideoFrame.from_ndarray(np.full((21, 33), number, np.uint8), "gray")
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    frames = list(reader_for(tmp_path / "a.mkv").decode(1))
    assert [(one.timestamp, one.pixels.shape) for one in frames] == [(time / 1000, (21, 33)) for time in times]
    assert next(reader_for(tmp_path / "a.mkv").decode_from(4, 0.54)).pixels.max() == 4
