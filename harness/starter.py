"""Train thermdata/simulate/starter.pt, the model of the tests and of a sample that can't fetch pretrained weights.

    python -m harness.starter

It is YOLOv8n-Pose at half the width, trained from scratch on simulated frames. That takes about five minutes.
"""

import tempfile
from pathlib import Path

import yaml

from thermdata.simulate import STARTER_WEIGHTS
from thermdata.train.starter import ARCHITECTURE, train_starter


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
