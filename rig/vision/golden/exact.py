"""Golden screens on a bench whose every pixel is known, so that one frame decides.

Its screens must come from `screen_of_picture`.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from rig.screen.bitmap import COLOURS, Bitmap, ExactPicture
from rig.screen.screen import Screen
from rig.spectrum.cells import CELLS, Flags, Region, by_cell
from rig.spectrum.display import PAPER_AREA
from rig.vision.golden.border import compare_exact_borders, exact_border, without_jitter
from rig.vision.golden.comparing import Comparison, cells_outside
from rig.vision.golden.files import Golden
from rig.vision.golden.pooling import with_flash
from rig.wires.boundary import Image


class ExactComparer:
    """Compares one frame after another with a golden screen."""

    def __init__(self, golden: Golden, ignore: Sequence[Region] = ()) -> None:
        self._golden = golden
        self._given = golden.given & cells_outside(ignore)
        self._latest: Comparison | None = None

    def offer(self, image: Image, screen: Screen) -> Comparison:
        if self._latest is None or self._latest.screen is not screen:
            self._latest = self._compare(screen)
        return self._latest

    def compare(self, frames: Sequence[tuple[Image, Screen]]) -> Comparison:
        return self.offer(*frames[-1])

    def _compare(self, screen: Screen) -> Comparison:
        golden, picture = self._golden, _picture_of(screen.bitmap).shades
        shades = by_cell(picture[PAPER_AREA])
        differing, flashed = self._differing(shades, golden.colours), False
        if golden.flashing.any():
            other = self._differing(shades, golden.flashed)
            if flashed := bool(other.sum() < differing.sum()):
                differing = other
        border = None
        if golden.border is not None:
            border = compare_exact_borders(golden.border, exact_border(picture))
        return Comparison(differing, np.zeros(CELLS, np.bool_), screen, flashed, border=border)

    def _differing(self, shades: NDArray[np.uint8], colours: NDArray[np.uint8]) -> Flags:
        # BRIGHT black is black.
        in_bright = (self._golden.bright == (shades < COLOURS)) & (colours > 0)
        return np.asarray(((shades % COLOURS != colours) | in_bright) & self._given)


def exact_golden(frames: Sequence[tuple[Bitmap, float]]) -> Golden:
    """The screen of the first frame. Each comes with its time.

    One frame is enough if its FLASH is known. Later ones show the cells that the program flashes
    by itself, and the ends of bands that waver.
    """
    shades, flashed = _picture_of(frames[0][0])
    other = shades if flashed is None else flashed
    golden = Golden.of_phases(shades[PAPER_AREA], other[PAPER_AREA])
    pictures = [_picture_of(bitmap) for bitmap in dict.fromkeys(bitmap for bitmap, _ in frames)]
    border = without_jitter([exact_border(each.shades) for each in pictures])
    return with_flash(replace(golden, border=border), frames)


def _picture_of(bitmap: Bitmap) -> ExactPicture:
    assert bitmap.exact is not None
    return bitmap.exact
