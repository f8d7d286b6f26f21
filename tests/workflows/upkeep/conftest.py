import pytest

from thermdata import ingest
from thermdata.simulate import Clip


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    paths = [tmp_path_factory.mktemp("clips") / name for name in ("clip.mp4", "other.mp4")]
    for seed, path in enumerate(paths):
        Clip(seed, seconds=1, activities=["walk"]).write(path)
    return paths


@pytest.fixture
def project(project, clips):
    """With five frames of one video."""
    ingest(project, clips[:1])
    return project
