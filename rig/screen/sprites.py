"""Finds a sprite by its shape, at any pixel.

A sprite takes the colours of the cells that it crosses. So each cell's part of it is matched by
itself, as light on dark or as dark on light. But then a sprite of one colour would be found in
every blank space, so most of its outline must show as well.
"""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.errors import UsageError
from rig.screen.bitmap import SURE, UNREAD, Bitmap
from rig.spectrum.cells import CELL, COLUMNS, HEIGHT, ROWS, WIDTH, Flags, by_line
from rig.spectrum.display import Colour
from rig.userfiles.pictures import OPAQUE, read_png

_Shape = NDArray[np.float32]
"""1 is the sprite's ink, -1 its paper, and 0 transparent."""

_LEAST_OUTLINE = 0.6
"""The share of the outline that must show. The rest may touch a background of the same colour."""
_WHOLE_RIM = 0.9
_LEAST_KNOWN = 0.8
_MOST_DISSENT = 2 * SURE


def find_sprite(bitmap: Bitmap, path: Path) -> list[tuple[int, int]]:
    """Each (x, y) of the PNG's top left, line by line. All its opaque pixels are on the paper."""
    image = read_png(path)
    left, top, width, height = cv2.boundingRect((image[..., 3] > OPAQUE // 2).astype(np.uint8))
    if not width:
        raise UsageError(f"{path} has no opaque pixels, so there is no sprite in it to find.")
    if width > WIDTH or height > HEIGHT:
        raise UsageError(
            f"The sprite in {path} is {width}x{height}, which is larger than the screen. "
            "Save it with one pixel for each of the Spectrum's."
        )
    found = _places(bitmap, _shape_of(image[top : top + height, left : left + width]))
    return [(x - left, y - top) for y, x in np.argwhere(found).tolist()]


def _shape_of(image: NDArray[np.uint8]) -> _Shape:
    """Split a picture into ink and paper. Paper is the colour round its edge, or else black."""
    opaque = image[..., 3] > OPAQUE // 2
    colours = (image[..., :3] > image[opaque][:, :3].max() // 2) @ np.array([1, 4, 2])
    inner = cv2.erode(opaque.astype(np.uint8), np.ones((3, 3)), borderValue=0) > 0
    rim = np.bincount(colours[opaque & ~inner])
    is_framed = opaque.all() or rim.max() > _WHOLE_RIM * rim.sum()
    paper = colours == (rim.argmax() if is_framed else Colour.BLACK)
    return np.asarray(
        opaque if paper[opaque].all() else np.where(paper, -1, 1) * opaque, np.float32
    )


def _places(bitmap: Bitmap, shape: _Shape) -> Flags:
    """By line: where the shape's top left may stand."""
    height, width = shape.shape
    places = _fits(bitmap, shape) & (_outline_shown(bitmap, shape) >= _LEAST_OUTLINE)
    known = by_line(np.abs(bitmap.lightness) >= SURE)
    places &= _count(known, shape != 0) >= _LEAST_KNOWN * np.count_nonzero(shape) - 0.5
    places[HEIGHT - height + 1 :] = places[:, WIDTH - width + 1 :] = False
    return places


def _fits(bitmap: Bitmap, shape: _Shape) -> Flags:
    """By line: where each cell holds its part of the shape, one way round or the other."""
    lightness = bitmap.lightness.astype(np.float32)
    blank = (bitmap.lightness <= -SURE).all(axis=0)
    rows, columns = ((size + 2 * CELL - 2) // CELL for size in shape.shape)
    fits = np.empty((HEIGHT, WIDTH), np.bool_)
    for down, across in np.ndindex(CELL, CELL):
        placed = np.zeros((rows * CELL, columns * CELL), np.float32)
        placed[down:, across:][: shape.shape[0], : shape.shape[1]] = shape
        parts = placed.reshape(rows, CELL, columns, CELL).swapaxes(1, 2).reshape(-1, CELL * CELL)
        dissent = (np.abs(parts) @ np.abs(lightness) - np.abs(parts @ lightness)) / 2
        # A cell that the sprite's ink partly fills cannot be blank.
        partial = (parts > 0).any(axis=1) & (parts <= 0).any(axis=1) & (shape >= 0).all()
        wrong = (dissent >= _MOST_DISSENT) | np.outer(partial, blank)
        wrong = np.pad(wrong.reshape(-1, ROWS, COLUMNS), ((0, 0), (0, rows), (0, columns)))
        shifted = [
            part[row:, column:][:ROWS, :COLUMNS]
            for part, (row, column) in zip(wrong, np.ndindex(rows, columns), strict=True)
        ]
        fits[down::CELL, across::CELL] = ~np.any(shifted, axis=0)
    return fits


def _outline_shown(bitmap: Bitmap, shape: _Shape) -> NDArray[np.float32]:
    """By line: the share of the shape's edges at which the screen has an edge too."""
    # If the sprite has its own paper, only the edges between that and its ink count.
    ink = np.pad(shape > 0, 1)
    counts = np.pad(shape != 0, 1) if (shape < 0).any() else np.ones_like(ink)
    colours = np.pad(bitmap.pixels, 1, constant_values=UNREAD)
    sides = np.pad(np.sign(by_line(bitmap.lightness)), 1)
    shown, total = np.zeros((HEIGHT, WIDTH), np.float32), 0
    for axis in (0, 1):
        edges = (ink != np.roll(ink, -1, axis)) & counts & np.roll(counts, -1, axis)
        other = np.roll(colours, -1, axis)
        # The border is no part of a Bitmap, so at the paper's edge an outline is taken as shown.
        between_cells = (colours != other) | (colours == UNREAD)
        in_one_cell = np.indices(colours.shape)[axis] % CELL != 0
        seen = np.where(in_one_cell, sides * np.roll(sides, -1, axis) < 0, between_cells)
        shown += _count(seen, edges)[:HEIGHT, :WIDTH]
        total += int(edges.sum())
    return shown / np.float32(max(total, 1))


def _count(seen: Flags, wanted: Flags) -> NDArray[np.float32]:
    """For each place of the top left of `wanted`, how many of its pixels are in `seen`."""
    counts = cv2.filter2D(
        seen.astype(np.float32),
        -1,
        wanted.astype(np.float32),
        anchor=(0, 0),
        borderType=cv2.BORDER_CONSTANT,
    )
    return np.asarray(counts, np.float32)
