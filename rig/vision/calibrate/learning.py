"""Learns a video chain's Response from a picture whose contents are known, or have been read."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rig.screen.font import CHARACTERS, glyphs
from rig.spectrum.cells import CELL, HEIGHT, WIDTH, Cells, pixels_in
from rig.spectrum.display import shades_of
from rig.vision import card
from rig.vision.geometry import (
    CELL_CENTRES,
    DEGREES,
    MARGIN,
    Floats,
    Geometry,
    Sampler,
    sample_points,
    terms,
)
from rig.vision.locate.alignment import match_picture, polish
from rig.vision.planes import Planes, blocks
from rig.vision.read.noise import disturbances
from rig.vision.response import IDEAL, SHARPEN_SHAPE, SMEAR_TAPS, NoiseModel, Response
from rig.wires.boundary import Image

_LEAST_LUMA_TOLERANCE = 0.015
_LEAST_CHROMA_TOLERANCE = 0.02
_EVEN_SHADING = 0.015
_RIPPLE_RIDGE = 0.002
_BAR_MIDDLE = (slice(3, 13), slice(7, 13))
"""The part of a 16 x 16 colour patch that the colour to its left does not reach."""


def learn_from_card(
    image: Image, geometry: Geometry, field: int | None
) -> tuple[Geometry, Response]:
    """Refine a geometry that is right to within a pixel, and learn the video's Response."""
    glyph = np.array([CHARACTERS.index(character) for character in "".join(card.expected().text)])
    plain, steady = (np.flatnonzero(cells) for cells in (card.plain_cells(), card.steady_cells()))
    shades = np.pad(shades_of(card.display()), MARGIN, constant_values=card.BORDER)
    nominal = IDEAL.luma_levels[shades, 0]
    # A grabber may sharpen the picture, and a camera's lens blurs it.
    if geometry.is_square_on:
        geometry = match_picture(image, geometry, nominal, plain)
    else:
        geometry = polish(image, geometry, plain, glyph[plain])
    samples = Sampler(geometry, field).sample(image)
    luma = Planes.of(samples).luma
    line_gains = _line_gains(luma, nominal, geometry) if field is None else None
    uneven = replace(IDEAL, line_gains=line_gains)
    uneven = replace(uneven, shading=_shading(uneven.evened(luma), plain, glyph[plain]))
    even = uneven.restore(samples)

    patches = _bar_colours(even)
    palette = patches.mean(axis=0)
    deviations, full = np.abs(patches - palette), np.ptp(palette[:, 0])
    ideal = Planes(*palette.T.astype(np.float32)[:, shades])
    # The sharpening reaches into the next cell, so the lamps' neighbours are no use either.
    calm = np.flatnonzero(cv2.erode(card.steady_cells().astype(np.uint8), np.ones((3, 3))))
    across, down = fit_smear(ideal, even, calm)
    response = replace(
        uneven,
        palette=palette,
        sharpen=fit_sharpen(even.luma, blocks(ideal.luma, calm), calm),
        smear_across=across,
        smear_down=down,
        luma_tolerance=float(max(_LEAST_LUMA_TOLERANCE * full, 2 * deviations[..., 0].mean())),
        chroma_tolerance=float(max(_LEAST_CHROMA_TOLERANCE * full, 2 * deviations[..., 1:].mean())),
    )

    sharp = response.restore(samples)
    response = replace(
        response,
        noise_model=fit_noise_model(
            sharp, steady, glyphs()[glyph[steady]].reshape(len(steady), -1)
        ),
    )
    tolerance = _contrast_tolerance(sharp, ideal)
    return geometry, replace(response, contrast_tolerance=tolerance)


def palette_error(planes: Planes, response: Response) -> float:
    """How far the card's worst shade is from the palette, in the response's tolerances."""
    tolerances = (response.luma_tolerance, response.chroma_tolerance, response.chroma_tolerance)
    return float((np.abs(_bar_colours(planes).mean(axis=0) - response.palette) / tolerances).max())


def fit_sharpen(luma: Floats, wanted: Floats, cells: Cells) -> Floats:
    """The filter that brings the cells nearest to what is `wanted`, and leaves flat areas alone."""
    rows, columns = SHARPEN_SHAPE
    around = blocks(luma, cells, around=columns // 2)[:, (columns - rows) // 2 :][
        :, : CELL + rows - 1
    ]
    seen = sliding_window_view(around, SHARPEN_SHAPE, axis=(1, 2)).reshape(-1, rows * columns)
    return _unit_filter(seen, wanted.ravel()).reshape(SHARPEN_SHAPE).astype(np.float32)


def fit_smear(ideal: Planes, seen: Planes, cells: Cells) -> tuple[Floats, Floats]:
    """The filters, across and then down, that turn the ideal colours into those seen."""
    reach = SMEAR_TAPS // 2
    wanted = np.concatenate([blocks(plane, cells) for plane in seen[1:]]).ravel()
    around = np.concatenate([blocks(plane, cells, reach) for plane in ideal[1:]])
    lines = sliding_window_view(around, SMEAR_TAPS, axis=2)
    across = _unit_filter(lines[:, reach:-reach].reshape(-1, SMEAR_TAPS), wanted)
    columns = sliding_window_view(lines @ across.astype(np.float32), SMEAR_TAPS, axis=1)
    return across, _unit_filter(columns.reshape(-1, SMEAR_TAPS), wanted)


def fit_noise_model(planes: Planes, cells: Cells, ink: Floats) -> NoiseModel:
    """Explain the squared errors that are left once the cells' known shapes have been fitted."""
    luma = blocks(planes.luma, cells).reshape(len(cells), -1)
    seen, shape = (values - values.mean(axis=1, keepdims=True) for values in (luma, ink))
    contrast = (seen * shape).sum(axis=1, keepdims=True) / (
        np.square(shape).sum(1, keepdims=True) + 1e-6
    )
    errors = np.square(seen - contrast * shape).ravel()
    # The last cause is the error in proportion to a character's own contrast. Reading allows for
    # that by itself, but here it must not be taken for noise.
    ones = np.ones_like(luma)
    around = (disturbances(planes, cells).weighed(alone).T for alone in np.eye(4).tolist())
    causes = np.stack([ones, *around, ones * contrast**2]).reshape(6, -1).T
    least = np.square([*IDEAL.noise_model, 0.01])
    shares = least + np.array([np.median(errors), 0, 0, 0, 0, 0])
    for _ in range(3):
        weighted = causes / np.square(causes @ shares)[:, None]
        shares = np.maximum(np.linalg.lstsq(weighted.T @ causes, weighted.T @ errors)[0], least)
    return NoiseModel(*np.sqrt(shares[:-1]).tolist())


def _unit_filter(inputs: Floats, wanted: Floats) -> Floats:
    """Least squares, for taps that add up to 1."""
    middle = inputs.shape[1] // 2
    differences = inputs - inputs[:, middle, None]
    normal = (differences.T @ differences).astype(float) + 0.5 * len(inputs) * np.eye(
        inputs.shape[1]
    )
    taps: Floats = np.linalg.solve(normal, differences.T @ (wanted - inputs[:, middle]))
    taps[middle] += 1 - taps.sum()
    return taps


def _shading(luma: Floats, cells: Cells, glyph: Cells) -> Floats:
    """Fit the shading to the black-on-white text, whose cells keep their mean under blur."""
    means = blocks(luma, cells)[:, 1:-1, 1:-1].mean(axis=(1, 2))
    ink = glyphs()[glyph][:, 1:-1, 1:-1].mean(axis=(1, 2))
    level = np.polyval(np.polyfit(ink, means, 1), ink)
    smooth = DEGREES <= 2
    shading = np.zeros(len(DEGREES))
    shading[smooth] = np.linalg.lstsq(terms(CELL_CENTRES[cells])[:, smooth], means / level)[0]
    shading /= shading[0]
    if np.abs(terms(CELL_CENTRES) @ shading - 1).max() < _EVEN_SHADING:
        shading[1:] = 0
    return shading


def _line_gains(luma: Floats, nominal: Floats, geometry: Geometry) -> Floats | None:
    """The gain of each line, by where it falls between the video's own. None if they are even."""
    known = np.pad(pixels_in(card.plain_cells()), MARGIN)
    paper = known & (cv2.erode(nominal, np.ones((3, 3))) == nominal.max(where=known, initial=0))
    turns = 2 * np.pi * geometry.to_picture(sample_points()[:, WIDTH // 2])[:, 1]
    waves = np.column_stack([wave(n * turns) for n in (1, 2) for wave in (np.cos, np.sin)])
    waves -= waves.mean(axis=0)
    causes = waves[paper.nonzero()[0]]
    ripple = luma[paper] / luma[paper].mean() - 1
    ridge = _RIPPLE_RIDGE * len(causes) * np.eye(causes.shape[1])
    gains: Floats = 1 + waves @ np.linalg.solve(causes.T @ causes + ridge, causes.T @ ripple)
    return gains if geometry.is_square_on and np.ptp(gains) > 2 * _EVEN_SHADING else None


def _contrast_tolerance(sharp: Planes, ideal: Planes) -> float:
    """Measure the tolerance on the coloured text, where clipping changes the brightness too."""
    cells = np.flatnonzero(card.steady_cells() & ~card.plain_cells())
    luma, wanted = (blocks(p.luma, cells).reshape(len(cells), -1) for p in (sharp, ideal))
    right = np.ptp(wanted, axis=1)
    shape = wanted - wanted.mean(axis=1, keepdims=True)
    seen = right * np.vecdot(luma, shape) / (np.vecdot(shape, shape) + 1)
    spread = np.linalg.norm(seen - right) / np.linalg.norm(right)
    return float(max(IDEAL.contrast_tolerance, 1.5 * spread))


def _bar_colours(planes: Planes) -> Floats:
    """2 x 16 x 3: each shade, as each of the two bars shows it."""
    paper = np.stack(planes, axis=-1)[MARGIN : MARGIN + HEIGHT, MARGIN : MARGIN + WIDTH]
    lines, columns = _BAR_MIDDLE
    upper, lower = (
        paper[row * CELL :][lines].reshape(-1, 16, 2 * CELL, 3)[:, :, columns].mean(axis=(0, 2))
        for row in card.BAR_ROWS
    )
    return np.array([upper, lower[::-1]], float)
