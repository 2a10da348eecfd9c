"""Pictures with multicolour and with bands in the border, made without a machine."""

from dataclasses import replace

import numpy as np

from rig.screen.layers import screen_of_picture
from rig.spectrum.display import PAPER_AREA, PICTURE_SHAPE, shades_of
from rig.virtual.video import CHAINS
from rig.vision.golden.exact import exact_golden
from tests.vision.capturing import calibration
from tests.vision.goldens import ink_of


def striped(ink, attributes, flash_swapped=False):
    """The paper's shades, from 192 x 256 pixels and 192 x 32 attributes."""
    attributes = np.asarray(attributes, np.uint8).repeat(8, axis=1)
    in_ink = ink ^ (flash_swapped & (attributes >= 0x80))
    return np.where(in_ink, attributes & 7, attributes >> 3 & 7) | attributes >> 3 & 8


def with_patch(display, random, lines=2, area=np.s_[64:128, 8:24]):
    """A screen's shades, with new attributes every so many lines in an area of its 192 x 32."""
    attributes = np.frombuffer(display, np.uint8, offset=6144).reshape(24, 32).repeat(8, axis=0)
    attributes[area] = random.integers(128, size=(192 // lines, 32)).repeat(lines, axis=0)[area]
    return striped(ink_of(display), attributes)


def bands(colours=(7, 6, 5, 4, 3, 2, 1), length=1000, start=0):
    """A whole picture of bands, each so many steps of 8 pixels long. A line has 57 steps."""
    steps = np.arange(PICTURE_SHAPE[0])[:, None] * 57 + np.arange(PICTURE_SHAPE[1]) // 8
    return np.array(colours, np.uint8)[(steps + start) // length % len(colours)]


def whole(paper, border=1):
    """The whole picture, from a display file or its shades, and a colour or `bands`."""
    picture = np.broadcast_to(np.asarray(border, np.uint8), PICTURE_SHAPE).copy()
    picture[PAPER_AREA] = shades_of(paper) if isinstance(paper, bytes) else paper
    return picture


class _Drawn:
    """All that a virtual kind of video asks of a Raster."""

    def __init__(self, picture):
        self.shades = picture.copy


def captured(kind, picture):
    """Four frames of a whole picture if the video is noisy, or else one, each with its Screen."""
    chain, reader, drawn = CHAINS[kind](1), calibration(kind).reader(), _Drawn(picture)
    images = [chain.picture(drawn, drawn) for _ in range(4 if chain.takes > 1 else 1)]
    return [(image, reader.read(image)) for image in images]


def golden_for(picture, border=False):
    golden = exact_golden([(screen_of_picture(picture, picture).bitmap, 0.0)])
    return golden if border else replace(golden, border=None)
