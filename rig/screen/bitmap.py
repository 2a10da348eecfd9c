"""The pixels of a screen, with how sure each is.

A cell has a dark and a light colour, and each of its pixels is one of the two. Video shows which
of the two a pixel is more clearly than it shows what they are, so those are kept apart.

Sureness is a difference of chi-squared between two readings: twice the logarithm of the odds.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rig.spectrum.cells import CELL_PIXELS, CELLS, by_cell, by_line

UNREAD = -1
"""In an array, a value that is unknown."""
SURE = 10
"""The lead by which a reading counts as known: odds of about 150 to 1."""
CERTAIN = 127
SPECKS = 2
"""Noisy video may give so many wrong pixels in a cell."""
DARK, LIGHT = 0, 1
COLOURS = 8


@dataclass(frozen=True, eq=False)
class Bitmap:
    """The odds on each pixel and on each cell's colours, before any decision is made."""

    lightness: NDArray[np.int8]
    """By cell: how sure it is that a pixel has its cell's light colour, or if negative the dark.

    A cell of one colour is all dark.
    """
    colour_costs: NDArray[np.int8]
    """DARK and LIGHT x 8 colours x cells: how sure it is that it is not that colour."""
    bright_costs: NDArray[np.int8]
    """Plain and BRIGHT x cells: how sure it is that the cell does not have that brightness."""

    @classmethod
    def of_shades(cls, shades: NDArray[np.uint8]) -> "Bitmap":
        """Make a Bitmap from 192 x 256 shades that are certain, with two colours in each cell."""
        cells = by_cell(shades)
        colours = cells % COLOURS
        pair = np.array([colours.min(axis=0), colours.max(axis=0)])
        others = pair[:, None] != np.arange(COLOURS)[:, None]
        others[LIGHT] &= pair[DARK] != pair[LIGHT]
        bright = cells.max(axis=0) >= COLOURS
        # BRIGHT black is black.
        unlike = np.array([bright, ~bright]) & (pair[LIGHT] > 0)
        certain = np.int8(CERTAIN)
        lightness = np.where(colours > pair[DARK], certain, -certain)
        return cls(lightness, others * certain, unlike * certain)

    @cached_property
    def colours(self) -> NDArray[np.int8]:
        """DARK and LIGHT x cells: each colour, or UNREAD."""
        return np.array([_only_choice(costs) for costs in self.colour_costs])

    @cached_property
    def bright(self) -> NDArray[np.int8]:
        """For each cell 0, 1 or UNREAD."""
        return _only_choice(self.bright_costs)

    @cached_property
    def pixels(self) -> NDArray[np.int8]:
        """By line, and read-only: each pixel's colour, or UNREAD."""
        dark, light = self.colours - np.int8(UNREAD)
        cells = (self.lightness <= -SURE) * dark + (self.lightness >= SURE) * light
        pixels = by_line(cells + np.int8(UNREAD))
        pixels.flags.writeable = False
        return pixels

    def differs_from(self, other: "Bitmap") -> NDArray[np.bool_]:
        """By line: the pixels that are known in both, and differ."""
        known = (self.pixels != UNREAD) & (other.pixels != UNREAD)
        differing: NDArray[np.bool_] = known & (self.pixels != other.pixels)
        return differing

    def pixel_costs(self) -> NDArray[np.int16]:
        """8 colours x 64 x cells: how sure it is that each pixel is not of that colour."""
        lightness = self.lightness.astype(np.int16)
        dark, light = self.colour_costs[:, :, None]
        if_dark, if_light = dark + lightness.clip(min=0), light - lightness.clip(max=0)
        return np.asarray(np.minimum(if_dark, if_light), np.int16)


UNSEEN = Bitmap(
    np.zeros((CELL_PIXELS, CELLS), np.int8),
    np.zeros((2, COLOURS, CELLS), np.int8),
    np.zeros((2, CELLS), np.int8),
)
"""The Bitmap of which nothing is known."""


def _only_choice(costs: NDArray[np.int8]) -> NDArray[np.int8]:
    """Along the first axis, the one choice that is not ruled out; or else UNREAD."""
    possible = costs < SURE
    choice = (possible * np.arange(len(costs), dtype=np.int8)[:, None]).max(axis=0)
    return np.where(possible.sum(axis=0) == 1, choice, np.int8(UNREAD))
