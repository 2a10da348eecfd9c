"""Works out a palette from the colours in one picture, where there is no calibration.

Which colour a cell has shows in its hue. BRIGHT shows only in its level, and one grabber's plain
white is another's BRIGHT. So each BRIGHT shade is left equal to its plain one, which makes the
reader call it unknown, unless the picture itself tells them apart.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rig.spectrum.screen import Colour
from rig.vision.geometry import Floats
from rig.vision.hues import DIMMEST_WHITE, name_hues
from rig.vision.planes import LIT, Flags, nominal_palette, to_bgr
from rig.vision.shapes import UNREAD

_USUAL_BLACK = 12.0
_USUAL_PLAIN = 0.8
"""Of the BRIGHT level."""
_PURE = 5
_CLIPPED = 205
"""With plain white above this, BRIGHT may be off the top of even a limited range."""
_EVEN_BORDER = 0.06
_LEAST_GAP = 5


class Swatches(NamedTuple):
    """The colours that a picture shows, in the terms of Planes."""

    papers: Floats
    """Cells x 3."""
    blank: Flags
    """Which of those cells hold no ink to confuse the measurement."""
    border: Floats
    """Some places round the border x 3."""
    lightest_ink: float
    noise: float


class OwnPalette(NamedTuple):
    palette: Floats
    luma_tolerance: float
    chroma_tolerance: float
    contrast_tolerance: float


def own_palette(swatches: Swatches) -> OwnPalette:
    colours = np.concatenate([swatches.papers, swatches.border])
    bgr = to_bgr(colours)
    white = max(
        DIMMEST_WHITE, float(np.percentile(bgr.max(axis=1), 97)), 0.7 * swatches.lightest_ink
    )
    hues = name_hues(bgr, white)
    on_border = np.arange(len(colours)) >= len(swatches.papers)
    flat = np.concatenate([swatches.blank, on_border[on_border]])
    if swatches.noise < 0.5 and (digital := _digital(bgr[flat], hues[flat], on_border[flat])):
        return digital

    dark, lit = colours[hues == Colour.BLACK, 0], bgr[hues > Colour.BLACK].max(axis=1)
    black = float(np.median(dark)) if len(dark) else _USUAL_BLACK
    level = float(np.median(lit)) if len(lit) else max(swatches.lightest_ink, DIMMEST_WHITE)
    palette = nominal_palette(black, level, level)
    full = level - black
    even = _is_even(swatches.border, hues[on_border], full)
    for colour in np.unique(hues[hues != UNREAD]):
        own = hues == colour
        palette[[colour, colour + 8]] = np.median(colours[own], axis=0)
        if even and colour > Colour.BLUE:
            shades = _two_shades(colours[own & flat], on_border[own & flat], black)
            if shades is not None:
                palette[[colour, colour + 8]] = shades

    named = flat & (hues != UNREAD)
    strays = np.abs(colours[named] - palette.reshape(2, 8, 3)[:, hues[named]]).min(axis=0)
    worst = np.percentile(strays, 98, axis=0) if named.any() else np.zeros(3)
    return OwnPalette(
        palette, max(0.02 * full, worst[0] / 3), max(0.06 * full, *worst[1:] / 3), 0.22
    )


def _digital(bgr: Floats, hues: NDArray[np.intp], on_border: Flags) -> OwnPalette | None:
    """With no noise and pure colours, black's level gives the range, and BRIGHT is its top."""
    if (hues == UNREAD).mean() > 0.02:
        return None
    lit = LIT[hues] & (hues != UNREAD)[:, None]
    off = bgr[~LIT[hues]]
    if not len(off) or not lit.any() or np.ptp(np.percentile(off, (5, 95))) > _PURE:
        return None
    black = float(np.median(off))
    top = 255 - 1.25 * max(black, 0)  # Limited range is 16-235, and limited twice it is 30-218.
    shares = (bgr - black) / (top - black)
    bright, plain = lit & (np.abs(shares - 1) < 0.03), lit & (shares > 0.6) & (shares < 0.9)
    if (bright | plain)[lit].mean() < 0.98 or bright[on_border].any():
        return None
    level = float(np.median(bgr[plain])) if plain.any() else black + _USUAL_PLAIN * (top - black)
    if plain.any() and np.ptp(np.percentile(bgr[plain], (5, 95))) > _PURE:
        return None
    return OwnPalette(nominal_palette(black, level, top), 0.02 * top, 0.02 * top, 0.04)


def _is_even(border: Floats, hues: NDArray[np.intp], full: float) -> bool:
    """In a photograph, two levels of one colour may be nothing but the light."""
    commonest = border[hues == np.bincount(hues - UNREAD).argmax() + UNREAD]
    return bool(np.ptp(np.percentile(to_bgr(commonest).max(axis=1), (5, 95))) < _EVEN_BORDER * full)


def _two_shades(colours: Floats, on_border: Flags, black: float) -> Floats | None:
    """One colour's plain and BRIGHT shades, if its levels show which is which."""
    if len(colours) < 2:
        return None
    levels = np.sort(colours[:, 0])
    gap = np.diff(levels).argmax()
    upper = colours[:, 0] > levels[gap]
    parted = levels[gap + 1] - levels[gap] > max(_LEAST_GAP, 0.08 * (levels[gap] - black))
    if parted and not upper[on_border].any():
        plain, bright = np.median(colours[~upper], axis=0), np.median(colours[upper], axis=0)
    elif on_border.any() and not parted:
        # The border is never BRIGHT.
        plain = np.median(colours[on_border], axis=0)
        bright = plain + np.array([0.25 * (plain[0] - black), 0, 0])
    else:
        return None
    believable = to_bgr(plain).max() < _CLIPPED and bright[0] - black < 1.6 * (plain[0] - black)
    return np.array([plain, bright]) if believable else None
