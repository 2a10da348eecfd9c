"""Knows where the paper is in an emulator's screenshot, from the picture's size."""

import numpy as np
from numpy.typing import NDArray

from rig.screen.font import glyphs
from rig.spectrum.cells import HEIGHT, WIDTH, by_cell
from rig.vision.geometry import PAPER_CORNERS, Geometry
from rig.wires.boundary import Image

_CENTRED = (
    *((256, 192), (272, 208), (288, 224), (304, 240), (320, 240), (320, 256), (336, 272)),
    *((352, 272), (352, 288), (352, 304), (360, 288), (384, 288), (384, 304)),
)
_PAPER_PLACES = {
    **{(w, h): ((w - WIDTH) // 2, (h - HEIGHT) // 2) for w, h in _CENTRED},
    (352, 296): (48, 48),  # All that a 48K shows.
    (352, 312): (48, 64),  # The same with its blanked lines.
}
"""The paper's left and top in pictures of the usual sizes, before any zoom."""
_MOST_COLOURS = 16
_LETTERS = slice(ord("0") - ord(" "), None)
_TELLING = 4


def locate_in_screenshot(image: Image) -> Geometry | None:
    """Find the paper in a clean picture of a usual size, if it is in its usual place there."""
    height, width = image.shape[:2]
    for (usual_width, usual_height), (left, top) in _PAPER_PLACES.items():
        zoom = width // usual_width
        if (width, height) != (usual_width * zoom, usual_height * zoom):
            continue
        small = image[::zoom, ::zoom]
        colours = small.astype(np.int32) @ np.array([1, 1 << 8, 1 << 16], np.int32)
        if (
            colours.any()
            and len(np.unique(colours)) <= _MOST_COLOURS
            and np.array_equal(small.repeat(zoom, axis=0).repeat(zoom, axis=1), image)
            and _has_paper_at(colours, left, top)
        ):
            return Geometry((PAPER_CORNERS + np.array([left, top])) * zoom)
    return None


def _has_paper_at(colours: NDArray[np.int32], left: int, top: int) -> bool:
    """Whether all outside is border, no cell has three colours, and no text is off the grid."""
    outside = np.ones(colours.shape, np.bool_)
    outside[top : top + HEIGHT, left : left + WIDTH] = False
    # Loading stripes change colour within a line too, but only once or twice.
    changes = ((colours[:, 1:] != colours[:, :-1]) & outside[:, 1:] & outside[:, :-1]).sum(axis=1)
    beside = colours[top : top + HEIGHT]
    if changes.max() > 2 or (
        left and (beside[:, left - 1] != beside[:, left + WIDTH]).mean() > 0.5
    ):
        return False
    if (changes > 0).any() and len(np.unique(colours[:, 0])) == 1:
        return False
    cells = by_cell(beside[:, left : left + WIDTH])
    if ((cells != cells.min(axis=0)) & (cells != cells.max(axis=0))).any():
        return False
    if not left:
        return True
    counts = [
        _letters(colours[top + y :, left + x :][:HEIGHT, :WIDTH]) for y, x in np.ndindex(8, 8)
    ]
    return counts[0] >= _TELLING or max(counts) < _TELLING


def _letters(paper: NDArray[np.int32]) -> int:
    """How many different letters and digits of the ROM's stand exactly in the cells."""
    cells = by_cell(paper)
    shapes = {shape.tobytes() for shape in (cells != cells[0]).T}
    return sum(glyph.tobytes() in shapes for glyph in glyphs()[_LETTERS] if glyph.sum() > 8)
