from collections.abc import Iterator
from pathlib import Path

from thermdata.media.reader import Decoded
from thermdata.media.readers import reader_for


def decode(path: Path, every: int) -> Iterator[Decoded]:
    return reader_for(path).decode(every)


def decode_from(path: Path, index: int, timestamp: float | None, every: int = 1) -> Iterator[Decoded]:
    return reader_for(path).decode_from(index, timestamp, every)
