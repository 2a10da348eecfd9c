"""Draws a Rendering's parts, one over another, into what each cell should hold."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rig.boardgames.proof import proof_in
from rig.boardgames.view import Part
from rig.errors import UsageError
from rig.screen.font import CHARACTERS, glyphs
from rig.screen.screen import Screen
from rig.spectrum.cells import CELL, CELL_PIXELS, COLUMNS, ROWS, Flags

ANY = -1
"""Where a Rendering does not say."""
_INK = "#"
_GLYPHS = {character: number for number, character in enumerate(CHARACTERS)}


class Canvas(NamedTuple):
    """What each of the screen's cells should hold, with ANY where that is left open."""

    shape: Flags
    """64 x cells: the pixels that are ink."""
    shaped_by: NDArray[np.int16]
    """The number of the part that gave the shape, or ANY."""
    coloured_by: NDArray[np.int16]
    paper: NDArray[np.int16]
    ink: NDArray[np.int16]
    bright: NDArray[np.int16]
    flash: NDArray[np.int16]


@lru_cache(maxsize=8)  # One position is compared with many frames.
def draw(parts: tuple[Part, ...]) -> Canvas:
    shape = np.zeros((ROWS, COLUMNS, CELL, CELL), np.bool_)
    shaped_by = np.full((ROWS, COLUMNS), ANY, np.int16)
    colours = np.full((ROWS, COLUMNS, 5), ANY, np.int16)
    for number, part in enumerate(parts):
        box = _box(part)
        if part.art:
            shape[box], shaped_by[box] = _art_shapes(part.art), number
        elif part.text is not None:
            shape[box], given = _text_shapes(part.text, part.extent)
            shaped_by[box] = np.where(given, number, ANY)
        if part.paper is not None:
            ink = ANY if part.ink is None else part.ink
            colours[box] = number, part.paper, ink, part.bright, part.flash
    return Canvas(shape.reshape(-1, CELL_PIXELS).T, shaped_by.ravel(), *colours.reshape(-1, 5).T)


def likeliest(screen: Screen, row: int, column: int, texts: Iterable[str]) -> str:
    """Of the texts that may stand at a place, the one that the screen comes nearest to."""

    def likeness(text: str) -> tuple[int, int]:
        first = row * COLUMNS + column
        seen = proof_in(screen.bitmap).lightness[:, first : first + len(text)]
        shapes = _text_shapes(text, (1, len(text)))[0].reshape(-1, CELL_PIXELS).T
        agreement = np.abs(np.where(shapes, seen, -seen).sum(axis=0)).sum()
        return sum(map(str.__eq__, text, screen.text[row][column:])), int(agreement)

    return max(texts, key=likeness)


def _box(part: Part) -> tuple[slice, slice]:
    rows, columns = part.extent
    if not (0 <= part.row <= ROWS - rows and 0 <= part.column <= COLUMNS - columns):
        raise UsageError(f"The view's rendering puts the {part.name} off the screen.")
    return slice(part.row, part.row + rows), slice(part.column, part.column + columns)


@lru_cache(maxsize=512)
def _text_shapes(text: str, size: tuple[int, int]) -> tuple[Flags, Flags]:
    """Rows x columns x 8 x 8 pixels, and which of those cells hold a known character."""
    cells = size[0] * size[1]
    numbers = np.reshape([_GLYPHS.get(each, ANY) for each in text.ljust(cells)[:cells]], size)
    return glyphs()[numbers] & (numbers != ANY)[..., None, None], numbers != ANY


@lru_cache(maxsize=128)
def _art_shapes(art: tuple[str, ...]) -> Flags:
    if len(art) % CELL or len(art[0]) % CELL or len(set(map(len, art))) > 1:
        raise UsageError(f"A rendering's art must be whole cells of {CELL} x {CELL} pixels.")
    pixels = np.array([[each == _INK for each in line] for line in art])
    return pixels.reshape(len(art) // CELL, CELL, -1, CELL).swapaxes(1, 2)
