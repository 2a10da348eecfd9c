"""Finds what may be the paper: the outline of whatever a plain or striped border surrounds."""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.vision.geometry import Floats
from rig.vision.planes import LUMA_OF_BGR
from rig.wires.boundary import Image

_WORKING_WIDTH = 1100
_CLEAR_LUMA_STEP = 3.0
_LONG_SHARE = 0.4
"""The share of a side that must show to give its slope."""
_SHORTEST_EDGE = 1 / 15
"""The least share of a side that is an edge. One cell's length may be only inverse text."""
_LEVEL_PX, _LEVEL_SLOPE = 4.0, 0.008
"""Slopes up to these count as level, since more contrast makes an edge seem further out."""
_ASPECTS = (1.0, 2.9)
"""The range of the paper's width over its height, from a squeezed picture to a single field."""
_NARROWEST_PX = 200
_LEAST_SHARE = 0.3
"""The least width of the paper, as a share of the width of what surrounds it."""

_Mask: TypeAlias = NDArray[np.uint8]

_CLEAR_DIFFERENCE = 26
_FEWEST_LIT_COLUMNS = 100
_STRIPE_INSETS = (0.055, 0.02)
"""How far into the picture a line's colour is taken: clear of ragged ends, or in a thin border."""


class Outline(NamedTuple):
    corners: Floats
    """Clockwise from top left."""
    shown: tuple[float, ...]
    """Top, right, bottom, left: how much of the side is an edge. 0 is only the end of some ink."""


class _Side(NamedTuple):
    """For a top or bottom side y = offset + slope * x, and for the others with x and y swapped."""

    offset: float
    slope: float
    shown: float


def outlines(image: Image) -> Iterator[Outline]:
    """Find the shapes that may be the paper. Which one is, if any, only its contents can show."""
    shrink = -(-image.shape[1] // _WORKING_WIDTH)
    if min(image.shape[:2]) < shrink * _NARROWEST_PX / 2:
        return
    if shrink > 1:
        image = np.asarray(
            cv2.resize(image, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
        )
    smooth = np.asarray(cv2.GaussianBlur(image, (5, 5), 1.0), np.uint8)
    found: list[Floats] = []
    for content, surround_width, striped in _surrounded(smooth):
        outline = _outline_of(content, smooth)
        # Stripes hide no side, so there a side that does not show is only uneven light.
        if outline is None or (striped and min(outline.shown) == 0):
            continue
        if not _could_be_paper(outline.corners * shrink, surround_width * shrink):
            continue
        inside = (outline.corners > 1) & (outline.corners[:, ::-1] + 1 < image.shape[:2])
        if inside.all() and all(np.abs(outline.corners - corners).max() > 3 for corners in found):
            found.append(outline.corners)
            yield outline._replace(corners=outline.corners * shrink)


def _outline_of(content: _Mask, image: Image) -> Outline | None:
    if np.count_nonzero(content) < 100:
        return None
    sideways, turned = np.ascontiguousarray(content.T), image.transpose(1, 0, 2)
    top, bottom = _opposite_sides(content, image)
    left, right = _opposite_sides(sideways, turned)
    corners = []
    for level, upright in ((top, left), (top, right), (bottom, right), (bottom, left)):
        x = (upright.offset + upright.slope * level.offset) / (1 - upright.slope * level.slope)
        corners.append((x, level.offset + level.slope * x))
    return Outline(np.array(corners), (top.shown, right.shown, bottom.shown, left.shown))


def _opposite_sides(content: _Mask, image: Image) -> tuple[_Side, _Side]:
    """The top and the bottom. The bottom is found as the top of the picture turned over."""
    views = [(_rim(content), image), (_rim(content[::-1]), image[::-1])]
    slopes = [_long_slope(rim) for rim, _ in views]
    top, turned = (
        _side(rim, view, own if own is not None else -(opposite or 0.0))
        for (rim, view), own, opposite in zip(views, slopes, slopes[::-1], strict=True)
    )
    return top, _Side(len(content) - turned.offset, -turned.slope, turned.shown)


def _rim(content: _Mask) -> NDArray[np.intp]:
    """The first pixel of each column that has any, as (x, y)."""
    columns = np.flatnonzero(content.any(axis=0))
    return np.column_stack([columns, content.argmax(axis=0)[columns]])


def _long_slope(rim: NDArray[np.intp]) -> float | None:
    """The slope of a side of the rim's convex hull along which much of the rim lies."""
    x, y = rim.T
    span = np.ptp(x) + 1
    hull = cv2.convexHull(rim.astype(np.int32))[:, 0]
    best = np.zeros(len(rim), np.bool_)
    for (x0, y0), (x1, y1) in zip(hull, np.roll(hull, 1, axis=0), strict=True):
        if abs(x1 - x0) > max(span / 12, 3 * abs(y1 - y0)):
            depth = y - y0 - (x - x0) * (y1 - y0) / (x1 - x0)
            if depth.min() > -1:
                best = max(best, _in_long_runs(x, depth < _slack(span)), key=np.count_nonzero)
    if best.sum() < _LONG_SHARE * span:
        return None
    points = rim[best].astype(np.float32)
    along, down, _, _ = cv2.fitLine(points, cv2.DIST_L1, 0, 0.01, 0.001).ravel()
    slope = float(down / along)
    return slope if abs(slope) > max(_LEVEL_PX / span, _LEVEL_SLOPE) else 0.0


def _side(rim: NDArray[np.intp], image: Image, slope: float) -> _Side:
    x, y = rim.T
    span = np.ptp(x) + 1
    depth = y - slope * x
    outermost = depth < depth.min() + _slack(span)
    straight = _in_long_runs(x, outermost)
    if not straight.any():
        return _Side(float(depth.min()) + 1, slope, 0.0)
    rough = np.median(depth[straight])
    below = _steepest(image, x[straight], rough + slope * (x[straight] + 0.5))
    return _Side(float(rough + np.median(below)), slope, float(straight.sum() / span))


def _slack(span: int) -> float:
    """How far a straight edge may seem to wander, with a lens's curve and the colour's lag."""
    return max(3.5, span / 85)


def _in_long_runs(x: NDArray[np.intp], chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Keep the chosen points that are in an unbroken run too long to be part of some text."""
    breaks = np.diff(x, prepend=-2) > 1
    runs = np.cumsum(breaks | ~chosen)
    long: NDArray[np.bool_] = np.bincount(runs, chosen)[runs] > _SHORTEST_EDGE * np.ptp(x)
    return chosen & long


def _steepest(image: Image, x: NDArray[np.intp], y: Floats) -> Floats:
    """How far below a line the edge is, point by point. Colour lags, so brightness is preferred."""
    rows = np.clip(y.round().astype(int)[:, None] + np.arange(-3, 18), 0, len(image) - 1)
    profiles = cv2.blur(image[rows, x[:, None]].astype(np.float32), (1, 9))
    steps = np.diff(profiles, axis=1)
    strength = np.abs(steps @ LUMA_OF_BGR)
    lit = strength.max(axis=1) > _CLEAR_LUMA_STEP
    if lit.mean() < 0.2:
        strength, lit = np.abs(steps).max(axis=2), np.ones_like(lit)
    # Text may stand just inside the edge, so the first good peak is taken, not the highest.
    enough = np.maximum(0.3 * strength[:, :14].max(axis=1, keepdims=True), _CLEAR_LUMA_STEP)
    enough = np.minimum(enough, strength.max(axis=1, keepdims=True))
    peak = ((strength >= enough) & (strength >= np.roll(strength, -1, axis=1))).argmax(axis=1)
    near = strength * (np.abs(np.arange(steps.shape[1]) - peak[:, None]) <= 1) + 1e-6
    below: Floats = ((near * rows[:, 1:]).sum(axis=1) / near.sum(axis=1) - y)[lit]
    return below


def _could_be_paper(corners: Floats, surround_width: int) -> bool:
    top, right, bottom, left = np.linalg.norm(corners - np.roll(corners, -1, axis=0), axis=1)
    width, height = (top + bottom) / 2, (left + right) / 2
    wide_enough = width >= max(_NARROWEST_PX, _LEAST_SHARE * surround_width)
    return bool(wide_enough and _ASPECTS[0] * height <= width <= _ASPECTS[1] * height)


def _surrounded(image: Image) -> Iterator[tuple[_Mask, int, bool]]:
    """Yield each possible border: what lies within it, its width, and whether it is striped."""
    roughness = _largest(cv2.morphologyEx(image, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))
    flat = roughness <= np.clip(3 * np.percentile(roughness[::4, ::4], 30), 8, 24)
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(flat.view(np.uint8), connectivity=4)
    spans = boxes[1:, cv2.CC_STAT_WIDTH] * boxes[1:, cv2.CC_STAT_HEIGHT]
    for label in np.argsort(-spans)[:3]:
        if spans[label] > 0.1 * flat.size:
            region = (labels == label + 1).view(np.uint8)
            yield _within_plain(image, region), int(boxes[label + 1, cv2.CC_STAT_WIDTH]), False
    for inset in _STRIPE_INSETS:
        yield _within_stripes(image, inset), image.shape[1], True


def _within_plain(image: Image, region: _Mask) -> _Mask:
    """Mark what lies within a plain border, whose uneven colour is fitted as a smooth surface."""
    height, width = region.shape
    y, x = np.meshgrid(
        np.linspace(-1, 1, height // 8), np.linspace(-1, 1, width // 8), indexing="ij"
    )
    powers = np.stack([x**i * y**j for i in range(3) for j in range(3 - i)], axis=-1)
    small, known = (
        cv2.resize(a, x.shape[::-1], interpolation=cv2.INTER_NEAREST) for a in (image, region)
    )
    fit = np.linalg.lstsq(powers[known > 0], small[known > 0])[0]
    surface = cv2.resize((powers @ fit).clip(0, 255).astype(np.uint8), (width, height))
    contours, _ = cv2.findContours(region, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    hull = np.zeros_like(region)
    cv2.fillConvexPoly(hull, cv2.convexHull(np.concatenate(contours)), 1)
    differs = _largest(cv2.absdiff(image, surface)) > _CLEAR_DIFFERENCE
    return _without_fringe(differs.view(np.uint8) & hull & ~region, hull)


def _within_stripes(image: Image, inset: float) -> _Mask:
    """Mark what lies within loading stripes. Each line's own ends give its border's colour."""
    height, width = image.shape[:2]
    differs = np.ones((height, width), np.uint8)
    lit = np.flatnonzero(_largest(image)[::4].max(axis=0) > 2 * _CLEAR_DIFFERENCE)
    if len(lit) < _FEWEST_LIT_COLUMNS:
        return differs * 0
    # Black bars may stand either side of the border.
    first, last = lit[0] + int(inset * len(lit)), lit[-1] - int(inset * len(lit))
    for column in (first, last):
        ends = cv2.resize(
            image[:, column - 2 : column + 2], (1, height), interpolation=cv2.INTER_AREA
        )
        differs &= _largest(cv2.absdiff(image, cv2.repeat(ends, 1, width))) > _CLEAR_DIFFERENCE
    within = np.zeros_like(differs)
    within[:, first:last] = 1
    tall = cv2.morphologyEx(differs & within, cv2.MORPH_OPEN, np.ones((7, 1), np.uint8))
    return _without_fringe(np.asarray(tall), within)


def _without_fringe(content: _Mask, within: _Mask) -> _Mask:
    """Drop specks, and the scraps of bezel and blanking that cling to the outside."""
    _, found, boxes, _ = cv2.connectedComponentsWithStats(content)
    labels = np.asarray(found, np.int32)
    inner = cv2.erode(
        within, np.ones((7, 7), np.uint8), borderType=cv2.BORDER_CONSTANT, borderValue=0
    )
    areas = boxes[:, cv2.CC_STAT_AREA]
    wanted = areas >= 8
    outer = np.unique(labels[(content > inner)])
    wanted[outer] = areas[outer] > 0.2 * np.count_nonzero(within)
    wanted[0] = False
    kept: _Mask = wanted.view(np.uint8)[labels]
    return kept


def _largest(image: cv2.typing.MatLike) -> _Mask:
    blue, green, red = cv2.split(image)
    return np.asarray(cv2.max(cv2.max(blue, green), red))
