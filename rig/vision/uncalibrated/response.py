"""Estimates a Response from one picture alone: its blur, smear, noise, shading and palette."""

from dataclasses import replace
from itertools import product

import cv2
import numpy as np

from rig.screen.font import glyphs
from rig.screen.screen import Colour
from rig.spectrum.cells import CELL, HEIGHT, WIDTH, Cells, Flags
from rig.vision.calibrate.learning import fit_noise_model, fit_sharpen
from rig.vision.geometry import CELL_CENTRES, DEGREES, MARGIN, Floats, grid, terms
from rig.vision.locate.characters import find_characters
from rig.vision.planes import ALL_CELLS, Planes, blocks, cell_values, nominal_palette, to_bgr
from rig.vision.read.colours import read_tint
from rig.vision.read.noise import variances
from rig.vision.read.shapes import FEWEST_CHARACTERS, read_shapes
from rig.vision.response import IDEAL, NoiseModel, Response, smear_of
from rig.vision.uncalibrated.hues import DIMMEST_WHITE
from rig.vision.uncalibrated.palette import Swatches, estimate_palette, exact_palette
from rig.wires.boundary import Image

_SHARPENINGS = (-0.1, 0.0, 0.1, 0.2, 0.35, 0.55, 0.8)
_ENOUGH_TO_FIT = 60
"""The fewest characters to fit a filter to. With fewer it would fit them, and not the video."""
_ROUGH_NOISE_MODEL = NoiseModel(3.0, leak_across=0.2, leak_down=0.15, crawl=0.1, ripple=0.04)
_BORDER_PLACES = grid((-7, WIDTH + 8), np.arange(2, HEIGHT, 4)).transpose(1, 0, 2).reshape(-1, 2)
_SHADES = 16
"""A picture with no more colours than these is an exact one."""
_MOST_RIM = 0.06
_MOST_NOISE = 0.06
"""The most noise, as a share of the range. More would make dim graphics pass for blank."""
_SAFETY = 1.5
_ROUGH_DEVIATION = 0.08
_LEAST_SHARES = (0.18, 0.18, 0.0, 0.0)
"""One picture places the grid to a quarter of a pixel at best, so the next cell always leaks."""
_COMPOSITE_SMEAR = 0.4
"""A pixel that keeps less of its own colour than this has come through composite video."""
_LEAST_CRAWL = 0.22
"""The least dot crawl of composite video. Blank cells show too little of it to measure."""
_MOST_SHARE = 0.33
"""The largest leak that is allowed for. With more, a character's edge would pass for one."""

_EVEN_BORDER = 0.06
_FEWEST_SWATCHES = 48
_USUAL_DEVIATION = 0.03
"""A swatch much further than this from the fit is BRIGHT, or misnamed."""
_RESTRAINT = 0.3
_MOST_CHANGE = 0.7


def estimate_response(samples: Image, square_on: bool) -> Response:
    """Read the picture roughly, and learn from that how to read it well.

    A picture that is not `square_on` is a photograph.
    """
    if len(colours := np.unique(samples.reshape(-1, 3), axis=0)) <= _SHADES:
        margin = np.concatenate([samples[:MARGIN], samples[-MARGIN:]])
        palette = exact_palette(colours, (colours[:, None, None] == margin).all(axis=(1, 2, 3)))
        palette = palette or estimate_palette(_swatches(Planes.of(samples), IDEAL), evenly_lit=True)
        return palette.laid_over(IDEAL)
    luma = Planes.of(samples).luma
    matches = find_characters(luma, most=len(ALL_CELLS))
    in_place = ~matches.offset.any(axis=1)
    cells, glyph = matches.cells[in_place], matches.glyph[in_place]
    white = max(float(np.percentile(samples, 99)), DIMMEST_WHITE)
    response = replace(IDEAL, palette=nominal_palette(0, white, white))
    if len(cells) >= FEWEST_CHARACTERS:
        response = replace(response, sharpen=_best_sharpening(luma, cells, glyphs()[glyph]))

    planes = response.restore(samples)
    across, down = _best_smear(planes)
    response = replace(response, smear_across=across, smear_down=down)
    noise_model = _estimate_noise_model(planes, _border_noise(planes))
    if across.max() < _COMPOSITE_SMEAR:
        noise_model = noise_model._replace(crawl=max(noise_model.crawl, _LEAST_CRAWL))
    response = replace(response, noise_model=noise_model)

    swatches = _swatches(planes, response)
    evenly_lit = square_on and _border_is_even(swatches)
    if not evenly_lit:
        response = replace(response, shading=_estimate_shading(swatches))
        planes = response.restore(samples)
        swatches = _swatches(planes, response)

    return estimate_palette(swatches, evenly_lit).laid_over(response)


def _swatches(planes: Planes, response: Response) -> Swatches:
    luma, *chroma = (cell_values(plane, ALL_CELLS).reshape(CELL * CELL, -1) for plane in planes)
    # A faint shape that passed for flat would stain the palette, so no safety is wanted here.
    response = replace(
        response,
        noise_model=response.noise_model._replace(noise=response.noise_model.noise / _SAFETY),
    )
    pixel_variances = variances(planes, ALL_CELLS, response.noise_model)
    shapes = read_shapes(luma, pixel_variances, response.least_contrast, _ROUGH_DEVIATION)
    light, flat = shapes.split.light, shapes.split.merit < 0
    ink = np.abs(light - (light.mean(axis=0) > 0.5)) * ~flat
    tint = read_tint(np.array(chroma), ink, response.colour_window, response)
    paper, ink_level = (
        (luma * w).sum(axis=0) / (w.sum(axis=0) + 1e-6)
        for w in (shapes.weights * (1 - ink), shapes.weights * ink)
    )
    papers = np.array([paper, *(tint.mean - tint.light_share * tint.step)]).T
    border = _border_patches(planes).mean(axis=2).T
    return Swatches(
        colours=np.concatenate([papers, border]),
        places=np.concatenate([CELL_CENTRES, _BORDER_PLACES]),
        on_border=np.arange(len(papers) + len(border)) >= len(papers),
        flat=np.pad(flat & shapes.has_levels, (0, len(border)), constant_values=True),
        understood=np.pad(shapes.has_levels, (0, len(border)), constant_values=True),
        lightest_ink=float(np.percentile(np.maximum(paper, ink_level), 99.5)),
        noise=_border_noise(planes),
    )


def _estimate_noise_model(planes: Planes, border_noise: float) -> NoiseModel:
    """Measure the noise in the cells that seem blank: flat, and not like any character."""
    spread = blocks(planes.luma)[:, 1:-1, 1:-1].std(axis=(1, 2))
    full = max(float(np.ptp(np.percentile(planes.luma, (1, 99)))), 100.0)
    faint = find_characters(planes.luma, among=np.flatnonzero(spread > border_noise + 2), most=768)
    # Dim graphics all over the paper must not pass for noise, of which the border has its share.
    flat = spread < min(0.08 * full, 4 * border_noise + 3)
    # Nor must a line along a cell's edge pass for a leak from the next.
    flat &= blocks(planes.luma).std(axis=(1, 2)) < spread + _MOST_RIM * full
    blank = np.setdiff1d(np.flatnonzero(flat), faint.cells)
    if len(blank) < 24:
        return _ROUGH_NOISE_MODEL
    noise_model = fit_noise_model(planes, blank, np.zeros((len(blank), CELL * CELL)))
    # Some colours are much noisier than the rest.
    noise = max(_SAFETY * noise_model.noise, float(np.percentile(spread[blank], 85)))
    noise = min(noise, max(_MOST_NOISE * full, IDEAL.noise_model.noise))
    shares = np.clip(_SAFETY * np.array(noise_model[1:]), _LEAST_SHARES, _MOST_SHARE)
    return NoiseModel(noise, *shares.tolist())


def _best_sharpening(luma: Floats, cells: Cells, shapes: Flags) -> Floats:
    """The filter that makes the text most like the font: a plain one, or one fitted to it."""
    masks = shapes.reshape(len(cells), -1) - shapes.mean(axis=(1, 2))[:, None]

    def likeness(kernel: Floats) -> float:
        seen = blocks(np.asarray(cv2.filter2D(luma, -1, kernel)), cells).reshape(masks.shape)
        return float((np.abs((seen * masks).mean(axis=1)) / (seen.std(axis=1) + 1e-3)).mean())

    taps = [
        np.array([-strength, 1 + 2 * strength, -strength], np.float32) for strength in _SHARPENINGS
    ]
    plain = max((np.outer(down, across) for down, across in product(taps, taps)), key=likeness)
    if len(cells) < _ENOUGH_TO_FIT:
        return plain
    seen = blocks(np.asarray(cv2.filter2D(luma, -1, plain)), cells).reshape(masks.shape)
    contrast = np.vecdot(seen, masks) / np.vecdot(masks, masks)
    wanted = seen.mean(axis=1, keepdims=True) + contrast[:, None] * masks
    return max(plain, fit_sharpen(luma, wanted, cells), key=likeness)


def _best_smear(planes: Planes) -> tuple[Floats, Floats]:
    """Fit the smear's filters: colour changes where brightness does, but later and slower."""
    red, blue = (cv2.blur(plane, (1, 5)) for plane in planes[1:])
    slope, step = (np.hypot(red[:, n:] - red[:, :-n], blue[:, n:] - blue[:, :-n]) for n in (1, 7))
    # A step that is smeared by a normal curve is at its steepest 0.4 of the step over its width.
    width_px = float(
        np.clip(0.4 * np.percentile(step, 99.9) / (np.percentile(slope, 99.9) + 1), 0.35, 2.2)
    )
    edges = np.zeros_like(slope)
    edges[:, MARGIN - 1 :: CELL] = np.abs(np.diff(planes.luma, axis=1))[:, MARGIN - 1 :: CELL]
    smears = [smear_of(width_px, lag_px) for lag_px in np.linspace(-0.5, 1, 7) * width_px]
    across = max(smears, key=lambda smear: (cv2.filter2D(edges, -1, smear[None]) * slope).sum())
    return across, smear_of(min(width_px, 0.6))


def _border_noise(planes: Planes) -> float:
    return float(np.median(_border_patches(planes)[0].std(axis=1)))


def _border_patches(planes: Planes) -> Floats:
    """3 x patches x pixels, from the border to the left and the right of the paper."""
    strips = np.array(planes)[:, MARGIN : MARGIN + HEIGHT]
    sides = np.concatenate([strips[..., MARGIN - 9 : MARGIN - 5], strips[..., -6:-2]], axis=1)
    return sides.reshape(3, -1, 16)


def _border_is_even(swatches: Swatches) -> bool:
    hues = swatches.hues()[swatches.on_border]
    values, counts = np.unique(hues, return_counts=True)
    commonest = swatches.colours[swatches.on_border][hues == values[counts.argmax()]]
    low, high = np.percentile(to_bgr(commonest).max(axis=1), (5, 95))
    return bool(high - low < _EVEN_BORDER * max(high, 100))


def _estimate_shading(swatches: Swatches) -> Floats:
    """As Response.shading: the smooth gain that leaves each colour most nearly at one level."""
    hues = swatches.hues()
    used = swatches.understood & (hues > Colour.BLACK)
    shading: Floats = (DEGREES == 0).astype(float)
    if used.sum() < _FEWEST_SWATCHES:
        return shading
    smooth = (DEGREES == 1) | (DEGREES == 2)
    surface = terms(swatches.places)[:, smooth]
    causes = np.column_stack([surface, hues[:, None] == np.arange(1, 8)])[used]
    levels = np.log(to_bgr(swatches.colours[used]).max(axis=1))
    restraint = np.diag(np.where(np.arange(causes.shape[1]) < smooth.sum(), _RESTRAINT, 1e-9))
    weights = np.ones(len(levels))
    for _ in range(6):
        weighted = causes.T * weights
        fit = np.linalg.solve(weighted @ causes + restraint, weighted @ levels)
        weights = 1 / (1 + np.square((causes @ fit - levels) / _USUAL_DEVIATION))
    gain = np.exp((surface @ fit[: smooth.sum()]).clip(-_MOST_CHANGE, _MOST_CHANGE))
    shading[:] = np.linalg.lstsq(terms(swatches.places), gain)[0]
    return shading
