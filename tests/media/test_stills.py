import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms, ImageOps

from thermdata.media import (
    choose_tone,
    count_pictures,
    find_footage,
    image_size,
    load_image,
    read_pictures,
)
from thermdata.support.errors import ThermdataError

COLOURS = np.random.default_rng(0).integers(0, 256, (24, 40, 3), np.uint8)
RAMP = np.tile(np.arange(256), (32, 1))


def stored(path, tone=None):
    """The picture and its pixels, which OpenCV and Pillow must agree on."""
    [picture] = read_pictures(path, tone=tone or choose_tone([path]))
    copy = path.with_name(f"stored{picture.suffix}")
    copy.write_bytes(picture.data)
    pixels = load_image(copy)
    with Image.open(copy) as image:
        assert np.array_equal(pixels, image)
        assert image.size == (picture.width, picture.height) == image_size(path)
    return picture, pixels


@pytest.mark.parametrize("name", ["a.jpg", "a.JPEG", "é 1.png"])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_plain_files_keep_their_bytes(tmp_path, name, mode):
    Image.fromarray(COLOURS).convert(mode).save(tmp_path / name)
    picture, _ = stored(tmp_path / name)
    assert (picture.index, picture.timestamp, picture.data) == (0, None, (tmp_path / name).read_bytes())
    assert count_pictures(tmp_path / name, 5) == 1


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tiff", "a.webp"])
def test_exif_rotation_is_applied(tmp_path, name, orientation):
    upright = tmp_path / f"upright-{name}"
    Image.fromarray(COLOURS).save(upright)
    with Image.open(upright) as image:
        expected = Image.fromarray(np.asarray(image))
    expected.getexif()[ExifTags.Base.Orientation] = orientation
    Image.fromarray(COLOURS).save(tmp_path / name, exif=expected.getexif())
    assert np.array_equal(stored(tmp_path / name)[1], ImageOps.exif_transpose(expected))


@pytest.mark.parametrize(
    ("name", "mode"), [("a.png", "P"), ("a.png", "RGBA"), ("a.jpg", "CMYK"), ("a.bmp", "RGB"), ("a.tif", "CMYK")]
)
def test_other_colour_modes_become_rgb(tmp_path, name, mode):
    Image.new("RGB", (16, 8), (204, 102, 0)).convert(mode).save(tmp_path / name)
    assert stored(tmp_path / name)[1][0, 0] == pytest.approx([204, 102, 0], abs=2)


def test_what_is_transparent_is_black_and_grey_is_one_channel(tmp_path):
    Image.fromarray(np.array([[[200, 200, 200, 255], [200, 200, 200, 0]]], np.uint8)).save(tmp_path / "a.png")
    assert stored(tmp_path / "a.png")[1].tolist() == [[200, 0]]


def test_a_profile_that_only_browsers_would_apply_is_dropped(tmp_path):
    for space, kept in (("sRGB", True), ("LAB", False)):
        profile = ImageCms.ImageCmsProfile(ImageCms.createProfile(space)).tobytes()
        Image.fromarray(COLOURS).save(tmp_path / "a.jpg", icc_profile=profile)
        assert (stored(tmp_path / "a.jpg")[0].suffix == ".jpg") == kept


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("a.png", (RAMP + 7000).astype(np.uint16)),
        ("a.tif", (RAMP + 7000).astype(np.uint16)),
        ("a.pgm", (RAMP + 7000).astype(np.uint16)),
        ("a.tif", (RAMP - 100).astype(np.int16)),
        ("a.tif", (RAMP / 10 - 5).astype(np.float32)),
        ("a.tif", RAMP / 10 + 273.15),
        ("a.png", np.dstack([RAMP + 7000] * 3).astype(np.uint16)),
        ("a.tif", np.dstack([RAMP + 7000] * 3).astype(np.uint16)),
    ],
)
def test_deep_files_use_all_the_greys(tmp_path, name, values):
    cv2.imwrite(tmp_path / name, values)
    picture, pixels = stored(tmp_path / name)
    assert picture.suffix == ".png"
    assert np.array_equal(pixels, RAMP)


def test_one_window_serves_a_folder_even_with_a_broken_and_an_8_bit_file(tmp_path):
    (tmp_path / "0.png").write_text("broken")
    for name, values in (("1.png", RAMP.astype(np.uint8)), ("2.png", RAMP + 7000), ("3.png", RAMP + 7255)):
        cv2.imwrite(tmp_path / name, values if name == "1.png" else values.astype(np.uint16))
    tone = choose_tone(sorted(tmp_path.iterdir()))
    assert (tone.low, tone.high, len(tone.scales)) == (7000, 7510, 1)
    assert stored(tmp_path / "2.png", tone)[1].max() == 128


def test_real_camera_files_are_neither_black_nor_clipped(shared):
    for footage in find_footage([shared / "data/thermal-files"])[0]:
        if footage.files[0].suffix == ".tiff":
            picture = next(read_pictures(footage.files[0], tone=choose_tone(footage.files)))
            pixels = cv2.imdecode(np.frombuffer(picture.data, np.uint8), cv2.IMREAD_UNCHANGED)
            assert pixels.std() > 30
            assert np.isin(pixels, (0, 255)).mean() < 0.02


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.bmp", "a.webp"])
@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize("share", [0, 0.01, 0.7])
def test_a_truncated_file_is_refused_by_name(tmp_path, name, share):
    path = tmp_path / name
    Image.fromarray(COLOURS).save(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ThermdataError, match=f"{name} can't be read: it is .*damaged"):
        list(read_pictures(path, tone=choose_tone([path])))


def test_every_page_of_a_stack_is_read_in_one_window_but_a_thumbnail_is_not(tmp_path):
    pages = [Image.fromarray((RAMP + 7000 + 100 * page).astype(np.uint16)) for page in range(3)]
    pages[0].save(tmp_path / "one.tif", save_all=True, append_images=[pages[0].resize((4, 4))])
    pages[0].save(tmp_path / "stack.tif", save_all=True, append_images=pages[1:])
    assert [found.kind for found in find_footage([tmp_path])[0]] == ["stills", "stack"]
    tone = choose_tone([tmp_path / "stack.tif"])
    pictures = list(read_pictures(tmp_path / "stack.tif", tone=tone, every=1))
    greys = [np.asarray(Image.open(io.BytesIO(picture.data))).mean() for picture in pictures]
    assert [picture.index for picture in pictures] == [0, 1, 2]
    assert greys[0] < greys[1] < greys[2]


@pytest.mark.parametrize("side", [9_000, 100_000])
def test_absurd_sizes_are_refused_from_the_header(tmp_path, side):
    Image.new("L", (1, 1)).save(path := tmp_path / "a.png")
    data = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    path.write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    with pytest.raises(ThermdataError, match="million pixels"):
        stored(path)


@pytest.mark.parametrize("read", [load_image, image_size])
def test_a_missing_file_is_named(tmp_path, read):
    with pytest.raises(ThermdataError, match=r"gone\.png can't be read: No such file"):
        read(tmp_path / "gone.png")
