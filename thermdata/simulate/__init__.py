"""Simulated thermal clips of people indoors, with exact labels."""

from thermdata.simulate.camera import FPS, HEIGHT, WIDTH
from thermdata.simulate.clip import Clip, SimulatedFrame
from thermdata.simulate.motion import ACTIVITIES
