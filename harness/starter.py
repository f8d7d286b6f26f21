"""Train thermdata/simulate/starter.pt, the model of the tests and of a sample that can't fetch pretrained weights.

    python -m harness.starter

It is YOLOv8n-Pose at half the width, trained from scratch on simulated frames. That takes about five minutes.
"""

import shutil
import tempfile
from pathlib import Path

import cv2
import numpy as np
import yaml
from PIL import Image

from thermdata.formats import LabelledImage
from thermdata.pose import People
from thermdata.simulate import HEIGHT, STARTER_WEIGHTS, WIDTH, Clip, SimulatedFrame
from thermdata.support.progress import Progress, silent
from thermdata.train import Settings, Trained, fit, write_snapshot
from thermdata.train.snapshot import has_snapshot

ARCHITECTURE = "yolov8n-pose.yaml"
IMGSZ = 160
FRAMES_PER_CLIP = 12

FIRST_SEED = 1000
"""Clips with lower seeds, such as the sample's, are never trained on."""


def train_starter(
    folder: Path, progress: Progress = silent, *, architecture: str = ARCHITECTURE, clips: int = 250, epochs: int = 8
) -> Trained:
    """Train in `folder`, or go on from where an earlier call stopped. The defaults take about 5 minutes on 2 cores."""
    frames = folder / "simulated"
    if not has_snapshot(folder):
        frames.mkdir(parents=True, exist_ok=True)
        write_snapshot(folder, _simulate(frames, clips, progress))
    shutil.rmtree(frames, ignore_errors=True)
    return fit(folder, start=architecture, settings=Settings(epochs=epochs, imgsz=IMGSZ), progress=progress)


def _simulate(folder: Path, clips: int, progress: Progress) -> list[LabelledImage]:
    images = []
    for number in range(clips):
        progress("Simulating frames", number, clips)
        clip = Clip(FIRST_SEED + number, people=2 if number % 4 else 1)  # Two people teach more for the same work.
        for index in np.linspace(0, len(clip) - 1, FRAMES_PER_CLIP, dtype=int):
            images.append(_save_small(clip.frame(index), folder / f"{number}-{index}.png"))
    return images


def _save_small(frame: SimulatedFrame, path: Path) -> LabelledImage:
    scale, people = IMGSZ / WIDTH, frame.people
    size = IMGSZ, round(HEIGHT * scale)
    Image.fromarray(cv2.resize(frame.image, size)).save(path, compress_level=1)
    small = People.of(people.boxes * scale, people.joints * scale, people.visibility)
    return LabelledImage(path, *size, small, split="train")


def main():
    import thermdata.propose.ultralytics_setup  # noqa: F401, I001
    import torch
    from ultralytics.nn.tasks import yaml_model_load

    with tempfile.TemporaryDirectory() as scratch:
        narrow = Path(scratch, "narrow-pose.yaml")
        layers = {key: yaml_model_load(ARCHITECTURE)[key] for key in ("nc", "kpt_shape", "backbone", "head")}
        narrow.write_text(yaml.safe_dump(layers | {"depth_multiple": 0.33, "width_multiple": 0.125}))
        trained = train_starter(Path(scratch, "run"), architecture=str(narrow), epochs=12)
        checkpoint = torch.load(trained.weights, weights_only=False)
    checkpoint["model"].half()
    torch.save(checkpoint, STARTER_WEIGHTS)


if __name__ == "__main__":
    main()
