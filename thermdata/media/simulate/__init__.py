"""Simulated thermal clips of people indoors, with exact labels."""

from thermdata.media.simulate.camera import FPS, HEIGHT, WIDTH
from thermdata.media.simulate.clip import Clip, SimulatedFrame
from thermdata.media.simulate.motion import ACTIVITIES

__all__ = ["ACTIVITIES", "FPS", "HEIGHT", "WIDTH", "Clip", "SimulatedFrame"]
