"""What each shortcut that reaches into a library's internals is worth, by leaving it out.

    THERMDATA_TEST_DATA=DIR python benchmarks/shortcuts.py [training] [rounding]

`training` times a forward and backward pass of 16 images at 640×512 with two people each, on one thread.
`rounding` measures how far bfloat16 puts joints from float32's, on every 20th frame of three real clips.
The sparse head for proposing is timed by `propose.py --sparse-head`.
"""

import os
import sys
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path
from statistics import median
from unittest.mock import patch

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from harness.judging import WEIGHTS, video

SHORTCUTS = ("folded batch norm", "sparse head gradients", "our loss", "channels-last", "bfloat16")


def training():
    import torch

    torch.set_num_threads(1)
    steps = {left_out: training_step(set(SHORTCUTS) - {left_out}) for left_out in (None, *SHORTCUTS)}
    rounds = [[step() for step in steps.values()] for _ in range(4)][1:]
    everything, *others = map(median, zip(*rounds, strict=True))
    print(f"A step with every shortcut: {everything:.2f} s")
    for name, seconds in zip(SHORTCUTS, others, strict=True):
        print(f"  without {name}: {seconds:.2f} s, {seconds / everything - 1:+.0%}")


def training_step(used):
    import torch

    from thermdata.propose import ultralytics_setup  # noqa: F401  (must come before Ultralytics)

    # isort: split
    from ultralytics.cfg import get_cfg

    from thermdata.train import Loss, models, shortcuts
    from thermdata.train.losses import PoseLoss

    model = models.starting_model(WEIGHTS).train().requires_grad_(True)
    model.args = get_cfg()
    model.model[-1].dfl.requires_grad_(False)
    for layer in model.modules():
        layer.train(not isinstance(layer, torch.nn.BatchNorm2d))
    layout = torch.channels_last if "channels-last" in used else torch.contiguous_format
    model.to(memory_format=layout)
    if "folded batch norm" in used:
        shortcuts.fold_batch_norm(model)
    if "sparse head gradients" in used:
        shortcuts.use_sparse_head_gradients(model)
    loss = PoseLoss(model, Loss(oks=1)) if "our loss" in used else model.init_criterion()

    torch.manual_seed(0)
    images = torch.rand(16, 3, 512, 640).contiguous(memory_format=layout)
    boxes = torch.tensor([[0.3, 0.5, 0.15, 0.5], [0.7, 0.5, 0.15, 0.5]] * 16)
    joints = boxes[:, None, :2] + (torch.rand(32, 17, 2) - 0.5) * boxes[:, None, 2:]
    batch = {"batch_idx": torch.arange(32.0) // 2, "cls": torch.zeros(32, 1), "bboxes": boxes}
    batch["keypoints"] = torch.cat([joints, torch.full((32, 17, 1), 2)], 2)

    def step():
        began = time.process_time()
        model.zero_grad()
        with torch.autocast("cpu", enabled="bfloat16" in used):
            outputs = model(images)
        if "our loss" not in used:
            outputs = {name: values if name == "feats" else values.float() for name, values in outputs.items()}
        loss(outputs, batch)[0].sum().backward()
        return time.process_time() - began

    return step


def rounding():
    from thermdata.media.readers import reader_for
    from thermdata.propose import Yolo
    from thermdata.propose.yolo import openvino_runtime

    clips = ("0111_1803", "0114_1609", "0117_1620")
    images = [frame.pixels for clip in clips for frame in reader_for(video(clip)).decode(20)]

    def predict(precision, min_score):
        with tempfile.TemporaryDirectory() as home, patch.dict(os.environ, THERMDATA_HOME=home):
            return list(Yolo(openvino_runtime.OpenVinoRuntime(WEIGHTS, precision)).predict(images, min_score=min_score))

    exact = predict("f32", 0.25)
    for name, context in (("With", nullcontext()), ("Without", patch.object(openvino_runtime, "_round_first_filters"))):
        with context:
            pairs = zip(exact, predict("bf16", 0.1), strict=True)
        off = [np.linalg.norm(b.joints - pose, axis=2).mean(1).min() for a, b in pairs for pose in a.joints]
        print(f"{name} the first filters' rounding, joints are {np.mean(off):.3f} px from float32's")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("training", "rounding"):
        {"training": training, "rounding": rounding}[part]()
