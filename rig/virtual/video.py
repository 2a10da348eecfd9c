"""What each kind of video does to the Spectrum's picture on its way to the host.

The faults of composite video are those that were measured on captures of real machines.
"""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple, Protocol, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.spectrum.display import Shades
from rig.virtual.connectors import RASTER_LINES, RASTER_WIDTH, Raster
from rig.wires.boundary import Image

PAL_SIZE = (720, 576)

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
"""The colour subcarrier's cycles in one sample."""
_LUMA_RESPONSE = np.array([[-0.1, -0.29, 0.38, 0.93, 0.25, -0.14, -0.03]], np.float32)
"""The grabber's filter for brightness. An edge overshoots by a quarter, for under a pixel."""
_SMEAR_PX = 1.9
"""A standard deviation. A change of colour takes five to six pixels from 7% to 93%."""
_COLOUR_LAG_PX = 1.5
_CRAWL_AT_EDGES = 0.3
_CRAWL_IN_COLOUR = 0.02
_LUMA_NOISE = 2.5
_CHROMA_NOISE = 2.0
_GRABBER_QUALITY = 88

_WEBCAM_SIZE = (800, 600)
_TELEVISION = ((22, 21), (771, 4), (806, 588), (-3, 571))
"""Where the television's corners fall in the picture, clockwise from top left."""
_ROOM = (34, 30, 28)
_BLUR_PX = 0.9
_VIGNETTE = 0.35
"""The share of the light that is lost in the picture's corners."""
_CAST = (1.08, 1.27, 1.36)
"""The gain of blue, green and red."""
_WEBCAM_NOISE = 2.0
_WEBCAM_QUALITY = 85
_UNIT_GAIN = 128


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


def _through_mjpeg(image: Image, quality: int) -> Image:
    """Compress and expand, with colour at half the width as USB video devices send it."""
    sampling = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_422]
    _, jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality, *sampling])
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))


def _colour_map(black: int, normal: int, bright: int) -> Image:
    colours = np.zeros((256, 1, 3), np.uint8)
    for shade in range(16):
        level = bright if shade & 8 else normal
        colours[shade] = [level if shade & bit else black for bit in (1, 4, 2)]
    return colours


def _doubled(shades: Shades, colours: Image) -> Image:
    wide = cv2.merge([shades, shades]).reshape(len(shades), -1)
    return np.asarray(cv2.applyColorMap(wide, colours), np.uint8).repeat(2, axis=0)


class Clean:
    """An emulator's window: every pixel doubled, in full range and on time."""

    period_s = 1 / 60
    latency_s = 0.0
    woven = False
    takes = 1
    _COLOURS = _colour_map(0, 205, 255)

    def picture(self, earlier: Raster, later: Raster) -> Image:
        return _doubled(later.shades(), self._COLOURS)


class Hdmi:
    """An HDMI grabber: scaled by two different fractions, off centre, in limited range, late."""

    period_s = 1 / 60
    latency_s = 0.1
    woven = False
    takes = 1
    _BLACK = 16
    _COLOURS = _colour_map(_BLACK, 200, 235)
    _SCALED = (751, 549)
    _CUT_LEFT = 27
    _BAR_ABOVE = 19
    _BANDS = 9
    """The scaling repeats itself so many times down the picture, and no band affects the next."""

    def __init__(self) -> None:
        below = PAL_SIZE[1] - self._BAR_ABOVE - self._SCALED[1]
        self._bars = [
            np.full((n, PAL_SIZE[0], 3), self._BLACK, np.uint8) for n in (self._BAR_ABOVE, below)
        ]
        self._band = lru_cache(maxsize=8 * self._BANDS)(self._scaled_band)

    def picture(self, earlier: Raster, later: Raster) -> Image:
        bands = (self._band(band.tobytes()) for band in later.shades().reshape(self._BANDS, -1))
        return np.concatenate([self._bars[0], *bands, self._bars[1]])

    def _scaled_band(self, lines: bytes) -> Image:
        shades = np.frombuffer(lines, np.uint8).reshape(-1, RASTER_WIDTH)
        size = self._SCALED[0], self._SCALED[1] // self._BANDS
        scaled = cv2.resize(_doubled(shades, self._COLOURS), size)
        return np.asarray(scaled[:, self._CUT_LEFT : self._CUT_LEFT + PAL_SIZE[0]])


class _Field(NamedTuple):
    luma: _Plane
    red: _Plane
    blue: _Plane
    crawl: _Plane
    """How much of the colour subcarrier the grabber takes for brightness."""


class Composite:
    """A USB composite grabber: smeared colour, dot crawl, overshoot, noise, fields and MJPEG."""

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
        return _through_mjpeg(woven, _GRABBER_QUALITY)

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
        shades = raster.shades()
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


class Webcam:
    """Composite video with keystone, blur, vignetting and a colour cast besides."""

    period_s = 1 / 30
    latency_s = 0.15
    woven = False
    takes = 3

    def __init__(self, seed: int) -> None:
        self._television = Composite(seed)
        self._random = np.random.default_rng([seed, 2])
        whole = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (PAL_SIZE[0], RASTER_LINES)
        self._keystone = cv2.getPerspectiveTransform(
            whole.astype(np.float32), np.array(_TELEVISION, np.float32)
        )
        width, height = _WEBCAM_SIZE
        down, across = np.ogrid[-height / 2 : height / 2, -width / 2 : width / 2]
        light = 1 - _VIGNETTE * (across**2 + down**2) / ((width / 2) ** 2 + (height / 2) ** 2)
        self._gain = (light[..., None] * _CAST * _UNIT_GAIN).round().astype(np.uint8)
        noise = self._random.standard_normal((height + 64, width, 3), np.float32) * _WEBCAM_NOISE
        self._noise = noise.round().astype(np.int8)

    def picture(self, earlier: Raster, later: Raster) -> Image:
        shown = self._television.field(later)
        seen = cv2.warpPerspective(shown, self._keystone, _WEBCAM_SIZE, borderValue=_ROOM)
        lit = cv2.multiply(
            cv2.GaussianBlur(seen, (5, 5), _BLUR_PX), self._gain, scale=1 / _UNIT_GAIN
        )
        noise = self._noise[self._random.integers(64) :][: _WEBCAM_SIZE[1]]
        return _through_mjpeg(np.asarray(cv2.add(lit, noise, dtype=cv2.CV_8U)), _WEBCAM_QUALITY)


CHAINS: Mapping[str, Callable[[int], Chain]] = {
    "clean": lambda seed: Clean(),
    "hdmi": lambda seed: Hdmi(),
    "composite": Composite,
    "camera": Webcam,
}
