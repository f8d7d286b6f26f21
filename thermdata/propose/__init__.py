"""Images to people. Importing this package loads neither torch, Ultralytics nor OpenVINO."""

from thermdata.propose.weights import DEFAULT_WEIGHTS, WeightsUnavailableError, find_weights

__all__ = ["DEFAULT_WEIGHTS", "WeightsUnavailableError", "find_weights"]
