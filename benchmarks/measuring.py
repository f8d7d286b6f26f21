"""What several benchmarks need."""

import math
import subprocess
import sys
import time

# A child's own peak: the kernel's figure for it starts from its parent's.
_MEASURED = """
import atexit, sys, threading, time, psutil
from thermdata.cli import main

def watch(process=psutil.Process()):
    while True:
        peak[0] = max(peak[0], process.memory_info().rss)
        time.sleep(0.02)

peak = [0]
threading.Thread(target=watch, daemon=True).start()
atexit.register(lambda: print(peak[0], file=sys.stderr))
main()
"""


def run_command(*words):
    """The seconds that a thermdata command takes from start to end, and its peak memory in MB."""
    began = time.perf_counter()
    command = [sys.executable, "-c", _MEASURED, *map(str, words)]
    run = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=False)
    assert not run.returncode, run.stderr
    return time.perf_counter() - began, int(run.stderr.split()[-1]) / 1e6


def p95(times):
    return sorted(times)[math.ceil(0.95 * len(times)) - 1]
