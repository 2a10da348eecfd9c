"""Draws a Screen's pixels for a person to see."""

import numpy as np

from rig.screen.bitmap import COLOURS, SURE, UNREAD
from rig.screen.screen import Colour, Screen
from rig.spectrum.cells import CELL_PIXELS, by_line
from rig.vision.display_colours import paper_rgb
from rig.wires.boundary import Image

_UNNAMED_DARK, _UNNAMED_LIGHT = (64, 64, 64), (144, 144, 144)
_UNNAMED = [2 * COLOURS, 2 * COLOURS + 1]
_BGR = np.array(
    [
        *(paper_rgb(colour, bright)[::-1] for bright in (False, True) for colour in Colour),
        _UNNAMED_DARK,
        _UNNAMED_LIGHT,
        paper_rgb(None),
    ],
    np.uint8,
)


def draw_screen(screen: Screen, border_px: int = 0) -> Image:
    """One pixel for each. Unknown is grey, but a shape shows even where its colours are unknown."""
    bitmap = screen.bitmap
    bright = by_line(np.tile(bitmap.bright == 1, (CELL_PIXELS, 1)))
    lightness = by_line(bitmap.lightness)
    shades = bitmap.pixels + np.int8(COLOURS) * bright
    if (unknown := bitmap.pixels == UNREAD).any():
        sides = lightness[unknown]
        shades[unknown] = np.select([sides <= -SURE, sides >= SURE], _UNNAMED, UNREAD)
    border = UNREAD if screen.border is None else screen.border
    picture: Image = _BGR.take(np.pad(shades, border_px, constant_values=border), axis=0)
    return picture
