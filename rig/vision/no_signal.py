"""Recognises what grabbers and converters show when they have lost the signal, or its colour."""

import cv2
import numpy as np

from rig.screen.screen import COLUMNS, ROWS, Colour, Screen
from rig.spectrum.cells import CELL
from rig.vision.geometry import MARGIN, Floats
from rig.vision.planes import Planes, blocks
from rig.wires.boundary import Image

BARS = "colour bars"

_SIZE = (96, 72)
"""Coarse enough to average out noise, and fine enough that one character still shows."""
_FLAT = 12
_DARK = 40
_FEWEST_BARS = 6
_FEWEST_LETTERS = 4
"""A grabber's own lettering may chance on one or two of the ROM's shapes."""
_MOSTLY = 0.75
_FEWEST_MARKS = 16
_UNREAD_IN_GRAPHICS, _UNREAD_IN_WORDS = 0.03, 0.08
"""Unknown pixels for each that stands out. A grabber's lettering falls between the Spectrum's
pixels, and leaves a tenth or more."""
_GREYS = [0, 7, 8, 15]
"""The shades that have no colour: black and white, plain and BRIGHT."""
_FLAT_SHARE = 0.12
_OFF_GREY_SHARE = 0.05
"""Each is a share of the range from black to BRIGHT white."""
_FEWEST_GREY_CELLS = 2


def no_signal(image: Image) -> str | None:
    """`black`, `blue` or `colour bars`, if that is all that the picture shows.

    A Spectrum can fill the picture with black or blue too, so those two prove nothing until
    something that should show has failed to. Bars run through the border, which it cannot do.
    """
    small = cv2.resize(image, _SIZE, interpolation=cv2.INTER_AREA).astype(np.int16)
    inner = small[2:-2, 4:-4]  # Grabbers leave ragged edges.
    if np.ptp(inner, axis=(0, 1)).max() <= _FLAT:
        blue, green, red = inner.mean(axis=(0, 1))
        if max(blue, green, red) < _DARK:
            return "black"
        return "blue" if blue > 2 * max(green, red) else None
    # Some patterns have other things in their bottom third.
    top = inner[: len(inner) * 3 // 5]
    if np.ptp(top, axis=0).max() > 2 * _FLAT:
        return None
    profile = top.mean(axis=0)
    colours = {tuple(column) for column in profile > profile.max() / 2}
    return BARS if len(colours) >= _FEWEST_BARS else None


def could_be_no_signal(screen: Screen) -> bool:
    """Whether a grabber could have made the picture: one colour, with at most a few words on it."""
    text = "".join(screen.text)
    if sum(map(str.isalnum, text.replace(" ", ""))) >= _FEWEST_LETTERS:
        return False
    if screen.border is None:
        return True
    bare, marks, unread = _count_marks(screen)
    is_on_the_grid = marks >= _FEWEST_MARKS and unread <= _UNREAD_IN_GRAPHICS * marks
    return bare >= _MOSTLY * ROWS * COLUMNS and not is_on_the_grid


def shows_grabbers_words(screen: Screen) -> bool:
    """Whether white marks on a bare ground miss the Spectrum's pixels. For noiseless video only."""
    if screen.border not in (Colour.BLACK, Colour.BLUE) or not could_be_no_signal(screen):
        return False
    _, marks, unread = _count_marks(screen)
    white = np.count_nonzero(screen.pixels == Colour.WHITE)
    return bool(white == marks) and unread >= max(_FEWEST_MARKS, _UNREAD_IN_WORDS * marks)


def _count_marks(screen: Screen) -> tuple[int, int, int]:
    """Count the cells that are all the border's colour, other pixels, and unknown ones."""
    ground = screen.pixels == screen.border
    unread = int(np.count_nonzero(screen.pixels < 0))
    bare = ground.reshape(ROWS, CELL, COLUMNS, CELL).all(axis=(1, 3))
    return int(bare.sum()), int(np.count_nonzero(~ground)) - unread, unread


def has_lost_colour(planes: Planes, palette: Floats) -> bool:
    """Whether the picture is all grey, with flat greys in it that only a colour could have been."""
    strength = np.hypot(*palette[:, 1:].T)
    colourless = strength[_GREYS].max() + np.delete(strength, _GREYS).min() / 4
    middles = (slice(MARGIN % CELL + CELL // 2, None, CELL),) * 2
    if np.hypot(planes.red[middles], planes.blue[middles]).max() > colourless:
        return False
    span = np.ptp(palette[:, 0])
    insides = blocks(planes.luma)[:, 1:-1, 1:-1].reshape(ROWS * COLUMNS, -1)
    flat = insides[np.ptp(insides, axis=1) < _FLAT_SHARE * span].mean(axis=1)
    border = np.median(planes.luma[MARGIN:-MARGIN, MARGIN - 9 : MARGIN - 5])
    apart = np.abs(np.append(flat, [border] * _FEWEST_GREY_CELLS)[:, None] - palette[:, 0])
    to_grey, to_colour = apart[:, _GREYS].min(axis=1), np.delete(apart, _GREYS, axis=1).min(axis=1)
    odd = (to_grey > _OFF_GREY_SHARE * span) & (to_colour < to_grey / 2)
    return bool(np.count_nonzero(odd) >= _FEWEST_GREY_CELLS)
