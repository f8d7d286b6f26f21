"""Video files to stored proposals, beside `YOLO.predict` and Ultralytics on its OpenVINO export (on CUDA, in batches).

    THERMDATA_TEST_DATA=DIR python benchmarks/propose.py [--repeats 1] [--sizes 640 960] [--clips NAME ...]

Each side runs in its own process, as Ultralytics changes thread settings for whoever shares one. It first goes through
a short clip untimed; the timed part then loads the model afresh and goes through all the clips. thermdata's time
includes making a project, copying the clips, writing the frames and storing the proposals; the peers store nothing, and
the exports are made beforehand. Each side is then judged on the thermal reference, which shows the export that comes
nearest to thermdata's quality. `thorough` is timed on every 40th frame. `learn.py none --keep DIR` leaves a project
for `--learnt DIR/none`.
"""

import argparse
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from harness.judging import HELD_OUT, WEIGHTS, proposed, reference, report, video, yolo_predict
from thermdata.media.readers import reader_for
from thermdata.propose.yolo.model import cuda_devices

EVERY = 5
WARM_UP = "0111_1716"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--clips", nargs="+", default=HELD_OUT)
    parser.add_argument("--sizes", nargs="+", type=int, default=[640, 960], help="of the OpenVINO export")
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--sparse-head", action="store_true", help="time only the network, with and without it")
    parser.add_argument("--learnt", type=Path, help="also time the labelling model of this project")
    options = parser.parse_args()
    if options.sparse_head:
        sparse_head(video(options.clips[0]), WEIGHTS)
        return
    sides = {"fast": ("thermdata", {}), "YOLO.predict": ("yolo", {})}
    if cuda_devices():
        sides["YOLO.predict, batches of 32"] = "yolo", {"batch": 32}
    else:
        sides["YOLO.predict, all threads"] = "threads", {}
        sides |= {f"OpenVINO export at {size}": ("export", {"size": size}) for size in options.sizes}
    if options.learnt:
        sides["fast, with the labelling model"] = "thermdata", {"learnt": options.learnt}
    sides["thorough"] = "thermdata", {"effort": "thorough", "every": 8 * EVERY}
    with tempfile.TemporaryDirectory() as scratch:
        compare(sides, list(map(video, options.clips)), options.repeats, Path(scratch))


def compare(sides, clips, repeats, scratch):
    def run(side, *, warm_up=True):
        """In a new process: the milliseconds a frame, and what it finds on the reference's frames."""
        folder = Path(tempfile.mkdtemp(dir=scratch))
        (folder / "job").write_bytes(pickle.dumps((*sides[side], clips, warm_up)))
        settings = {"THERMDATA_HOME": str(scratch), "YOLO_CONFIG_DIR": str(scratch)}
        settings |= {"YOLO_OFFLINE": "1", "YOLO_VERBOSE": "0"}
        subprocess.run([sys.executable, __file__, "--job", folder], env=os.environ | settings, check=True)
        return pickle.loads((folder / "result").read_bytes())

    print(f"{WEIGHTS.name}, {len(clips)} clips, every {EVERY}th frame, {os.cpu_count()} cores")
    print(
        f"fast, the first time, which converts and compiles the model: {run('fast', warm_up=False)[0]:.1f} ms a frame"
    )
    milliseconds = {}
    for side in sides:
        times, found = zip(*(run(side) for _ in range(repeats)), strict=True)
        milliseconds[side] = median(times)
        ratio = milliseconds[side] / milliseconds["fast"]
        print(f"{side}: {median(times):.1f} ms a frame ({min(times):.1f}–{max(times):.1f}), {ratio:.2f}× fast's")
        report("", found[0])


def sparse_head(clip, weights):
    """The same OpenVINO settings and real frames for both; the dense network leaves out Ultralytics' decoding."""
    import openvino as ov
    import torch

    from thermdata.propose.ultralytics_setup import load_model
    from thermdata.propose.views import rgb
    from thermdata.propose.yolo.decode import lowest_logit
    from thermdata.propose.yolo.network import Network

    class Dense(Network):
        def forward(self, canvases, _):
            levels = list(enumerate(self._features(canvases)))
            return [branch[level](features) for branch in self.branches for level, features in levels]

    frames = [rgb(one.pixels)[None] for one in reader_for(clip).decode(EVERY)][:30]
    threshold, requests = np.array(lowest_logit(0.25), np.float32), {}
    for kind in (Dense, Network):
        network, example = kind(model := load_model(weights)), (torch.tensor(frames[0]), torch.tensor(threshold))
        network.branches = torch.nn.ModuleList(model.model[-1].one2many.values())
        converted = ov.convert_model(torch.jit.trace(network, example, check_trace=False), example_input=example)
        converted.reshape({0: frames[0].shape})
        requests[kind] = ov.compile_model(converted, "CPU", {"INFERENCE_NUM_THREADS": 1}).create_infer_request()
    times = {kind: [] for kind in requests}
    for frame in frames * 3:
        for kind, request in requests.items():
            start = time.perf_counter()
            request.infer([frame, threshold][: len(request.model_inputs)])
            times[kind].append(1000 * (time.perf_counter() - start))
    dense, sparse = map(median, times.values())
    print(f"A pass on one thread: dense {dense:.1f} ms, sparse {sparse:.1f} ms ({dense / sparse:.2f}×)")


def do_job(folder):
    kind, settings, clips, warm_up = pickle.loads((folder / "job").read_bytes())
    ways = {"thermdata": with_thermdata, "yolo": with_yolo, "threads": on_all_threads, "export": on_its_export}
    work = partial(ways[kind], **settings)
    if warm_up:
        work([video(WARM_UP)], folder / "warm-up")
    (folder / "result").write_bytes(pickle.dumps(work(clips, folder / "project")))


def with_thermdata(clips, folder, effort="fast", every=EVERY, learnt=None):
    from thermdata import Project, backup, ingest, propose_people

    if learnt:  # A copy that keeps the model, and none of the footage.
        copy = Project.open(backup(Project.open(learnt), folder).folder)
        for recording in copy.recordings.all():
            copy.remove_recording(recording.id)
    start = time.perf_counter()
    project = Project.create(folder)
    ingest(project, clips, every=every)
    propose_people(project, weights=None if learnt else WEIGHTS, effort=effort)
    return 1000 * (time.perf_counter() - start) / len(project.frames), proposed(project) if every == EVERY else {}


def with_yolo(clips, folder, weights=WEIGHTS, **settings):
    from ultralytics import YOLO

    start = time.perf_counter()
    model = YOLO(weights)
    found = [
        (result.boxes.xyxy.cpu().numpy(), result.keypoints.xy.cpu().numpy())
        for clip in clips
        for result in model.predict(clip, vid_stride=EVERY, stream=True, verbose=False, **settings)
    ]
    milliseconds = 1000 * (time.perf_counter() - start) / len(found)
    if folder.name == "warm-up":  # Judging would change Ultralytics' thread settings before the timed part.
        return milliseconds, {}
    # Its stride keeps frames 4, 9, 14 and so on, which the reference lacks.
    frames = (((clip.name, one.index), one.pixels) for clip in clips for one in reader_for(clip).decode(EVERY))
    images = {key: image for key, image in frames if key in reference()}
    return milliseconds, dict(zip(images, yolo_predict(images.values(), weights=weights, **settings), strict=True))


def on_all_threads(clips, folder):
    """As installed, Ultralytics leaves one core idle."""
    os.environ["OMP_NUM_THREADS"] = str(os.cpu_count())
    from ultralytics.utils import torch_utils

    torch_utils.NUM_THREADS = os.cpu_count()
    return with_yolo(clips, folder)[0], {}


def on_its_export(clips, folder, size):
    """At the clips' own shape, which is its fastest."""
    from ultralytics import YOLO

    shape = -(-size * 3 // 128) * 32, size
    if not (export := folder.parent / f"{WEIGHTS.stem}_openvino_model").exists():
        YOLO(shutil.copy(WEIGHTS, folder.parent)).export(format="openvino", imgsz=shape)
    return with_yolo(clips, folder, export, imgsz=shape)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--job"]:
        do_job(Path(sys.argv[2]))
    else:
        main()
