import numpy as np
import pytest
from PIL import Image

from thermdata.formats import LabelledImage
from thermdata.pose import People


@pytest.fixture(scope="session")
def blank():
    """Write an image of one grey, and return its path."""

    def write(path, size=(200, 100), grey=0):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", size, grey).save(path)
        return path

    return write


@pytest.fixture
def person():
    return People.of([10, 20, 90, 80], np.linspace((20.25, 30.5), (80.25, 70.5), 17), 2)


@pytest.fixture
def frame(tmp_path, blank, person):
    """Make a 200×100 labelled image."""
    path = blank(tmp_path / "frames/0a1b.png")
    return lambda people=person, **facts: LabelledImage(path, 200, 100, people, **facts)
