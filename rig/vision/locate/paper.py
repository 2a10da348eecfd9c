"""Decides where the paper is in one picture: by its size if a screenshot, or else by its edges."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rig.screen.font import CHARACTERS, glyphs
from rig.screen.screen import COLUMNS
from rig.spectrum.cells import CELL, CELLS, HEIGHT, WIDTH, Cells, by_cell
from rig.vision.geometry import (
    CELL_CENTRES,
    MARGIN,
    PAPER,
    PAPER_CORNERS,
    Floats,
    Geometry,
    Sampler,
)
from rig.vision.locate.alignment import align
from rig.vision.locate.characters import find_characters
from rig.vision.locate.outline import Outline, outlines
from rig.vision.locate.proof import (
    TELLING_CHARACTERS,
    Rectangle,
    has_two_levels_to_a_cell,
    is_whole_paper,
)
from rig.vision.planes import Planes
from rig.vision.read.border import has_a_border
from rig.wires.boundary import Image

_CONCLUSIVE_CHARACTERS = 40
_CONCLUSIVE_SPREAD = 12
"""Text across this many rows and columns cannot fit a grid that is a cell out."""
_PLAIN_EDGE, _SLANTED_EDGE = 0.25, 0.45
"""The share of each side that must show if no text confirms it: if level, and if slanted."""
_OTHER_COLOUR = 70
_MOST_ASTRAY = 0.15
_EDGE_SLACK_PX = 2.5
_REPORTS = (
    *("0 OK, ", "1 NEXT", "2 Vari", "3 Subs", "4 Out ", "5 Out ", "6 Numb", "7 RETU", "8 End "),
    "9 STOP",
)
"""How each of the ROM's reports that has a number begins."""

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


class _PossiblePaper(NamedTuple):
    characters: int
    geometry: Geometry


def locate(image: Image) -> Geometry | None:
    """Find the paper in a screenshot by its size, and in any other picture by its edges."""
    if geometry := locate_in_screenshot(image):
        return geometry
    found = _by_edges(image)
    if found and found.characters:
        return found.geometry
    return _bare_paper(image) or (found.geometry if found else None)


def locate_in_one_field(image: Image) -> Geometry | None:
    """Find the paper in a frame whose two fields differ, which can hide its text and its edges."""
    found = _by_edges(image[np.arange(len(image) // 2 * 2) | 1])
    # Doubling the lines gives them a grid that is not the Spectrum's, so only much text is proof.
    return found.geometry if found and found.characters >= TELLING_CHARACTERS else None


def _by_edges(image: Image) -> _PossiblePaper | None:
    """Find the paper by four edges; or by three, some ROM text, and ink along the fourth.

    What lies within must prove that it is the whole paper, and not a box on one.
    """
    candidates = []
    for outline in outlines(image):
        if candidate := _examine(image, outline):
            candidates.append(candidate)
            if candidate.characters >= _CONCLUSIVE_CHARACTERS:
                break
    return max(candidates, key=lambda found: (found.characters, found.geometry.scale), default=None)


def _bare_paper(image: Image) -> Geometry | None:
    """Recognise by its size a picture of the paper alone, such as emulators can save."""
    height, width = image.shape[:2]
    zoom = width // WIDTH
    if not zoom or (width, height) != (WIDTH * zoom, HEIGHT * zoom):
        return None
    whole = Geometry(PAPER_CORNERS * zoom)
    aligned, characters = align(image, whole, shown=(True,) * 4)
    in_place = characters > 0 and np.abs(aligned.corners - whole.corners).max() < zoom / 2
    return whole if in_place or (zoom == 1 and has_two_levels_to_a_cell(image)) else None


def _examine(image: Image, outline: Outline) -> _PossiblePaper | None:
    edges = [share > 0 for share in outline.shown]
    if sum(edges) < 3:
        return None
    geometry, characters = align(image, Geometry(outline.corners), edges)
    least_shown = _PLAIN_EDGE if geometry.is_square_on else _SLANTED_EDGE
    if not (characters or min(outline.shown) > least_shown) or not _fills(geometry, outline):
        return None
    samples = Sampler(geometry).sample(image)
    luma = Planes.of(samples).luma
    if _runs_on(samples) or not (characters or has_a_border(luma)):
        return None
    text = find_characters(luma, most=CELLS)
    astray = np.abs(text.offset).max(axis=1, initial=0) > 1
    cells, glyph = text.cells[~astray], text.glyph[~astray]
    # The grid may fit the text in one part of the picture only.
    if characters and astray.sum() > max(TELLING_CHARACTERS, _MOST_ASTRAY * len(astray)):
        return None
    if characters >= _CONCLUSIVE_CHARACTERS and _is_spread(cells):
        return _PossiblePaper(characters, geometry)
    has_report = _has_report(cells, glyph)
    middles = CELL_CENTRES[cells] if characters else np.empty((0, 2))
    rectangle = Rectangle(geometry, _from_edges(middles, geometry, outline), has_report)
    return _PossiblePaper(characters, geometry) if is_whole_paper(image, rectangle) else None


def _has_report(cells: Cells, glyph: NDArray[np.intp]) -> bool:
    """Whether the bottom row begins as a report of BASIC's does. A score or a listing does not."""
    found = {
        column: CHARACTERS[code]
        for column, code in zip((cells - (CELLS - COLUMNS)).tolist(), glyph, strict=True)
        if 0 <= column < len(_REPORTS[0])
    }
    # A poor picture may have one wrong character.
    return found.get(0, "").isdigit() and any(
        sum(report[column] == each for column, each in found.items()) >= max(2, len(found) - 1)
        for report in _REPORTS
    )


def _from_edges(places: Floats, geometry: Geometry, outline: Outline) -> Floats:
    """Measure places from the edges that show, as text may have pulled the grid away from them."""
    top, right, bottom, left = (share > 0 for share in outline.shown)
    shown = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
    corners = np.where(shown, outline.corners, geometry.corners)
    return Geometry(corners).to_paper(geometry.to_picture(places)) if len(places) else places


def _is_spread(cells: Cells) -> bool:
    return len(cells) > 0 and all(np.ptp(n) >= _CONCLUSIVE_SPREAD for n in divmod(cells, COLUMNS))


def _runs_on(samples: Image) -> bool:
    """Whether there is more paper just above or below: lines unlike the border at their ends."""
    for lines in (samples[MARGIN - CELL : MARGIN - 2], samples[2 - MARGIN : CELL - MARGIN]):
        middle = lines[:, PAPER[1]].astype(int)
        unlike = [np.abs(middle - lines[:, [end]]).max(axis=2) > _OTHER_COLOUR for end in (1, -2)]
        if (unlike[0] & unlike[1]).mean(axis=1).max() > 0.6:
            return True
    return False


def _fills(geometry: Geometry, outline: Outline) -> bool:
    """Whether the outline reaches into the first and last rows and columns, and no further."""
    depths = _depths(geometry, outline.corners)
    return bool(((depths > -_EDGE_SLACK_PX) & (depths < CELL - 1)).all())


def _depths(geometry: Geometry, corners: Floats) -> Floats:
    """How far inside the paper each side of a shape lies, in Spectrum pixels."""
    inwards = (geometry.to_paper(corners) - PAPER_CORNERS) * np.where(PAPER_CORNERS, -1, 1)
    return np.array([(inwards[n] + inwards[(n + 1) % 4])[1 - n % 2] / 2 for n in range(4)])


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
    """Whether all outside is border, no line of a cell has three colours, and text is in cells."""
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
    lines = beside[:, left : left + WIDTH].reshape(-1, CELL).T
    if ((lines != lines.min(axis=0)) & (lines != lines.max(axis=0))).any():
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
