"""`thermdata predict` beside `yolo pose track save=True`, as whole commands with the same weights.

    THERMDATA_TEST_DATA=DIR python benchmarks/predict.py [--clips NAME…] [--only speed|memory]

Each command gets one held-out clip at a time, and writes a video. The peer runs as it comes, and with its best
settings: its OpenVINO export and ByteTrack, which needs no camera motion. It also has to write its labels, to be
judged on the reference. Each side first has an untimed run, which converts the weights. Memory is measured on one clip,
and on videos that repeat it 10 and 30 times.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np
import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1]))

from measuring import run_command

from harness import judging
from thermdata.pose import NO_TRACK, Predictions

# The `yolo` command, kept offline.
PEER = "import thermdata.propose.ultralytics_setup, os; {}; from ultralytics.cfg import entrypoint; entrypoint()"
# Ultralytics' own choice is all cores but one, and at most 8.
AS_IT_COMES = "from ultralytics.utils import torch_utils; torch_utils.NUM_THREADS = min(8, max(1, os.cpu_count() - 1))"
SIZE = 640, 480


def ours(video, out):
    seconds, _ = run_command("predict", video, "--out", out, "--weights", judging.WEIGHTS)
    found = {}
    for index, rows in pd.read_csv(next(out.glob("*.csv"))).dropna(subset="track").groupby("frame_index"):
        joints = rows.loc[:, "nose_x":].to_numpy().reshape(-1, 17, 3)[..., :2]
        found[video.name, index] = Predictions.of(rows.loc[:, "left":"bottom"], joints, tracks=rows.track)
    return seconds, found


def peer(setup, *settings):
    def track(video, out):
        began = time.perf_counter()
        yolo(setup, "pose", "track", f"source={video}", "save=True", "save_txt=True", f"save_dir={out}", *settings)
        seconds, found = time.perf_counter() - began, {}
        for file in out.glob("labels/*.txt"):
            rows = np.loadtxt(file, ndmin=2)
            middle, half = rows[:, 1:3] * SIZE, rows[:, 3:5] * SIZE / 2
            found[video.name, int(file.stem.rpartition("_")[2]) - 1] = Predictions.of(
                np.hstack([middle - half, middle + half]),
                rows[:, 5:56].reshape(-1, 17, 3)[..., :2] * SIZE,
                tracks=rows[:, 56] if rows.shape[1] > 56 else NO_TRACK,
            )
        return seconds, found

    return track


def yolo(setup, *words):
    subprocess.run([sys.executable, "-c", PEER.format(setup), *words], check=True, capture_output=True)


def speed(clips, scratch):
    weights = Path(shutil.copy(judging.WEIGHTS, scratch))
    yolo("pass", "export", f"model={weights}", "format=openvino", f"imgsz={SIZE[1]},{SIZE[0]}")
    exported = f"model={next(scratch.glob('*_openvino_model'))}", f"imgsz={SIZE[1]},{SIZE[0]}"
    sides = {
        "thermdata predict": ours,
        "yolo pose track": peer(AS_IT_COMES, f"model={weights}"),
        "yolo, best settings": peer("pass", *exported, "tracker=bytetrack.yaml", "verbose=False"),
    }
    videos, seconds = [judging.video(clip) for clip in clips], {}
    frames = sum(av.open(video).streams.video[0].frames for video in videos)
    for name, side in sides.items():
        side(repeated(videos[0], scratch / "short.mp4", 1, frames=12), scratch / f"{name} first")
        found = {key: Predictions.of() for key in judging.reference() if Path(key[0]).stem in clips}
        results = [side(video, scratch / f"{name} {video.stem}") for video in videos]
        seconds[name] = sum(taken for taken, _ in results)
        ratio, each = seconds[name] / seconds["thermdata predict"], 1000 * seconds[name] / frames
        print(f"{name}: {seconds[name]:.1f} s for {frames} frames, {each:.1f} ms each ({ratio:.2f}×)")
        judging.report(name, found | {key: people for _, own in results for key, people in own.items()})


def memory(clip, scratch):
    for times in (1, 10, 30):
        video = repeated(judging.video(clip), scratch / f"{times}.mp4", times)
        seconds, peak = run_command("predict", video, "--out", scratch / "memory", "--weights", judging.WEIGHTS)
        print(f"{av.open(video).streams.video[0].frames} frames: {seconds:.1f} s, {peak:.0f} MB", flush=True)


def repeated(video, path, times, frames=None):
    with av.open(video) as source, av.open(path, "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        packets = [packet for packet in source.demux(video=0) if packet.size][:frames]
        for place, packet in enumerate(packets * times):
            copy = av.Packet(bytes(packet))
            copy.stream, copy.time_base, copy.is_keyframe = stream, packet.time_base, packet.is_keyframe
            copy.pts = copy.dts = place * packet.duration
            target.mux(copy)
    return path


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--clips", nargs="+", default=judging.HELD_OUT)
    parser.add_argument("--only", choices=["speed", "memory"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        if options.only != "memory":
            speed(options.clips, Path(scratch))
        if options.only != "speed":
            memory("0118_1913", Path(scratch))


if __name__ == "__main__":
    main()
