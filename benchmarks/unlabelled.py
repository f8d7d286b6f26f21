"""Training with pseudo-labels against training on the same labels alone, for as many steps, as a study.

    THERMDATA_TEST_DATA=DIR python benchmarks/unlabelled.py [--keep DIR]

The labels are the thermal reference's, which is model-labelled. 44 frames of four clips train, 9 of three others choose
the epoch, and the 56 of the six held-out clips test. The unlabelled frames are of the four train clips, and of the two
clips that the reference lacks.
Error is 1 − body OKS. The target: a quarter less of it on occluded or rotated people, and no loss on the others.
"""

import sys
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from harness.judging import HELD_OUT
from harness.studying import add_reference, parser_of, print_errors, run_study

SPLITS = {
    "train": ("0117_1620", "0112_1707", "0114_1551", "0111_1803", "1230_1202", "1208_1654"),
    "val": ("0115_1829", "0118_1904", "1204_1139"),
    "test": HELD_OUT,
}


def main():
    options = parser_of(__doc__, seeds=3, epochs=30, imgsz=640, batch=4, learning_rate=1e-4).parse_args()
    fill = partial(add_reference, splits=SPLITS)
    _, slices, runs = run_study(fill, name="unlabelled", unlabelled=[False, True], **vars(options))
    print_errors(slices, "body_oks")
    print(
        "", runs[["arm", "seed", "body_oks", "map50_95", "false_detections"]].round(3).to_string(index=False), sep="\n"
    )


if __name__ == "__main__":
    main()
