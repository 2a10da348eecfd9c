"""A real Spectrum through a USB composite grabber, with the faults measured on such captures."""

from functools import lru_cache
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.virtual.connectors import RASTER_LINES, Raster
from rig.virtual.video.chain import PAL_SIZE, raster_shades, through_mjpeg
from rig.wires.boundary import Image

_Plane: TypeAlias = NDArray[np.float32]

# Red, green and blue of each shade, as a grabber gave them. BRIGHT adds light but no colour.
_MEASURED = (
    *((10, 10, 10), (16, 21, 112), (115, 17, 22), (124, 27, 118)),
    *((30, 128, 34), (34, 138, 134), (137, 133, 36), (142, 141, 140)),
    *((11, 9, 10), (22, 27, 118), (127, 28, 31), (143, 42, 138)),
    *((52, 153, 57), (64, 166, 164), (172, 167, 69), (180, 180, 180)),
)

_LINE_SAMPLES = 679
"""The raster's width when a 7 MHz pixel clock is sampled at 13.5 MHz."""
_BLANKING = (27, PAL_SIZE[0] - _LINE_SAMPLES - 27)
_SUBCARRIER = 4.43361875 / 13.5
"""Cycles to a sample."""
_LUMA_RESPONSE = np.array([[-0.1, -0.29, 0.38, 0.93, 0.25, -0.14, -0.03]], np.float32)
"""By sample, from the earliest. An edge settles within a pixel, after overshooting by a quarter."""
_SMEAR_PX = 1.9
"""A standard deviation. A change of colour takes five to six pixels from 7% to 93%."""
_COLOUR_LAG_PX = 1.5
_CRAWL_AT_EDGES = 0.3
_CRAWL_IN_COLOUR = 0.02
_LUMA_NOISE = 2.5
_CHROMA_NOISE = 2.0
_QUALITY = 88


class _Field(NamedTuple):
    luma: _Plane
    red: _Plane
    blue: _Plane
    crawl: _Plane
    """How much of the colour subcarrier the grabber takes for brightness."""


class Composite:
    """Video with smeared colour, dot crawl, overshoot, noise, two woven fields and MJPEG."""

    period_s = 1 / 25
    latency_s = 0.12
    woven = True
    takes = 3

    def __init__(self, seed: int, gain: float = 1.0) -> None:
        colours = np.array([_MEASURED], np.float32) * gain / 255
        self._levels = np.zeros((3, 256), np.float32)
        self._levels[:, :16] = cv2.cvtColor(colours, cv2.COLOR_RGB2YCrCb)[0].T * 255
        self._levels[1:, :16] -= 127.5
        offsets = np.arange(-7, 8) + _COLOUR_LAG_PX
        smear = np.exp(-0.5 * (offsets / _SMEAR_PX) ** 2)
        self._smear = (smear / smear.sum()).astype(np.float32)[None]
        # Fresh noise for every frame would cost more than all the rest, so a frame takes its
        # noise from a random place in a long strip.
        self._random = np.random.default_rng([seed, 1])
        noise = self._random.standard_normal((3, 2 * RASTER_LINES, PAL_SIZE[0]), np.float32)
        self._luma_noise = noise[0] * _LUMA_NOISE
        self._chroma_noise = [cv2.blur(n, (9, 1)) * 3 * _CHROMA_NOISE + 128 for n in noise[1:]]
        lines, samples = np.ogrid[: RASTER_LINES + 8, : PAL_SIZE[0]]
        self._carrier = np.sin(2 * np.pi * (samples * _SUBCARRIER + lines * 0.27), dtype=np.float32)
        self._field = lru_cache(maxsize=2)(self._noiseless)

    def picture(self, earlier: Raster, later: Raster) -> Image:
        woven = np.empty((*PAL_SIZE[::-1], 3), np.uint8)
        woven[0::2], woven[1::2] = self.field(earlier), self.field(later)
        return through_mjpeg(woven, _QUALITY)

    def field(self, raster: Raster) -> Image:
        """One Spectrum frame as it is decoded: 720 x 288."""
        field = self._field(raster)
        line, phase = self._random.integers((RASTER_LINES, 8))
        noisy = slice(line, line + RASTER_LINES)
        crawling = field.luma + field.crawl * self._carrier[phase : phase + RASTER_LINES]
        planes = [
            cv2.add(plane, noise[noisy], dtype=cv2.CV_8U)
            for plane, noise in zip(
                (crawling, field.red, field.blue),
                (self._luma_noise, *self._chroma_noise),
                strict=True,
            )
        ]
        return np.asarray(cv2.cvtColor(cv2.merge(planes), cv2.COLOR_YCrCb2BGR))

    def _noiseless(self, raster: Raster) -> _Field:
        shades = raster_shades(raster)
        luma, red, blue = (cv2.LUT(shades, levels) for levels in self._levels)
        red, blue = (cv2.filter2D(plane, -1, self._smear) for plane in (red, blue))
        change = cv2.magnitude(*(cv2.Sobel(p, -1, 1, 0, ksize=1, scale=0.5) for p in (red, blue)))
        crawl = _CRAWL_AT_EDGES * change + _CRAWL_IN_COLOUR * cv2.magnitude(red, blue)
        square = cv2.resize(luma, None, fx=2, fy=1, interpolation=cv2.INTER_NEAREST)
        ringing = np.asarray(cv2.filter2D(_sampled(square), -1, _LUMA_RESPONSE), np.float32)
        return _Field(ringing, _sampled(red), _sampled(blue), _sampled(crawl))


def _sampled(plane: cv2.typing.MatLike) -> _Plane:
    lines = cv2.resize(plane, (_LINE_SAMPLES, RASTER_LINES))
    return np.asarray(cv2.copyMakeBorder(lines, 0, 0, *_BLANKING, cv2.BORDER_CONSTANT))
