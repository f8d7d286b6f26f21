"""The time and peak memory of ingesting 1,000 and 10,000 simulated frames through each reader of raw values.

    python benchmarks/readers.py [KIND ...] [--frames 1000 10000]

Each ingest runs in a process of its own, and keeps one frame in 50 of a video or stack, and every still.
"""

import argparse
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks.measuring import run_command
from harness.cameras import dji_jpeg, fff_block, greys, room, stacked_words, write_stacked


@cache
def rooms(width, height):
    return [room(width, height, seed) for seed in range(97)]


def scenes(count, width=160, height=120):
    """No two are alike, so that no still is taken for a copy."""
    return (rooms(width, height)[number % 97] + np.float32(number // 97 / 64) for number in range(count))


def flir(path, count, packing):
    with path.open("wb") as file:
        for number, scene in enumerate(scenes(count)):
            file.write(fff_block(scene, packing=packing, clock=1e9 + number / 30))


def csv_stack(path, count):
    with path.open("w") as file:
        for number, scene in enumerate(scenes(count, 80, 60)):
            np.savetxt(file, scene, "%.2f", ";", header=f"Frame {number}", comments="")


def stills(count, write, *size):
    for number, scene in enumerate(scenes(count, *size)):
        write(number, scene)


KINDS = {
    "seq": lambda folder, count: flir(folder / "a.seq", count, "plain"),
    "csq": lambda folder, count: flir(folder / "a.csq", count, "jpeg-ls"),
    "p2": lambda folder, count: write_stacked(folder / "a.avi", map(stacked_words, scenes(count, 256, 192))),
    "npy-stack": lambda folder, count: np.save(folder / "a.npy", list(scenes(count))),
    "csv-stack": lambda folder, count: csv_stack(folder / "a.csv", count),
    "npy-stills": lambda folder, count: stills(count, lambda n, one: np.save(folder / f"{n}.npy", one), 32, 24),
    "csv-stills": lambda folder, count: stills(
        count, lambda n, one: np.savetxt(folder / f"{n}.csv", one, "%.2f", ","), 32, 24
    ),
    "dji": lambda folder, count: stills(
        count, lambda n, one: (folder / f"{n}.jpg").write_bytes(dji_jpeg(greys(one), one)), 240, 192
    ),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kinds", nargs="*", default=list(KINDS), help=", ".join(KINDS))
    parser.add_argument("--frames", type=int, nargs="+", default=[1000, 10_000])
    options = parser.parse_args()
    for kind in options.kinds:
        for count in options.frames:
            with tempfile.TemporaryDirectory() as scratch:
                (folder := Path(scratch, "footage")).mkdir()
                KINDS[kind](folder, count)
                size = sum(path.stat().st_size for path in folder.iterdir()) / 1e6
                seconds, peak = run_command("ingest", folder, "--every", 50, "--project", Path(scratch, "project"))
            print(f"{kind}, {count:,} frames, {size:,.0f} MB: {seconds:.1f} s, {peak:.0f} MB at the peak", flush=True)


if __name__ == "__main__":
    main()
