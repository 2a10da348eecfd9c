"""Reads a Screen's text, paper, ink and BRIGHT from its pixels."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from rig.screen.alphabet import SPACE, alphabet_of_cells
from rig.screen.bitmap import DARK, EXACT, LIGHT, SURE, UNREAD, Bitmap, ExactPicture
from rig.screen.font import PROPORTIONAL, Font
from rig.screen.narrow_text import with_narrow_text
from rig.screen.screen import UNKNOWN, Colour, Screen
from rig.spectrum.cells import (
    CELL,
    CELL_PIXELS,
    CELLS,
    COLUMNS,
    ROWS,
    Flags,
    rows_of,
)
from rig.spectrum.display import PAPER_AREA, Shades, shades_of

# UNREAD is -1, so it picks the last.
_DIGITS = np.array([*"01234567", UNKNOWN], "S1")
_RIM = np.pad(np.zeros((CELL - 2,) * 2, np.bool_), 1, constant_values=True).ravel()
_CLEAR_PAPER = 4
_MARK = SURE + _CLEAR_PAPER
"""By how much a cell's pixels may fall short of being clearly paper: one known pixel's worth."""
_SURE_OF_INK = 14
"""Thin strokes stray further than their chi-squared says, and tests judge a cell by its ink."""
_SURE_OF_SHAPE = 4 * SURE
_MOSTLY = 0.7
_CLEAR_MAJORITY = 0.12
"""How much more than half of a shape one colour must fill, to be plainly the paper."""


def screen_from(bitmap: Bitmap, border: Colour | None, fonts: Sequence[Font] = ()) -> Screen:
    """Read text in the ROM's font and in `fonts`, and name the colours in front and behind."""
    alphabet = alphabet_of_cells(fonts)
    glyph, paper_side = np.full(CELLS, SPACE), np.full(CELLS, DARK)
    busy = np.flatnonzero(bitmap.lightness.max(axis=0) > -SURE)
    lightness = bitmap.lightness.take(busy, axis=1)
    glyph[busy], light_ink = alphabet.match(lightness)
    # A cell with a faint mark is not blank, even if the mark is too faint to read.
    blank = busy[glyph[busy] == SPACE]
    marks = bitmap.lightness.take(blank, axis=1).clip(min=-_CLEAR_PAPER).sum(axis=0)
    glyph[blank[marks + _CLEAR_PAPER * CELL_PIXELS >= _MARK]] = UNREAD
    paper_side[busy] = ~light_ink
    unread = np.flatnonzero(glyph == UNREAD)
    shapes = bitmap.lightness.take(unread, axis=1)
    paper_side[unread] = _side_behind(shapes)

    cells = np.arange(CELLS)
    paper, ink = (bitmap.colours[side, cells] for side in (paper_side, ~paper_side))
    paper[paper_side == UNREAD] = UNREAD
    rivals = (bitmap.colour_costs < _SURE_OF_INK).sum(axis=1, dtype=np.int8)[~paper_side, cells]
    ink[(paper_side == UNREAD) | (glyph == SPACE) | (rivals > 1) | (ink == paper)] = UNREAD
    # A shape that may be only noise has no ink.
    ink[unread[np.minimum(shapes.max(axis=0), -shapes.min(axis=0)) < _SURE_OF_SHAPE]] = UNREAD
    # The cell is flat but fits no colour: perhaps FLASH blended it with its inverse.
    glyph[(glyph == SPACE) & ~bitmap.has_colours] = UNREAD

    glyph[_flukes(glyph, np.abs(bitmap.lightness).min(axis=0) < EXACT)] = UNREAD

    meanings = np.array([*alphabet.meanings, ""], object)[glyph].reshape(-1, COLUMNS).tolist()
    if narrow := [font for font in fonts if PROPORTIONAL < font.width < CELL]:
        meanings = with_narrow_text(meanings, bitmap, narrow)
    colours = (_DIGITS[layer].tobytes().decode() for layer in (paper, ink, bitmap.bright))
    return Screen.of_pixels(bitmap, border, meanings, *map(rows_of, colours), fonts=tuple(fonts))


def in_fonts(screen: Screen, fonts: tuple[Font, ...]) -> Screen:
    """The same screen, with its text read in these fonts as well as the ROM's."""
    return _read_again(screen.bitmap, screen.border, fonts) if fonts else screen


_read_again = lru_cache(maxsize=4)(screen_from)
"""Read a bitmap in more fonts. It is cached, as a wait sees one picture many times."""


def _flukes(glyph: NDArray[np.intp], doubtful: Flags) -> Flags:
    """The characters in `doubtful` cells that are more likely scraps of another font.

    Those are in a row of mostly unknown shapes, and in a word that holds one.
    """
    rows = glyph.reshape(ROWS, COLUMNS)
    unread = rows == UNREAD
    foreign = unread.sum(axis=1) > _MOSTLY * (rows != SPACE).sum(axis=1)
    words = np.cumsum((rows == SPACE) | (np.arange(COLUMNS) == 0))
    spoilt = np.bincount(words, unread.ravel())[words] > 0
    flukes: Flags = foreign.repeat(COLUMNS) & spoilt & doubtful & (glyph != SPACE)
    return flukes


def _side_behind(lightness: NDArray[np.int8]) -> NDArray[np.intp]:
    """For shapes that are no characters: DARK or LIGHT for the paper, or UNREAD for a toss-up.

    Paper is the commoner colour. If neither is much the commoner, it is the one round the rim.
    """
    light = (lightness > 0).view(np.int8)
    whole, rim = (
        part.sum(axis=0, dtype=np.int8) / len(part) - 0.5 for part in (light, light[_RIM])
    )
    leaning = np.where(
        (np.abs(whole) < _CLEAR_MAJORITY) & (whole * np.sign(rim) > -0.05), rim, whole
    )
    return np.select([leaning < -_CLEAR_MAJORITY, leaning > _CLEAR_MAJORITY], [DARK, LIGHT], UNREAD)


def screen_of_picture(shades: Shades, flashed: Shades | None = None) -> Screen:
    """The Screen of a whole picture whose every shade is known, as an emulator's are.

    `flashed` is the same picture in FLASH's other phase, if that is known too.
    """
    bitmap = replace(Bitmap.of_shades(shades[PAPER_AREA]), exact=ExactPicture(shades, flashed))
    in_other_colour = shades != shades[0, 0]
    in_other_colour[PAPER_AREA] = False
    return screen_from(bitmap, None if in_other_colour.any() else Colour(shades[0, 0]))


def screen_of(display: bytes, border: Colour | None, flash_swapped: bool = False) -> Screen:
    """What a flawless reader would make of the picture of a display file."""
    return screen_from(Bitmap.of_shades(shades_of(display, flash_swapped)), border)
