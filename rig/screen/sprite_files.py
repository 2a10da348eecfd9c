"""Reads sprites from a PNG: its frames, which pixels are ink and which paper, and its zoom."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.errors import UsageError
from rig.spectrum.cells import CELL, Flags
from rig.spectrum.display import Colour
from rig.userfiles.pictures import OPAQUE, read_png

_WHOLE_RIM = 0.9
_SAME_SHADE = 16
"""Levels that are no further apart are one shade. BRIGHT adds more than this in any palette."""
_SHADES_OF_A_COLOUR = 2


class Sprite(NamedTuple):
    shape: NDArray[np.float32]
    """1 is ink, -1 paper, and 0 transparent. It is cropped to the opaque pixels."""
    colours: NDArray[np.int8]
    """The colour of each pixel of the shape."""
    left: int
    top: int
    """Where the shape begins in its frame of the PNG."""

    @property
    def is_a_block(self) -> bool:
        return bool((self.shape > 0).all())

    def possible_zooms(self) -> list[int]:
        """Each size above 1 of the squares that the shape is made of."""
        spacings = [np.diff(edges) for edges in self._edges()]
        largest = int(np.gcd.reduce(np.concatenate(spacings)))
        return [zoom for zoom in range(2, largest + 1) if largest % zoom == 0]

    def reduced(self, zoom: int) -> "Sprite":
        """The sprite with one pixel for each square. The PNG's edge may have cut some squares."""
        down, across = (int(edges[0]) % zoom for edges in self._edges())
        cut = ((-down % zoom, 0), (-across % zoom, 0))
        shape = np.pad(self.shape, cut, "edge")[::zoom, ::zoom]
        colours = np.pad(self.colours, cut, "edge")[::zoom, ::zoom]
        return Sprite(shape, colours, self.left // zoom, self.top // zoom)

    def _edges(self) -> list[NDArray[np.intp]]:
        """The lines and the columns at which the shape changes. Paper's outer edge is no change."""
        edges = []
        for ink in (self.shape > 0, (self.shape > 0).T):
            changes = np.flatnonzero(np.diff(ink, axis=0, prepend=False, append=False).any(axis=1))
            inner = changes[(changes > 0) & (changes < len(ink))]
            is_cut_out = (self.shape != 0).all() and len(inner) > 1
            edges.append(inner if is_cut_out else changes)
        return edges


def read_frames(path: Path, size: tuple[int, int] | None) -> list[NDArray[np.uint8]]:
    """Cut a sheet into frames, along its rows. With no `size`, the whole picture is one."""
    image = read_png(path)
    width, height = size or image.shape[1::-1]
    if len(image) % height or image.shape[1] % width:
        raise UsageError(
            f"{path} is {image.shape[1]}x{len(image)}, which is no whole number of frames of "
            f"{width}x{height}. Give the `size` of a frame with any gap that follows it."
        )
    rows = np.split(image, len(image) // height)
    return [frame for row in rows for frame in np.hsplit(row, row.shape[1] // width)]


def sprites_in(frame: NDArray[np.uint8], path: Path) -> Sequence[Sprite]:
    """The sprites that one frame of a file may mean. If it is all transparent, there are none."""
    return _sprites_in(frame.tobytes(), frame.shape, path)


@lru_cache(maxsize=256)  # A wait looks for the same sprites in every frame.
def _sprites_in(pixels: bytes, size: tuple[int, ...], path: Path) -> Sequence[Sprite]:
    image = np.frombuffer(pixels, np.uint8).reshape(size)
    left, top, width, height = cv2.boundingRect((image[..., 3] > OPAQUE // 2).astype(np.uint8))
    if not width:
        return []
    cropped = image[top : top + height, left : left + width]
    opaque = cropped[..., 3] > OPAQUE // 2
    levels = cropped[..., :3].astype(np.int16)
    colours = (levels > levels[opaque].max() // 2) @ np.array([1, 4, 2])
    if _is_smoothed(image[..., 3:].reshape(-1, 1).astype(np.int16)) or any(
        _is_smoothed(levels[opaque & (colours == colour)]) for colour in Colour
    ):
        raise UsageError(
            f"{path} has more shades than a Spectrum, as if it had been smoothed. Cut "
            "the sprite from `bench.shot`, or from a screenshot with sharp pixels."
        )
    paper = _paper_of(levels, colours, opaque)
    shape = opaque if paper[opaque].all() else np.where(paper, -1, 1) * opaque
    sprite = Sprite(np.asarray(shape, np.float32), colours.astype(np.int8), left, top)
    # Converters take a third colour round a black and white sprite for its mask.
    inks = np.unique(colours[~paper])
    if opaque.all() and len(inks) == 2 and Colour.BLACK in inks:
        masked = np.where(colours == Colour.BLACK, -1, 1) * ~paper
        return [sprite, sprite._replace(shape=masked.astype(np.float32))]
    return [sprite]


def _is_smoothed(levels: NDArray[np.int16]) -> bool:
    """Whether pixels x channels have more shades than one colour can."""
    for _ in range(_SHADES_OF_A_COLOUR):
        levels = levels[np.abs(levels - levels[:1]).max(axis=1) > _SAME_SHADE]
    return len(levels) > 0


def _paper_of(levels: NDArray[np.int16], colours: NDArray[np.intp], opaque: Flags) -> Flags:
    """Paper is the colour round the picture's edge, or else black."""
    rim = opaque & ~(cv2.erode(opaque.astype(np.uint8), np.ones((3, 3)), borderValue=0) > 0)
    on_rim = np.bincount(colours[rim])
    if not (opaque.all() or on_rim.max() > _WHOLE_RIM * on_rim.sum()):
        return np.asarray(colours == Colour.BLACK)
    paper: Flags = (colours == on_rim.argmax()) & opaque
    shade = np.percentile(levels[rim & paper], 50, axis=0, method="lower")
    same_shade: Flags = paper & (np.abs(levels - shade).max(axis=2) <= _SAME_SHADE)
    # Another shade is ink, as in white on grey, unless it is only the BRIGHT of some cells.
    is_all_there_is = paper.all()
    if not is_all_there_is and _meet_between_cells(same_shade, paper & ~same_shade):
        return paper
    return same_shade


def _meet_between_cells(one: Flags, other: Flags) -> bool:
    """Whether two areas touch only along the lines of some grid of cells."""
    for first, second in ((one, other), (one.T, other.T)):
        touching = (first[1:] & second[:-1]) | (second[1:] & first[:-1])
        if len(set(np.flatnonzero(touching.any(axis=1)) % CELL)) > 1:
            return False
    return True
