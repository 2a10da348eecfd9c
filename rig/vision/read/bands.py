"""Reads all of the border that a video shows, band by band.

The ULA changes the border's colour only between steps of eight pixels, so each step of each line
is read as one. A reading is known only if the video would then have looked as it does.
"""

from functools import lru_cache
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.screen.bitmap import COLOURS, UNREAD, Bitmap
from rig.spectrum.cells import CELL, HEIGHT, WIDTH, Flags
from rig.spectrum.display import BORDER_PX, PAPER_AREA, PICTURE_SHAPE, Colour
from rig.vision.geometry import MARGIN, Floats, Geometry, Sampler, sample_points, terms
from rig.vision.imitation import Imitation
from rig.vision.planes import Planes, clipped
from rig.vision.read.drift import FrameView
from rig.wires.boundary import Image

Border: TypeAlias = NDArray[np.int8]
"""The colours of the whole picture, with UNREAD on the paper and where they are unknown."""

_ROUNDS = 3
_MOST_ASTRAY = 0.45
"""The share of the way to another colour by which a step may be off, and still be known."""
_UNSAFE_LINES = 2
"""The last lines of a picture run into whatever lies beyond them, as does a line's last step."""
_MOSTLY = 0.9


class BorderShown(NamedTuple):
    """How many pixels of the border a video shows on each side of the paper."""

    left: int
    top: int
    right: int
    bottom: int

    def pixels(self) -> Flags:
        """Which of the whole picture's those are."""
        shown = np.zeros(PICTURE_SHAPE, np.bool_)
        rows = slice(BORDER_PX - self.top, BORDER_PX + HEIGHT + self.bottom)
        shown[rows, BORDER_PX - self.left : BORDER_PX + WIDTH + self.right] = True
        shown[PAPER_AREA] = False
        return shown


def read_bands(image: Image, view: FrameView, bitmap: Bitmap, imitation: Imitation) -> Border:
    """Read the border of a frame. `view` and `bitmap` are those of the same frame."""
    palette = view.response.palette.T.astype(np.float32)
    planes = _whole_picture(image, view)
    # The paper runs into the border.
    shades = bitmap.pixels + COLOURS * (bitmap.pixel_bright == 1)
    paper = np.where(bitmap.pixels == UNREAD, planes[:, *PAPER_AREA], palette[:, shades])
    # For each plane, how much of a step stays in its own place.
    kept = imitation.line_blur.sum(axis=(1, 2))[:, None, None] / CELL

    seen, plain = _steps(planes), palette[:, :COLOURS]
    guess = _distances(seen, plain).argmin(axis=0)
    for _ in range(_ROUNDS):
        colours = guess
        ideal = plain[:, colours].repeat(CELL, axis=2)
        ideal[:, *PAPER_AREA] = paper
        left = seen - _steps(clipped(imitation.blurred(ideal)))
        guess = _distances(plain[:, colours] + left, plain).argmin(axis=0)
        if np.array_equal(guess, colours):
            break
    rivals = plain[..., None, None] - plain[:, None, colours]
    nearest = np.sort(np.linalg.norm(rivals, axis=0), axis=0)[1]
    rivals *= kept[:, None]
    shares = (rivals * left[:, None]).sum(axis=0) / (np.square(rivals).sum(axis=0) + 1e-6)
    is_known = (shares.max(axis=0) < _MOST_ASTRAY) & (np.linalg.norm(left, axis=0) < nearest / 2)
    border = np.where(is_known, colours, UNREAD).astype(np.int8).repeat(CELL, axis=1)
    border[PAPER_AREA] = UNREAD
    return border


def border_shown(border: Border, colour: Colour, geometry: Geometry, image: Image) -> BorderShown:
    """How far from the paper a border of one colour was read, within the frame."""
    points = geometry.to_picture(sample_points(margin=BORDER_PX))
    is_shown = (border == colour) & ((points > 0) & (points < image.shape[1::-1])).all(axis=2)
    rows, columns = PAPER_AREA
    lines, across = is_shown[:, columns].mean(axis=1), is_shown[rows].mean(axis=0)
    outwards = (across[::-1], lines[::-1], across, lines)
    reach = np.array([np.cumprod(each[-BORDER_PX:] > _MOSTLY).sum() for each in outwards])
    reach[0::2] = reach[0::2] // CELL * CELL - CELL
    reach[1::2] -= _UNSAFE_LINES
    # A camera's frame may cut off the corners.
    while True:
        shown = BorderShown(*reach.clip(min=0).tolist())
        if (is_shown | ~shown.pixels()).all() or not any(shown):
            return shown
        reach -= CELL * (reach == reach.max())


def _whole_picture(image: Image, view: FrameView) -> Floats:
    """3 x 288 x 352, with the shading evened out."""
    response = view.response
    sampler, places = _wide(view.sampler)
    gains = places @ response.shading
    if response.line_gains is not None:
        gains *= np.pad(response.line_gains, BORDER_PX - MARGIN, constant_values=1)[:, None]
    planes = np.array(Planes.of(sampler.sample(image)))
    planes /= np.maximum(gains, 0.1)
    return planes


@lru_cache(maxsize=4)
def _wide(sampler: Sampler) -> tuple[Sampler, Floats]:
    """A Sampler of the whole picture, and the `terms` of its pixels."""
    wide = Sampler(sampler.geometry, sampler.field, margin=BORDER_PX)
    return wide, terms(sample_points(margin=BORDER_PX))


def _steps(planes: Floats) -> Floats:
    size = (PICTURE_SHAPE[1] // CELL, PICTURE_SHAPE[0])
    return np.array([cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in planes])


def _distances(steps: Floats, palette: Floats) -> Floats:
    """Squared, from each colour."""
    distances: Floats = np.square(steps[:, None] - palette[..., None, None]).sum(axis=0)
    return distances
