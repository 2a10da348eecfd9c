"""A picture to check a reading by eye: the frame with the grid on it, beside what was read."""

import cv2
import numpy as np

from rig.screen.screen import Screen
from rig.spectrum.cells import CELL, HEIGHT, WIDTH
from rig.vision.drawing import draw_screen
from rig.vision.geometry import Geometry, grid
from rig.wires.boundary import Image

_GRID = (0, 150, 255)
"""Orange, which a Spectrum cannot show."""
_HEIGHT = 864
_BORDER = 48
_FRACTION_BITS = 4


def overlay(image: Image, geometry: Geometry, screen: Screen) -> Image:
    zoom = _HEIGHT / len(image)
    seen = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    crossings = grid(np.arange(0, WIDTH + 1, CELL), np.arange(0, HEIGHT + 1, CELL))
    points = ((geometry.to_picture(crossings) * zoom - 0.5) * 2**_FRACTION_BITS).astype(np.int32)
    lines = [np.ascontiguousarray(line) for line in (*points, *points.transpose(1, 0, 2))]
    ruled = cv2.polylines(seen.copy(), lines, False, _GRID, 1, cv2.LINE_AA, _FRACTION_BITS)
    read = draw_screen(screen, _BORDER)
    zoom = _HEIGHT / len(read)
    large = cv2.resize(read, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST)
    return np.hstack([cv2.addWeighted(ruled, 0.6, seen, 0.4, 0), large])
