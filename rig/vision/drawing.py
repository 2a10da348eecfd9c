"""Draws a Screen for a person to see. What is unknown is grey, which no Spectrum can show."""

from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.screen.bitmap import COLOURS, SURE, UNREAD
from rig.screen.screen import Cell, Colour, Screen
from rig.spectrum.cells import CELL, HEIGHT, WIDTH, Flags, by_cell, by_line
from rig.spectrum.display import Shades
from rig.vision.geometry import Geometry, grid
from rig.wires.boundary import Image

Rgb: TypeAlias = tuple[int, int, int]

_UNKNOWN_PAPER = (96, 96, 96)
_UNKNOWN_ON_LIGHT, _UNKNOWN_ON_DARK = (72, 72, 72), (160, 160, 160)

_GRID = (0, 150, 255)
"""Orange, which a Spectrum cannot show."""
_HEIGHT = 864
_BORDER = 48
_FRACTION_BITS = 4
_STEADY = 6
"""The lead, as in a Bitmap, that a guess needs to replace the last frame's."""


def paper_rgb(colour: Colour | None, bright: bool | None = False) -> Rgb:
    if colour is None:
        return _UNKNOWN_PAPER
    level = 255 if bright else 200
    red, green, blue = (level if colour & bit else 0 for bit in (2, 4, 1))
    return red, green, blue


def ink_rgb(cell: Cell) -> Rgb:
    if cell.ink is not None:
        return paper_rgb(cell.ink, cell.bright)
    light = cell.paper is not None and cell.paper >= Colour.GREEN
    return _UNKNOWN_ON_LIGHT if light else _UNKNOWN_ON_DARK


_UNNAMED_DARK, _UNNAMED_LIGHT = (64, 64, 64), (144, 144, 144)
_UNNAMED = [2 * COLOURS, 2 * COLOURS + 1]
PALETTE = (
    *(paper_rgb(colour, bright) for bright in (False, True) for colour in Colour),
    _UNNAMED_DARK,
    _UNNAMED_LIGHT,
    paper_rgb(None),
)
"""The 16 shades, and then the greys. The last is for a pixel of which nothing is known."""
_BGR = np.array(PALETTE, np.uint8)[:, ::-1].copy()


def draw_shades(shades: Shades) -> Image:
    picture: Image = _BGR.take(shades, axis=0)
    return picture


def draw_screen(screen: Screen, border_px: int = 0) -> Image:
    """Draw a Screen pixel for pixel. A shape shows, in greys, even if its colours are unknown."""
    return draw_shades(_shades_of(screen, border_px))


def _shades_of(screen: Screen, border_px: int) -> Shades:
    bitmap = screen.bitmap
    lightness = by_line(bitmap.lightness)
    shades = bitmap.pixels + np.int8(COLOURS) * (bitmap.pixel_bright == 1)
    if (unknown := bitmap.pixels == UNREAD).any():
        sides = lightness[unknown]
        shades[unknown] = np.select([sides <= -SURE, sides >= SURE], _UNNAMED, UNREAD)
    border = UNREAD if screen.border is None else screen.border
    whole = np.pad(shades, border_px, constant_values=border)
    return np.where(whole == UNREAD, len(PALETTE) - 1, whole).astype(np.uint8)


def overlay(image: Image, geometry: Geometry, screen: Screen) -> Image:
    """Draw the frame with the grid of cells on it, beside what was read, to check by eye."""
    zoom = _HEIGHT / len(image)
    seen = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    crossings = grid(np.arange(0, WIDTH + 1, CELL), np.arange(0, HEIGHT + 1, CELL))
    points = ((geometry.to_picture(crossings) * zoom - 0.5) * 2**_FRACTION_BITS).astype(np.int32)
    lines = [np.ascontiguousarray(line) for line in (*points, *points.transpose(1, 0, 2))]
    ruled = cv2.polylines(seen.copy(), lines, False, _GRID, 1, cv2.LINE_AA, _FRACTION_BITS)
    read = draw_screen(screen, _BORDER)
    zoom = _HEIGHT / len(read)
    large = cv2.resize(read, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST)
    return np.hstack([cv2.addWeighted(ruled, 0.6, seen, 0.4, 0), large])


def likeliest_shades(screen: Screen, before: Shades | None) -> Shades:
    """A best guess at a whole picture, in shades of PALETTE. It is grey only where no colours fit.

    What is not known stays as it was `before` while that is possible, so noise does not flicker.
    """
    bitmap, shades = screen.bitmap, _shades_of(screen, _BORDER)
    paper = shades[_BORDER:-_BORDER, _BORDER:-_BORDER]
    was = by_cell(paper if before is None else before[_BORDER:-_BORDER, _BORDER:-_BORDER])
    is_unsure = (bitmap.pixels == UNREAD) | (bitmap.pixel_bright == UNREAD) & (bitmap.pixels > 0)
    if not (guessed := by_cell(is_unsure) & bitmap.has_colours).any():
        return shades
    cells, was = by_cell(paper).copy(), was[guessed]
    colour, bright = (
        _steady_choice(costs[:, guessed], earlier, was < 2 * COLOURS)
        for costs, earlier in (
            (bitmap.pixel_costs(), was % COLOURS),
            (bitmap.pixel_bright_costs(), was // COLOURS % 2),
        )
    )
    cells[guessed] = colour + COLOURS * bright
    paper[:] = by_line(cells)
    return shades


def _steady_choice(costs: NDArray[np.integer], earlier: Shades, is_known: Flags) -> Shades:
    """For each pixel, the earlier choice if it is nearly as good as any, or else the best."""
    lag = np.take_along_axis(costs, earlier[None], axis=0)[0] - costs.min(axis=0)
    return np.where(is_known & (lag < _STEADY), earlier, costs.argmin(axis=0).astype(np.uint8))
