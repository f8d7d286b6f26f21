import av
import numpy as np
import pytest
import tifffile

from thermdata.media import Report, Tone, count_pictures, read_pictures
from thermdata.media.readers import video


def write(path, codec, options, times):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, rate=25, options={"g": "12"} | options)
        stream.width, stream.height = 64, 48
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        for number, time in enumerate(times):
            pixels = np.roll(np.tile(np.arange(64, dtype=np.uint8) * 4, (48, 1)), number, axis=1)
            frame = av.VideoFrame.from_ndarray(pixels, "gray")
            frame.pts = time
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


STEADY, UNEVEN = range(200), [number + 20 * (number // 50) for number in range(200)]


@pytest.mark.parametrize(
    ("name", "codec", "options", "times", "seeks"),
    [
        ("a.mp4", "libx264", {"bf": "3", "x264-params": "open-gop=1"}, STEADY, True),
        ("a.mp4", "libx264", {}, range(-7, 193), True),  # An edit list hides the first frames.
        ("a.mkv", "libx264", {}, UNEVEN, True),
        ("a.ts", "libx264", {}, STEADY, True),
        ("a.avi", "mjpeg", {}, UNEVEN, True),
        ("a.avi", "mpeg4", {}, STEADY, True),
        ("a.avi", "mpeg4", {"bf": "2"}, STEADY, False),
        ("a.avi", "libx264", {}, STEADY, False),
        ("a.mpg", "mpeg2video", {"bf": "2"}, STEADY, False),
        ("a.wmv", "wmv2", {}, STEADY, True),
        ("a.h264", "libx264", {}, STEADY, False),
    ],
)
def test_a_stretch_is_that_part_of_a_full_read(tmp_path, monkeypatch, name, codec, options, times, seeks):
    path, decoded, frames = write(tmp_path / name, codec, options, times), [], video.frames_in
    whole = list(read_pictures(path, tone=Tone(), every=3))
    monkeypatch.setattr(video, "frames_in", lambda *args: (decoded.append(1) or one for one in frames(*args)))
    for start, stop in ((0, 1), (0.5, 2), (99, 100), (7, np.inf), (6, 6.6)):
        decoded.clear()
        stretch = list(read_pictures(path, tone=Tone(), every=3, start=start, stop=stop))
        seconds = [one.index / 25 if one.timestamp is None else round(one.timestamp, 4) for one in whole]
        assert stretch == [one for one, time in zip(whole, seconds, strict=True) if start <= time < stop]
    assert stretch
    assert len(decoded) < 100 or not seeks


def test_a_stack_counts_pages(tmp_path):
    pages = np.random.default_rng(0).integers(0, 999, (20, 8, 8), np.uint16)
    tifffile.imwrite(path := tmp_path / "a.tif", pages, photometric="minisblack")
    seen, report, whole = [], Report(), list(read_pictures(path, tone=Tone(), every=4))
    watch = lambda index, *_: seen.append(index)  # noqa: E731
    assert list(read_pictures(path, tone=Tone(), every=4, start=5, stop=13, watch=watch, report=report)) == whole[2:4]
    assert (seen, count_pictures(path, 4, 5, 13)) == (list(range(5, 13)), 2)
    assert "in pages" in report.notes("a", Tone())[0]
