"""Images to people, by any `PoseModel`. Importing this package loads neither torch, Ultralytics nor OpenVINO."""

import sys

from thermdata.propose.tta import TTAPredictor
from thermdata.propose.yolo.model import Yolo
from thermdata.propose.yolo.weights import DEFAULT_WEIGHTS, WeightsUnavailableError, find_weights

# Merely importing OpenVINO reports usage, unless this module is missing.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
