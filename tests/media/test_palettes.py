import io

import cv2
import numpy as np
import pytest
from matplotlib import colormaps
from PIL import Image
from scipy.stats import spearmanr

from thermdata.media import Tone, choose_tone, load_image, palettes, read_pictures
from thermdata.media.pictures import read_source
from thermdata.media.repeats import Repeats
from thermdata.simulate import Clip


@pytest.fixture(scope="module")
def scene():
    return Clip(1).frame(100).image


def stored(path, tone=None):
    [picture] = read_pictures(path, tone=tone or choose_tone([path]))
    return np.asarray(Image.open(io.BytesIO(picture.data)))


@pytest.mark.parametrize("name", ["gray", "gray_r", "jet", "turbo", "inferno", "magma", "hot", "viridis"])
def test_a_compressed_palette_comes_out_white_hot(tmp_path, scene, name):
    Image.fromarray(colormaps[name](scene, bytes=True)[..., :3]).save(tmp_path / "a.jpg", quality=85)
    shown = palettes.grey(stored(tmp_path / "a.jpg"))
    assert np.corrcoef(shown.ravel(), scene.ravel())[0, 1] > 0.97


def test_no_colour_photo_is_taken_for_a_palette(shared):
    photos = sorted((shared / "data/coco-people").rglob("*.jpg"))
    assert {palettes.recognise([load_image(path)])[0] for path in photos} <= {"colour", "white-hot"}
    assert choose_tone(photos) == Tone(palette="colour", basis="guessed", stills=True)


def test_a_folder_of_palettes_and_photos_is_judged_picture_by_picture(tmp_path, scene, shared):
    photo = sorted((shared / "data/coco-people").rglob("*.jpg"))[0]
    paths = [photo, tmp_path / "jet.png", tmp_path / "hot.png"]
    for path in paths[1:]:
        Image.fromarray(colormaps[path.stem](scene, bytes=True)[..., :3]).save(path)
    tone = choose_tone(paths)
    assert stored(photo, tone).ndim == 3
    assert all(np.corrcoef(stored(path, tone).ravel(), scene.ravel())[0, 1] > 0.99 for path in paths[1:])


def test_a_real_rainbow_keeps_the_order_of_its_own_scale(shared):
    folder = shared / "data/thermal-files/rainbow-overlay"
    shown = stored(folder / "1822.jpg", choose_tone(sorted(folder.iterdir())))
    scale = shown[245:905, 1108:1120].mean(axis=1)
    assert spearmanr(scale, range(len(scale))).statistic < -0.98
    assert shown[:50, 400:].max() == 0  # The black border.


@pytest.mark.parametrize(("name", "coldest"), [("ax8", 24.4), ("flir_example", 26), ("laboratory", 18.6)])
def test_a_flir_jpegs_temperatures_lie_over_its_picture(shared, name, coldest):
    path = shared / f"data/thermal-files/flir-jpeg/{name}.jpg"
    raw, picture = read_source(path, 0, None), load_image(path)
    painted = palettes.decode(picture, palettes.recognise([picture])[1])
    middle = tuple(slice(side // 4, -side // 4) for side in raw.shape)
    assert (raw.shape, raw.min()) == (picture.shape[:2], pytest.approx(coldest, abs=0.3))
    assert spearmanr(raw[middle].ravel(), painted[middle].ravel()).statistic > 0.85


def marks(images):
    repeats = Repeats()
    for image in images:
        repeats.see(cv2.imdecode(cv2.imencode(".jpg", image)[1], cv2.IMREAD_UNCHANGED))
    return list(repeats.marks())


def test_a_freeze_is_marked_and_a_person_who_stands_still_is_not_one(scene):
    clip, random = Clip(1, activities=["walk"]), np.random.default_rng(0)
    walking = [clip.frame(index).image for index in (0, 5, 10, 10, 10, 25, 30)]
    assert marks(walking) == [None, None, None, "freeze", "freeze", None, None]
    still = [(scene + random.normal(0, 1.5, scene.shape)).clip(0, 255).astype(np.uint8) for _ in range(4)]
    assert marks([*walking[:2], *still, walking[-1]]) == [None, None, None, *["duplicate"] * 3, None]
