import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from thermdata.media import Tone, count_pictures, image_size, read_pictures
from thermdata.media.pictures import read_source
from thermdata.support.errors import ThermdataError

PAGES = np.random.default_rng(0).integers(0, 2000, (5, 24, 40))


@pytest.mark.parametrize("dtype", ["u2", "i2", "i4", "f2", "f4", "f8"])
@pytest.mark.parametrize("options", [{}, {"byteorder": ">"}, {"compression": "lzw", "bigtiff": True, "tile": (16, 16)}])
def test_raw_values_are_read_however_they_are_stored(tmp_path, dtype, options):
    tifffile.imwrite(path := tmp_path / "a.tif", PAGES.astype(dtype), photometric="minisblack", **options)
    assert count_pictures(path, 1) == 5
    assert np.array_equal(read_source(path, 3, None), PAGES[3])


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_grey_pages_are_turned_as_their_orientation_says(tmp_path, dtype, orientation):
    stored = Image.fromarray(PAGES[0].astype("u1"))
    stored.getexif()[274] = orientation
    tifffile.imwrite(path := tmp_path / "a.tif", np.asarray(stored, dtype), extratags=[(274, "H", 1, orientation)])
    expected = ImageOps.exif_transpose(stored)
    assert np.array_equal(read_source(path, 0, None), expected)
    assert image_size(path) == expected.size


@pytest.mark.parametrize("compression", [None, "lzw", "zlib"])
@pytest.mark.parametrize("share", [0.001, 0.01, 0.1, 0.5, 0.9])
def test_a_stack_that_is_cut_short_is_reported(tmp_path, compression, share):
    tifffile.imwrite(path := tmp_path / "a.tif", PAGES.astype("u2"), compression=compression)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ThermdataError, match=r"a\.tif can't be read: it is .*damaged"):
        list(read_pictures(path, tone=Tone(), every=1))
