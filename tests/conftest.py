import os
import secrets
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from harness.firefox import running_firefox
from thermdata.simulate import STARTER_WEIGHTS, Clip
from thermdata.store import Project

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


def lacking(reason):
    """Skip for want of a program or test data, unless this machine is meant to have them all."""
    if os.environ.get("THERMDATA_TEST_ALL"):
        pytest.fail(reason)
    pytest.skip(reason)


def pytest_configure(config):
    """Keep the tests away from the user's projects, weights and database, from before any test is imported."""
    for name in ("THERMDATA_PROJECT", "THERMDATA_WEIGHTS", "THERMDATA_PUBLIC_URL", "FIFTYONE_DATABASE_URI"):
        os.environ.pop(name, None)
    home = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    os.environ["THERMDATA_HOME"] = home.name
    # The tests run side by side, and torch's threads spin while they wait for a core that another test has.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    # A shell starts background jobs with Ctrl+C ignored, which the commands under test would inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Ray reads these as it is imported. They keep the tests' own cluster on loopback.
    os.environ.update(RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0")
    os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32))
    config.add_cleanup(home.cleanup)


def pytest_collection_modifyitems(items):
    """The slow files go first, so that the workers end together."""
    slow = ("browse", "web", "test_crashes.py", "workflows", "cli", "train")
    tests = Path(__file__).parent
    items.sort(key=lambda item: [*slow, part := item.path.relative_to(tests).parts[0]].index(part))


@pytest.fixture
def project(tmp_path):
    return Project.create(tmp_path / "project")


@pytest.fixture(scope="session")
def shared():
    folder = os.environ.get("THERMDATA_TEST_DATA")
    if not folder or not Path(folder, "data").is_dir():
        lacking("needs real data: set THERMDATA_TEST_DATA to the folder that holds data/ and weights/")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def weights(shared):
    return shared / "weights/yolo11n-pose.pt"


@pytest.fixture(scope="session")
def small_weights():
    """A model that finds the simulator's people, and needs no real data."""
    return STARTER_WEIGHTS


@pytest.fixture(scope="session")
def clip_and_weights(request, tmp_path_factory):
    """About 295 frames of one person, and a model for them: real where there is test data, and else simulated."""
    if os.environ.get("THERMDATA_TEST_DATA"):
        real = request.getfixturevalue("shared") / "data/thermal-video/0118_1913.mp4"
        return real, request.getfixturevalue("weights")
    Clip(1, seconds=11.8, people=1).write(clip := tmp_path_factory.mktemp("footage") / "walk.mp4")
    return clip, STARTER_WEIGHTS


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
    with sync_playwright() as playwright:
        program = next(filter(None, map(shutil.which, names)), playwright.chromium.executable_path)
        if not Path(program).exists():
            lacking("needs a browser: put Chromium or Chrome on PATH, or run `playwright install chromium`")
        yield playwright.chromium.launch(
            executable_path=program,
            args=["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"],
        )


@pytest.fixture
def firefox(tmp_path):
    program = shutil.which("firefox") or shutil.which("firefox-esr") or lacking("needs Firefox on PATH")
    with running_firefox(program, tmp_path / "firefox") as tab:
        yield tab


@pytest.fixture(scope="session")
def caddy():
    return shutil.which("caddy") or lacking("needs the TLS proxy Caddy on PATH")
