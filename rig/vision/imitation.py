"""Imitates a video chain: given a screen, it predicts the samples that the video will give.

Blur, ringing, smeared colour, clipping and a scaler's uneven steps are the same in every frame, so
they are learnt from one picture whose contents are known. What is left is split into noise, which
averaging removes, and error that grows with the detail nearby, which it does not.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rig.spectrum.cells import CELL, CELL_PIXELS, Flags
from rig.vision.geometry import Floats, Geometry, sample_points
from rig.vision.planes import clipped

BLUR_SHAPE = (5, 13)
PHASE_TERMS = (5, 4)
"""Five ways to distort a pixel, by four waves of where it falls between the video's own."""

_OF_PLANE = [0, 1, 1]
"""The two colour differences share one filter."""
_SLOPE, _CURVE = np.array([[[-0.5, 0, 0.5]], [[0.5, -1, 0.5]]], np.float32)
_MIDDLE = BLUR_SHAPE[0] * BLUR_SHAPE[1] // 2
_FITTED_PIXELS = 24_000
_ROUNDS = 4
_WHITE_SHARE = 0.3
"""The share of the errors that is taken to have no pattern, as other screens' will differ."""
_LEAST_ERRORS = np.square([1.0, 0.03, 0.03])
_TAIL, _NORMAL_TAIL = 0.999, 10.8
"""A share of all errors, and the chi-squared that so many normal ones stay below."""
_NEARBY = (5, 3)
ERROR_TERMS = (2, 3, 3)


@dataclass(frozen=True, eq=False)
class Imitation:
    """What one video chain makes of a picture, which is 3 x 216 x 280, as in Planes."""

    blur: Floats
    """For brightness and for colour: the filter that does what the video does."""
    phases: Floats
    """For each of those, how the filter varies with where a pixel falls in the video."""
    matched: Floats
    """For each plane, the filter that best measures a change in one pixel alone."""
    errors: Floats
    """For noise and for fixed error, and each plane: that measure's variance, by `causes_of`."""

    def unclipped(self, ideal: Floats, geometry: Geometry) -> Floats:
        """The picture as the video would give it, if levels could leave the range 0 to 255."""
        waves = _waves(geometry)
        planes = self.blurred(ideal)
        for plane, source, kind in zip(planes, ideal, _OF_PLANE, strict=True):
            amounts = np.einsum("dw,dwyx->dyx", self.phases[kind].astype(np.float32), waves)
            plane += (amounts * _distortions(source)).sum(0)
        return planes

    def blurred(self, ideal: Floats) -> Floats:
        """Roughly the same, for a picture of any size."""
        return np.array(
            [_filtered(*each) for each in zip(ideal, self.blur[_OF_PLANE], strict=True)]
        )

    def pixel_changes(self, residual: Floats) -> Floats:
        """For each pixel, the change in it alone that best explains what is left of a picture."""
        return np.array([_filtered(*each) for each in zip(residual, self.matched, strict=True)])

    def variances(self, causes: Floats, frames: int) -> Floats:
        """Those of `pixel_changes`, in the mean of so many frames."""
        noise, fixed = self.errors
        return np.tensordot((noise / frames + fixed).astype(np.float32), causes, 1)

    @cached_property
    def own_share(self) -> Floats:
        """For each plane, how much of a pixel stays in its own place."""
        return self.blur.reshape(2, -1)[_OF_PLANE, _MIDDLE].astype(np.float32)

    @cached_property
    def cell_blur(self) -> Floats:
        """3 x 64 x 64: how much of each pixel of a cell lands on each other."""
        pixels = np.eye(CELL_PIXELS, dtype=np.float32).reshape(-1, CELL, CELL)
        spread = [
            [cv2.filter2D(each, -1, blur, borderType=cv2.BORDER_CONSTANT) for each in pixels]
            for blur in self.blur.astype(np.float32)
        ]
        return np.array(spread).reshape(2, CELL_PIXELS, CELL_PIXELS).mT[_OF_PLANE]

    @property
    def line_blur(self) -> Floats:
        """3 x 8 x 8: the same, within one line of a cell."""
        return self.cell_blur[:, :CELL, :CELL]


def causes_of(ideal: Floats) -> Floats:
    """What errors grow with: 1, and the variance of the brightness and of the colour nearby."""
    luma, red, blue = (cv2.blur(p * p, _NEARBY) - np.square(cv2.blur(p, _NEARBY)) for p in ideal)
    return np.maximum([np.ones_like(luma), luma, red + blue], 0)


def slopes_of(plane: Floats) -> Floats:
    """Across and down."""
    return np.array([_filtered(plane, _SLOPE), _filtered(plane, _SLOPE.T)])


def learn_imitation(
    frames: Sequence[Floats], ideal: Floats, known: Flags, geometry: Geometry
) -> Imitation:
    """Fit an Imitation to some frames of one picture, at the pixels where that is `known`."""
    seen = np.mean(frames, axis=0)
    places = np.flatnonzero(known)
    chosen = np.random.default_rng(0).permutation(places)[:_FITTED_PIXELS]
    at = rows, columns = np.divmod(np.sort(chosen), known.shape[1])
    # Errors matter most where there is little contrast to see through them.
    contrast = cv2.dilate(ideal[0], np.ones((3, 3))) - cv2.erode(ideal[0], np.ones((3, 3)))
    weights = 1 / np.square(np.maximum(contrast[at], 0.3 * np.ptp(ideal[0])))
    weights /= weights.mean()

    def around(plane: Floats) -> Floats:
        padded = np.pad(plane, [(size // 2,) * 2 for size in BLUR_SHAPE], "edge")
        return sliding_window_view(padded, BLUR_SHAPE)[at].reshape(len(weights), -1)

    def inputs_of(plane: Floats) -> Floats:
        varying = _distortions(plane)[:, None, rows, columns] * _waves(geometry)[..., rows, columns]
        return np.hstack([around(plane) - plane[at][:, None], varying.reshape(-1, len(weights)).T])

    inputs = [inputs_of(plane) for plane in ideal]
    luma, red, blue = ((each.T * weights) @ each for each in inputs)
    ridge = 0.5 * len(weights) * np.eye(len(luma))
    wanted = seen
    for _ in range(_ROUNDS):
        sums = [
            each.T @ (weights * (plane[at] - right[at]))
            for each, plane, right in zip(inputs, wanted, ideal, strict=True)
        ]
        taps = np.array(
            [
                np.linalg.solve(luma + ridge, sums[0]),
                np.linalg.solve(red + blue + ridge, sums[1] + sums[2]),
            ]
        )
        blur, phases = np.split(taps, [2 * _MIDDLE + 1], axis=1)
        blur[:, _MIDDLE] += 1 - blur.sum(axis=1)
        found = Imitation(blur.reshape(2, *BLUR_SHAPE), phases.reshape(2, *PHASE_TERMS), blur, blur)
        unclipped = found.unclipped(ideal, geometry)
        # What was clipped cannot be seen, so the next round takes this round's word for it.
        wanted = seen + unclipped - clipped(unclipped)

    residual = (seen - clipped(unclipped)) * known
    # Noise that happens to cancel in these frames, as a colour carrier does, may not in others.
    scatter = [(frame - seen) * known for frame in frames]
    matched = [
        _matched_filter(around(fixed + noise / len(frames) ** 0.5), weights, blur[kind])
        for fixed, noise, kind in zip(residual, scatter[0], _OF_PLANE, strict=True)
    ]
    found = replace(found, matched=np.array(matched).reshape(3, *BLUR_SHAPE))
    causes = causes_of(ideal)[:, rows, columns].T

    def errors_in(pictures: Sequence[Floats], count: int) -> Floats:
        squares = np.square([found.pixel_changes(each)[:, rows, columns] for each in pictures])
        return np.array([_error_terms(each, causes) for each in squares.sum(axis=0) / count])

    noise = errors_in(scatter, max(len(frames) - 1, 1))
    fixed = errors_in([residual], 1) - noise / len(frames)
    return replace(found, errors=np.array([noise, np.maximum(fixed, _LEAST_ERRORS)]))


def _matched_filter(residuals: Floats, weights: Floats, blur: Floats) -> Floats:
    """The filter that gives 1 for one blurred pixel, and least for errors like these."""
    spread = (residuals.T * weights) @ residuals / len(weights)
    white = _WHITE_SHARE * (spread[_MIDDLE, _MIDDLE] + 1) * np.eye(len(blur))
    # A filter spreads a pixel in the shape of its own mirror image.
    taps: Floats = np.linalg.solve(spread + white, blur[::-1])
    return taps / float(taps @ blur[::-1])


def _error_terms(squares: Floats, causes: Floats) -> Floats:
    """Explain squared errors by their causes, with enough to spare for the rare large ones."""
    shares = _LEAST_ERRORS + np.array([squares.mean(), 0, 0])
    for _ in range(_ROUNDS):
        weighted = causes / np.square(causes @ (shares + _LEAST_ERRORS))[:, None]
        shares = np.maximum(np.linalg.lstsq(weighted.T @ causes, weighted.T @ squares)[0], 0)
    worst = np.quantile(squares / (causes @ (shares + _LEAST_ERRORS)), _TAIL)
    terms: Floats = shares * max(worst / _NORMAL_TAIL, 1)
    return terms


def _filtered(plane: Floats, taps: Floats) -> Floats:
    taps = taps.astype(np.float32)
    return np.asarray(cv2.filter2D(plane, -1, taps, borderType=cv2.BORDER_REPLICATE))


def _distortions(plane: Floats) -> Floats:
    """What a small shift and blur across, and a shift, blur and gain down, add to a plane."""
    kernels = (_SLOPE, _CURVE, _SLOPE.T, _CURVE.T)
    return np.array([*(_filtered(plane, kernel) for kernel in kernels), plane])


@lru_cache(maxsize=4)
def _waves(geometry: Geometry) -> Floats:
    """PHASE_TERMS x 216 x 280. Where every pixel falls alike, they are all 0."""
    turns = (2 * np.pi * (geometry.to_picture(sample_points()) % 1)).astype(np.float32)
    across, down = (
        np.array([wave(n * turns[..., axis]) for n in (1, 2) for wave in (np.cos, np.sin)])
        for axis in (0, 1)
    )
    waves = np.array([across, across, down, down, down])
    centred: Floats = waves - waves.mean(axis=(2, 3), keepdims=True)
    return centred
