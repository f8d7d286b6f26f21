"""Finds or installs the `mongod` program."""

import asyncio
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import distribution
from pathlib import Path

from filelock import FileLock

from thermdata.support.errors import ThermdataError
from thermdata.support.home import home
from thermdata.support.progress import Progress

CHANNEL = "conda-forge"
FIFTYONES_OWN = Path(str(distribution("fiftyone").locate_file("fiftyone/db")))


def mongod_program(progress: Progress) -> Path:
    """Find FiftyOne's own mongod, which it lacks on many kinds of Linux, or else install conda-forge's."""
    if program := _program_in(FIFTYONES_OWN):
        return program
    prefix = home("mongodb") / "conda"
    complete = prefix / "complete"
    with FileLock(prefix.with_suffix(".lock")):
        if not complete.exists() or not _program_in(prefix):
            progress("Installing MongoDB for FiftyOne, once", 0, 0)
            shutil.rmtree(prefix, ignore_errors=True)
            try:
                with ThreadPoolExecutor(1) as thread:  # This one may run an event loop already, as a notebook's does.
                    thread.submit(asyncio.run, _install(prefix)).result()
            except Exception as error:  # Rattler's errors have no common base.
                cause = str(error).rpartition("Caused by:")[2].strip()
                raise ThermdataError(
                    f"FiftyOne needs MongoDB, which couldn't be installed from conda-forge ({cause}). Connect to the "
                    "internet and try again, or set FIFTYONE_DATABASE_URI to a MongoDB server of your own."
                ) from error
            complete.touch()
    return Path(_program_in(prefix) or "mongod")


def _program_in(prefix: Path) -> Path | None:
    found = shutil.which("mongod", path=prefix / "bin") or shutil.which("mongod", path=prefix / "Library/bin")
    return Path(found) if found else None


async def _install(prefix: Path) -> None:
    import rattler

    with tempfile.TemporaryDirectory(dir=prefix.parent, ignore_cleanup_errors=True) as cache:
        packages = await rattler.solve(
            [CHANNEL],
            ["mongodb >=6"],
            gateway=rattler.Gateway(cache_dir=Path(cache, "repodata")),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(packages, prefix, cache_dir=Path(cache, "packages"), show_progress=False)
