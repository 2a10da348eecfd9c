"""What every kind of video has in common."""

from typing import Protocol

import cv2
import numpy as np

from rig.spectrum.cells import HEIGHT, WIDTH
from rig.spectrum.display import Shades, shades_of
from rig.virtual.connectors import BORDER_LINES, RASTER_LINES, Raster
from rig.wires.boundary import Image

SIDE_BORDER = 48
RASTER_WIDTH = WIDTH + 2 * SIDE_BORDER
PAL_SIZE = (720, 576)


class Chain(Protocol):
    """All that stands between the ULA and the host: cable, converter, lens, grabber."""

    period_s: float
    latency_s: float
    """From the end of the newest Spectrum frame in a picture to that picture's arrival."""
    woven: bool
    """Whether a picture holds two successive Spectrum frames, on alternate lines."""
    takes: int
    """How many different pictures it makes of a screen that stands still."""

    def picture(self, earlier: Raster, later: Raster) -> Image: ...


def raster_shades(raster: Raster) -> Shades:
    """The shade of every pixel, border and all."""
    shades = np.frombuffer(raster.border, np.uint8).repeat(RASTER_WIDTH).reshape(RASTER_LINES, -1)
    paper = shades[BORDER_LINES : BORDER_LINES + HEIGHT, SIDE_BORDER : SIDE_BORDER + WIDTH]
    paper[:] = shades_of(raster.display, raster.flash_swapped)
    return shades


def through_mjpeg(image: Image, quality: int) -> Image:
    """Compress and expand, with colour at half the width as USB video devices send it."""
    sampling = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_422]
    _, jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality, *sampling])
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
