"""Installs thermdata into .venv and starts it. `make` calls this; on Windows, run it yourself.

    py start.py run       opens the app
    py start.py demo      opens the app on the simulated sample
    py start.py test      runs the tests
    py start.py install   only installs

PYTHON names the interpreter to install with. THERMDATA_TORCH_INDEX names the package index that PyTorch comes from;
set it to nothing for pip's own. This file needs only the standard library of Python 3.8 or later.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
TASKS = {
    "run": ["thermdata", "app"],
    "demo": ["thermdata", "demo"],
    "test": ["pytest", "--numprocesses", "3", "--dist", "loadfile", "--no-loadscope-reorder"],
    "install": [],
}
VERSIONS = ("3.13", "3.12", "3.11", "3.14")
"""The best first. For 3.14, pip has to build PyMongo from its source."""
TORCH_INDEX = "https://download.pytorch.org/whl/"
CUDA = "cu130"

_MACHINES = {"Linux": ("x86_64", "aarch64"), "Darwin": ("arm64",), "Windows": ("win-amd64",)}
_PROBE = """
import ensurepip, json, platform, sys, sysconfig
standard = platform.python_implementation() == "CPython" and not sysconfig.get_config_var("Py_GIL_DISABLED")
machine = sysconfig.get_platform() if sys.platform == "win32" else platform.machine()
print(json.dumps([sys.executable, "%d.%d" % sys.version_info[:2], standard, platform.system(), machine,
                  platform.mac_ver()[0]]))
"""


class Python(NamedTuple):
    path: str
    version: str
    standard: bool
    """CPython, and not its free-threaded build."""
    system: str
    machine: str
    macos: str


def main(task: str = "", *more: str) -> int:
    if task not in TASKS:
        sys.exit(__doc__)
    python = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    stamp, inputs = VENV / "installed", ("pyproject.toml", "requirements.txt", "constraints.txt")
    if not stamp.exists() or stamp.stat().st_mtime < max((ROOT / name).stat().st_mtime for name in inputs):
        install(python)
        stamp.touch()
    if not TASKS[task]:
        return 0
    process = subprocess.Popen([python, "-m", *TASKS[task], *more], cwd=ROOT)
    try:
        return process.wait()
    except KeyboardInterrupt:  # It has got the Ctrl+C too, and is cleaning up.
        return process.wait()


def install(python: Path) -> None:
    existing = probe([str(python)])
    if existing and (fault := fault_of(existing)):
        sys.exit(f"{fault}\nThat is the Python in {VENV}. Delete that folder, and try again.")
    chosen = existing or choose([found for found in map(probe, candidates()) if found])
    print(f"Installing into {VENV} with Python {chosen.version}. The first time takes a few minutes.", flush=True)
    if not existing:
        run([chosen.path, "-m", "venv", str(VENV)])
    pip = [str(python), "-m", "pip", "install", "--disable-pip-version-check"]
    if index := torch_index(chosen.system, nvidia=bool(shutil.which("nvidia-smi"))):
        install_torch(pip, index)
    run([*pip, "-r", "requirements.txt"])


def candidates() -> list[list[str]]:
    if os.environ.get("PYTHON"):
        return [[os.environ["PYTHON"]]]
    by_version = ([name, *flags] for v in VERSIONS for name, *flags in ([f"python{v}"], ["py", f"-{v}"]))
    return [[sys.executable], *by_version]


def probe(command: list[str]) -> Python | None:
    """None if there is no such Python, or if it can't make an environment."""
    try:
        said = subprocess.run([*command, "-c", _PROBE], capture_output=True, text=True, check=True).stdout
        return Python(*json.loads(said))
    except (OSError, ValueError, subprocess.CalledProcessError):
        return None


def choose(found: list[Python]) -> Python:
    """The first that has wheels of all the tested versions; else one that can build what it lacks."""
    if fit := [python for python in found if not fault_of(python)]:
        return min(fit, key=lambda python: python.version == VERSIONS[-1])
    none = "There is no Python that can make an environment. On Debian or Ubuntu, install python3-venv."
    sys.exit(fault_of(found[0]) if found else none)


def fault_of(python: Python) -> str | None:
    if python.system == "Darwin" and python.machine != "arm64":
        return (
            "PyTorch has no build for Intel Macs, so thermdata can't be installed on one. If this Mac has Apple "
            f"silicon, this Python is an Intel one: install Python {VERSIONS[0]} from python.org."
        )
    if python.system == "Darwin" and int(python.macos.split(".")[0]) < 14:
        return f"PyTorch needs macOS 14 or later, and this Mac has {python.macos}. Update macOS."
    if python.machine not in _MACHINES.get(python.system, ()):
        remedy = f" Install the 64-bit (x64) Python {VERSIONS[0]} from python.org." * (python.system == "Windows")
        return f"PyTorch has no build for Python on {python.system} {python.machine}.{remedy}"
    if python.version not in VERSIONS or not python.standard:
        return (
            f"thermdata can't be installed with {python.path} (Python {python.version}). "
            f"Install the standard Python {VERSIONS[0]} from python.org or your package manager, and try again."
        )
    return None


def torch_index(system: str, *, nvidia: bool) -> str | None:
    """None where PyPI's build is right. That has 5 GB of CUDA libraries on Linux, and no CUDA on Windows."""
    build = {("Linux", False): "cpu", ("Windows", True): CUDA}.get((system, nvidia))
    return os.environ.get("THERMDATA_TORCH_INDEX", build and TORCH_INDEX + build) or None


def install_torch(pip: list[str], index: str) -> bool:
    """Only these two packages come from that index. If it can't be reached, the next step takes PyPI's."""
    wanted = ["-c", "constraints.txt", "--no-deps", "--retries", "1", "--index-url", index, "torch", "torchvision"]
    installed = subprocess.run([*pip, *wanted], cwd=ROOT, check=False).returncode == 0
    if not installed:
        print(f"PyTorch couldn't be had from {index}, so its usual build is installed instead.", flush=True)
    return installed


def run(command: list[str]) -> None:
    if subprocess.run(command, cwd=ROOT, check=False).returncode:
        sys.exit("The installation failed; the lines above say why. The same command goes on from there.")


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
