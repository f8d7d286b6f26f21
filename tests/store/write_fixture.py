"""Write a project that every later release must open, and record its exports and scores.

    python tests/store/write_fixture.py tests/store/format-N

Run it with the release that is to write the project on PYTHONPATH. It uses only the documented functions and commands,
the editor's routes and the simulator, so that it works with each release. All footage and labels are simulated, and the
model is a tiny one, trained here from scratch.
"""

import gzip
import hashlib
import json
import os
import pkgutil
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, closing, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

import av
import cv2
import httpx

import thermdata

SHRINK = 5
TINY = """
nc: 1
kpt_shape: [17, 3]
backbone: [[-1, 1, Conv, [8, 3, 2]], [-1, 1, Conv, [16, 3, 2]], [-1, 1, Conv, [24, 3, 2]], [-1, 1, Conv, [24, 3, 2]],
           [-1, 1, Conv, [24, 3, 1]]]
head: [[[4], 1, Pose, [nc, kpt_shape]]]
"""
FORMATS = ("coco", "yolo", "cvat", "label-studio", "csv")


def main(target):
    try:
        clip_of = pkgutil.resolve_name("thermdata.simulate:Clip")
    except (ImportError, AttributeError):
        clip_of = pkgutil.resolve_name("thermdata.media.simulate:Clip")
    with tempfile.TemporaryDirectory() as scratch:
        scratch = Path(scratch)
        project = thermdata.Project.create(scratch / "project")
        clips = {f"simulated-{seed}.mp4": clip_of(seed, 2.4, activities=["walk", "stand"]) for seed in (1, 3, 5, 7)}
        thermdata.ingest(project, [film(clip, scratch / name) for name, clip in clips.items()])
        truth = {f.id: persons(clips[f.source].frame(f.index).people) for f in project.frames.find()}
        with served(project) as routes:
            label(project, Editor(routes, project.id, truth), scratch)
        for name in ("Ada", "Ben"):
            command("invite", name, "--project", project.folder)
        expected = results(project, scratch)
        keep(project, target)
    target.with_suffix(".json.gz").write_bytes(gzip.compress(json.dumps(expected, indent=1).encode(), mtime=0))


def label(project, editor, scratch):
    frames = list(project.frames.find())
    train = [frame.id for frame in frames if frame.split == "train"]
    test = [frame.id for frame in frames if frame.split == "test" and not frame.blind]
    val = [frame.id for frame in frames if frame.split == "val"]
    for frame in (*train[::2], val[0], test[0]):  # With no proposal yet.
        editor.save(frame, "accept", people="drawn")
    (scratch / "tiny-pose.yaml").write_text(TINY)
    with chdir(scratch):
        thermdata.retrain(project, model="tiny-pose.yaml", epochs=300, imgsz=128, batch=12, learning_rate=0.005)
    thermdata.propose_people(project, weights="run-1")

    approved, sent_back, excluded, draft, amended, contested, imported, calibration = train[1::2][:8]
    for frame in (approved, sent_back, excluded, amended, contested):
        editor.save(frame, "accept", people="dragged")
    editor.save(approved, "approve", "Ben")
    editor.save(sent_back, "send_back", "Ben", note="The left wrist is too low.")
    editor.save(excluded, "exclude", "Ben")
    editor.save(draft, "edit", people="dragged")
    editor.save(amended, "edit", people="dragged")
    editor.save(contested, "accept", "Ben", people="drawn", base=None)
    for frame in test[:2]:  # The second is carried over from the first.
        editor.save(frame, "accept")
    editor.save(val[5], "accept", people="nobody")
    for frame in frames:
        if frame.blind:
            editor.save(frame.id, "accept", people="drawn", blind=True)
            editor.save(frame.id, "approve", "Ben")
    thermdata.queue_frames(project, "Calibration", [calibration], purpose="calibrate")
    for author in ("Ada", "Ben"):
        editor.save(calibration, "accept", author, people="drawn", blind=True)
    thermdata.queue_frames(project, "Later", [val[3], val[1], approved])
    editor.post("activity", first=train[0], last=train[3], activity="walking")

    thermdata.export_labels(project, scratch / "out", proposals=True, only={"split": ["train"]})
    file = scratch / "out/annotations/person_keypoints_train.json"
    coco, frame = json.loads(file.read_text()), project.frames[imported]
    [image] = [one for one in coco["images"] if (one["source"], one["frame_index"]) == (frame.source, frame.index)]
    people = [
        {"id": n, "image_id": image["id"], "category_id": 1, "track_id": 40 + n}
        | {"keypoints": [value for joint in one["joints"] for value in joint]}
        | {"bbox": [*one["box"][:2], one["box"][2] - one["box"][0], one["box"][3] - one["box"][1]]}
        for n, one in enumerate(editor.truth[imported], 1)
    ]
    image = {key: value for key, value in image.items() if not key.startswith("is_")}
    file.write_text(json.dumps(coco | {"images": [image], "annotations": people}))
    thermdata.import_labels(project, file)


class Editor:
    """Saves as the editor does."""

    def __init__(self, routes, project_id, truth):
        self.routes, self.project_id, self.truth, self.saves = routes, project_id, truth, 0

    def post(self, route, annotator="Ada", **message):
        sent = {"project": self.project_id, "annotator": annotator, **message}
        self.routes.post(f"/api/{route}", json=sent).raise_for_status()

    def save(self, frame, action, annotator="Ada", *, people=None, blind=False, **more):
        shown = self.routes.get(f"/api/frames/{frame}", params={"annotator": annotator, "blind": blind}).json()
        if people == "dragged":
            shown["people"][0]["joints"][9][0] += 3
            shown["people"][0]["touched"] = [9]
        people = {"drawn": self.truth[frame], "nobody": []}.get(people, shown["people"])
        self.saves += 1
        save = {"key": f"save-{self.saves}", "base": shown["base"], "frame": frame, "action": action, "seconds": 4}
        save |= {"people": people, "blind": shown["blind"], "proposal": shown["proposal"] and shown["proposal"]["id"]}
        self.post("save", annotator, **save | more)
        self.routes.get(f"/api/frames/{frame}/carried")


def film(clip, path):
    with av.open(path, "w") as video:
        stream = video.add_stream("libx264", 25)
        stream.width, stream.height = 640 // SHRINK, 512 // SHRINK
        for index in range(len(clip)):
            small = cv2.resize(clip.frame(index).image, (stream.width, stream.height), interpolation=cv2.INTER_AREA)
            video.mux(stream.encode(av.VideoFrame.from_ndarray(small, "gray")))
        video.mux(stream.encode())
    return path


def persons(people):
    return [
        {"box": (box / SHRINK).round(2).tolist(), "origin": "manual"}
        | {"joints": [[*xy, v] for xy, v in zip((joints / SHRINK).round(2).tolist(), flags.tolist(), strict=True)]}
        for box, joints, flags in zip(people.boxes, people.joints, people.visibility, strict=True)
    ]


def command(*words):
    subprocess.run([sys.executable, "-m", "thermdata", *map(str, words)], check=True, stdout=subprocess.DEVNULL)


@contextmanager
def served(project):
    project.set("learn automatically", "no")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    words = ["app", "--port", str(port), "--no-open", "--project", str(project.folder)]
    with (
        subprocess.Popen([sys.executable, "-m", "thermdata", *words], stdout=subprocess.DEVNULL) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as routes,
    ):
        try:
            while server.poll() is None:
                with suppress(httpx.TransportError):
                    routes.get("/api/session")
                    break
                time.sleep(0.2)
            yield routes
        finally:
            server.terminate()


def keep(project, target):
    with closing(sqlite3.connect(project.folder / "project.sqlite")) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(project.folder, target, ignore=shutil.ignore_patterns("locks", "*.lock", "*-wal", "*-shm"))


def results(project, scratch):
    """What must come out the same in every later release."""
    found = {"scores": asdict(thermdata.score(project, weights="run-1", split="all"))}
    found["status"] = asdict(thermdata.status(project)) | {"folder": None}
    for name, options in [*((name, {"format": name}) for name in FORMATS), ("proposals", {"proposals": True})]:
        thermdata.export_labels(project, scratch / name, **options)
        for file in sorted(filter(Path.is_file, (scratch / name).rglob("[!.]*"))):
            data = file.read_bytes()
            content = hashlib.sha256(data).hexdigest() if file.suffix == ".jpg" else data.decode()
            found[file.relative_to(scratch).as_posix()] = content.replace(str(scratch), "")
    return json.loads(json.dumps(found))


if __name__ == "__main__":
    os.environ["LOGNAME"] = "importer"
    main(Path(sys.argv[1]).absolute())
