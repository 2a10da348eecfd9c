"""Finds what may be the paper: the outline of whatever a border surrounds."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.vision.geometry import Floats
from rig.wires.ends import Image

_WORKING_WIDTH = 1100
_CLEAR_DIFFERENCE = 26
_SOLID_SHARE = 0.45
"""A side of which this much is one straight edge is not just where the text happens to end."""
_ASPECTS = (1.0, 2.9)
"""From a squeezed picture to a single field."""
_NARROWEST_PX = 200
_LEAST_SHARE = 0.3
"""Of the width of what surrounds it."""

_Mask = NDArray[np.uint8]


class Outline(NamedTuple):
    corners: Floats
    """Clockwise from top left."""
    solid: tuple[bool, ...]
    """Top, right, bottom, left: whether the side is an edge, or only the end of some ink."""


class _Line(NamedTuple):
    """For a top or bottom side y = offset + slope * x, and for the others with x and y swapped."""

    offset: float
    slope: float
    solid: bool


def outlines(image: Image) -> Iterator[Outline]:
    """Candidates. Which of them is the paper, if any, only its contents can show."""
    shrink = -(-image.shape[1] // _WORKING_WIDTH)
    if shrink > 1:
        image = np.asarray(
            cv2.resize(image, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
        )
    if min(image.shape[:2]) < _NARROWEST_PX / 2:
        return
    smooth = np.asarray(cv2.GaussianBlur(image, (5, 5), 1.0), np.uint8)
    found: list[Floats] = []
    for content, surround_width in _contents(smooth):
        outline = _outline_of(content, smooth)
        if outline is None or not _could_be_paper(
            outline.corners * shrink, surround_width * shrink
        ):
            continue
        if all(np.abs(outline.corners - corners).max() > 3 for corners in found):
            found.append(outline.corners)
            yield outline._replace(corners=outline.corners * shrink)


def _contents(image: Image) -> Iterator[tuple[_Mask, int]]:
    """For each thing that may be the border, what lies within it, and its own width."""
    roughness = _largest(cv2.morphologyEx(image, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))
    flat = roughness <= np.clip(3 * np.percentile(roughness[::4, ::4], 30), 8, 24)
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(flat.view(np.uint8), connectivity=4)
    spans = boxes[1:, cv2.CC_STAT_WIDTH] * boxes[1:, cv2.CC_STAT_HEIGHT]
    for label in np.argsort(-spans)[:3]:
        if spans[label] > 0.1 * flat.size:
            region = (labels == label + 1).view(np.uint8)
            yield _within_plain(image, region), int(boxes[label + 1, cv2.CC_STAT_WIDTH])
    yield _within_stripes(image), image.shape[1]


def _within_plain(image: Image, region: _Mask) -> _Mask:
    """A photograph's border is far from even, so its colour is fitted as a smooth surface."""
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


def _within_stripes(image: Image) -> _Mask:
    """Loading stripes change from line to line, so each line's own ends give its colour."""
    height, width = image.shape[:2]
    differs = np.ones((height, width), np.uint8)
    inset = width // 18
    for column in (inset, width - inset):
        ends = cv2.resize(
            image[:, column - 2 : column + 2], (1, height), interpolation=cv2.INTER_AREA
        )
        differs &= _largest(cv2.absdiff(image, cv2.repeat(ends, 1, width))) > _CLEAR_DIFFERENCE
    within = np.zeros_like(differs)
    within[:, inset:-inset] = 1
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
    return Outline(np.array(corners), (top.solid, right.solid, bottom.solid, left.solid))


def _opposite_sides(content: _Mask, image: Image) -> tuple[_Line, _Line]:
    """The top and the bottom. The bottom is found as the top of the picture turned over."""
    views = [(content, image), (content[::-1], image[::-1])]
    rims = [_rim(mask) for mask, _ in views]
    edges = [_solid_edge(rim, view) for rim, (_, view) in zip(rims, views, strict=True)]
    sides = []
    for rim, edge, opposite in zip(rims, edges, edges[::-1], strict=True):
        slope = -opposite.slope if opposite else 0.0
        sides.append(edge or _Line(float((rim[:, 1] - slope * rim[:, 0]).min()) + 1, slope, False))
    top, turned = sides
    return top, _Line(len(content) - turned.offset, -turned.slope, turned.solid)


def _rim(content: _Mask) -> NDArray[np.intp]:
    """The first pixel of each column that has any, as (x, y)."""
    columns = np.flatnonzero(content.any(axis=0))
    return np.column_stack([columns, content.argmax(axis=0)[columns]])


def _solid_edge(rim: NDArray[np.intp], image: Image) -> _Line | None:
    """The side of the rim's convex hull along which most of it lies, if enough does."""
    x, y = rim.T
    span = np.ptp(x) + 1
    hull = cv2.convexHull(rim.astype(np.int32))[:, 0]
    best = np.zeros(len(rim), np.bool_)
    for (x0, y0), (x1, y1) in zip(hull, np.roll(hull, 1, axis=0), strict=True):
        if abs(x1 - x0) > max(span / 12, 3 * abs(y1 - y0)):
            depth = y - y0 - (x - x0) * (y1 - y0) / (x1 - x0)
            near = depth < 1.5 + span / 130
            if depth.min() > -1 and near.sum() > best.sum():
                best = near
    if best.sum() < _SOLID_SHARE * span:
        return None
    x, y = x[best], _steepest(image, x[best], y[best])
    along, down, x0, y0 = cv2.fitLine(
        np.column_stack([x + 0.5, y]).astype(np.float32), cv2.DIST_HUBER, 0.5, 0.01, 0.001
    ).ravel()
    slope = float(down / along) if abs(down / along) * span > 1.5 else 0.0
    return _Line(float(y0 - slope * x0), slope, True)


def _steepest(image: Image, x: NDArray[np.intp], y: NDArray[np.intp]) -> Floats:
    """Where the edge near each point really is. Brightness counts most, for colour lags."""
    rows = np.clip(y[:, None] + np.arange(-3, 10), 0, len(image) - 1)
    steps = np.diff(image[rows, x[:, None]].astype(np.float32), axis=1)
    strength = np.abs(steps @ np.array([0.114, 0.587, 0.299])) + 0.1 * np.abs(steps).max(axis=2)
    # Text may stand just inside the edge, so the first good peak is taken, not the highest.
    good = strength >= 0.3 * strength.max(axis=1, keepdims=True)
    peak = (good & (strength >= np.roll(strength, -1, axis=1))).argmax(axis=1)
    near = strength * (np.abs(np.arange(steps.shape[1]) - peak[:, None]) <= 1) + 1e-6
    edge: Floats = (near * rows[:, 1:]).sum(axis=1) / near.sum(axis=1)
    return edge


def _could_be_paper(corners: Floats, surround_width: int) -> bool:
    top, right, bottom, left = np.linalg.norm(corners - np.roll(corners, -1, axis=0), axis=1)
    width, height = (top + bottom) / 2, (left + right) / 2
    wide_enough = width >= max(_NARROWEST_PX, _LEAST_SHARE * surround_width)
    return bool(wide_enough and _ASPECTS[0] * height <= width <= _ASPECTS[1] * height)


def _largest(image: cv2.typing.MatLike) -> _Mask:
    blue, green, red = cv2.split(image)
    return np.asarray(cv2.max(cv2.max(blue, green), red))
