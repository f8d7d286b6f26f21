"""Thermal augmentation and the size-scaled loss against `oks+l1` with stock augmentation, as a study.

    THERMDATA_TEST_DATA=DIR python benchmarks/augmentation.py simulated|real [--keep DIR]

`simulated` has the simulator's exact labels. `real` has the thermal reference, which is model-labelled, and tests on
its held-out clips. Clips are never shared between splits.
Error is 1 − OKS. The target: a quarter less of it on occluded or rotated people, and no loss on the others.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from harness.projects import add_simulated
from harness.studying import add_reference, parser_of, print_errors, run_study

SIMULATED = {"train": (40, 6), "val": (8, 5), "test": (40, 6)}
"""Clips, and frames of each."""


def main():
    parser = parser_of(__doc__, seeds=3, epochs=20, imgsz=256, batch=16, learning_rate=None)
    parser.add_argument("data", choices=["simulated", "real"])
    parser.add_argument("--losses", nargs="+", default=["oks+l1"])
    parser.add_argument("--augmentations", nargs="+", default=["stock", "light", "thermal"])
    options = vars(parser.parse_args())
    _, slices, _ = run_study(simulate if options.pop("data") == "simulated" else add_reference, **options)
    print_errors(slices, "oks")


def simulate(project):
    splits = [(split, frames) for split, (clips, frames) in SIMULATED.items() for _ in range(clips)]
    for seed, (split, frames) in enumerate(splits):
        add_simulated(project, seed, split, frames)


if __name__ == "__main__":
    main()
