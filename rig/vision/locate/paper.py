"""Decides where the paper is in one picture: by its size if a screenshot, or else by its edges."""

from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rig.screen.font import glyphs
from rig.screen.screen import COLUMNS, ROWS
from rig.spectrum.cells import CELL, CELLS, HEIGHT, WIDTH, by_cell
from rig.vision.geometry import MARGIN, PAPER, PAPER_CORNERS, Floats, Geometry, Sampler
from rig.vision.locate.alignment import align
from rig.vision.locate.characters import find_characters
from rig.vision.locate.outline import Outline, outlines
from rig.vision.planes import Planes, blocks
from rig.vision.read.border import has_a_border
from rig.wires.boundary import Image

_TELLING_CHARACTERS, _CONCLUSIVE_CHARACTERS = 12, 40
_CLEAR_RHYTHM = 0.3
_PLAIN_EDGE, _SLANTED_EDGE = 0.25, 0.45
"""The share of each side that must show if no text confirms it: if level, and if slanted."""
_DARK, _BUSY = 50, 10
_FEWEST_BUSY, _FINE = 24, 0.22
_OTHER_COLOUR = 70
_MOST_ASTRAY = 0.15
_EDGE_SLACK_PX = 2.5
_FEWER_COLUMNS, _FEWER_ROWS = (32, 30, 28, 26, 24, 22, 20), (24, 22, 20, 18, 16, 14, 12)
"""The sizes of box to try. Those between are not needed, as a character matches a near size."""
_BOX_PROBES = 48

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
    rhythm: float
    """How much of the detail repeats with the cells, if clearly any does."""
    geometry: Geometry
    on_black: bool

    def rank(self, others: "list[_PossiblePaper]") -> tuple[int, float, bool, float]:
        """Its rank. With nothing else to go by the largest wins, unless it is a television."""
        television = self.on_black and any(self._frames(other) for other in others)
        return self.characters, self.rhythm, not television, self.geometry.scale

    def _frames(self, other: "_PossiblePaper") -> bool:
        return bool((_depths(self.geometry, other.geometry.corners) > CELL).all())


def locate(image: Image) -> Geometry | None:
    """Find the paper in a screenshot by its size, and in any other picture by its edges."""
    return locate_in_screenshot(image) or locate_by_edges(image)


def locate_by_edges(image: Image) -> Geometry | None:
    """Find the paper by four edges; or by three, some ROM text, and ink along the fourth."""
    candidates = []
    for outline in outlines(image):
        if candidate := _examine(image, outline):
            candidates.append(candidate)
            if candidate.characters >= _CONCLUSIVE_CHARACTERS:
                break
    best = max(candidates, key=lambda candidate: candidate.rank(candidates), default=None)
    if best is None or not best.characters:
        return _bare_paper(image) or (best.geometry if best else None)
    return best.geometry


def _bare_paper(image: Image) -> Geometry | None:
    """Recognise by its size a picture of the paper alone, such as emulators can save."""
    height, width = image.shape[:2]
    zoom = width // WIDTH
    if not zoom or (width, height) != (WIDTH * zoom, HEIGHT * zoom):
        return None
    whole = Geometry(PAPER_CORNERS * zoom)
    aligned, characters = align(image, whole, shown=(True,) * 4)
    in_place = characters > 0 and np.abs(aligned.corners - whole.corners).max() < zoom / 2
    return whole if zoom == 1 or in_place else None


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
    if _runs_on(samples) or (characters and _has_text_off_the_grid(luma)):
        return None
    if characters >= _CONCLUSIVE_CHARACTERS:
        return _PossiblePaper(characters, 0.0, geometry, on_black=False)
    # A few characters can bend a photograph's grid to suit themselves.
    confirmed = characters >= (1 if geometry.is_square_on else _TELLING_CHARACTERS)
    too_fine = not confirmed and _is_finer_than_pixels(image, geometry)
    if too_fine or not (characters or has_a_border(luma)):
        return None
    rhythms = []
    for lines, cells in ((luma[PAPER], ROWS), (luma[PAPER].T, COLUMNS)):
        steps = np.diff(lines, axis=0)
        # Scan lines beat with the sampling, and so have a rhythm of their own, from side to side.
        detail = np.abs(steps - np.median(steps, axis=1, keepdims=True)).mean(axis=1)
        # Rows of the border's colour make the paper look smaller, and its cells then too few.
        rhythm, rival = _rhythm(detail, cells), max(_rhythm(detail, cells - n) for n in range(1, 8))
        if rival > 1.5 * rhythm + _CLEAR_RHYTHM / 2 and characters < _TELLING_CHARACTERS:
            return None
        rhythms.append(rhythm if rhythm > _CLEAR_RHYTHM else 0.0)
    on_black = bool(np.median(samples.max(axis=2)[:, [2, -3]]) < _DARK)
    if not characters and not all(rhythms) and on_black and _is_framed(luma):
        return None
    if _is_a_box(image, geometry):
        return None
    return _PossiblePaper(characters, sum(rhythms), geometry, on_black)


def _runs_on(samples: Image) -> bool:
    """Whether there is more paper just above or below: lines unlike the border at their ends."""
    for lines in (samples[MARGIN - CELL : MARGIN - 2], samples[2 - MARGIN : CELL - MARGIN]):
        middle = lines[:, PAPER[1]].astype(int)
        unlike = [np.abs(middle - lines[:, [end]]).max(axis=2) > _OTHER_COLOUR for end in (1, -2)]
        if (unlike[0] & unlike[1]).mean(axis=1).max() > 0.6:
            return True
    return False


def _has_text_off_the_grid(luma: Floats) -> bool:
    """Whether the grid fits the text in one part of the picture only."""
    astray = np.abs(find_characters(luma, most=CELLS).offset).max(axis=1, initial=0) > 1
    return bool(astray.sum() > max(_TELLING_CHARACTERS, _MOST_ASTRAY * len(astray)))


def _is_finer_than_pixels(image: Image, geometry: Geometry) -> bool:
    """Whether there is detail within what would be single pixels, as when the grid is wrong."""
    halves = Planes.of(Sampler(geometry, density=2).sample(image)).luma
    quarters = np.array([halves[y::2, x::2] for y, x in np.ndindex(2, 2)])
    between = blocks(quarters.mean(axis=0))[:, 1:-1, 1:-1].var(axis=(1, 2))
    within = blocks(quarters.var(axis=0))[:, 1:-1, 1:-1].mean(axis=(1, 2))
    busy = between > _BUSY**2
    return bool(busy.sum() > _FEWEST_BUSY and within[busy].sum() > _FINE * between[busy].sum())


def _is_a_box(image: Image, geometry: Geometry) -> bool:
    """Whether much more ROM text shows once it is taken for a box of fewer cells than the paper."""
    top, right = np.linalg.norm(np.diff(geometry.corners[:3], axis=0), axis=1)
    to_beat = 1.5 * _characters_within(image, geometry, COLUMNS, ROWS) + _BOX_PROBES / 6
    return any(
        _characters_within(image, geometry, columns, rows) > to_beat
        for columns, rows in product(_FEWER_COLUMNS, _FEWER_ROWS)
        # Whatever made the whole look like a paper would leave its cells about square.
        if 0.8 < top / columns / (right / rows) < 1.5
    )


def _characters_within(image: Image, box: Geometry, columns: int, rows: int) -> int:
    paper = Geometry(box.to_picture(PAPER_CORNERS * (COLUMNS / columns, ROWS / rows)))
    luma = Planes.of(Sampler(paper).sample(image)).luma
    within = np.ravel(np.arange(1, rows - 1)[:, None] * COLUMNS + np.arange(1, columns - 1))
    busy = within[blocks(luma, within)[:, 1:-1, 1:-1].std(axis=(1, 2)) > _BUSY]
    return len(find_characters(luma, among=busy, most=_BOX_PROBES).cells)


def _is_framed(luma: Floats) -> bool:
    """Whether it is something in a plain frame as wide as a border, as a whole television is."""
    spreads = blocks(luma)[:, 2:-2, 2:-2].std(axis=(1, 2)).reshape(ROWS, COLUMNS)
    inner = spreads[2:-2, 2:-2].copy()
    spreads[2:-2, 2:-2] = 0
    return bool(spreads.max() < _BUSY < inner.max())


def _fills(geometry: Geometry, outline: Outline) -> bool:
    """Whether the outline reaches into the first and last rows and columns, and no further."""
    depths = _depths(geometry, outline.corners)
    return bool(((depths > -_EDGE_SLACK_PX) & (depths < CELL - 1)).all())


def _depths(geometry: Geometry, corners: Floats) -> Floats:
    """How far inside the paper each side of a shape lies, in Spectrum pixels."""
    inwards = (geometry.to_paper(corners) - PAPER_CORNERS) * np.where(PAPER_CORNERS, -1, 1)
    return np.array([(inwards[n] + inwards[(n + 1) % 4])[1 - n % 2] / 2 for n in range(4)])


def _rhythm(detail: Floats, cells: int) -> float:
    """The share of the variation between lines that repeats `cells` times over."""
    inner = detail[2:-2]
    phase = (
        (np.arange(3, len(detail) - 1) * cells * CELL / (len(detail) + 1)).round() % CELL
    ).astype(int)
    folded = np.bincount(phase, inner) / np.bincount(phase)
    return float(folded[phase].var() / (inner.var() + 1))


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
