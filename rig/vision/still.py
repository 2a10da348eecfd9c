"""Reads one picture, with or without a calibration."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np

from rig.errors import UsageError
from rig.spectrum.display import CELL, HEIGHT, WIDTH
from rig.spectrum.screen import Screen
from rig.vision.alignment import FEWEST_CHARACTERS, align, find_characters
from rig.vision.calibration import Calibration
from rig.vision.colours import read_tint
from rig.vision.geometry import DEGREES, MARGIN, Floats, Geometry, Sampler
from rig.vision.locating import locate
from rig.vision.movement import has_moved
from rig.vision.own_palette import Swatches, nominal_palette, own_palette
from rig.vision.planes import ALL_CELLS, Planes, blocks
from rig.vision.reader import Reader
from rig.vision.response import SMEAR_TAPS, Doubt, Response
from rig.vision.shapes import BLANK, font_masks, read_shapes
from rig.wires.ends import Image

_SHARPENINGS = (-0.1, 0.0, 0.1, 0.2, 0.35, 0.55, 0.8)
_SMEARS_PX = (0.4, 1.0, 1.5, 2.0)
_LAGS_PX = (-0.5, 0.0, 0.5, 1.0, 1.5, 2.0)
_SMALLEST_SCALE = 0.75


@dataclass(frozen=True)
class Still:
    screen: Screen
    geometry: Geometry

    @property
    def corners(self) -> Floats:
        return self.geometry.corners


def read_still(
    image: Image,
    corners: Sequence[tuple[float, float]] | None = None,
    calibration: Calibration | None = None,
) -> Still:
    """`corners` need only be right to within about three of the Spectrum's pixels."""
    if calibration is not None and corners is None:
        return _read_calibrated(image, calibration)
    geometry = locate(image) if corners is None else _from_corners(image, np.array(corners, float))
    if geometry is None:
        raise UsageError(
            "The edges of the paper cannot be found in this picture. Give them with "
            "--corners x,y,x,y,x,y,x,y (clockwise from top left), or give a --calibration."
        )
    sampler = Sampler(geometry)
    response = calibration.response if calibration else _own_response(sampler.sample(image))
    return Still(Reader(sampler, response).read(image), geometry)


def _read_calibrated(image: Image, calibration: Calibration) -> Still:
    (height, width), (own_width, own_height) = image.shape[:2], calibration.size
    if (width, height) != calibration.size:
        raise UsageError(
            f"The picture is {width}x{height}, but the calibration is for "
            f"{own_width}x{own_height}. Leave out --calibration."
        )
    reader = calibration.reader()
    screen = reader.read(image)
    if has_moved(screen, reader.planes.luma, calibration.response.palette):
        raise UsageError(
            "The picture has moved since the calibration was made. "
            "Run `rig calibrate` again, or leave out --calibration."
        )
    return Still(screen, calibration.geometry)


def _from_corners(image: Image, corners: Floats) -> Geometry:
    geometry, size = Geometry(corners), np.array(image.shape[1::-1])
    if not geometry.is_sound:
        raise UsageError("The corners must go clockwise from the paper's top left.")
    if (np.abs(corners - size / 2) > 0.55 * size).any():
        raise UsageError(f"A corner lies outside the picture, which is {size[0]}x{size[1]}.")
    if geometry.scale < _SMALLEST_SCALE:
        raise UsageError(
            f"The corners are too close together: the paper has {WIDTH}x{HEIGHT} pixels to be read."
        )
    return align(image, geometry)[0]


def _own_response(samples: Image) -> Response:
    """Read the picture roughly, and learn from that how to read it well."""
    planes = Planes.of(samples)
    sharpen = _best_sharpening(planes.luma)
    response = Response(
        palette=nominal_palette(0, *[max(float(np.percentile(samples, 99)), 120)] * 2),
        shading=(DEGREES == 0).astype(float),
        sharpen=sharpen,
        smear_across=_smear(_SMEARS_PX[0]),
        smear_down=_smear(0.6),
        doubt=Doubt(1.0, leak_across=0.2, leak_down=0.15, crawl=0.1),
        luma_tolerance=0,
        chroma_tolerance=0,
    )
    planes = response.restore(samples)
    ring = _border_patches(planes)
    noise = float(np.median(ring[0].std(axis=1)))
    inside = float(np.percentile(blocks(planes.luma)[:, 1:-1, 1:-1].std(axis=(1, 2)), 10))
    # Compression and a camera both add most noise where the picture is light and busy.
    doubt = response.doubt._replace(noise=1.0 + 1.5 * max(noise, min(inside, 3 * noise)))
    response = replace(response, doubt=doubt, smear_across=_best_smear(planes))

    shapes = read_shapes(planes, ALL_CELLS, response)
    tint = read_tint(planes, ALL_CELLS, shapes.ink, response)
    papers = np.array([shapes.paper_luma, *(tint.mean - tint.ink_share * tint.step)]).T
    lightest = float(np.percentile(shapes.paper_luma + shapes.contrast, 99.5))
    swatches = Swatches(papers, shapes.glyph == BLANK, ring.mean(axis=2).T, lightest, noise)
    return replace(response, **own_palette(swatches)._asdict())


def _best_sharpening(luma: Floats) -> Floats:
    """Of a few strengths across and down, the one that makes the text most like the font."""
    matches = find_characters(luma)
    in_place = ~matches.offset.any(axis=1)
    cells, masks = matches.cells[in_place], font_masks()[matches.glyph[in_place]]
    if len(cells) < FEWEST_CHARACTERS:
        return np.ones((1, 1), np.float32)
    masks = masks - masks.mean(axis=1, keepdims=True)

    def likeness(kernel: Floats) -> float:
        seen = blocks(np.asarray(cv2.filter2D(luma, -1, kernel)), cells).reshape(masks.shape)
        return float((np.abs((seen * masks).mean(axis=1)) / (seen.std(axis=1) + 1e-3)).mean())

    taps = [
        np.array([-strength, 1 + 2 * strength, -strength], np.float32) for strength in _SHARPENINGS
    ]
    return max((np.outer(down, across) for down, across in product(taps, taps)), key=likeness)


def _best_smear(planes: Planes) -> Floats:
    """Colour changes where brightness does, only later and more slowly."""
    luma = np.abs(np.diff(planes.luma, axis=1))
    chroma = np.hypot(np.diff(planes.red, axis=1), np.diff(planes.blue, axis=1))
    # Only where cells meet is a change of brightness likely to be one of colour too.
    edges = np.zeros_like(luma)
    edges[:, MARGIN - 1 :: CELL] = luma[:, MARGIN - 1 :: CELL]

    def likeness(smear: Floats) -> float:
        expected = np.asarray(cv2.filter2D(edges, -1, smear[None]))
        return float((expected * chroma).sum() / (np.linalg.norm(expected) + 1e-3))

    return max((_smear(*shape) for shape in product(_SMEARS_PX, _LAGS_PX)), key=likeness)


def _smear(width_px: float, lag_px: float = 0.0) -> Floats:
    taps = np.exp(-0.5 * ((np.arange(SMEAR_TAPS) - SMEAR_TAPS // 2 + lag_px) / width_px) ** 2)
    smear: Floats = taps / taps.sum()
    return smear


def _border_patches(planes: Planes) -> Floats:
    """3 x patches x pixels, from the border to the left and the right of the paper."""
    strips = np.array(planes)[:, MARGIN : MARGIN + HEIGHT]
    sides = np.concatenate([strips[..., MARGIN - 9 : MARGIN - 5], strips[..., -6:-2]], axis=1)
    return sides.reshape(3, -1, 16)
