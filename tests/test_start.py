"""start.py, on machines that are described to it. Only its Linux side really runs here."""

import os
import subprocess
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

import start
from tests.test_dependencies import TESTED

MAC = {"system": "Darwin", "machine": "arm64", "macos": "14.2"}
WINDOWS = {"system": "Windows", "machine": "win-amd64"}


def python(version, **facts):
    return start.Python(f"python{version}", version, True, "Linux", "x86_64", "")._replace(**facts)


@pytest.mark.parametrize(
    ("found", "chosen"),
    [
        ([python("3.11"), python("3.13")], 0),
        ([python("3.9", **MAC), python("3.13", **MAC)], 1),
        ([python("3.14", **WINDOWS), python("3.12", **WINDOWS)], 1),
        ([python("3.15"), python("3.14")], 1),
        ([python("3.13", standard=False), python("3.12")], 1),
        ([python("3.13", **MAC | {"machine": "x86_64"}), python("3.12", **MAC)], 1),
    ],
)
def test_it_picks_a_python_that_has_the_wheels(found, chosen):
    assert start.choose(found) is found[chosen]


@pytest.mark.parametrize(
    ("found", "advice"),
    [
        ([python("3.9", **MAC)], "Install the standard Python 3.13"),
        ([python("3.13", **MAC | {"machine": "x86_64"})], "no build for Intel Macs"),
        ([python("3.13", **MAC | {"macos": "13.6"})], "macOS 14 or later"),
        ([python("3.13", system="Windows", machine="win32")], "64-bit"),
        ([], "python3-venv"),
    ],
)
def test_or_says_what_to_install(found, advice):
    with pytest.raises(SystemExit, match=advice):
        start.choose(found)


def test_a_real_python_is_probed_and_a_missing_one_passed_over(tmp_path):
    found = start.probe([sys.executable])
    assert (found.version, start.fault_of(found)) == ("{}.{}".format(*sys.version_info), None)
    assert start.probe([str(tmp_path / "python")]) is None


@pytest.mark.parametrize(
    ("system", "nvidia", "build"),
    [("Linux", False, "cpu"), ("Linux", True, None), ("Windows", True, "cu130"), ("Windows", False, None)],
)
def test_cuda_comes_only_with_an_nvidia_gpu(system, nvidia, build, monkeypatch):
    monkeypatch.delenv("THERMDATA_TORCH_INDEX", raising=False)
    assert start.torch_index(system, nvidia=nvidia) == (build and start.TORCH_INDEX + build)
    monkeypatch.setenv("THERMDATA_TORCH_INDEX", "")
    assert start.torch_index(system, nvidia=nvidia) is None


def test_the_cpu_build_satisfies_the_pins_and_an_index_without_it_is_passed_over(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)  # So that pip knows no index but this test's.
    for name in ("torch", "torchvision"):
        release = f"{name}-{TESTED[name]}+cpu"
        (tmp_path / "cpu" / name).mkdir(parents=True)
        with zipfile.ZipFile(tmp_path / "cpu" / name / f"{release}-py3-none-any.whl", "w") as wheel:
            facts = f"Metadata-Version: 2.1\nName: {name}\nVersion: {TESTED[name]}+cpu\nRequires-Dist: elsewhere\n"
            for file, text in {"METADATA": facts, "WHEEL": "Wheel-Version: 1.0\n", "RECORD": ""}.items():
                wheel.writestr(f"{release}.dist-info/{file}", text)
    pip = [sys.executable, "-m", "pip", "--isolated", "--disable-pip-version-check", "install", "--no-cache-dir"]
    pip += ["--target", str(tmp_path / "site")]
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        index = f"http://127.0.0.1:{server.server_port}"
        assert not start.install_torch(pip, f"{index}/absent")
        assert start.install_torch(pip, f"{index}/cpu")
        server.shutdown()
    assert (tmp_path / f"site/torch-{TESTED['torch']}+cpu.dist-info").is_dir()


def test_an_unknown_task_gets_the_usage():
    ran = subprocess.run([sys.executable, start.__file__, "fly"], capture_output=True, text=True, check=False)
    assert (ran.returncode, "py start.py run" in ran.stderr) == (1, True)
