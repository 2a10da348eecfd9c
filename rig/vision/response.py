"""What a video chain does to the Spectrum's picture, apart from moving it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from rig.screen.screen import Colour
from rig.spectrum.cells import CELL
from rig.vision.geometry import DEGREES, Floats, sample_points, terms
from rig.vision.planes import Planes, nominal_palette
from rig.wires.boundary import Image

SHARPEN_SHAPE = (5, 7)
SMEAR_TAPS = 13


class NoiseModel(NamedTuple):
    """The errors in a pixel's brightness, as standard deviations that add in squares."""

    noise: float
    """The error that every pixel has, in levels."""
    leak_across: float
    """The error at a cell's left and right edges, as a share of the step to the next cell."""
    leak_down: float
    crawl: float
    """The error where the colour changes along a line, as a share of that change."""
    ripple: float
    """The error from echoes and JPEG beside stronger detail, as a share of that detail."""


class PapersSeen(NamedTuple):
    """The colours on which a palette from one picture is based. Its other shades are nominal."""

    colours: frozenset[Colour]
    in_both_shades: frozenset[Colour]
    """The colours whose two shades are known to be plain and BRIGHT."""


@dataclass(frozen=True, eq=False)
class Response:
    """The colours, blur, smear and noise of one video chain."""

    palette: Floats
    """16 x 3: each shade in the terms of Planes, where the shading is 1."""
    shading: Floats
    """The gain across the picture, as a cubic."""
    sharpen: Floats
    """The filter that best undoes the blur and the ringing of brightness."""
    smear_across: Floats
    """The filter that does to a line of colours what the video does."""
    smear_down: Floats
    noise_model: NoiseModel
    luma_tolerance: float
    """How far a cell's colour strays from the palette's, as standard deviations in levels."""
    chroma_tolerance: float
    contrast_tolerance: float
    """How far the step from paper to ink may be off, as a share: thin strokes fall short."""
    papers_seen: PapersSeen | None = None
    """None if the palette is from the test card, which shows every shade."""
    line_gains: Floats | None = None
    """For each line of samples, if they differ: scanlines that were scaled leave such a ripple."""

    def restore(self, samples: Image) -> Planes:
        """Even out the shading, and sharpen."""
        return self.sharpened(self.even_planes(samples))

    def even_planes(self, samples: Image) -> Planes:
        return Planes(*map(self.evened, Planes.of(samples)))

    def evened(self, plane: Floats) -> Floats:
        """One plane of samples, as it would be if the gain were the same all over the picture."""
        return plane if self._unshade is None else plane * self._unshade

    def sharpened(self, planes: Planes) -> Planes:
        sharp = cv2.filter2D(planes.luma, -1, self.sharpen, borderType=cv2.BORDER_REPLICATE)
        return planes._replace(luma=np.asarray(sharp))

    def for_pooled_frames(self) -> "Response":
        """The same video, with the tolerances that are left once a few frames are averaged."""
        return replace(
            self,
            contrast_tolerance=self.contrast_tolerance / 2,
            chroma_tolerance=self.chroma_tolerance / 2,
        )

    @cached_property
    def least_contrast(self) -> float:
        """The least step in brightness that is taken for ink, and not for a blemish."""
        closest = np.diff(np.sort(self.palette[:, 0].reshape(2, 8))).min()
        return float(
            max(0.7 * closest, 4 * self.noise_model.noise, 0.08 * np.ptp(self.palette[:, 0]))
        )

    @cached_property
    def bright_gain(self) -> float:
        """How many times more light BRIGHT gives."""
        plain, bright = (self.palette[:, 0] - self.palette[0, 0]).reshape(2, 8).sum(axis=1)
        return float(bright / plain)

    @cached_property
    def luma_levels(self) -> Floats:
        """16 x 1: each shade's brightness."""
        return self.palette[:, :1].astype(np.float32)

    @cached_property
    def keeps_colour_sharp(self) -> bool:
        """Whether each pixel has nearly its own colour, as it has in digital video."""
        return bool(self.cell_smear[0, 0] > 0.75)

    @cached_property
    def shows_stripes(self) -> bool:
        """Whether colour is sharp enough to read a cell line by line, as after most scalers."""
        return bool(self.cell_smear[0, 0] > 0.5)

    @cached_property
    def least_colour_step(self) -> float:
        """As `least_contrast`, for a step in brightness and colour together."""
        plain = self.palette[:8]
        steps = np.linalg.norm(plain[:, None] - plain, axis=2)[np.triu_indices(len(plain), 1)]
        return float(max(0.7 * steps.min(), self.least_contrast))

    @cached_property
    def cell_loss(self) -> Floats:
        """For each of a cell's 64 pixels, the share of its colour that comes from other cells."""
        loss: Floats = 1 - self.cell_smear.sum(axis=0)
        return loss

    @cached_property
    def wide_window(self) -> Floats:
        """As `colour_window`, for when the neighbours' colours are roughly known."""
        weights = np.square(1 - self.cell_loss.clip(0, 1))
        window: Floats = weights / weights.sum()
        return window

    @cached_property
    def cell_smear(self) -> Floats:
        """64 x 64: how much of each pixel's colour lands on each pixel of the same cell."""
        taps = np.subtract.outer(np.arange(CELL), np.arange(CELL)) + CELL + SMEAR_TAPS // 2
        down, across = (np.pad(smear, CELL)[taps] for smear in (self.smear_down, self.smear_across))
        return np.kron(down, across).astype(np.float32)

    @cached_property
    def colour_window(self) -> Floats:
        """64 weights that favour the pixels which the neighbours' colours reach least."""
        own = np.minimum(self.cell_smear.sum(axis=0), 1)
        weights = np.maximum(own - 0.8 * own.max(), 0).reshape(CELL, CELL) ** 2
        # The geometry is never perfect, however sharp the colour.
        weights[[0, -1]] *= 0.3
        weights[:, [0, -1]] *= 0.3
        window: Floats = (weights / weights.sum()).ravel()
        return window.astype(np.float32)

    @cached_property
    def _unshade(self) -> Floats | None:
        if not self.shading[1:].any() and self.line_gains is None:
            return None
        gains = terms(sample_points()) @ self.shading
        if self.line_gains is not None:
            gains *= self.line_gains[:, None]
        return (1 / np.maximum(gains, 0.1)).astype(np.float32)


def smear_of(width_px: float, lag_px: float = 0.0) -> Floats:
    """A normal curve as a filter. A lag moves colour to the right."""
    taps = np.exp(-0.5 * ((np.arange(SMEAR_TAPS) - SMEAR_TAPS // 2 + lag_px) / width_px) ** 2)
    smear: Floats = taps / taps.sum()
    return smear


IDEAL = Response(
    palette=nominal_palette(0, 205, 255),
    shading=(DEGREES == 0).astype(float),
    sharpen=np.ones((1, 1), np.float32),
    smear_across=smear_of(0.3),
    smear_down=smear_of(0.3),
    noise_model=NoiseModel(noise=1.0, leak_across=0.05, leak_down=0.03, crawl=0.03, ripple=0.005),
    luma_tolerance=5.0,
    chroma_tolerance=6.0,
    contrast_tolerance=0.04,
)
"""Video that does no harm. Its noise is the least that any is given, since benches drift."""
