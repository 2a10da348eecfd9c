"""Finds the cells in which a Screen is not as a Canvas has it.

One frame is all that there is to go by, so only what is beyond doubt counts.
"""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from rig.boardgames import proof
from rig.boardgames.rendering import ANY, Canvas
from rig.screen.bitmap import DARK, LIGHT, SURE, UNSEEN, Bitmap
from rig.screen.font import CHARACTERS, glyphs
from rig.screen.screen import UNKNOWN, Screen
from rig.spectrum.cells import CELLS, Flags

_ALL = np.arange(CELLS)


class Mismatch(IntEnum):
    NONE = 0
    SHAPE = 1
    COLOURS = 2
    SWAPPED = 3
    """Ink and paper have changed places, as they do in a cell that has FLASH."""


def mismatches(canvas: Canvas, screen: Screen) -> NDArray[np.intp]:
    """A Mismatch for each cell."""
    if screen.bitmap is UNSEEN:
        return _in_layers(canvas, screen)
    bitmap = proof.proof_in(screen.bitmap)
    against = np.where(canvas.shape, -bitmap.lightness, bitmap.lightness)
    if_light_ink, if_dark_ink = (each.clip(min=0).sum(axis=0) for each in (against, -against))
    same_shape = np.minimum(if_light_ink, if_dark_ink) < proof.SHAPE
    behind = np.where(if_light_ink <= if_dark_ink, DARK, LIGHT)
    inked = canvas.shape.any(axis=0)
    wrong = _ruled_out(bitmap, behind, canvas.paper)
    wrong |= inked & _ruled_out(bitmap, 1 - behind, canvas.ink)
    # Of a shape that is not the one expected, which colour is the paper is anyone's guess.
    wrong &= same_shape | ~inked
    # Where any shape will do, the paper need not be the commoner colour.
    wrong &= same_shape | (canvas.shaped_by != ANY) | _ruled_out(bitmap, 1 - behind, canvas.paper)
    swapped = wrong & same_shape & (canvas.ink != ANY) & _could_be(bitmap, behind, canvas.ink)
    swapped &= ~inked | _could_be(bitmap, 1 - behind, canvas.paper)
    wrong &= ~(swapped & (canvas.flash == 1))
    unlit = (canvas.bright != ANY) & (bitmap.bright_costs[canvas.bright, _ALL] >= proof.BRIGHT)
    return np.select(
        [wrong & swapped, wrong, ~same_shape & (canvas.shaped_by != ANY), unlit],
        [Mismatch.SWAPPED, Mismatch.COLOURS, Mismatch.SHAPE, Mismatch.COLOURS],
    )


def _ruled_out(bitmap: Bitmap, side: NDArray[np.intp], colour: NDArray[np.int16]) -> Flags:
    ruled_out: Flags = (colour != ANY) & (bitmap.colour_costs[side, colour, _ALL] >= proof.COLOUR)
    return ruled_out


def _could_be(bitmap: Bitmap, side: NDArray[np.intp], colour: NDArray[np.int16]) -> Flags:
    possible: Flags = bitmap.colour_costs[side, colour, _ALL] < SURE
    return possible


def _in_layers(canvas: Canvas, screen: Screen) -> NDArray[np.intp]:
    """For a recording that has no pixels: go by the cells that were read as characters."""
    glyph = np.array([CHARACTERS.find(character) for character in "".join(screen.text)])
    read = glyph >= 0
    reshaped = (canvas.shape != glyphs()[glyph].reshape(CELLS, -1).T).any(axis=0)
    wrong = np.zeros(CELLS, np.bool_)
    for layer, right in ((screen.paper, canvas.paper), (screen.bright, canvas.bright)):
        seen = np.array([ANY if each == UNKNOWN else int(each) for each in "".join(layer)])
        wrong |= (seen != ANY) & (right != ANY) & (seen != right)
    return np.select(
        [read & reshaped & (canvas.shaped_by != ANY), read & wrong & (canvas.flash != 1)],
        [Mismatch.SHAPE, Mismatch.COLOURS],
    )
