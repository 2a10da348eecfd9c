"""Which pixels are ink, when nobody has said which of a cell's two colours is the paper.

A line of text may cross cells of many colours, but it is nearly always the lighter colour in all of
them, or the darker in all. So there is a *plane* for each of those readings. A third gives each
cell the paper that its shapes suggest, for text that changes sides on its way.
"""

from functools import cached_property, lru_cache
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from rig.screen.bitmap import CERTAIN, DARK, LIGHT, SURE, UNREAD, Bitmap
from rig.spectrum.cells import (
    CELL,
    CELL_PIXELS,
    COLUMNS,
    HEIGHT,
    ROWS,
    WIDTH,
    Flags,
    by_cell,
    by_line,
    pixels_in,
)

MARGIN = 72
"""Blank lines above and below each plane, so that no letter's lines reach the next."""
STRIDE = WIDTH + CELL
PLANE_SIZE = (HEIGHT + 2 * MARGIN) * STRIDE

Places: TypeAlias = NDArray[np.intp]
_Box: TypeAlias = tuple[slice, slice]
_Place = TypeVar("_Place", int, NDArray[np.intp])
_PAPER_STEP = 0.1


class Ink:
    """The planes of one bitmap. A *place* is a pixel of a plane, as one number."""

    def __init__(self, bitmap: Bitmap) -> None:
        self.bitmap = bitmap
        lightness = _by_true_lightness(bitmap.evidence, bitmap)
        has_shape = lightness.max(axis=0) >= SURE
        is_light, is_dark = _flat_ink(bitmap, has_shape)
        has_light_paper = has_shape & _has_light_paper(lightness)
        light, guessed = _turned(lightness, is_light), _turned(lightness, has_light_paper)
        dark = _turned(lightness, has_shape | is_dark)
        planes = [light, dark]
        if _meet(has_light_paper, has_shape & ~has_light_paper):
            planes.append(guessed)
        self._guessed, self._has_shape = guessed, has_shape
        self.planes = np.full((len(planes), HEIGHT + 2 * MARGIN, STRIDE), -CERTAIN, np.int8)
        """How sure it is that each pixel is ink. Beyond the screen's edge is paper."""
        for plane, cells in zip(self.planes, planes, strict=True):
            plane[MARGIN:-MARGIN, :WIDTH] = by_line(cells)

    @property
    def likeliest(self) -> NDArray[np.int8]:
        """By line: the ink if each cell's paper is as its shapes suggest."""
        return by_line(self._guessed)

    @cached_property
    def is_flat(self) -> Flags:
        """By line: the pixels of the cells that have one colour."""
        return pixels_in(~self._has_shape)

    @cached_property
    def busy_lines(self) -> range:
        """From the first line that may have ink to the last."""
        lines = np.flatnonzero(self.planes[:, MARGIN:-MARGIN].max(axis=0).max(axis=1) > -SURE)
        return range(lines[0], lines[-1] + 1) if len(lines) else range(0)

    def window(self, plane: int, lines: range, columns: range) -> NDArray[np.int8]:
        """A copy of part of a plane, which may reach beyond the screen."""
        window = np.full((len(lines), len(columns)), -CERTAIN, np.int8)
        on_screen, within = overlap(lines, columns)
        window[within] = self.planes[plane, MARGIN:-MARGIN][on_screen]
        return window


@lru_cache(maxsize=4)
def ink_of(bitmap: Bitmap) -> Ink:
    return Ink(bitmap)


def box_of(lines: range, columns: range) -> _Box:
    """The part of these that is on the screen."""
    return overlap(lines, columns)[0]


def overlap(lines: range, columns: range) -> tuple[_Box, _Box]:
    """The part of a box that is on the screen: in the screen's terms, and in the box's own."""
    top, left = max(lines.start, 0), max(columns.start, 0)
    bottom, right = max(min(lines.stop, HEIGHT), top), max(min(columns.stop, WIDTH), left)
    within = (
        slice(top - lines.start, bottom - lines.start),
        slice(left - columns.start, right - columns.start),
    )
    return (slice(top, bottom), slice(left, right)), within


def lone_dots(inked: Flags) -> Flags:
    """The pixels that touch no other, as stars do."""
    padded = np.zeros((inked.shape[0] + 2, inked.shape[1] + 2), np.uint8)
    padded[1:-1, 1:-1] = inked
    across = padded[:, :-2] + padded[:, 1:-1] + padded[:, 2:]
    return np.asarray(inked & (across[:-2] + across[1:-1] + across[2:] == 1))


def lone_crosses(inked: Flags) -> Flags:
    """The pixels of each cross of five that touches no other ink, as a large star does."""
    crosses, padded = np.zeros_like(inked), np.pad(inked, 2)
    is_middle = padded[2:-2, 1:-3] & padded[2:-2, 3:-1] & padded[1:-3, 2:-2] & padded[3:-1, 2:-2]
    is_middle &= inked & ~(padded[1:-3, 1:-3] | padded[3:-1, 3:-1])
    for y, x in np.argwhere(is_middle).tolist():
        if np.count_nonzero(padded[y : y + 5, x : x + 5]) == 5:
            crosses[y - 1 : y + 2, x] = crosses[y, x - 1 : x + 2] = True
    return crosses


def place_of(plane: int, line: int, columns: Places) -> Places:
    return plane * PLANE_SIZE + (line + MARGIN) * STRIDE + columns


def plane_line_and_column(place: _Place) -> tuple[_Place, _Place, _Place]:
    return place // PLANE_SIZE, place % PLANE_SIZE // STRIDE - MARGIN, place % STRIDE


def inkiness(lightness: NDArray[np.int8]) -> NDArray[np.int8]:
    """By cell: how sure it is that each pixel is ink, if the paper is as the shapes suggest."""
    return _turned(lightness, _has_light_paper(lightness))


def _turned(lightness: NDArray[np.int8], cells: Flags) -> NDArray[np.int8]:
    return lightness * np.where(cells, np.int8(-1), np.int8(1))


def _has_light_paper(lightness: NDArray[np.int8]) -> Flags:
    """Narrow letters can fill half a cell, but the gaps round them are paper.

    So paper is the colour that fills more whole lines and columns of the cell, or failing that,
    more of its pixels.
    """
    light = lightness.reshape(CELL, CELL, -1) > 0
    counts = np.concatenate([light.view(np.int8).sum(axis, np.int8) for axis in (0, 1)])
    whole = (counts == CELL).sum(0, np.int8) - (counts == 0).sum(0, np.int8)
    return np.asarray(_PAPER_STEP * whole + counts[:CELL].sum(0, np.int8) / CELL_PIXELS > 0.5)


def _by_true_lightness(lightness: NDArray[np.int8], bitmap: Bitmap) -> NDArray[np.int8]:
    """Turn each multicolour cell whose side that is called light has the darker colours."""
    if len(cells := bitmap.stripes.cells):
        colours, light = by_cell(bitmap.pixels)[:, cells], lightness[:, cells] > 0
        is_darker = ((colours - colours.mean(axis=0)) * light).sum(axis=0) < 0
        lightness = lightness.copy()
        lightness[:, cells[is_darker]] *= -1
    return lightness


def _flat_ink(bitmap: Bitmap, has_shape: Flags) -> tuple[Flags, Flags]:
    """The cells of one colour that are all light ink, and all dark ink, as in a large letter.

    The cells next to them have that colour on that side, and none has it on the other.
    """
    if has_shape.all():
        return ~has_shape, ~has_shape
    known = bitmap.colours != UNREAD
    bits = np.where(known, 1 << bitmap.colours.clip(min=0).astype(np.intp), 0)
    nearby = _of_neighbours((bits * has_shape).reshape(2, ROWS, COLUMNS)).reshape(2, -1)
    dark, light = (nearby[side] & bits[DARK] > 0 for side in (DARK, LIGHT))
    return light & ~dark & ~has_shape, dark & ~light & ~has_shape


def _of_neighbours(bits: NDArray[np.intp]) -> NDArray[np.intp]:
    """For each cell, the bits that are set in any of the four next to it."""
    near = np.zeros_like(bits)
    near[..., 1:, :] |= bits[..., :-1, :]
    near[..., :-1, :] |= bits[..., 1:, :]
    near[..., 1:] |= bits[..., :-1]
    near[..., :-1] |= bits[..., 1:]
    return near


def _meet(some: Flags, others: Flags) -> bool:
    near = _of_neighbours(some.reshape(ROWS, COLUMNS).astype(np.intp))
    return bool(near.ravel()[others].any())
