"""The method's five losses on real footage, as a study, with the untrained model beside them.

    THERMDATA_TEST_DATA=DIR python benchmarks/losses.py [--keep DIR]

The labels are the thermal reference's: model-labelled, and of body joints only. 49 frames of five clips train, 4 of two
others choose the epoch, and the 56 of the six held-out clips test. The runs are short, so that a CPU can do them.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from harness.studying import add_reference, interval, parser_of, run_study
from pipelines.compare_losses import PUBLISHED


def main():
    options = parser_of(__doc__, seeds=3, epochs=12, imgsz=640, batch=4, learning_rate=1e-4).parse_args()
    arms, *_ = run_study(add_reference, name="losses", losses=PUBLISHED["losses"], **vars(options))
    print("\n| Loss | Body OKS | mAP50-95 | Against `oks` | Against untrained |\n|---|---|---|---|---|")
    for _, row in arms.iterrows():
        changes = " | ".join(interval(row, f"body_oks_{name}") for name in ("change", "against_untrained"))
        print(f"| {row.arm} | {interval(row, 'body_oks', '.3f')} | {row.map50_95:.3f} | {changes} |")


if __name__ == "__main__":
    main()
