"""The pixels of a screen, with how sure each is.

A cell has a dark and a light colour, and each of its pixels is one of the two. Video shows which
of the two a pixel is more clearly than it shows what they are, so those are kept apart.

A multicolour program changes a cell's attribute as the beam passes, so that each of its lines has
two colours of its own. Such a cell is *striped*.

Sureness is a difference of chi-squared between two readings: twice the logarithm of the odds.
"""

from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rig.spectrum.cells import CELL, CELL_PIXELS, CELLS, Cells, Flags, by_cell, by_line, cell_lines
from rig.spectrum.display import Shades

UNREAD = -1
"""In an array, a value that is unknown."""
SURE = 10
"""The lead by which a reading counts as known: odds of about 150 to 1."""
CERTAIN = 127
EXACT = CERTAIN // 2
"""A pixel that is so sure was not misread."""
SPECKS = 2
"""Noisy video may give so many wrong pixels in a cell."""
DARK, LIGHT = 0, 1
COLOURS = 8


class Stripes(NamedTuple):
    """The odds on the colours of each line of some cells."""

    cells: Cells
    colour_costs: NDArray[np.int8]
    """DARK and LIGHT x 8 colours x 8 lines x these cells."""
    bright_costs: NDArray[np.int8]
    """Plain and BRIGHT x 8 lines x these cells."""

    def among(self, cells: Flags) -> "Stripes":
        if (kept := cells[self.cells]).all():
            return self
        return Stripes(
            self.cells[kept],
            self.colour_costs.compress(kept, -1),
            self.bright_costs.compress(kept, -1),
        )

    def joined(self, other: "Stripes") -> "Stripes":
        return Stripes(
            np.append(self.cells, other.cells),
            np.append(self.colour_costs, other.colour_costs, axis=-1),
            np.append(self.bright_costs, other.bright_costs, axis=-1),
        )


NO_STRIPES = Stripes(
    np.zeros(0, np.intp), np.zeros((2, COLOURS, CELL, 0), np.int8), np.zeros((2, CELL, 0), np.int8)
)


class ExactPicture(NamedTuple):
    """A frame as a machine drew it, with no video between."""

    shades: Shades
    """The whole picture, with its border."""
    flashed: Shades | None = None
    """The same in FLASH's other phase, if that is known."""


@dataclass(frozen=True, eq=False)
class Bitmap:
    """The odds on each pixel and on each cell's colours, before any decision is made."""

    lightness: NDArray[np.int8]
    """By cell: how sure it is that a pixel has its cell's light colour, or if negative the dark.

    A cell of one colour is all dark. In a striped cell the two are only names for the two sides of
    a shape that runs on from line to line, and either side may be the lighter.
    """
    colour_costs: NDArray[np.int8]
    """DARK and LIGHT x 8 colours x cells: how sure it is that no line has that colour."""
    bright_costs: NDArray[np.int8]
    """Plain and BRIGHT x cells: how sure it is that no line has that brightness."""
    _: KW_ONLY
    stripes: Stripes = NO_STRIPES
    exact: ExactPicture | None = None
    """What it was made from, on a bench that has no video to read."""

    @classmethod
    def of_shades(cls, shades: Shades) -> "Bitmap":
        """Make a Bitmap from 192 x 256 shades that are certain, with two colours to each line."""
        cells = by_cell(shades)
        bitmap = cls(*_certain(cells))
        # BRIGHT black is black.
        lit = cells * (cells % COLOURS > 0)
        lowest, highest = lit.min(axis=0), lit.max(axis=0)
        is_striped = ((lit != lowest) & (lit != highest)).any(axis=0)
        is_striped |= (lowest > 0) & (lowest < COLOURS) & (highest >= COLOURS)
        if not len(striped := np.flatnonzero(is_striped)):
            return bitmap
        lines = cell_lines(cells.take(striped, axis=1)).swapaxes(0, 1)
        lightness, *costs = _certain(lines)
        return bitmap.with_stripes(lightness.swapaxes(0, 1), Stripes(striped, *costs))

    def with_stripes(self, lightness: NDArray[np.int8], stripes: Stripes) -> "Bitmap":
        """Replace some plain cells with readings of their lines, each made as if it were a cell.

        `lightness` is 8 lines x 8 pixels x those cells.
        """
        colours, light = stripes.colour_costs.argmin(axis=1), lightness > 0
        is_turned = _turned_lines(colours, light)
        stripes = stripes._replace(
            colour_costs=np.where(is_turned, stripes.colour_costs[::-1], stripes.colour_costs)
        )
        lightness = np.where(is_turned[:, None], -lightness, lightness)
        has_side = np.array([(lightness <= 0).any(axis=1), (lightness > 0).any(axis=1)])
        is_lit = (colours[DARK] > 0) | light.any(axis=1)
        parts = [each.copy() for each in (self.lightness, self.colour_costs, self.bright_costs)]
        parts[0][:, stripes.cells] = lightness.reshape(CELL_PIXELS, -1)
        parts[1][..., stripes.cells] = _least(stripes.colour_costs, has_side[:, None])
        parts[2][:, stripes.cells] = _least(stripes.bright_costs, is_lit)
        return Bitmap(*parts, stripes=self.stripes.joined(stripes))

    def with_cells_of(self, other: "Bitmap", cells: Flags) -> "Bitmap":
        """Take some cells from another reading. To add the odds would count the same blur twice."""
        return Bitmap(
            np.where(cells, other.lightness, self.lightness),
            np.where(cells, other.colour_costs, self.colour_costs),
            np.where(cells, other.bright_costs, self.bright_costs),
            stripes=self.stripes.among(~cells).joined(other.stripes.among(cells)),
        )

    def without_bright(self) -> "Bitmap":
        stripes = self.stripes._replace(bright_costs=np.zeros_like(self.stripes.bright_costs))
        return replace(self, bright_costs=np.zeros_like(self.bright_costs), stripes=stripes)

    @cached_property
    def striped(self) -> Flags:
        """For each cell, whether it was read line by line."""
        striped = np.zeros(CELLS, np.bool_)
        striped[self.stripes.cells] = True
        return striped

    @cached_property
    def has_colours(self) -> Flags:
        """For each cell, whether any colours fit it. None do where two frames have blended."""
        return np.asarray(self.colour_costs[DARK].any(axis=0) | self.striped)

    @cached_property
    def evidence(self) -> NDArray[np.int8]:
        """`lightness`, with 0 wherever a cell only looks flat.

        Such a cell may hold faint marks, or fits no colour, as when FLASH blends two frames.
        """
        lightness = self.lightness
        is_void = (lightness.max(axis=0) <= 0) & (~self.has_colours | (lightness > -SURE))
        return np.asarray(lightness * ~is_void)

    @cached_property
    def least_sure(self) -> NDArray[np.int8]:
        """For each cell, the evidence for the pixel that has least."""
        return np.asarray(np.abs(self.evidence).min(axis=0))

    @cached_property
    def colours(self) -> NDArray[np.int8]:
        """DARK and LIGHT x cells: each colour, or UNREAD, as it is if the lines differ in it."""
        return np.array([_only_choice(costs) for costs in self.colour_costs])

    @cached_property
    def bright(self) -> NDArray[np.int8]:
        """For each cell 0, 1 or UNREAD."""
        return _only_choice(self.bright_costs)

    @cached_property
    def pixels(self) -> NDArray[np.int8]:
        """By line, and read-only: each pixel's colour, or UNREAD."""
        colours = self._by_pixel(
            self.colours, np.array([_only_choice(each) for each in self.stripes.colour_costs])
        )
        dark, light = colours - np.int8(UNREAD)
        cells = (self.lightness <= -SURE) * dark + (self.lightness >= SURE) * light
        pixels = by_line(cells + np.int8(UNREAD))
        pixels.flags.writeable = False
        return pixels

    @cached_property
    def pixel_bright(self) -> NDArray[np.int8]:
        """By line: 0, 1 or UNREAD for each pixel."""
        bright = self._by_pixel(self.bright, _only_choice(self.stripes.bright_costs))
        return by_line(np.broadcast_to(bright, self.lightness.shape))

    def differs_from(self, other: "Bitmap") -> NDArray[np.bool_]:
        """By line: the pixels that are known in both, and differ."""
        known = (self.pixels != UNREAD) & (other.pixels != UNREAD)
        differing: NDArray[np.bool_] = known & (self.pixels != other.pixels)
        return differing

    def pixel_costs(self) -> NDArray[np.int16]:
        """8 colours x 64 x cells: how sure it is that each pixel is not of that colour."""
        lightness = self.lightness.astype(np.int16)
        dark, light = self._by_pixel(self.colour_costs, self.stripes.colour_costs)
        if_dark, if_light = dark + lightness.clip(min=0), light - lightness.clip(max=0)
        return np.asarray(np.minimum(if_dark, if_light), np.int16)

    def pixel_bright_costs(self) -> NDArray[np.int8]:
        """Plain and BRIGHT x 64 x cells: how sure it is that each pixel is not so."""
        costs = self._by_pixel(self.bright_costs, self.stripes.bright_costs)
        return np.broadcast_to(costs, (2, *self.lightness.shape))

    def _by_pixel(self, of_cells: NDArray[np.int8], of_lines: NDArray[np.int8]) -> NDArray[np.int8]:
        """Give each pixel its cell's value, or its line's. With no stripes, one stands for 64."""
        if not len(self.stripes.cells):
            return of_cells[..., None, :]
        lines = of_cells[..., None, :].repeat(CELL, axis=-2)
        lines[..., self.stripes.cells] = of_lines
        return lines.repeat(CELL, axis=-2)


UNSEEN = Bitmap(
    np.zeros((CELL_PIXELS, CELLS), np.int8),
    np.zeros((2, COLOURS, CELLS), np.int8),
    np.zeros((2, CELLS), np.int8),
)
"""The Bitmap of which nothing is known."""


def as_odds(leads: NDArray[np.floating]) -> NDArray[np.int8]:
    """Differences of chi-squared, as a Bitmap keeps them."""
    return leads.clip(-CERTAIN, CERTAIN).astype(np.int8)


def _only_choice(costs: NDArray[np.int8]) -> NDArray[np.int8]:
    """Along the first axis, the one choice that is not ruled out; or else UNREAD."""
    possible = (costs < SURE).view(np.int8)
    numbers = np.arange(len(costs), dtype=np.int8).reshape(-1, *(1,) * (costs.ndim - 1))
    choice = (possible * numbers).max(axis=0)
    return np.where(possible.sum(axis=0, dtype=np.int8) == 1, choice, np.int8(UNREAD))


def _certain(shades: Shades) -> tuple[NDArray[np.int8], NDArray[np.int8], NDArray[np.int8]]:
    """A Bitmap's three arrays, for groups of pixels that each run down the first axis."""
    colours = shades % COLOURS
    pair = np.array([colours.min(axis=0), colours.max(axis=0)])
    others = np.moveaxis(pair[..., None] != np.arange(COLOURS), -1, 1).copy()
    others[LIGHT] &= pair[DARK] != pair[LIGHT]
    bright = shades.max(axis=0) > COLOURS
    unlike = np.array([bright, ~bright]) & (pair[LIGHT] > 0)
    certain = np.int8(CERTAIN)
    lightness = (colours > pair[DARK]).view(np.int8) * np.int8(2) - np.int8(1)
    return lightness * certain, others * certain, unlike * certain


def _turned_lines(colours: NDArray[np.intp], light: Flags) -> Flags:
    """Lines x cells: those whose two sides must change places, for a shape to run on through them.

    `colours` is DARK and LIGHT x lines x cells. A colour that is on every line of two colours is
    one side, as the black is behind rainbow text. Failing that, the left edge is.
    """
    has_two = light.any(axis=1)
    bits = np.left_shift(1, colours)
    shared = np.bitwise_and.reduce(np.where(has_two, bits[DARK] | bits[LIGHT], -1))
    shared *= has_two.sum(axis=0) > 1
    # Where two are shared, the left edge has the paper, which the flat lines carry on.
    at_left = np.where(light[:, 0], bits[LIGHT], bits[DARK])
    paper = np.take_along_axis(at_left, has_two.argmax(axis=0)[None], 0)[0]
    shared = np.where(shared & (shared - 1), shared & ~paper, shared)
    return np.where(shared > 0, bits[DARK] != shared, light[:, 0])


def _least(costs: NDArray[np.int8], counted: Flags) -> NDArray[np.int8]:
    """The least cost over the counted lines of each cell, or 0 if it has none."""
    least = np.where(counted, costs, np.int8(CERTAIN)).min(axis=-2)
    return np.asarray(least * counted.any(axis=-2), np.int8)
