"""What somebody looks like in the infrared: hot skin, cooler hair, and clothes that are warm where they touch."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from thermdata.simulate.anatomy import ARM, EYE, FOOT, FOREARM, HEAD, PELVIS, SHIN, THIGH, TORSO, surface
from thermdata.simulate.camera import Floats32, float32


class Part(NamedTuple):
    bone: int
    points: Floats32
    """(3, n), in the bone's frame."""
    normals: Floats32
    """(3, n)."""
    heat: Floats32
    """(n,)."""


def dress(random: np.random.Generator) -> list[Part]:
    """The surface of a new person, with their own build, hair and clothes."""
    outfit = _Outfit(random)
    return [*outfit.head(), *outfit.trunk(), *(part for side in (0, 1) for part in outfit.limbs(side))]


class _Outfit:
    def __init__(self, random: np.random.Generator) -> None:
        self.random = random
        self.skin = random.uniform(222, 246)
        self.girth = random.uniform(0.92, 1.1)
        jacket = random.random() < 0.3
        self.top = random.uniform(105, 140) if jacket else random.uniform(150, 190)
        self.padding = 0.017 if jacket else random.uniform(0.005, 0.011)
        self.quilted = jacket and random.random() < 0.5
        self.trousers = random.uniform(135, 190)
        self.shoes = random.uniform(115, 185)
        # How far down the limb the cloth reaches, in metres.
        self.sleeve = 0.53 if jacket else float(random.choice([0.15, 0.17, 0.38, 0.53]))
        self.leg = float(random.choice([0.33, 0.8, 0.82, 0.83, 0.83]))

    def head(self) -> list[Part]:
        x, y, z = surface("head").points
        hair = self.random.uniform(115, 175)
        hairline = np.interp(z, [-0.07, -0.02, 0.02, 0.045, 0.075], [0.04, 0.07, 0.125, 0.135, 0.178])
        haired = float32(np.clip((y - hairline) / 0.014 + self.random.uniform(0, 1), 0, 1))
        eyes = _spot(abs(x) - EYE[0], y - EYE[1], 0.019, 0.009)
        face = 18 * _spot(abs(x) - 0.014, y - EYE[1], 0.008, 0.012) - 42 * eyes
        face -= 30 * _spot(abs(x) - 0.035, y - 0.139, 0.024, 0.006)  # Eyebrows.
        face -= 20 * _spot(abs(x) - 0.046, y - 0.075, 0.02, 0.022)  # Cheeks.
        face -= 32 * _spot(x, y - 0.042, 0.026, 0.006)  # Mouth.
        if self.random.random() < 0.15:  # Glass is opaque in the infrared.
            face -= 110 * np.minimum(2 * _spot(abs(x) - EYE[0], y - EYE[1], 0.021, 0.014), 1) - 42 * eyes
        heat = (self.skin + face * (z > 0.04)) * (1 - haired) + (hair + 12 * self._folds("head", 0.3)) * haired
        parts = [
            self._part("head", HEAD, heat, haired * self.random.uniform(0.004, 0.012)),
            self._part("neck", HEAD, self.skin - 4 + 4 * self._folds("neck", 0.4)),
            self._part("nose", HEAD, self.skin - self.random.uniform(15, 45)),
        ]
        ear = self._part("ear", HEAD, self.skin - self.random.uniform(15, 40))
        parts += [ear._replace(points=ear.points + float32([side, 0, 0])[:, None]) for side in (0.079, -0.079)]
        if self.random.random() < 0.3:
            parts.append(self._part("mane", HEAD, hair - 8 + 12 * self._folds("mane", 0.15)))
        return parts

    def trunk(self) -> list[Part]:
        x, y, z = surface("torso").points
        front = z > 0
        folds = self._folds("torso", self.random.uniform(0.25, 0.6))
        # Cloth lies on the shoulders and the chest, and hangs free below.
        cloth = self.top + 14 * folds + 24 * _spot(x, y - 0.39, 0.3, 0.13) - 14 * _spot(x, y, 0.3, 0.11)
        cloth += 22 * _spot(abs(x) - 0.16, y - 0.28, 0.03, 0.09) + self._seams(y)
        cloth += np.where(front, self.random.choice([-22, 0, 26]) * _spot(x, 0, 0.009, 1), -10 * _spot(x, 0, 0.03, 1))
        clothed = y < 0.478 - front * self.random.uniform(0.02, 0.08) * _spot(x, 0, 0.05, 1)
        torso = self._part("torso", TORSO, np.where(clothed, cloth, self.skin - 4), clothed * self._slack(folds))
        seat = np.where(surface("hips").points[1] > 0.06, self.top - 12, self.trousers) + 9 * self._folds("hips", 1)
        return [torso, self._part("hips", PELVIS, seat, 0.003)]

    def limbs(self, side: int) -> list[Part]:
        parts = []
        for name, bone, start in (("arm", ARM, 0), ("forearm", FOREARM, 0.29)):
            down, folds = start - surface(name).points[1], self._folds(name, 1.5)
            cloth = self.top + 18 - 45 * down + 13 * folds + self._seams(down)
            clothed = down < self.sleeve
            heat = np.where(clothed, cloth, self.skin - 12 - 15 * down + 3 * folds)
            parts.append(self._part(name, bone + side, heat, clothed * self._slack(folds) * 0.8))
        for name, bone, start in (("thigh", THIGH, 0), ("shin", SHIN, 0.42)):
            down, folds = start - surface(name).points[1], self._folds(name, 0.4)
            cloth = self.trousers + 13 * folds + 16 * _spot(down - 0.25, 0, 0.2, 1) - 30 * down**2
            clothed = down < self.leg
            heat = np.where(clothed, cloth, self.skin - 14 - 18 * down + 3 * folds)
            parts.append(self._part(name, bone + side, heat, clothed * (0.003 + 0.022 * down**2 + 0.002 * folds)))
        for name in ("hand", "thumb"):
            _, y, z = surface(name).points
            fingers = np.clip(-0.33 - y, 0, 1) * (250 + 180 * np.cos(z * 300))
            parts.append(self._part(name, FOREARM + side, self.skin - 10 - fingers))
        _, y, z = surface("foot").points
        shoe = self.shoes + 35 * _spot(y, z, 0.04, 0.09) - 40 * (y < -0.064) + 7 * self._folds("foot", 1)
        return [*parts, self._part("foot", FOOT + side, shoe)]

    def _part(self, name: str, bone: int, heat: ArrayLike, thickness: ArrayLike = 0) -> Part:
        points, normals = surface(name)
        points = points + normals * float32(thickness)
        if bone != HEAD:
            points[::2] *= self.girth
        heat = np.broadcast_to(float32(heat), points.shape[1:])
        return Part(bone, points.reshape(3, -1), normals.reshape(3, -1), heat.ravel())

    def _folds(self, name: str, stretch: float) -> Floats32:
        """A piece of the crumpled pattern for a part; its creases run down it if `stretch` is under 1, else across."""
        x, y, z = surface(name).points
        left, top, slant = self.random.uniform((0, 0, -0.7), (256, 256, 0.7)).tolist()
        across = x + 0.7 * z + slant * y * (0.4 + z * 4)
        columns, rows = left + 300 * across, top + 300 * stretch * (y + slant * x)
        return float32(cv2.remap(_crumpled(), columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT))

    def _slack(self, folds: Floats32) -> Floats32:
        return float32(self.padding - 0.002 * folds)

    def _seams(self, along: Floats32) -> Floats32:
        return float32(34 * self.quilted * _spot(along % 0.1 - 0.05, 0, 0.01, 1))


def _spot(x: ArrayLike, y: ArrayLike, width: float, height: float) -> Floats32:
    """1 where x and y are 0, fading smoothly."""
    return float32(np.exp(-np.minimum(np.square(float32(x) / width) + np.square(float32(y) / height), 20)))


@cache
def _crumpled() -> Floats32:
    """(256, 256), with mean 0 and deviation 1: broad patches, crossed by sharp cool creases."""
    white = np.random.default_rng(0).standard_normal((2, 256, 256), np.float32)
    patches, waves = (cv2.GaussianBlur(layer, (0, 0), sigma) for layer, sigma in zip(white, (9, 7), strict=True))
    pattern = patches / patches.std() + 2.2 * np.tanh(1.5 * abs(waves / waves.std()))
    return float32((pattern - pattern.mean()) / pattern.std())
