"""Follows a picture that jitters or slips by up to a pixel, as after a deinterlacer or a bad sync.

Half a pixel shows as blur, which no program can draw. A whole pixel shows at the paper's edges.
Where there are none, text may choose only between places that the picture is known to take, or a
program that moved its text would be followed too.
"""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import TypeAlias

import numpy as np

from rig.screen.font import glyphs
from rig.spectrum.cells import CELL, CELL_PIXELS, CELLS, ROWS, Cells, Flags
from rig.vision.geometry import PAPER, PAPER_CORNERS, Floats, Geometry, Sampler
from rig.vision.planes import cell_values
from rig.vision.read.border import paper_has_strayed
from rig.vision.read.shapes import FEWEST_CHARACTERS
from rig.vision.response import Response

Shift: TypeAlias = tuple[float, float]
"""Across and down, in Spectrum pixels."""

HOME: Shift = (0.0, 0.0)

_STEPS = (0.5, -0.5, 1.0, -1.0, 1.5, -1.5)
_MOST_PX = 1.0
_PROBES = 96
_CLEARLY_LESS, _AS_LITTLE, _NO_BLUR = 0.6, 1.2, 0.01
_SHARP = 0.06
"""With less blur than this, a picture is not half a pixel out."""
_BUSY_SHARE, _FAINT_EDGE = 0.15, 0.05
"""Each is a share of the range from black to BRIGHT white."""
_INSIDE_SHARE = 0.7
"""A cell has a shape of its own if this share of its range of brightness is inside its rim."""
_FEWEST_INKED, _MOST_ASTRAY = 10, 1


@lru_cache(maxsize=32)
def shifted_sampler(geometry: Geometry, field: int | None, shift: Shift) -> Sampler:
    if shift == HOME:
        return Sampler(geometry, field)
    corners = Geometry(geometry.corners).to_picture(PAPER_CORNERS + shift)
    if field is not None and shift[1] % 1:
        field = 1 - field
    return Sampler(Geometry(corners, geometry.bend), field)


def find_shifts(
    luma_at: Callable[[Shift], Floats], response: Response, known: tuple[Shift, ...]
) -> tuple[Shift, ...]:
    """The places that the picture is `known` to take, with this frame's first.

    `luma_at` gives the frame's sharpened brightness, as sampled at a shift.
    """
    luma = cache(luma_at)

    @cache
    def has_strayed(shift: Shift) -> bool:
        return paper_has_strayed(luma(shift), response.palette, _FAINT_EDGE)

    @cache
    def blur(shift: Shift) -> float:
        return _blur(_cells(luma(shift), busy)) + _NO_BLUR

    x, y = now = known[0]
    busy = np.flatnonzero(_busy_cells(luma(now), response))
    busy = busy[:: len(busy) // _PROBES + 1]
    is_off = has_strayed(now) or (blur(now) > _SHARP and _is_half_out(luma, now, busy))
    if not is_off and len(known) == 1:
        return known
    places = list(known)
    if is_off:
        steps = _STEPS if has_strayed(now) else _STEPS[:2]
        places += [place for step in steps for place in ((x, y + step), (x + step, y))]
    places = [place for place in dict.fromkeys(places) if not has_strayed(place)]
    least = min(map(blur, places), default=0.0)
    places = [place for place in places if blur(place) <= _AS_LITTLE * least]
    if len(places) > 1:
        counts = [_characters(_cells(luma(place), busy)) for place in places]
        if max(counts) >= max(FEWEST_CHARACTERS, 2 * min(counts)):
            places = [places[counts.index(max(counts))]]
    if not places or max(map(abs, places[0])) > _MOST_PX:
        return known
    if len(places) > 1 and places[0] not in known and not has_strayed(now):
        return known
    return tuple(dict.fromkeys([places[0], *known]))


def _is_half_out(luma_at: Callable[[Shift], Floats], now: Shift, busy: Cells) -> bool:
    """Whether the shapes in some busy cells are clearly sharper half a pixel away.

    A flat cell into which its neighbour rings has no shape. A shift would give it a sharp one.
    """
    values = cell_values(luma_at(now), busy)
    inside, whole = (np.ptp(each, axis=(0, 1)) for each in (values[1:-1, 2:-2], values))
    drawn = busy[inside > _INSIDE_SHARE * whole]
    if len(drawn) < FEWEST_CHARACTERS:
        return False
    x, y = now
    here, *beside = (
        _blur(_cells(luma_at(place), drawn)) + _NO_BLUR
        for place in (now, (x + 0.5, y), (x, y + 0.5))
    )
    return min(beside) < _CLEARLY_LESS * here


def _cells(luma: Floats, cells: Cells) -> Floats:
    return cell_values(luma, cells).reshape(CELL_PIXELS, -1)


def landmark_cells(luma: Floats, response: Response) -> Flags:
    """For each cell, whether it has clear steps both across and down, as a letter has.

    No shift or change of gain leaves such a cell as it was.
    """
    least_step = _BUSY_SHARE * np.ptp(response.palette[:, 0])
    busy = np.flatnonzero(_busy_cells(luma, response))
    busy = busy[:: len(busy) // _PROBES + 1]
    values = cell_values(luma, busy)
    down, across = (np.abs(np.diff(values, axis=axis)).max(axis=(0, 1)) for axis in (0, 1))
    is_landmark = np.zeros(CELLS, np.bool_)
    is_landmark[busy] = np.minimum(down, across) > least_step
    return is_landmark


def _busy_cells(luma: Floats, response: Response) -> Flags:
    """For each cell, whether it has a clear step in brightness."""
    rows = luma[PAPER].reshape(ROWS, CELL, -1)
    # Short runs are slow to reduce, so each cell's columns are laid out down the first axis.
    lowest, highest = (each.reshape(-1, CELL).T.copy() for each in (rows.min(1), rows.max(1)))
    spans = highest.max(axis=0) - lowest.min(axis=0)
    return np.asarray(spans > _BUSY_SHARE * np.ptp(response.palette[:, 0]))


def _blur(cells: Floats) -> float:
    """The share of the cells' variance that two levels in each do not explain."""
    offsets = cells - cells.mean(axis=0)
    light = _light(cells)
    count = light.sum(axis=0)
    explained = np.square((offsets * light).sum(axis=0)) / (
        count * (1 - count / CELL_PIXELS) + 1e-6
    )
    total = np.square(offsets).sum()
    return float((total - explained.sum()) / (total + 1))


def _light(cells: Floats) -> Floats:
    return np.asarray(cells > (cells.min(axis=0) + cells.max(axis=0)) / 2, np.float32)


def _characters(cells: Floats) -> int:
    """How many of the cells hold one of the ROM's characters, other than a mere dot or line."""
    masks = glyphs().reshape(-1, CELL_PIXELS).astype(np.float32)
    signs = 2 * masks[masks.sum(axis=1) >= _FEWEST_INKED] - 1
    agreement = np.abs(signs @ (2 * _light(cells) - 1)).max(axis=0)
    return int(np.count_nonzero(agreement >= CELL_PIXELS - 2 * _MOST_ASTRAY))
