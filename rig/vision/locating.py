"""Decides where the paper is from one picture, or that the picture does not say."""

from typing import NamedTuple

import numpy as np

from rig.spectrum.display import CELL, HEIGHT, WIDTH
from rig.spectrum.screen import COLUMNS, ROWS
from rig.vision.alignment import align
from rig.vision.geometry import PAPER, PAPER_CORNERS, Floats, Geometry, Sampler
from rig.vision.outline import Outline, outlines
from rig.vision.planes import Planes, blocks
from rig.wires.ends import Image

_CONCLUSIVE_CHARACTERS = 40
_CLEAR_RHYTHM = 0.3
_PLAIN_EDGE = 0.25
"""With no text to vouch for it, this much of every side must show."""
_DARK, _BUSY = 35, 10
_EDGE_SLACK_PX = 2.5


class _Candidate(NamedTuple):
    characters: int
    rhythm: float
    """How much of the detail repeats with the cells, if clearly any does."""
    geometry: Geometry

    @property
    def rank(self) -> tuple[int, float, float]:
        # With nothing else to go by, the outer of two rectangles is the television.
        return self.characters, self.rhythm, -self.geometry.scale


def locate(image: Image) -> Geometry | None:
    """It takes four edges; or three, some ROM text, and ink in the cells along the fourth."""
    candidates = []
    for outline in outlines(image):
        if candidate := _examine(image, outline):
            candidates.append(candidate)
            if candidate.characters >= _CONCLUSIVE_CHARACTERS:
                break
    best = max(candidates, key=lambda candidate: candidate.rank, default=None)
    if best is None or not best.characters:
        return _bare_paper(image) or (best.geometry if best else None)
    return best.geometry


def _bare_paper(image: Image) -> Geometry | None:
    """Emulators can save the paper alone, and then its size gives it away."""
    height, width = image.shape[:2]
    zoom = width // WIDTH
    if (width, height) != (WIDTH * zoom, HEIGHT * zoom):
        return None
    whole = Geometry(PAPER_CORNERS * zoom)
    aligned, characters = align(image, whole, shown=(True,) * 4)
    in_place = characters > 0 and np.abs(aligned.corners - whole.corners).max() < zoom / 2
    return whole if zoom == 1 or in_place else None


def _examine(image: Image, outline: Outline) -> _Candidate | None:
    edges = [share > 0 for share in outline.shown]
    if sum(edges) < 3:
        return None
    geometry, characters = align(image, Geometry(outline.corners), edges)
    if not (characters or min(outline.shown) > _PLAIN_EDGE) or not _fills(geometry, outline):
        return None
    if characters >= _CONCLUSIVE_CHARACTERS:
        return _Candidate(characters, 0.0, geometry)
    luma = Planes.of(Sampler(geometry).sample(image)).luma
    rhythms = []
    for lines, cells in ((luma[PAPER], ROWS), (luma[PAPER].T, COLUMNS)):
        detail = np.abs(np.diff(lines, axis=0)).mean(axis=1)
        # Rows of the border's colour make the paper look smaller, and its cells then too few.
        rhythm, rival = _rhythm(detail, cells), max(_rhythm(detail, cells - n) for n in range(1, 8))
        if rival > 1.5 * rhythm + _CLEAR_RHYTHM / 2:
            return None
        rhythms.append(rhythm if rhythm > _CLEAR_RHYTHM else 0.0)
    if not characters and not all(rhythms) and _may_be_a_television(luma):
        return None
    return _Candidate(characters, sum(rhythms), geometry)


def _may_be_a_television(luma: Floats) -> bool:
    """Whether it is something, in a plain frame as wide as a border, with darkness all round."""
    spreads = blocks(luma)[:, 2:-2, 2:-2].std(axis=(1, 2)).reshape(ROWS, COLUMNS)
    inner = spreads[2:-2, 2:-2].copy()
    spreads[2:-2, 2:-2] = 0
    dark = np.median(luma[:, [2, -3]]) < _DARK
    return bool(dark and spreads.max() < _BUSY < inner.max())


def _fills(geometry: Geometry, outline: Outline) -> bool:
    """Whether the outline reaches into the first and last rows and columns, and no further."""
    inwards = (geometry.to_paper(outline.corners) - PAPER_CORNERS) * np.where(PAPER_CORNERS, -1, 1)
    depths = [(inwards[side] + inwards[(side + 1) % 4])[1 - side % 2] / 2 for side in range(4)]
    return all(-_EDGE_SLACK_PX < depth < CELL - 1 for depth in depths)


def _rhythm(detail: Floats, cells: int) -> float:
    """The share of the variation between lines that repeats `cells` times over."""
    inner = detail[2:-2]
    phase = (
        (np.arange(3, len(detail) - 1) * cells * CELL / (len(detail) + 1)).round() % CELL
    ).astype(int)
    folded = np.bincount(phase, inner) / np.bincount(phase)
    return float(folded[phase].var() / (inner.var() + 1))
