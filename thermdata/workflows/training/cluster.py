"""A study's workers on a Ray cluster. Its machines need thermdata, but no shared disk."""

import logging
import os
import shutil
import socket
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

from thermdata.jobs import WorkerLostError
from thermdata.support.errors import ThermdataError
from thermdata.support.files import replacing
from thermdata.train.files import STATE
from thermdata.train.study.trial import OUTCOME, Trial
from thermdata.workflows.training.workers import LocalWorker, TrialWorker

Files = Mapping[str, bytes]

_FILES_AT_A_TIME = 200
_STATE_EVERY_SECONDS = 30
"""A lost worker costs the epochs since its state was last fetched."""
_SAME_EVERYWHERE = ("thermdata", "ultralytics-opencv-headless")


@contextmanager
def cluster_workers(address: str, data: Path, parallel: int) -> Iterator[Sequence[TrialWorker]]:
    """Make `parallel` workers for each GPU of the cluster or, if it has none, for each machine."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray
    except ImportError as error:
        raise ThermdataError("Ray isn't installed. Run `pip install 'thermdata[ray]'`.") from error
    try:
        if address != "auto":  # Ray itself would keep trying for minutes.
            parts = urlsplit(address if "://" in address else f"//{address}")
            socket.create_connection((parts.hostname, parts.port or 0), timeout=5).close()
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, ValueError, RuntimeError, ray.exceptions.RayError) as error:
        raise ThermdataError(
            f"The Ray cluster at {address} can't be joined: {error}. Give the address that `ray start --head` "
            "printed, and run the study on a machine of the cluster."
        ) from error
    try:
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]
        if not nodes:
            raise ThermdataError(f"The Ray cluster at {address} has no machine with a CPU to work on.")
        gpus = sum(int(node.get("GPU", 0)) for node in nodes)
        cores = min(node["CPU"] / node.get("GPU", 1) for node in nodes if "GPU" in node or not gpus) / parallel
        needs = {"num_cpus": int(cores) or _share(cores), "num_gpus": _share(1 / parallel) if gpus else 0}
        paths = sorted((data / "data").rglob("*.*"))
        chunks = [
            ray.put(_read(data, paths[first : first + _FILES_AT_A_TIME]))
            for first in range(0, len(paths), _FILES_AT_A_TIME)
        ]
        yield [_RayWorker(ray, needs, chunks) for _ in range((gpus or len(nodes)) * parallel)]
    finally:
        ray.shutdown()


class _RayWorker:
    """The driver's end of an `_Actor`."""

    def __init__(self, ray: Any, needs: dict[str, float], chunks: list[Any]) -> None:
        self._ray, self._needs, self._chunks = ray, needs, chunks
        self._start_actor()

    def ready(self) -> bool:
        if not self._ray.wait([self._versions], timeout=0)[0]:
            return False
        try:
            theirs = self._get(self._versions)
        except WorkerLostError:
            return False
        if theirs != _versions():
            raise ThermdataError(f"A worker has {theirs}, and this machine {_versions()}. Install the same on both.")
        return True

    def start(self, trial: Trial) -> None:
        self._get(self._actor.start.remote(trial, _read(trial.folder, _files_in(trial.folder))))

    def poll(self, trial: Trial) -> bool:
        changes = self._get(self._actor.changes.remote())
        if changes is None:
            raise WorkerLostError
        if OUTCOME in changes:
            (trial.folder / STATE).unlink(missing_ok=True)
        _write(trial.folder, changes)
        return OUTCOME in changes

    def _start_actor(self) -> None:
        self._actor = self._ray.remote(_Actor).options(**self._needs).remote(max(int(self._needs["num_cpus"]), 1))
        self._versions = self._actor.set_up.remote(self._chunks)

    def _get(self, reference: Any) -> Any:
        try:
            return self._ray.get(reference)
        except self._ray.exceptions.RayError as error:
            if isinstance(error, self._ray.exceptions.RayTaskError) or getattr(error, "actor_init_failed", False):
                reason = str(error).strip().splitlines()[-1]
                raise ThermdataError(
                    f"A worker can't run the study: {reason}. Is thermdata installed there?"
                ) from error
            self._ray.kill(self._actor)
            self._start_actor()
            raise WorkerLostError from error


class _Actor:
    """The Ray actor: a local worker in a scratch folder."""

    def __init__(self, threads: int) -> None:
        self._scratch = TemporaryDirectory(prefix="thermdata-")
        self._folder = Path(self._scratch.name)
        self._worker = LocalWorker({"OMP_NUM_THREADS": str(threads)})

    def set_up(self, chunks: list[Any]) -> str:
        import ray

        for chunk in chunks:
            _write(self._folder, ray.get(chunk))
        return _versions()

    def start(self, trial: Trial, files: Files) -> None:
        self._trial = replace(trial, folder=self._folder / "trial", data=self._folder)
        shutil.rmtree(self._trial.folder, ignore_errors=True)
        self._trial.folder.mkdir()
        _write(self._trial.folder, files)
        self._sent, self._state_due = _files_in(self._trial.folder), 0.0
        self._worker.start(self._trial)

    def changes(self) -> Files | None:
        """The files that have changed; None if the worker is gone."""
        try:
            ended = self._worker.poll(self._trial)
        except WorkerLostError:
            return None
        folder = self._trial.folder
        held_back = [folder / OUTCOME] * (not ended) + [folder / STATE] * (ended or time.monotonic() < self._state_due)
        changed = {p: at for p, at in _files_in(folder).items() if self._sent.get(p) != at and p not in held_back}
        if folder / STATE in changed:
            self._state_due = time.monotonic() + _STATE_EVERY_SECONDS
        self._sent |= changed
        return _read(folder, changed)

    def __ray_shutdown__(self) -> None:
        self._worker.close()
        self._scratch.cleanup()


def _files_in(folder: Path) -> dict[Path, int]:
    """The time at which each file was last written. Half-written files are hidden, and so left out."""
    found = {}
    for path in folder.rglob("[!.]*.*"):
        with suppress(FileNotFoundError):
            found[path] = path.stat().st_mtime_ns
    return found


def _read(folder: Path, paths: Iterable[Path]) -> Files:
    files = {}
    for path in paths:
        with suppress(FileNotFoundError):
            files[path.relative_to(folder).as_posix()] = path.read_bytes()
    return files


def _write(folder: Path, files: Files) -> None:
    for name in sorted(files, key=OUTCOME.__eq__):
        with replacing(folder / name) as partial:
            partial.write_bytes(files[name])


def _versions() -> str:
    return ", ".join(f"{package} {version(package)}" for package in _SAME_EVERYWHERE)


def _share(fraction: float) -> float:
    """Round a fraction down, so that the shares fit into one."""
    return int(fraction * 1000) / 1000
