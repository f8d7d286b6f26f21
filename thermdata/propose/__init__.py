"""Images to people. Importing this package loads neither torch, Ultralytics nor OpenVINO."""

import sys

from thermdata.propose.examiner import Examiner
from thermdata.propose.proposer import Proposer
from thermdata.propose.weights import DEFAULT_WEIGHTS, WeightsUnavailableError, find_weights

__all__ = ["DEFAULT_WEIGHTS", "Examiner", "Proposer", "WeightsUnavailableError", "find_weights"]

# Merely importing OpenVINO reports usage, unless this module is missing.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
