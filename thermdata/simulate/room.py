"""The still part of a clip: a room and its furniture, drawn once as heat and depth."""

from collections.abc import Sequence

import cv2
import numpy as np

from thermdata.pose import Floats
from thermdata.simulate.camera import HEIGHT, WIDTH, Camera, Floats32, float32, rotation
from thermdata.simulate.furniture import AGAINST_WALL, IN_FRONT, Block, chair

_COLUMNS = np.arange(WIDTH, dtype=np.float32) + np.float32(0.5)
_ROWS = np.arange(HEIGHT, dtype=np.float32)[:, None] + np.float32(0.5)
_CEILING = 2.9
_FACES = [np.roll([(0, 0, 0), (0, 0, 1), (0, 1, 1), (0, 1, 0)], axis, axis=1) for axis in range(3)]
"""The corners of a unit cube's face across each axis."""


class Room:
    def __init__(
        self, random: np.random.Generator, camera: Camera, depth: float, chairs: Sequence[tuple[Floats, float]]
    ) -> None:
        """A room whose floor is clear for `depth` metres, but for `chairs`, each a spot and a heading."""
        self._camera, self._unproject = camera, np.linalg.inv(camera.matrix)
        self._ambient = random.uniform(42, 72)
        heading = random.uniform(-18, 18)
        turn, back = rotation([0, 0, heading]), depth + 1.2 + abs(heading) / 25
        left, right = -random.uniform(3.3, 4.2), random.uniform(3.3, 4.2)
        middle = np.array([0, 0, -back])

        up = np.array([0.0, 1, 0])
        floor = self._nearness(up, np.zeros(3))
        self.nearness: Floats32 = floor.copy()
        """(512, 640): 1 / depth, which is linear across a flat surface."""
        self.heat: Floats32 = float32(self._ambient - 16 + 30 * floor)
        """(512, 640)."""
        walls = [(turn[:, 2], middle), (-up, _CEILING * up)]
        walls += [(turn[:, 0], middle + x * turn[:, 0]) for x in (left, right)]
        for normal, point in walls:
            nearness = self._nearness(normal, point)
            np.copyto(
                self.heat, self._ambient + random.uniform(-3, 9) - (_ROWS - 150) / 25, where=nearness > self.nearness
            )
            np.maximum(self.nearness, nearness, out=self.nearness)

        self._put([((left, right), (0, 0.09), (0, 0.02), -9)], middle, heading)  # The skirting board.
        x = left + random.uniform(0.6, 1.2)
        for index in random.permutation(len(AGAINST_WALL)):
            if x < right - 0.6:
                self._put(AGAINST_WALL[index](random), middle + x * turn[:, 0], heading)
                x += random.uniform(1.35, 1.8)
        for spot, facing in chairs:
            self._put(chair(random), np.array([spot[0], 0, spot[1]]), facing)
        if random.random() < 0.75:
            # Across from the nearest chair, or whoever sits there would be hidden all the while.
            side = random.choice([-np.sign(chairs[0][0][0])] if chairs else [-1, 1])
            place = np.array([side * random.uniform(0.75, 1), 0, -2.65])
            self._put(IN_FRONT[random.integers(len(IN_FRONT))](random), place, random.uniform(-15, 15))

        self.gloss: Floats32 = float32(self.nearness == floor) * np.float32(random.uniform(0.05, 0.2))
        """(512, 640): how much of a person the floor reflects, and 0 off the floor."""
        self._vary_heat(random)

    def _vary_heat(self, random: np.random.Generator) -> None:
        """Let heat spread into its surroundings, and add random warm and cool patches."""
        small = cv2.resize(self.heat, (WIDTH // 8, HEIGHT // 8), interpolation=cv2.INTER_AREA)
        glow = 0.3 * (cv2.GaussianBlur(float32(small - self._ambient), (0, 0), 2.5))
        for cells, strength in ((4, 4), (14, 1.3), (60, 0.7)):
            patches = float32(random.normal(0, strength, (cells, cells)))
            glow = glow + cv2.resize(patches, small.shape[::-1], interpolation=cv2.INTER_CUBIC)
        self.heat = float32(0.8 * self.heat + cv2.resize(float32(glow + 0.2 * self._ambient), (WIDTH, HEIGHT)))

    def _put(self, blocks: Sequence[Block], origin: Floats, heading: float) -> None:
        """Draw the faces of each block that look at the camera."""
        turn = rotation([0, 0, heading])
        eye = (self._camera.position - origin) @ turn
        for *extent, warmth in blocks:
            spans = np.array(extent)
            for axis, (low, high) in enumerate(spans):
                if low <= eye[axis] <= high:
                    continue
                corners = spans[range(3), _FACES[axis]]
                corners[:, axis] = high if eye[axis] > high else low
                self._fill(corners @ turn.T + origin, turn[:, axis], self._ambient + warmth + (-5, 5, 0)[axis])

    def _fill(self, corners: Floats, normal: Floats, heat: float) -> None:
        projected = self._camera.project(corners)
        pixels = projected[:, :2]
        left, top = np.maximum(pixels.min(axis=0), 0).astype(int)
        right, bottom = np.minimum(pixels.max(axis=0) + 2, (WIDTH, HEIGHT)).astype(int)
        if left >= right or top >= bottom:
            return
        window = np.s_[top:bottom, left:right]
        mask = np.zeros((bottom - top, right - left), np.uint8)
        cv2.fillConvexPoly(mask, ((pixels - (left + 0.5, top + 0.5)) * 16).astype(np.int32), 1, shift=4)
        # The outline's pixels reach past a face that is seen edge on, and mustn't come nearer than its corners.
        nearest = 1 / float(projected[:, 2].min())
        nearness = np.minimum(self._nearness(normal, corners[0], window), nearest)
        shown = mask.view(bool) & (nearness > self.nearness[window])
        np.copyto(self.nearness[window], nearness, where=shown)
        np.copyto(self.heat[window], heat + ((top + bottom) / 2 - _ROWS[top:bottom]) / 22, where=shown)

    def _nearness(self, normal: Floats, point: Floats, window: tuple[slice, slice] = np.s_[:, :]) -> Floats32:
        """1 / depth of the plane through `point`, at each pixel of the window."""
        across, down, offset = (normal @ self._unproject / (normal @ (point - self._camera.position))).tolist()
        return float32(across * _COLUMNS[window[1]] + (down * _ROWS[window[0]] + offset))
