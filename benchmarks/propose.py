"""Video files to stored proposals, beside `YOLO.predict` and Ultralytics on its OpenVINO export (on CUDA, in batches).

    THERMDATA_TEST_DATA=DIR python benchmarks/propose.py [--repeats 3] [CLIP ...]

Each side runs in its own process, as Ultralytics changes thread settings for whoever shares one. Both first go through
one clip untimed; the timed part then loads the model afresh and goes through all the clips. thermdata's time includes
making a project, copying the clips, writing the frames and storing the proposals; the peers store nothing, and the
export is made beforehand. benchmarks/drags.py compares what they cost in corrections.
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

from thermdata.pose.assignment import assign
from thermdata.pose.boxes import iou
from thermdata.propose.yolo.model import cuda_devices

CLIPS = ("0118_1913", "0111_1803", "0115_1829", "1208_1717", "1230_1202", "0112_1732")
EVERY = 5
SHAPE = 480, 640
SAME_PERSON_IOU = 0.5

OURS, PEER, PEER_ALL_THREADS = "thermdata", "YOLO.predict", "YOLO.predict, all threads"
PEER_OPENVINO, PEER_BATCHED = "Ultralytics on OpenVINO", "YOLO.predict, batches of 32"
PEERS = (PEER, PEER_BATCHED) if cuda_devices() else (PEER, PEER_ALL_THREADS, PEER_OPENVINO)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", nargs="*", type=Path)
    parser.add_argument("--weights", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--sparse-head", action="store_true", help="time only the network, with and without it")
    options = parser.parse_args()
    if not ((options.clips and options.weights) or "THERMDATA_TEST_DATA" in os.environ):
        parser.error("set THERMDATA_TEST_DATA, or give clips and --weights")
    data = Path(os.environ.get("THERMDATA_TEST_DATA", ""))
    clips = options.clips or [data / f"data/thermal-video/{name}.mp4" for name in CLIPS]
    weights = options.weights or data / "weights/yolo11n-pose.pt"
    if options.sparse_head:
        sparse_head(clips[0], weights)
        return
    with tempfile.TemporaryDirectory() as scratch:
        compare(clips, weights, options.repeats, Path(scratch))


def compare(clips, weights, repeats, scratch):
    def run(side, sources, *, warm_up=False):
        """In a new process: what it found, the seconds of the timed part, and those of the whole process."""
        folder = Path(tempfile.mkdtemp(dir=scratch))
        (folder / "job").write_bytes(pickle.dumps((side, sources, weights, warm_up)))
        settings = {"THERMDATA_HOME": str(scratch), "YOLO_CONFIG_DIR": str(scratch)}
        settings |= {"YOLO_OFFLINE": "1", "YOLO_VERBOSE": "0"}
        start = time.perf_counter()
        subprocess.run([sys.executable, __file__, "--job", folder], env=os.environ | settings, check=True)
        return *pickle.loads((folder / "result").read_bytes()), time.perf_counter() - start

    print(f"{weights.name}, {len(clips)} clips, every {EVERY}th frame, {os.cpu_count()} cores\n")
    print("Whole process, imports included:")
    for cache in ("cold", "warm"):
        ours, peer = (run(side, clips)[2] for side in (OURS, PEER))
        print(f"  {cache} cache: {OURS} {ours:.1f} s, {PEER} {peer:.1f} s ({peer / ours:.1f}×)")

    found, milliseconds = {}, {side: [] for side in (OURS, *PEERS)}
    for _ in range(repeats):
        for side, times in milliseconds.items():
            found[side], seconds, _ = run(side, clips, warm_up=True)
            times.append(1000 * seconds / len(found[side]))
    print(f"\nMilliseconds a frame, over {len(found[OURS])} frames; median (range) of {repeats}:")
    for side, times in milliseconds.items():
        ratio = "" if side == OURS else f"; {OURS} is {median(times) / median(milliseconds[OURS]):.2f}× as fast"
        people = sum(len(frame["boxes"]) for frame in found[side])
        print(f"  {side}: {median(times):.1f} ({min(times):.1f}–{max(times):.1f}), {people} people{ratio}")

    stored = [frame["source"] for frame in found[OURS]]
    ours, theirs = full_passes(stored, weights), run(PEER_ALL_THREADS, stored)[0]
    print(f"\nA full pass against PyTorch's joints: {agreement(ours, theirs)}")


def sparse_head(clip, weights):
    """The same OpenVINO settings and real frames for both; the dense network leaves out Ultralytics' decoding."""
    import openvino as ov
    import torch

    from thermdata.media.readers import reader_for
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


def full_passes(paths, weights):
    from thermdata.media import load_image
    from thermdata.propose import Yolo

    found = Yolo(weights).predict(map(load_image, paths))
    return [
        {"boxes": one.boxes, "joints": one.joints, "size": load_image(path).shape[1::-1]}
        for path, one in zip(paths, found, strict=True)
    ]


def agreement(ours, theirs):
    """People are paired one to one by their boxes. Joints are cut to the frame, as YOLO.predict cuts them."""
    distances, unpaired = [], 0
    for our, their in zip(ours, theirs, strict=True):
        overlap = iou(our["boxes"][:, None], their["boxes"])
        unpaired += sum(overlap.shape)
        for a, b in zip(*assign(overlap, SAME_PERSON_IOU), strict=True):
            offsets = np.clip(our["joints"][a], 0, our["size"]) - their["joints"][b]
            distances.append(np.linalg.norm(offsets, axis=1))
            unpaired -= 2
    return (
        f"mean {np.mean(distances):.2f} px, median {np.median(distances):.2f} px, "
        f"{len(distances)} people paired, {unpaired} found by one side only"
    )


def do_job(folder):
    side, sources, weights, warm_up = pickle.loads((folder / "job").read_bytes())
    work = {
        OURS: with_thermdata,
        PEER: with_yolo,
        PEER_ALL_THREADS: with_yolo_on_all_threads,
        PEER_OPENVINO: with_yolo_on_its_export,
        PEER_BATCHED: partial(with_yolo, batch=32),
    }[side]
    if warm_up:
        work(sources[:1], weights, folder / "warm-up")
    (folder / "result").write_bytes(pickle.dumps(work(sources, weights, folder / "project")))


def with_thermdata(clips, weights, folder):
    from thermdata import Project, ingest, propose_people

    start = time.perf_counter()
    project = Project.create(folder)
    ingest(project, clips, every=EVERY)
    propose_people(project, weights=weights)
    seconds = time.perf_counter() - start
    found = []
    for frame in project.frames.find():
        people = project.proposals[frame.proposal_id].predictions
        found.append({"boxes": people.boxes, "source": project.frames.path(frame.image)})
    return found, seconds


def with_yolo(sources, weights, _, batch=1):
    from ultralytics import YOLO

    start = time.perf_counter()
    model = YOLO(weights)
    found = [
        {"boxes": result.boxes.xyxy.cpu().numpy(), "joints": result.keypoints.xy.cpu().numpy()}
        for source in sources
        for result in model.predict(source, vid_stride=EVERY, batch=batch, stream=True, verbose=False)
    ]
    return found, time.perf_counter() - start


def with_yolo_on_all_threads(sources, weights, folder):
    """As installed, Ultralytics leaves one core idle."""
    os.environ["OMP_NUM_THREADS"] = str(os.cpu_count())
    from ultralytics.utils import torch_utils

    torch_utils.NUM_THREADS = os.cpu_count()
    return with_yolo(sources, weights, folder)


def with_yolo_on_its_export(sources, weights, folder):
    """At the clips' own shape, which is its fastest."""
    sys.modules["openvino_telemetry"] = None
    from ultralytics import YOLO

    if not (export := folder.parent / f"{weights.stem}_openvino_model").exists():
        YOLO(shutil.copy(weights, folder.parent)).export(format="openvino", imgsz=SHAPE)
    return with_yolo(sources, export, folder)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--job"]:
        do_job(Path(sys.argv[2]))
    else:
        main()
