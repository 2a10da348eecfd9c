"""Finds a sprite by its shape, at any pixel.

A sprite takes the colours of the cells that it crosses. So each cell's part of it is matched by
itself, as light on dark or as dark on light. But then a sprite of one colour would be found in
every blank space, so most of its outline must show as well.
"""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.errors import UsageError
from rig.screen.bitmap import COLOURS, SURE, Bitmap
from rig.screen.sprite_files import Sprite, read_sprite
from rig.screen.unreadable import Doubt, dissent_from, evidence
from rig.spectrum.cells import CELL, COLUMNS, HEIGHT, ROWS, WIDTH, Flags, by_line, cells_with

_Floats: TypeAlias = NDArray[np.float32]

_LEAST_OUTLINE = 0.6
"""The share of the outline that must show. The rest may touch a background of the same colour."""
_LEAST_KNOWN = 0.8
_MOST_DISSENT = 2 * SURE
_LEANING = 4
"""An outline has many edges, so two pixels that are only this sure can help to rule it out."""
_FEWEST_TELLING = 5
"""A shape with less ink, such as a full stop, is on too many screens to show what a PNG means."""


class _Places(NamedTuple):
    """By line: where a shape's top left stands, and where it could."""

    sure: Flags
    possible: Flags


def find_sprite(
    bitmap: Bitmap, path: Path, zoom: int | None = None
) -> tuple[list[tuple[int, int]], Doubt | None]:
    """Each (x, y) of the PNG's top left, line by line, and any doubt that there are no more.

    All its opaque pixels are on the paper.
    """
    sprite = _at_zoom(read_sprite(path), zoom, path)
    _require_telling(sprite.shape, path)
    places = _places(bitmap, sprite.shape)
    if zoom is None and not (sprite.is_a_block and places.sure.any()):
        for likely_zoom, shape in _smaller_shapes(sprite):
            smaller = _places(bitmap, shape, 1 if sprite.is_a_block else _LEAST_OUTLINE)
            if smaller.sure.any():
                raise UsageError(
                    f"{path} seems to be saved at {likely_zoom}x, as the screen has its shape at "
                    f"that much smaller a size. If so, give `zoom={likely_zoom}`. If it does have "
                    "one pixel for each of the Spectrum's, give `zoom=1`."
                )
            if smaller.possible.any():
                return [], _doubt(bitmap, shape, smaller.possible)
    found = [(x - sprite.left, y - sprite.top) for y, x in np.argwhere(places.sure).tolist()]
    return found, _doubt(bitmap, sprite.shape, places.possible & ~places.sure)


def _at_zoom(sprite: Sprite, zoom: int | None, path: Path) -> Sprite:
    if zoom is None or zoom == 1:
        return sprite
    if zoom not in sprite.possible_zooms():
        raise UsageError(f"{path} is not made of squares of {zoom!r:.20} pixels. Check `zoom`.")
    return sprite.reduced(int(zoom))


def _smaller_shapes(sprite: Sprite) -> Iterator[tuple[int, _Floats]]:
    for zoom in sprite.possible_zooms():
        shape = sprite.reduced(zoom).shape
        if np.count_nonzero(shape > 0) >= _FEWEST_TELLING:
            yield zoom, shape


def _require_telling(shape: _Floats, path: Path) -> None:
    """Raise UsageError for a shape that no screen could hold, or that nearly any would."""
    height, width = shape.shape
    if width > WIDTH or height > HEIGHT:
        raise UsageError(
            f"The sprite in {path} is {width}x{height}, which is larger than the screen. "
            "Save it with one pixel for each of the Spectrum's, or give its `zoom`."
        )
    down, across = _outline(shape)
    if not (down.any() or across.any()):
        raise UsageError(
            f"The sprite in {path} could never be found, as its ink and its paper do not touch. "
            "Make its paper transparent."
        )
    # An outline is taken as shown at the paper's edge, where a blank screen could supply enough.
    at_edges = [down[0].sum(), down[-2].sum()], [across[:, 0].sum(), across[:, -2].sum()]
    free = sum(
        sum(pair) if spans else max(pair)
        for pair, spans in zip(at_edges, (height == HEIGHT, width == WIDTH), strict=True)
    )
    if shape.size == 1 or free >= _LEAST_OUTLINE * (down.sum() + across.sum()):
        raise UsageError(
            f"The sprite in {path} would be found on nearly any screen, as it is one plain block. "
            "Save it with some of the paper round it."
        )


def _places(bitmap: Bitmap, shape: _Floats, least_outline: float = _LEAST_OUTLINE) -> _Places:
    height, width = shape.shape
    sureness = np.abs(evidence(bitmap))
    fits, could_fit = _fits(bitmap, shape)
    for each in (fits, could_fit):
        each[HEIGHT - height + 1 :] = each[:, WIDTH - width + 1 :] = False
    edges, possible_edges = _edges_on(bitmap)
    sure = fits & _shows_outline(edges, shape, least_outline)
    if sureness.min() >= SURE:
        return _Places(sure, sure)
    known = _count(by_line(sureness >= SURE), shape != 0)
    sure &= known >= _LEAST_KNOWN * np.count_nonzero(shape) - 0.5
    is_illegible = np.broadcast_to(sureness.max(axis=0) <= 1, sureness.shape)
    sure &= _count(by_line(is_illegible), shape != 0) < 0.5
    return _Places(sure, could_fit & _shows_outline(possible_edges, shape, least_outline))


def _doubt(bitmap: Bitmap, shape: _Floats, places: Flags) -> Doubt | None:
    if not places.any():
        return None
    covered = np.zeros((HEIGHT, WIDTH), np.bool_)
    for y, x in np.argwhere(places):
        covered[max(y - 1, 0) : y + shape.shape[0] + 1, max(x - 1, 0) : x + shape.shape[1] + 1] = 1
    unreadable = cells_with(covered & by_line(np.abs(evidence(bitmap)) < SURE)).ravel()
    return Doubt(unreadable, cells_with(covered).ravel()) if unreadable.any() else None


def _fits(bitmap: Bitmap, shape: _Floats) -> Flags:
    """By line: where each cell holds its part of the shape; and then, where each could."""
    lightness = evidence(bitmap)
    sureness, blank = np.abs(lightness), (lightness <= -SURE).all(axis=0)
    rows, columns = ((size + 2 * CELL - 2) // CELL for size in shape.shape)
    fits = np.empty((2, HEIGHT, WIDTH), np.bool_)
    wrong = np.zeros((rows * columns, 2, ROWS + rows, COLUMNS + columns), np.bool_)
    for down, across in np.ndindex(CELL, CELL):
        placed = np.zeros((rows * CELL, columns * CELL), np.float32)
        placed[down:, across:][: shape.shape[0], : shape.shape[1]] = shape
        parts = placed.reshape(rows, CELL, columns, CELL).swapaxes(1, 2).reshape(-1, CELL * CELL)
        dissent, ruled_out = dissent_from(parts, lightness, sureness)
        # A cell that the sprite's ink partly fills cannot be blank.
        partial = (parts > 0).any(axis=1) & (parts <= 0).any(axis=1) & (shape >= 0).all()
        either = np.array([dissent >= _MOST_DISSENT, ruled_out]) | np.outer(partial, blank)
        wrong[..., :ROWS, :COLUMNS] = either.swapaxes(0, 1).reshape(-1, 2, ROWS, COLUMNS)
        shifted = [
            part[:, row : row + ROWS, column : column + COLUMNS]
            for part, (row, column) in zip(wrong, np.ndindex(rows, columns), strict=True)
        ]
        fits[:, down::CELL, across::CELL] = ~np.any(shifted, axis=0)
    return fits


def _outline(shape: _Floats) -> list[Flags]:
    """The shape's edges, below each pixel and then to its right, with a margin of one pixel."""
    # If the sprite has its own paper, only the edges between that and its ink count.
    ink = np.pad(shape > 0, 1)
    counts = np.pad(shape != 0, 1) if (shape < 0).any() else np.ones_like(ink)
    return [(ink != np.roll(ink, -1, axis)) & counts & np.roll(counts, -1, axis) for axis in (0, 1)]


@lru_cache(maxsize=2)
def _edges_on(bitmap: Bitmap) -> tuple[list[Flags], list[Flags]]:
    """The screen's edges, laid out as an outline's are; and then all that could be edges."""
    lightness = evidence(bitmap)
    bits = (1 << np.arange(COLOURS, dtype=np.uint8))[:, None]
    dark, light = ((bitmap.colour_costs < SURE) * bits).sum(axis=1, dtype=np.uint8)
    # Each pixel's possible colours are bits. The border has none, so its edge counts as shown.
    likely = np.pad(by_line(np.where(lightness > 0, light, dark)), 1)
    possible = np.pad(by_line((lightness > -_LEANING) * light | (lightness < _LEANING) * dark), 1)
    sides = np.pad(by_line(np.sign(lightness).astype(np.int8)), 1)
    clear_sides = sides * np.pad(by_line(np.abs(lightness) >= _LEANING), 1)
    edges, possible_edges = [], []
    for axis in (0, 1):
        in_one_cell = np.expand_dims(np.arange(sides.shape[axis]) % CELL != 0, 1 - axis)
        differ = likely & np.roll(likely, -1, axis) == 0
        edges.append(np.where(in_one_cell, sides * np.roll(sides, -1, axis) < 0, differ))
        may_differ = (possible != np.roll(possible, -1, axis)) | (possible & (possible - 1) != 0)
        may_be_apart = clear_sides * np.roll(clear_sides, -1, axis) <= 0
        possible_edges.append(np.where(in_one_cell, may_be_apart, may_differ))
    return edges, possible_edges


def _shows_outline(edges: list[Flags], shape: _Floats, least_share: float) -> Flags:
    """By line: where the screen has edges at that share of the shape's."""
    outline = _outline(shape)
    shown = sum(map(_count, edges, outline), np.float32(0))
    total = sum(map(np.count_nonzero, outline))
    return np.asarray(shown)[:HEIGHT, :WIDTH] >= least_share * total - 0.01


def _count(seen: Flags, wanted: Flags) -> _Floats:
    """For each place of the top left of `wanted`, how many of its pixels are in `seen`."""
    counts = cv2.filter2D(
        seen.astype(np.float32),
        -1,
        wanted.astype(np.float32),
        anchor=(0, 0),
        borderType=cv2.BORDER_CONSTANT,
    )
    return np.asarray(counts, np.float32)
