"""Fingerprints on their way from a decoder to the store, kept on disk so that memory stays flat."""

from collections.abc import Iterator
from contextlib import ExitStack
from math import ceil
from tempfile import SpooledTemporaryFile

import numpy as np
from numpy.typing import NDArray

from thermdata.media.fingerprints import RECORD, Floats, fingerprints

PART = 1024
"""The most frames that are stored, and compared, at a time."""


class Spool(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self._file = self.enter_context(SpooledTemporaryFile(PART * RECORD.itemsize))  # noqa: SIM115
        self._waiting: list[tuple[int, float, Floats]] = []
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def add(self, index: int, timestamp: float | None, cells: Floats) -> None:
        self._waiting.append((index, timestamp or 0, cells))
        self._count += 1
        if len(self._waiting) == PART:
            self._write()

    def parts(self) -> Iterator[tuple[int, NDArray[np.void]]]:
        """Yield each part's first row and its records. They are of equal length, so that none is too short to match."""
        self._write()
        self._file.seek(0)
        length = ceil(self._count / (ceil(self._count / PART) or 1)) or 1
        for first in range(0, self._count, length):
            yield first, np.frombuffer(self._file.read(length * RECORD.itemsize), RECORD).copy()

    def _write(self) -> None:
        if self._waiting:
            records = np.zeros(len(self._waiting), RECORD)
            records["index"], records["time"], cells = zip(*self._waiting, strict=True)
            records["cells"] = fingerprints(np.array(cells))
            self._file.write(records.tobytes())
            self._waiting.clear()
