import pytest

from harness.footage import filmed, write_video


@pytest.fixture(scope="package")
def walk(tmp_path_factory):
    """Eight seconds at 25 frames a second."""
    return write_video(tmp_path_factory.mktemp("walk") / "walk.mp4", filmed(11, 200))


@pytest.fixture(scope="package")
def other(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("other") / "other.mp4", filmed(12, 30))
