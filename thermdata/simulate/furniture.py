"""Furniture made of blocks. A piece is centred on x = 0, stands on the floor and faces towards +z."""

import numpy as np

Span = tuple[float, float]
Block = tuple[Span, Span, Span, float]
"""Its extent in x, y and z, and how much more heat it has than the room."""


def chair(random: np.random.Generator) -> list[Block]:
    warmth = random.uniform(10, 26)
    seat: list[Block] = [
        ((-0.22, 0.22), (0.37, 0.42), (-0.2, 0.22), warmth + 8),
        ((-0.21, 0.21), (0.6, 0.85), (-0.24, -0.2), warmth),
    ]
    for x in (-0.21, 0.18):
        seat.append(((x, x + 0.03), (0, 0.37), (0.17, 0.2), warmth - 6))
        seat.append(((x, x + 0.03), (0, 0.6), (-0.23, -0.2), warmth - 6))
    return seat


def _desk(random: np.random.Generator) -> list[Block]:
    """A desk with a monitor that is on."""
    warmth, screen = random.uniform(6, 18), random.uniform(55, 100)
    return [
        ((-0.52, 0.52), (0.7, 0.74), (0, 0.55), warmth),
        ((-0.5, -0.14), (0, 0.7), (0.02, 0.52), warmth - 6),
        *(((-0.47, -0.17), (y, y + 0.19), (0.52, 0.53), warmth) for y in (0.05, 0.27, 0.49)),
        ((0.46, 0.5), (0, 0.7), (0.02, 0.52), warmth - 6),
        ((-0.03, 0.03), (0.74, 0.84), (0.15, 0.18), screen / 2),
        ((-0.22, 0.22), (0.82, 1.1), (0.18, 0.21), screen * 0.7),
        ((-0.2, 0.2), (0.85, 1.08), (0.21, 0.215), screen),
        ((-0.2, 0.2), (0.835, 0.85), (0.21, 0.215), screen + 30),
    ]


def _radiator(random: np.random.Generator) -> list[Block]:
    """A radiator under a cold window."""
    warmth, glass = random.uniform(80, 150), random.uniform(-34, -20)
    return [
        ((-0.6, 0.6), (0.95, 2.25), (0, 0.03), -6),
        *(((x, x + 0.51), (1.02, 2.18), (0.03, 0.035), glass) for x in (-0.54, 0.03)),
        ((-0.65, 0.65), (0.91, 0.95), (0, 0.16), 26),
        ((-0.48, 0.48), (0.22, 0.72), (0.04, 0.05), warmth * 0.6),
        *(((x / 10, x / 10 + 0.055), (0.18, 0.76), (0.05, 0.1), warmth - 2 * x) for x in range(-5, 5)),
        ((-0.56, -0.54), (0, 0.7), (0.05, 0.07), warmth),
    ]


def _door(random: np.random.Generator) -> list[Block]:
    warmth = random.uniform(-14, 16)
    return [
        ((-0.5, 0.5), (0, 2.1), (0, 0.03), warmth + 12),
        ((-0.43, 0.43), (0.02, 2.03), (0.03, 0.035), warmth),
        ((0.26, 0.38), (1.02, 1.045), (0.035, 0.08), warmth + 35),
    ]


def _shelves(random: np.random.Generator) -> list[Block]:
    count = int(random.integers(3, 6))
    blocks: list[Block] = [((x, x + 0.03), (0, 0.38 * count), (0, 0.3), 12) for x in (-0.45, 0.42)]
    blocks.append(((-0.42, 0.42), (0, 0.38 * count), (0, 0.03), -10))
    for y in 0.38 * np.arange(count):
        left, width, height, warmth = random.uniform((-0.4, 0.15, 0.15, -2), (0, 0.4, 0.3, 24))
        blocks.append(((-0.42, 0.42), (y + 0.35, y + 0.38), (0, 0.3), 12))
        blocks.append(((left, left + width), (y, y + height), (0.03, 0.25), warmth))
    return blocks


def _cabinet(random: np.random.Generator) -> list[Block]:
    """A cabinet with a hot drink on it."""
    height, warmth = random.uniform(0.8, 1.05), random.uniform(2, 16)
    drawers = np.linspace(0.05, height - 0.02, 4)
    return [
        ((-0.3, 0.3), (0, height), (0, 0.4), warmth),
        *(((-0.27, 0.27), (y, y + height / 3 - 0.045), (0.4, 0.41), warmth + 8) for y in drawers[:3]),
        *(((-0.06, 0.06), (y - 0.08, y - 0.065), (0.41, 0.43), warmth - 14) for y in drawers[1:]),
        ((0.08, 0.15), (height, height + 0.09), (0.2, 0.27), random.uniform(90, 190)),
    ]


def _pillar(random: np.random.Generator) -> list[Block]:
    return [((-0.12, 0.12), (0, 2.9), (0, 0.24), random.uniform(4, 18))]


AGAINST_WALL = (_desk, _radiator, _door, _shelves, _cabinet)
IN_FRONT = (_desk, _cabinet, _pillar)
