"""Emulators' screenshots as people publish them, and screens whose paper is easily mistaken."""

import cv2
import numpy as np

from rig.screen.screen import COLUMNS, ROWS
from rig.spectrum.cells import CELL, HEIGHT, WIDTH
from rig.spectrum.display import PIXEL_BYTES, attribute, display_file, shades_of
from rig.vision.geometry import PAPER_CORNERS
from rig.vision.planes import LIT

_ZOOMS = (1, 2, 2, 3, 1.5, 2.25, 2.5)


def screenshot(display, border, size, left, top, zoom=1):
    shades = np.full(size[::-1], border)
    shades[top : top + HEIGHT, left : left + WIDTH] = shades_of(display)
    image = LIT[shades % 8] * np.where(shades > 7, 255, 205)[..., None]
    return image.astype(np.uint8).repeat(zoom, axis=0).repeat(zoom, axis=1)


def published(display, border, random):
    """A screenshot with any crop and zoom, perhaps smoothed or a JPEG; and its paper's corners."""
    left, top, right, bottom = random.integers(6, 49, 4) if random.random() < 0.6 else (32, 24) * 2
    size = np.array([left + WIDTH + right, top + HEIGHT + bottom])
    new_size = (size * random.choice(_ZOOMS)).round().astype(int)
    method = random.choice([cv2.INTER_NEAREST_EXACT, cv2.INTER_LINEAR])
    image = cv2.resize(screenshot(display, border, size, left, top), new_size, interpolation=method)
    if quality := random.choice([0, 0, 90, 70]):
        _, jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(quality)])
        image = cv2.imdecode(jpeg, cv2.IMREAD_COLOR)
    return image, (PAPER_CORNERS + np.array([left, top])) * new_size / size


def game(random):
    """A display file with no text: tiles, drawings or bare colours, on a paper of one colour."""
    paper, kind = random.integers(8), random.choice(["tiles", "drawing", "colours", "blank"])
    ink = np.zeros((HEIGHT, WIDTH), np.uint8)
    attributes = np.full((ROWS, COLUMNS), attribute((paper + 4) % 8, paper))
    if kind == "tiles":
        side = CELL * random.integers(1, 4)
        tiles = random.random((4, side, side)) < np.array([0, 0, 0.3, 0.5])[:, None, None]
        chosen = random.integers(4, size=(ROWS, COLUMNS))
        ink = tiles[chosen].swapaxes(1, 2).reshape(ROWS * side, -1)[:HEIGHT, :WIDTH]
    for _ in range(random.integers(2, 12) if kind == "drawing" else 0):
        centre = random.integers((WIDTH, HEIGHT)).tolist()
        cv2.circle(ink, centre, int(random.integers(4, 50)), 1, int(random.choice([-1, 1, 2])))
    for _ in range(random.integers(12) if kind != "blank" else 0):
        top, left, rows, columns = random.integers((0, 0, 1, 1), (ROWS, COLUMNS, 9, 20))
        attributes[top : top + rows, left : left + columns] = random.integers(128)
    return display_file(ink > 0, attributes)


def boxed(display, border, random):
    """The same with some outer rows or columns in the border's colour: a box, or a band."""
    margins = random.integers(0, 7, 4) * (random.random(4) < 0.6)
    top, left, bottom, right = margins if margins.any() else (0, 0, 1, 0)
    attributes = np.full((ROWS, COLUMNS), attribute(border, border), np.uint8)
    box = np.s_[top : ROWS - bottom, left : COLUMNS - right]
    attributes[box] = np.frombuffer(display[PIXEL_BYTES:], np.uint8).reshape(ROWS, COLUMNS)[box]
    return display[:PIXEL_BYTES] + attributes.tobytes()
