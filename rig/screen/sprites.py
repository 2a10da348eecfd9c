"""Finds a sprite by its shape, at any pixel.

A sprite takes the colours of the cells that it crosses. So each cell's part of it is matched by
itself, as light on dark or as dark on light. But then a sprite of one colour would be found in
every blank space, so most of its outline must show as well.

This file finds a sprite that is all there, and `covered_sprites` one that is not.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.errors import UsageError
from rig.screen.bitmap import COLOURS, SURE, Bitmap
from rig.screen.covered_sprites import (
    AROUND,
    LEAST_KNOWN,
    LEAST_OUTLINE,
    LEAST_VISIBLE,
    SpriteMatch,
    count_at,
    covered_matches,
)
from rig.screen.sprite_files import Sprite, read_frames, sprites_in
from rig.screen.unreadable import Doubt, Obstacle, dissent_from, evidence
from rig.spectrum.cells import (
    CELL,
    COLUMNS,
    HEIGHT,
    ROWS,
    WIDTH,
    Flags,
    by_line,
    cells_with,
    pixels_in,
)

_Floats: TypeAlias = NDArray[np.float32]

_MOST_DISSENT = 2 * SURE
_LEANING = 4
"""An outline has many edges, so two pixels that are only this sure can help to rule it out."""
_MOST_SHARED = 0.6
"""The share of its ink that a find may have in common with better ones."""
_MORE_THAN_A_CELL = CELL * CELL + 1
_FEWEST_TELLING = 5
"""A shape with less ink, such as a full stop, is on too many screens to show what a PNG means."""


class _Places(NamedTuple):
    """By line: where a shape's top left stands, and where it could."""

    sure: Flags
    possible: Flags


class _Find(NamedTuple):
    sprite: Sprite
    match: SpriteMatch
    is_whole: bool

    def rank(self) -> tuple[bool, bool, int]:
        """A key that sorts the best first."""
        return not self.match.is_sure, not self.is_whole, -int(self.match.ink.sum())

    @property
    def corner(self) -> tuple[int, int]:
        """The place of its frame's top left."""
        return self.match.x - self.sprite.left, self.match.y - self.sprite.top

    def is_near(self, other: "_Find") -> bool:
        return max(abs(self.match.x - other.match.x), abs(self.match.y - other.match.y)) <= AROUND


def find_sprite(
    bitmap: Bitmap,
    path: Path,
    zoom: int | None = None,
    size: tuple[int, int] | None = None,
    frames: Sequence[int] | None = None,
    whole: bool = False,
) -> tuple[list[tuple[int, int]], Doubt | None]:
    """Each place of a frame's top left, line by line, and any doubt that there are no more.

    The arguments are those of `Screen.find_sprite`.
    """
    sprites = _chosen(path, zoom, size, frames)
    finds, possible = [], np.zeros((HEIGHT, WIDTH), np.bool_)
    for sprite in sprites:
        places = _places(bitmap, sprite.shape)
        may_be_zoomed = zoom is None and not (sprite.is_a_block and places.sure.any())
        if may_be_zoomed and (smaller := _smaller_places(bitmap, sprite, path)).any():
            return [], _doubt(bitmap, smaller)
        ink = sprite.shape > 0
        matches = [SpriteMatch(x, y, ink, True) for y, x in np.argwhere(places.sure).tolist()]
        finds += [_Find(sprite, each, True) for each in matches]
        unsure = places.possible & ~places.sure
        if not whole:
            unsure |= _mostly_illegible(bitmap, sprite.shape)
        possible |= _covered_by(unsure, sprite.shape)
        for match in covered_matches(bitmap, sprite, sprites):
            is_whole = match.is_exact and match.ink.sum() == np.count_nonzero(sprite.shape > 0)
            if is_whole or not whole:
                finds.append(_Find(sprite, match, is_whole))
    if frames is not None and any(each.match.is_ambiguous for each in finds):
        # What may be a similar sprite may be seen to be another frame of the sheet.
        others, _ = find_sprite(bitmap, path, zoom or 1, size, whole=True)
        finds = [f for f in finds if not (f.match.is_ambiguous and f.corner in others)]
    found, ambiguous = set(), np.zeros_like(possible)
    for find in _best(finds):
        if (match := find.match).is_sure:
            found.add(find.corner)
        else:
            box = _on_screen(match._replace(ink=np.ones_like(match.ink)))
            possible |= box
            ambiguous |= box & match.is_ambiguous
    doubt = _doubt(bitmap, possible)
    if ambiguous.any() and not doubt:
        cells = cells_with(ambiguous).ravel()
        doubt = Doubt(cells, cells, Obstacle.SCENERY)
    return sorted(found, key=lambda place: place[::-1]), doubt


def _chosen(
    path: Path, zoom: int | None, size: tuple[int, int] | None, frames: Sequence[int] | None
) -> list[Sprite]:
    """The sprites to look for."""
    match size:
        case None:
            pass
        case [int(width), int(height)] if min(width, height) > 0:
            size = (width, height)
        case _:
            raise UsageError(f"Give a frame's `size` as (width, height), not {size!r:.40}.")
    sheet = read_frames(path, size)
    numbers = range(len(sheet)) if frames is None else frames
    if not (
        isinstance(numbers, Sequence) and numbers and all(n in range(len(sheet)) for n in numbers)
    ):
        raise UsageError(
            f"Give `frames` as a list of numbers from 0 to {len(sheet) - 1}, not {frames!r:.40}."
        )
    sprites = [sprite for number in numbers for sprite in sprites_in(sheet[int(number)], path)]
    if size and frames is None:
        # A sheet may have frames to spare.
        sprites = [sprite for sprite in sprites if not sprite.is_a_block]
    if not sprites:
        raise UsageError(f"{path} has no opaque pixels that make a sprite to find.")
    sprites = [_at_zoom(sprite, zoom, path) for sprite in sprites]
    for sprite in sprites:
        _require_telling(sprite.shape, path)
    return sprites


def _best(finds: Sequence[_Find]) -> list[_Find]:
    """Drop each find that is mostly the ink of better ones, or the other part of a torn one."""
    owners = np.zeros((HEIGHT, WIDTH), np.int64)
    kept: list[_Find] = []
    for find in sorted(finds, key=_Find.rank):
        ink = _on_screen(find.match)
        is_shared = owners[ink] != 0
        if find.is_whole:
            # A pattern is whole wherever it repeats.
            is_shared &= owners[ink] != id(find.sprite)
        elif any(map(find.is_near, kept)):
            continue
        if is_shared.mean() <= _MOST_SHARED:
            owners[ink] = id(find.sprite)
            kept.append(find)
    return kept


def _on_screen(match: SpriteMatch) -> Flags:
    lines, columns = np.nonzero(match.ink)
    lines, columns = lines + match.y, columns + match.x
    within = (lines >= 0) & (lines < HEIGHT) & (columns >= 0) & (columns < WIDTH)
    pixels = np.zeros((HEIGHT, WIDTH), np.bool_)
    pixels[lines[within], columns[within]] = True
    return pixels


def _smaller_places(bitmap: Bitmap, sprite: Sprite, path: Path) -> Flags:
    """The pixels where it may be at a smaller size. Raises UsageError if it surely is."""
    for zoom, shape in _smaller_shapes(sprite):
        smaller = _places(bitmap, shape, 1 if sprite.is_a_block else LEAST_OUTLINE)
        if smaller.sure.any():
            raise UsageError(
                f"{path} seems to be saved at {zoom}x, as the screen has its shape at "
                f"that much smaller a size. If so, give `zoom={zoom}`. If it does have "
                "one pixel for each of the Spectrum's, give `zoom=1`."
            )
        if smaller.possible.any():
            return _covered_by(smaller.possible, shape)
    return np.zeros((HEIGHT, WIDTH), np.bool_)


def _mostly_illegible(bitmap: Bitmap, shape: _Floats) -> Flags:
    """By line: where so much of a shape would be illegible that the rest could all be hidden."""
    is_illegible = np.abs(evidence(bitmap)).max(axis=0) <= 1
    if not is_illegible.any():
        return np.zeros((HEIGHT, WIDTH), np.bool_)
    least = max(LEAST_VISIBLE * np.count_nonzero(shape), _MORE_THAN_A_CELL)
    return count_at(pixels_in(is_illegible), shape != 0) >= least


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
    if shape.size == 1 or free >= LEAST_OUTLINE * (down.sum() + across.sum()):
        raise UsageError(
            f"The sprite in {path} would be found on nearly any screen, as it is one plain block. "
            "Save it with some of the paper round it."
        )


def _places(bitmap: Bitmap, shape: _Floats, least_outline: float = LEAST_OUTLINE) -> _Places:
    height, width = shape.shape
    sureness = np.abs(evidence(bitmap))
    edges, possible_edges = _edges_on(bitmap)
    outlined = may_be_outlined = _shows_outline(edges, shape, least_outline)
    if not (is_all_known := sureness.min() >= SURE):
        may_be_outlined = outlined | _shows_outline(possible_edges, shape, least_outline)
    may_be_outlined[HEIGHT - height + 1 :] = may_be_outlined[:, WIDTH - width + 1 :] = False
    fits, could_fit = _fits(bitmap, shape, may_be_outlined)
    sure = fits & outlined
    if is_all_known:
        return _Places(sure, sure)
    known = count_at(by_line(sureness >= SURE), shape != 0)
    sure &= known >= LEAST_KNOWN * np.count_nonzero(shape) - 0.5
    is_illegible = np.broadcast_to(sureness.max(axis=0) <= 1, sureness.shape)
    sure &= count_at(by_line(is_illegible), shape != 0) < 0.5
    return _Places(sure, could_fit)


def _covered_by(places: Flags, shape: _Floats) -> Flags:
    """The pixels of a shape at any of some places, and those next to them."""
    if not places.any():
        return places
    reach = np.ones(np.add(shape.shape, 2), np.uint8)
    return np.asarray(cv2.dilate(places.view(np.uint8), reach, anchor=shape.shape[::-1]), np.bool_)


def _doubt(bitmap: Bitmap, covered: Flags) -> Doubt | None:
    """`covered` is the pixels where there may be a sprite that was not found."""
    if not covered.any():
        return None
    unreadable = cells_with(covered & by_line(np.abs(evidence(bitmap)) < SURE)).ravel()
    return Doubt(unreadable, cells_with(covered).ravel()) if unreadable.any() else None


def _fits(bitmap: Bitmap, shape: _Floats, among: Flags) -> Flags:
    """Which of some places have the shape's part in each cell; and then, which could have."""
    lightness = evidence(bitmap)
    sureness, blank = np.abs(lightness), (lightness <= -SURE).all(axis=0)
    rows, columns = ((size + 2 * CELL - 2) // CELL for size in shape.shape)
    fits = np.zeros((2, HEIGHT, WIDTH), np.bool_)
    wrong = np.zeros((rows * columns, 2, ROWS + rows, COLUMNS + columns), np.bool_)
    for down, across in np.argwhere(among.reshape(ROWS, CELL, COLUMNS, CELL).any(axis=(0, 2))):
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
    return np.asarray(fits & among)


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
    shown = sum(map(count_at, edges, outline), np.float32(0))
    total = sum(map(np.count_nonzero, outline))
    return np.asarray(shown)[:HEIGHT, :WIDTH] >= least_share * total - 0.01
