"""The server and each kind of job killed with SIGKILL at random moments, while 8 simulated annotators save.

    THERMDATA_TEST_DATA=DIR python benchmarks/crashes.py [--rounds 200] [--seed 1]

After each round: every acknowledged save is there, `check` passes, nothing that the killed processes started lives on,
and the job goes on to its end. The server is killed in every second round. It stops at the first round that fails.
"""

import argparse
import os
import sys
import tempfile
from collections import Counter
from itertools import chain, cycle, islice
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from harness.crashing import KINDS, SLOW_KINDS, Lab


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    weights, kinds = Path(os.environ["THERMDATA_TEST_DATA"], "weights/yolo11n-pose.pt"), Counter()
    with tempfile.TemporaryDirectory() as scratch:
        lab = Lab(Path(scratch), weights, options.seed)
        with lab.server:
            # The slow kinds come once in a hundred rounds, and first, while the project is small.
            order = cycle(chain(SLOW_KINDS, islice(cycle(KINDS), 100 - len(SLOW_KINDS))))
            for number, kind in enumerate(islice(order, options.rounds)):
                lab.round(kind, kill_server=number % 2 == 0)
                kinds[kind] += 1
                print(f"Round {number + 1}: {kind}; {len(lab.acknowledged):,} saves so far", flush=True)
    print(f"{options.rounds} rounds, {lab.killed_midway} of them in the middle of the job: {dict(kinds)}")
    print(f"All {len(lab.acknowledged):,} acknowledged saves are there.")


if __name__ == "__main__":
    main()
