"""Ingest beside an OpenCV loop that reads every frame and writes every fifth at the same JPEG quality.

    THERMDATA_TEST_DATA=DIR python benchmarks/ingest.py [--repeats 3] [--hour]

thermdata's time also covers hashing and copying the source, recognising its palette, marking repeats and the database.
With --hour, it ingests a clip repeated to 6 and to 60 minutes, each in a process of its own, and gives the peak memory.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import av
import cv2

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks.measuring import run_command
from thermdata import Project, ingest
from thermdata.media.pictures import JPEG_QUALITY


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--hour", action="store_true")
    options = parser.parse_args()
    clips = sorted(Path(os.environ["THERMDATA_TEST_DATA"], "data/thermal-video").glob("*.mp4"))
    times = {with_thermdata: [], with_opencv: []}
    for _ in range(options.repeats):
        for side, seconds in times.items():
            with tempfile.TemporaryDirectory() as scratch:
                began = time.perf_counter()
                frames = side(clips, Path(scratch))
                seconds.append(time.perf_counter() - began)
    ours, peer = map(median, times.values())
    print(f"{len(clips)} clips, {frames} kept frames: thermdata {ours:.2f} s, OpenCV {peer:.2f} s ({peer / ours:.2f}×)")
    for minutes in (6, 60) if options.hour else ():
        with tempfile.TemporaryDirectory() as scratch:
            repeat(clips[1], Path(scratch, "long.mp4"), minutes)
            seconds, megabytes = run_command("ingest", Path(scratch, "long.mp4"), "--project", Path(scratch, "project"))
            print(f"{minutes} minutes of video: {seconds:.1f} s, {megabytes:.0f} MB at the peak")


def with_thermdata(clips, folder):
    return ingest(Project.create(folder), clips).frames


def with_opencv(clips, folder):
    kept = 0
    for clip in clips:
        capture, index = cv2.VideoCapture(str(clip)), 0
        while (frame := capture.read()[1]) is not None:
            if index % 5 == 0:
                kept += cv2.imwrite(
                    str(folder / f"{clip.stem}_{index}.jpg"), frame, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY]
                )
            index += 1
    return kept


def repeat(clip, path, minutes):
    """The same packets over and over, without encoding."""
    with av.open(str(clip)) as source, av.open(str(path), "w") as target:
        stream = target.add_stream_from_template(video := source.streams.video[0])
        packets = [(bytes(one), one.pts, one.is_keyframe) for one in source.demux(video) if one.size]
        for lap in range(round(60 * minutes / (video.duration * video.time_base))):
            for data, time_, is_keyframe in packets:
                packet = av.Packet(data)
                packet.pts = packet.dts = time_ + lap * video.duration
                packet.stream, packet.time_base, packet.is_keyframe = stream, video.time_base, is_keyframe
                target.mux(packet)


if __name__ == "__main__":
    main()
