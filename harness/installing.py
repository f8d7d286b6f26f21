"""Installs the last commit as users do, and takes simulated footage through it: `make test-install`.

For each Python named, a wheel and then a git URL go into one new environment outside the checkout, with the newest
dependencies that pip picks. This file needs only the standard library.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

CHECKOUT = Path(__file__).resolve().parents[1]

SIMULATE = """
from thermdata.simulate import Clip
from pathlib import Path

for seed in range(3):
    Clip(seed, seconds=1).write(Path(f"footage/{seed}.mp4"))
"""

LABEL = """
from thermdata import Project
from thermdata.simulate import Clip
from thermdata.store import Action, Edit, Mode

project = Project.open("thermdata-project")
for frame in project.frames.find():
    if frame.index and not frame.blind:
        label = {"people": Clip(int(frame.recording), seconds=1).frame(frame.index).people, "author": "simulator"}
        project.labels.save(Edit(frame_id=frame.id, action=Action.ACCEPT, base=None, mode=Mode.IMPORT, **label))
"""

LIST_FILES = """
from importlib.metadata import files

print(*files("thermdata"), sep="\\n")
"""


def main(pythons):
    with TemporaryDirectory(prefix="thermdata-install-") as temporary:
        scratch = Path(temporary)
        for name in [name for name in os.environ if name.startswith(("THERMDATA_", "FIFTYONE_", "PYTHONPATH"))]:
            del os.environ[name]
        os.environ["THERMDATA_HOME"] = str(scratch / "home")
        run(scratch, "git", "clone", "--quiet", CHECKOUT, "clone")
        for python in pythons:
            with TemporaryDirectory(dir=scratch) as folder:
                try_python(python, scratch / "clone", Path(folder))


def try_python(python, clone, folder):
    run(folder, python, "-m", "venv", "venv")
    programs = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
    pip = programs / "python", "-m", "pip", "--quiet", "--no-cache-dir"
    run(folder, *pip, "wheel", "--no-deps", clone)
    for kind, package in {"wheel": next(folder.glob("*.whl")), "git": f"git+{clone.as_uri()}"}.items():
        run(folder, *pip, "install", "--no-compile", package)
        installed = run(folder, programs / "python", "-c", LIST_FILES).splitlines()
        assert not (missing := set(run(clone, "git", "ls-files", "thermdata").splitlines()) - set(installed)), missing
        (folder / kind).mkdir()
        use(programs, folder / kind)
        run(folder, *pip, "uninstall", "--yes", "thermdata")
        print(f"Passed: {kind} on {run(folder, programs / 'python', '--version')}", flush=True)
    print(run(folder, programs / "python", "-m", "pip", "freeze").replace("\n", " "), flush=True)


def use(programs, folder):
    def thermdata(command):
        return json.loads(run(folder, programs / "thermdata", *command.split(), "--json"))

    run(folder, programs / "python", "-c", SIMULATE)
    assert thermdata("ingest footage")["frames"] == 15
    run(folder, programs / "python", "-c", LABEL)
    assert Path(thermdata("train --model yolov8n-pose.yaml --epochs 1 --imgsz 96")["weights"]).is_file()
    thermdata("propose --weights run-1")
    assert thermdata("status")["proposed"] >= 3
    thermdata("index")
    assert thermdata("check")["problems"] == []
    run(folder, programs / "python", "-c", "import thermdata.web.server, thermdata.plugin.operators")


def run(folder, *command):
    print("$", *(str(word).strip().partition("\n")[0] for word in command), flush=True)
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


if __name__ == "__main__":
    main(sys.argv[1:])
