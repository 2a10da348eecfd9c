"""Reads the border beside the paper, and notices when the paper has strayed into it."""

import numpy as np
from numpy.typing import NDArray

from rig.screen.screen import Colour
from rig.spectrum.cells import CELL, HEIGHT, WIDTH, Flags
from rig.spectrum.display import BORDER_PX, Shades
from rig.vision.geometry import MARGIN, PAPER, Floats
from rig.vision.planes import Planes
from rig.vision.response import Response

_LEFT, _RIGHT = slice(MARGIN - 9, MARGIN - 5), slice(MARGIN + WIDTH + 6, MARGIN + WIDTH + 10)
"""Where the border is sampled: clear of the paper's colour, which smears more to the right."""
_MEAN_OF_FOUR = np.full(4, 0.25, np.float32)
_CLEAR_LINES = [MARGIN - 9, MARGIN - 7, 6 - MARGIN, 8 - MARGIN]
_LINES = slice(MARGIN - 8, MARGIN + HEIGHT + 8)
_NEARER = 0.6
_FEWEST_KNOWN = 0.9
_EXACTLY = 2.0
"""How many of its tolerances a colour may be off, and still be just the palette's."""
_CLEAR_STEP = 0.08
"""The least step that counts as an edge, as a share of the range from black to white."""
_INTRUSION = 0.4
_FEWEST_INTRUDING = 24


def read_border(planes: Planes, palette: Floats) -> Colour | None:
    """The border's colour, or None unless it is one colour from above the paper to below it."""
    lines = np.array([_sides(plane[_LINES]) for plane in planes]).reshape(len(planes), -1)
    if (lines == lines[:, :1]).all():
        lines = lines[:, :1]
    # A border is never BRIGHT, but a palette worked out from one picture may not know which is.
    distances = np.square(lines[:, None] - palette.T[..., None]).sum(axis=0)
    distances = np.minimum(distances[:8], distances[8:])
    clear = (distances * _NEARER**2 < distances.min(axis=0) + 1e-3).sum(axis=0) == 1
    colours = distances.argmin(axis=0)[clear]
    if clear.mean() < _FEWEST_KNOWN or (colours != colours[0]).any():
        return None
    return Colour(colours[0])


def likeliest_border(planes: Planes, palette: Floats) -> Shades:
    """A best guess at the border's colour on each line of the whole picture."""
    lines = border_lines(planes)
    nearest = np.square(lines[:, None] - palette[:8].T[..., None]).sum(axis=0).argmin(axis=0)
    return np.pad(nearest.astype(np.uint8), BORDER_PX - MARGIN, "edge")


def is_a_spectrums_border(planes: Planes, response: Response) -> bool:
    """Whether the border has just this Spectrum's own white, or stripes of its own colours.

    A grabber with no signal shows neither, but a machine that is starting up does.
    """
    sides = np.array([_sides(plane[_LINES]) for plane in planes])
    errors = np.abs(sides[..., None] - response.palette[:8].T[:, None, None])
    tolerances = np.array([response.luma_tolerance, *[response.chroma_tolerance] * 2])
    fits = (errors <= _EXACTLY * tolerances[:, None, None, None]).all(axis=(0, 1))
    colours = np.flatnonzero(fits.any(axis=0))
    is_telling = len(colours) > 1 or Colour.WHITE in colours
    return bool(is_telling and fits.any(axis=1).mean() >= _FEWEST_KNOWN)


def border_lines(planes: Planes) -> Floats:
    """3 x 216: the border's colour on each line."""
    return np.array([np.add(*_sides(plane)) / 2 for plane in planes])


def widest_band(planes: Planes, within: float) -> Floats | None:
    """The colour that most lines of the border have, or None if its bands are too thin to tell.

    Colours are the same if they are `within` so many levels in every plane.
    """
    left, right = np.array([_sides(plane) for plane in planes]).swapaxes(0, 1)
    lines = (left + right) / 2
    if np.ptp(lines, axis=1).max() < within:
        return np.asarray(lines.mean(axis=1))
    is_inside = np.abs(left - right).max(axis=0) < within
    for step in (-1, 1):
        is_inside &= np.abs(lines - np.roll(lines, step, axis=1)).max(axis=0) < within
    if (lines := lines[:, is_inside]).shape[1] < CELL:
        return None
    alike = np.logical_and.reduce([np.abs(each[::4, None] - each) < within for each in lines])
    return np.asarray(lines[:, alike[alike.sum(axis=1).argmax()]].mean(axis=1))


def border_scatter(planes: Planes) -> float:
    """The variance along the border's lines, in all three planes together."""
    # Above and below the paper, where nothing on the same line can ring or smear.
    lines = np.array([plane[_CLEAR_LINES, PAPER[1]] for plane in planes])
    return float(np.median(lines.reshape(3, len(_CLEAR_LINES), -1, CELL).var(axis=3).sum(axis=0)))


def has_a_border(luma: Floats) -> bool:
    """Whether most lines are alike to the left and the right, allowing for uneven light."""
    left, right = _sides(luma[_LINES])
    return bool((np.abs(left - right) < 10 + 0.2 * (left + right)).mean() > 0.85)


def paper_has_strayed(luma: Floats, palette: Floats, least_step: float = _CLEAR_STEP) -> bool:
    """Whether what should be border, right beside the paper, is something else.

    A program can change the border between two lines, or part of the way along every line, but
    cannot give it the paper's detail. Paper that has the border's brightness can stray unseen.
    """
    clear = least_step * np.ptp(palette[:, 0])
    rows, _ = PAPER
    left, right = _sides(luma)
    uneven = np.abs(left - right) > 2 * clear
    if np.count_nonzero(uneven[rows]) > 0.6 * HEIGHT:
        is_split = uneven[: rows.start].mean() > 0.6 and uneven[rows.stop :].mean() > 0.6
        return not (is_split or paper_shows_its_edges(luma, palette))
    step, astray = _edges(luma, left, right)
    telling = step > clear
    intruding = _on_each_edge(telling & (astray > np.maximum(_INTRUSION * step, clear)))
    if intruding.max() < _FEWEST_INTRUDING:
        return False
    return bool((intruding >= np.maximum(_FEWEST_INTRUDING, _on_each_edge(telling) / 2)).any())


def paper_shows_its_edges(luma: Floats, palette: Floats) -> bool:
    """Whether each of the paper's four edges can be seen, and is where it should be."""
    clear = _CLEAR_STEP * np.ptp(palette[:, 0])
    step, astray = _edges(luma, *_sides(luma))
    in_place = _on_each_edge((step > clear) & (astray < _INTRUSION * step))
    return bool(in_place.min() >= _FEWEST_INTRUDING)


def _edge_places() -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For each pixel along the paper's four edges: three places in a plane, and a line.

    The places are just outside the paper, on its edge and just inside. The line is the one whose
    border lies outside.
    """
    stride = WIDTH + 2 * MARGIN
    lines, columns = (np.arange(each.start, each.stop) for each in PAPER)
    edges = (
        (lines * stride + columns[0], -1),
        (lines * stride + columns[-1], 1),
        (lines[0] * stride + columns, -stride),
        (lines[-1] * stride + columns, stride),
    )
    places = np.hstack([[edge + outwards, edge, edge - outwards] for edge, outwards in edges])
    return places, places[0] // stride


_EDGE_PLACES, _EDGE_LINES = _edge_places()
_EDGE_STARTS = np.cumsum([0, HEIGHT, HEIGHT, WIDTH])


def _edges(luma: Floats, left: Floats, right: Floats) -> tuple[Floats, Floats]:
    """Along the edges: how far the paper is from the border's level, and what is just outside it.

    Blur and ringing reach outside from the paper's first two pixels, so the stronger one counts.
    """
    across = luma.take(_EDGE_PLACES)
    from_left, from_right = (np.abs(across - side.take(_EDGE_LINES)) for side in (left, right))
    outside, edge, inside = np.minimum(from_left, from_right)
    return np.maximum(edge, inside), outside


def _on_each_edge(flags: Flags) -> NDArray[np.intp]:
    """Count the flags along each of the four edges."""
    return np.add.reduceat(flags, _EDGE_STARTS, dtype=np.intp)


def _sides(plane: Floats) -> tuple[Floats, Floats]:
    """The border's level on each line, left and right."""
    return plane[:, _LEFT] @ _MEAN_OF_FOUR, plane[:, _RIGHT] @ _MEAN_OF_FOUR
