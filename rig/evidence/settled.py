"""A settled screen: all that each pixel may have been over a stretch of time, and its file.

A pixel that moves or is unclear may have been several shades. So two settled screens differ only
where they have no shade in common, which noise and the moment of looking cannot cause. A screen
that flashes has two phases, and either may have come first.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.errors import UsageError
from rig.screen.bitmap import COLOURS, Bitmap
from rig.screen.screen import Colour, Screen
from rig.spectrum.cells import CELL, HEIGHT, WIDTH, Flags, by_cell, by_line, cells_with
from rig.userfiles import read_bytes
from rig.vision.drawing import paper_rgb
from rig.wires.boundary import Image

ANY_SHADE = 0xFFFF
_RULED_OUT = 14
"""The lead, as in a Bitmap, by which a frame rules a shade out."""
_BOTH_LEVELS = 1 | 1 << COLOURS
_PAPER = np.s_[..., 1:-1, 1:-1]
_SHAPE = (HEIGHT + 2, WIDTH + 2)
_MOST_BYTES = 1 << 20


@dataclass(frozen=True, eq=False)
class SettledScreen:
    """The shades that each pixel of the paper, and the border, may have had."""

    shades: NDArray[np.uint16]
    """For each of its one or two phases, the paper's pixels and a rim of border round them.

    Each has a bit for each of the 16 shades.
    """

    @classmethod
    def of(cls, screen: Screen) -> Self:
        border = ANY_SHADE if screen.border is None else 1 << screen.border
        return cls(np.pad(_possible(screen.bitmap), 1, constant_values=border)[None])

    @classmethod
    def read(cls, path: Path) -> Self:
        data = np.frombuffer(read_bytes(path, _MOST_BYTES), np.uint8)
        image = cv2.imdecode(data, cv2.IMREAD_UNCHANGED) if data.size else None
        shapes = (_SHAPE, (2 * _SHAPE[0], _SHAPE[1]))
        if image is None or image.shape not in shapes or image.dtype != np.uint16:
            raise UsageError(f"{path} is damaged: it is not a settled screen.")
        return cls(np.asarray(image, np.uint16).reshape(-1, *_SHAPE))

    def png(self) -> bytes:
        return cv2.imencode(".png", np.vstack(list(self.shades)))[1].tobytes()

    def __or__(self, other: "SettledScreen") -> "SettledScreen":
        """What may have been in either."""
        return SettledScreen(self.shades | self._in_phase(other))

    def flashing(
        self, pixels: Flags, one: "SettledScreen", other: "SettledScreen"
    ) -> "SettledScreen":
        """The same, but that some of the paper's pixels take turns between two screens."""
        phases = np.concatenate([one.shades, other.shades])
        return SettledScreen(np.where(np.pad(pixels, 1), phases, self.shades))

    def without(self, pixels: Flags) -> "SettledScreen":
        """The same, with any shade allowed in some of the paper's 192 x 256 pixels."""
        return SettledScreen(np.where(np.pad(pixels, 1), np.uint16(ANY_SHADE), self.shades))

    def differing(self, other: "SettledScreen") -> Flags:
        """The paper's pixels that differ."""
        return np.asarray(((self.shades & self._in_phase(other))[_PAPER] == 0).any(axis=0))

    def flashing_cells(self) -> Flags:
        return cells_with((self.shades[0] & self.shades[-1])[_PAPER] == 0)

    def unsure_cells(self) -> Flags:
        """The cells in which a difference could well go unseen."""
        shades, colours = self.shades[_PAPER], _colours(self.shades[_PAPER])
        has_several = (colours & (colours - 1) != 0).any(axis=0)
        is_blurred = by_cell(has_several).sum(axis=0) >= CELL
        is_open = cells_with((shades == ANY_SHADE).any(axis=0))
        return np.asarray(is_open | is_blurred.reshape(is_open.shape))

    @property
    def has_unsure_border(self) -> bool:
        return int(self.shades[0, 0, 0]).bit_count() > 1

    def border_differs(self, other: "SettledScreen") -> bool:
        return not self.shades[0, 0, 0] & other.shades[0, 0, 0]

    def differs_from(self, other: "SettledScreen") -> bool:
        return not (self.shades & self._in_phase(other)).all()

    def picture(self, border_px: int) -> Image:
        """Draw it, with grey where a pixel may have had several colours."""
        colours = _colours(shades := self.shades[0])
        image = np.full((*colours.shape, 3), paper_rgb(None), np.uint8)
        for colour in Colour:
            image[colours == 1 << colour] = paper_rgb(colour, False)[::-1]
            image[shades == 1 << colour + COLOURS] = paper_rgb(colour, True)[::-1]
        return np.pad(image, ((border_px - 1,) * 2, (border_px - 1,) * 2, (0, 0)), "edge")

    def _in_phase(self, other: "SettledScreen") -> NDArray[np.uint16]:
        """The other's shades, with its phases in the order in which they are most like these."""
        if len(other.shades) == 1:
            return other.shades
        orders = (other.shades, other.shades[::-1])
        return max(orders, key=lambda shades: int(np.count_nonzero(self.shades & shades)))


@dataclass(frozen=True, eq=False)
class Trace:
    """The colours that a moving picture took over a stretch of time. It is kept as a .png too."""

    shown: NDArray[np.uint16]
    """For each pixel, a bit for each colour that it certainly had in the middle of the stretch."""
    possible: NDArray[np.uint16]
    """A bit for each colour that it may have had at any time in the stretch."""

    @classmethod
    def of(cls, middle: Iterable[SettledScreen], whole: Iterable[SettledScreen]) -> Self:
        shown, possible = np.zeros(_SHAPE, np.uint16), np.zeros(_SHAPE, np.uint16)
        for colours in (_colours(phase) for screen in middle for phase in screen.shades):
            shown |= colours * (colours & (colours - 1) == 0)
        for screen in whole:
            possible |= np.bitwise_or.reduce(_colours(screen.shades))
        return cls(shown, possible)

    @classmethod
    def read(cls, path: Path) -> Self:
        layers = SettledScreen.read(path).shades
        if len(layers) != 2:
            raise UsageError(f"{path} is damaged: it is not the trace of a moving picture.")
        return cls(*layers)

    def png(self) -> bytes:
        return SettledScreen(np.stack([self.shown, self.possible])).png()

    def without(self, pixels: Flags) -> "Trace":
        """The same, with nothing known of some of the paper's pixels."""
        unknown = np.pad(pixels, 1)
        return Trace(self.shown * ~unknown, np.where(unknown, np.uint16(0xFF), self.possible))

    def unlike(self, other: "Trace") -> tuple[Flags, bool]:
        """Where either had a colour that the other never had: in cells, and in the border."""
        pixels = ((self.shown & ~other.possible) | (other.shown & ~self.possible)) != 0
        return cells_with(pixels[_PAPER]), bool(pixels[0, 0])


def _colours(shades: NDArray[np.uint16]) -> NDArray[np.uint16]:
    """A bit for each of the eight colours, BRIGHT or not."""
    return np.asarray((shades | shades >> COLOURS) & 0xFF, np.uint16)


@lru_cache(maxsize=2)  # Digital video gives one Bitmap for as long as the screen stands still.
def _possible(bitmap: Bitmap) -> NDArray[np.uint16]:
    allowed = bitmap.pixel_costs() < _RULED_OUT
    colours = np.packbits(allowed, axis=0, bitorder="little")[0].astype(np.uint16)
    plain, bright = (bitmap.pixel_bright_costs() < _RULED_OUT).astype(np.uint16)
    # Black is the same at either level.
    return by_line(colours * (plain | bright << COLOURS) | (colours & 1) * np.uint16(_BOTH_LEVELS))
