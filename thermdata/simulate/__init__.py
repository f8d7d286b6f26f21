"""Simulated thermal clips of people indoors, with exact labels."""

from pathlib import Path

from thermdata.simulate.camera import FPS, HEIGHT, WIDTH
from thermdata.simulate.clip import Clip, SimulatedFrame
from thermdata.simulate.motion import ACTIVITIES

STARTER_WEIGHTS = Path(__file__).with_name("starter.pt")
"""A small model that harness/starter.py trained from scratch on simulated frames. It knows no real footage."""
