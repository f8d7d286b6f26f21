"""Telling the user what was guessed in reading a recording, and which of its frames came out flat."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from thermdata.media.changes import Pixels, grey, thumbnail
from thermdata.media.palettes import COLOUR, FALSE_COLOURS, MIXED, WHITE_HOT
from thermdata.media.reader import Decoded
from thermdata.media.tone import Tone
from thermdata.support.errors import remedy
from thermdata.support.names import readable
from thermdata.support.words import count, some

_FLAT = 8
"""The greys that a picture spans at least, noise apart, if anything can be seen in it."""


@dataclass
class Report:
    """Pass it to `read_frames` or `read_pictures` for each file of a recording, then read `notes` and `warnings`."""

    names: dict[Path, str] = field(default_factory=dict)
    """What to call a file, if not by its own name."""
    flat: list[str] = field(default_factory=list)
    """The frames that show next to nothing."""
    _remarks: dict[str, dict[str, None]] = field(default_factory=dict)

    def see(self, path: Path, shown: Decoded, tone: Tone, own: Tone) -> None:
        """Take in a frame as it is shown, with its recording's tone and the tone that it got."""
        if shown.remark:
            self.remark(path, shown.remark)
        if (own.low, own.high) != (tone.low, tone.high):
            self.remark(path, "The raw values are on another scale than the rest, and got a window of their own.")
        if own.palette != tone.palette and (own.palette, tone.palette) != (WHITE_HOT, MIXED):
            self.remark(path, f"Taken to be {_described(own.palette)}.")
        if _is_flat(shown.pixels):
            is_filmed = shown.index or shown.timestamp is not None
            self.flat.append(self._name(path) + (f", frame {shown.index}" if is_filmed else ""))

    def remark(self, path: Path, sentence: str) -> None:
        self._remarks.setdefault(sentence, {})[self._name(path)] = None

    def notes(self, recording: str, tone: Tone, change: str | None = None) -> list[str]:
        """Each guess and fallback, once. `change` says how to choose the palette of footage that is in no project."""
        remarks = [f"{some(list(names))}: {sentence}" for sentence, names in self._remarks.items()]
        return [*_palette_notes(recording, tone, change), *remarks]

    def warnings(self, recording: str) -> list[str]:
        if not self.flat:
            return []
        mend = remedy(
            command="`thermdata tone --auto`, or `--window`, draws them again.",
            app="“Work it out again” or another window, in the recording's Tone tab, draws them again.",
        )
        return [
            f"{count(len(self.flat), 'frame')} of {recording} came out flat, with nothing to see: {some(self.flat)}. "
            f"A closed shutter does that, and so does a wrong window. {mend}"
        ]

    def _name(self, path: Path) -> str:
        return self.names.get(path) or readable(path.name)


def _palette_notes(recording: str, tone: Tone, change: str | None) -> list[str]:
    if tone.basis == "overruled":
        return [f"{recording} holds raw values, which were used instead of the palette that you chose."]
    if tone.basis == "stated" and tone.palette != WHITE_HOT:
        return [f"{recording} has no raw values and states the palette {tone.palette}, so it was made white-hot."]
    if tone.basis != "guessed":
        return []
    doubt = "If people are darker than their surroundings" if tone.palette == WHITE_HOT else "If that is wrong"
    if tone.palette in FALSE_COLOURS:
        doubt = "If that is wrong, or the palette was reversed"
    change = change or remedy(command="with `thermdata tone --palette`", app="under “Recorded in” in its Tone tab")
    return [f"{recording} was taken to be {_described(tone.palette)}. {doubt}, change it {change}."]


def _described(palette: str) -> str:
    return {
        WHITE_HOT: "white-hot, though it may be black-hot",
        COLOUR: "ordinary colour, not a thermal palette, and left as it is",
        MIXED: "in the palette mixed, so each picture was judged by itself",
    }.get(palette, f"in the palette {palette}, and made white-hot")


def _is_flat(pixels: Pixels) -> bool:
    sparse = sorted(grey(pixels[::48, ::48]).tobytes())  # It settles most frames at once.
    spread = sparse[-1 - len(sparse) // 20] - sparse[len(sparse) // 20]
    return spread < 3 * _FLAT and bool(np.ptp(thumbnail(pixels)) < _FLAT)
