"""Works out a palette from the colours in one picture, where there is no calibration.

Which colour a cell has shows in its hue. BRIGHT shows only in its level, and one grabber's plain
white is another's BRIGHT. So each colour gets the darkest and the lightest shade that it has in the
picture, and they are taken for plain and BRIGHT only if the picture itself proves it.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rig.screen.bitmap import UNREAD
from rig.screen.screen import Colour
from rig.spectrum.cells import Flags
from rig.vision.geometry import Floats
from rig.vision.planes import LIT, nominal_palette, to_bgr
from rig.vision.response import PapersSeen, Response
from rig.vision.uncalibrated.hues import DIMMEST_WHITE, name_hues

_USUAL_BLACK = 12.0
_USUAL_PLAIN = 0.8
"""The usual plain level, as a share of the BRIGHT one."""
_FULL_COLOUR, _GREY = 0.36, 0.7
"""The weakest of red, green and blue, as a share of the strongest."""
_PURE = 5
_CLIPPED = 205
"""With plain white above this, BRIGHT may be off the top of even a limited range."""
_MOST_STAIN = 0.28
"""How far ink may shift a paper's colour, as a share of the range. Colours are 0.5 apart."""
_SHADE_DEVIATION = 0.2
_MOST_BRIGHT = 1.6
"""The highest BRIGHT level, as a multiple of the plain one."""
_LIKE_THE_BORDER = 0.9
_LEAST_GAP = 5
_BLANK_GAP, _INKED_GAP = 0.08, 0.2
"""The least share by which BRIGHT must be lighter. Ink makes a paper's level harder to measure."""


class Swatches(NamedTuple):
    """The colours that a picture shows: its cells' papers, and some places round its border."""

    colours: Floats
    """Swatches x 3, in the terms of Planes."""
    places: Floats
    """Swatches x 2, on the paper."""
    on_border: Flags
    flat: Flags
    """The swatches that hold no ink to confuse the measurement."""
    understood: Flags
    """The swatches that are flat, or hold a character that could be read."""
    lightest_ink: float
    noise: float

    def hues(self) -> NDArray[np.intp]:
        bgr = to_bgr(self.colours)
        lightest = float(np.percentile(bgr.max(axis=1), 97))
        return name_hues(bgr, max(DIMMEST_WHITE, lightest, 0.7 * self.lightest_ink))


class PaletteEstimate(NamedTuple):
    palette: Floats
    luma_tolerance: float
    chroma_tolerance: float
    contrast_tolerance: float
    papers_seen: PapersSeen | None

    def laid_over(self, response: Response) -> Response:
        return replace(
            response,
            palette=self.palette,
            luma_tolerance=self.luma_tolerance,
            chroma_tolerance=self.chroma_tolerance,
            contrast_tolerance=self.contrast_tolerance,
            papers_seen=self.papers_seen,
        )


def estimate_palette(swatches: Swatches, evenly_lit: bool) -> PaletteEstimate:
    """Estimate the 16 shades. Unless it is `evenly_lit`, two levels may be only the light."""
    colours, flat, on_border = swatches.colours, swatches.flat, swatches.on_border
    bgr, hues = to_bgr(colours), swatches.hues()
    if swatches.noise < 0.5 and (digital := _digital(bgr[flat], hues[flat], on_border[flat])):
        return digital

    dark, lit = colours[hues == Colour.BLACK, 0], bgr[hues > Colour.BLACK].max(axis=1)
    black = float(np.median(dark)) if len(dark) else _USUAL_BLACK
    level = float(np.median(lit)) if len(lit) else max(swatches.lightest_ink, DIMMEST_WHITE)
    palette = nominal_palette(black, level, min(level / _USUAL_PLAIN, 255))
    ceiling = float(bgr[flat].max())
    if not evenly_lit and (pale := _pale(swatches, hues)).any():
        palette.reshape(2, 8, 3)[:, 1:] = _extremes(colours[pale])[:, None]
        hues[hues != Colour.BLACK] = UNREAD
    hues[_stained(swatches, hues, level - black)] = UNREAD
    told = set()
    for colour in map(Colour, np.unique(hues[hues != UNREAD])):
        own = hues == colour
        if (own & swatches.understood).any():
            own &= swatches.understood
        if (own & flat).any():
            blanks = colours[own & flat]
            # Ink stains the paper round it, so such a cell has a say only if no blank one is near.
            gaps = np.abs(colours[:, None, 0] - blanks[:, 0]).min(axis=1)
            own &= flat | (gaps > _LEAST_GAP + _INKED_GAP * (colours[:, 0] - black))
            if colour != Colour.BLACK:
                own &= _shades_of(blanks[blanks[:, 0].argsort()[len(blanks) // 2]], colours, black)
        shades = None
        if evenly_lit and colour > Colour.BLUE:
            shades = _plain_and_bright(swatches, own, black, ceiling)
        if shades is not None:
            told.add(colour)
        palette[[colour, colour + 8]] = _extremes(colours[own]) if shades is None else shades

    named, full = flat & (hues != UNREAD), level - black
    deviations = np.abs(colours[named] - palette.reshape(2, 8, 3)[:, hues[named]]).min(axis=0)
    luma, *chroma = np.percentile(deviations, 98, axis=0) / 3 if named.any() else np.zeros(3)
    seen = PapersSeen(frozenset(map(Colour, hues[hues != UNREAD])), frozenset(told))
    return PaletteEstimate(palette, max(0.018 * full, luma), max(0.06 * full, *chroma), 0.22, seen)


def exact_palette(bgr: NDArray[np.uint8], on_border: Flags) -> PaletteEstimate | None:
    """The palette of an emulator's picture, from all the colours in it, if they are pure ones."""
    colours = bgr.astype(float)
    return _digital(colours, name_hues(colours, max(colours.max(), DIMMEST_WHITE)), on_border)


def _pale(swatches: Swatches, hues: NDArray[np.intp]) -> Flags:
    """The lit swatches, if most are neither grey nor a full colour. Otherwise none.

    That may be white under a cast or a colour washed out, so then no colour can be named.
    """
    lit: Flags = swatches.understood & (hues != Colour.BLACK)
    bgr = to_bgr(swatches.colours[lit])
    least = bgr.min(axis=1) / np.maximum(bgr.max(axis=1), 1)
    pale = (least > _FULL_COLOUR) & (least < _GREY)
    return lit if 2 * pale.sum() > lit.sum() else np.zeros_like(lit)


def _stained(swatches: Swatches, hues: NDArray[np.intp], full: float) -> Flags:
    """The swatches that are most likely a commoner colour, which ink has given another hue."""
    stained = np.zeros(len(hues), np.bool_)
    blank_hues = np.where(swatches.flat, hues, UNREAD)
    for colour in np.unique(blank_hues[blank_hues != UNREAD]):
        blank = blank_hues == colour
        gaps = np.linalg.norm(swatches.colours[:, None] - swatches.colours[blank], axis=2)
        rarer = np.bincount(blank_hues - UNREAD, minlength=9)[hues - UNREAD] < blank.sum()
        stained |= rarer & (np.median(gaps, axis=1) < _MOST_STAIN * full)
    return stained


def _shades_of(usual: Floats, colours: Floats, black: float) -> Flags:
    """The colours that have the hue of the `usual` one, and are no further from it than BRIGHT."""
    seen, own = to_bgr(colours) - black, to_bgr(usual) - black
    gain = seen @ own / (own @ own + 1e-6)
    astray = np.linalg.norm(seen - gain[:, None] * own, axis=1)
    gains = np.array([gain, (colours[:, 0] - black + 1e-3) / (usual[0] - black + 1e-3)])
    near = ((gains < _MOST_BRIGHT) & (gains > 1 / _MOST_BRIGHT)).all(axis=0)
    shades: Flags = near & (astray <= _SHADE_DEVIATION * np.linalg.norm(own))
    return shades


def _digital(bgr: Floats, hues: NDArray[np.intp], on_border: Flags) -> PaletteEstimate | None:
    """The palette of noiseless, pure colours: black gives the range, and BRIGHT is its top."""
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
    palette = nominal_palette(black, level, top)
    return PaletteEstimate(palette, 0.02 * top, 0.02 * top, 0.04, None)


def _extremes(colours: Floats) -> Floats:
    """The darker and the lighter of the two shades that best stand for them all."""
    luma = colours[:, 0]
    shades = colours[[luma.argmin(), luma.argmax()]]
    for _ in range(3):
        middle = shades[:, 0].mean()
        shades = np.array([np.median(colours[s], axis=0) for s in (luma <= middle, luma >= middle)])
    return shades


def _plain_and_bright(
    swatches: Swatches, own: Flags, black: float, ceiling: float
) -> Floats | None:
    """One colour's two shades, if its levels show which is which. The border is never BRIGHT."""
    colours, border = swatches.colours, own & swatches.on_border
    # The border is plain too, so a paper behind ink that is much darker than it is only stained.
    dimmest = _LIKE_THE_BORDER * np.median(to_bgr(colours[swatches.on_border]).max(axis=1))
    unstained = own & (swatches.flat | (to_bgr(colours).max(axis=1) >= dimmest))
    for chosen, least_gap in ((own & swatches.flat, _BLANK_GAP), (unstained, _INKED_GAP)):
        levels = np.sort(colours[chosen, 0])
        if len(levels) < 2:
            continue
        below = levels[np.diff(levels).argmax()]
        if np.diff(levels).max() > max(_LEAST_GAP, least_gap * (below - black)):
            upper = chosen & (colours[:, 0] > below)
            plain, bright = (np.median(colours[s], axis=0) for s in (chosen & ~upper, upper))
            near = bright[0] - black < _MOST_BRIGHT * (plain[0] - black)
            likely = near and to_bgr(plain).max() < _CLIPPED
            return np.array([plain, bright]) if likely and not (upper & border).any() else None
    if not border.any():
        return None
    # All like the border, unless the video has no room above that level.
    plain = np.median(colours[border], axis=0)
    if to_bgr(plain).max() > min(_CLIPPED, 0.9 * ceiling):
        return None
    return np.array([plain, plain + np.array([0.25 * (plain[0] - black), 0, 0])])
