"""Composite captures of a real Spectrum whose exact screens are known, as NAME.jpg and NAME.scr.

There is no capture of the rig's card, so a calibration is fitted to one of the pictures instead,
with the rig's own fitting functions. Its palette starts as the composite model's.
"""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from rig.screen.screen import Colour
from rig.spectrum.cells import by_cell
from rig.spectrum.display import shades_of
from rig.vision.calibrate import learning
from rig.vision.calibrate.calibration import Acuity, Calibration, Measurement
from rig.vision.geometry import MARGIN, PAPER_CORNERS, Geometry, Sampler
from rig.vision.imitation import learn_imitation
from rig.vision.planes import Planes, blocks
from rig.vision.response import IDEAL
from tests.vision import goldens
from tests.vision.capturing import calibration
from tests.vision.judging import verdict

_ROUGHLY = np.float32([[1.074, 0, 66.8], [0, 1.045, 57]])
"""From twice the samples' size to these pictures."""


class Capture(NamedTuple):
    display: bytes
    image: np.ndarray
    geometry: Geometry
    shades: np.ndarray


def _capture(path):
    display, image = path.read_bytes(), cv2.imread(str(path.with_suffix(".jpg")))
    shades = np.pad(shades_of(display), MARGIN, constant_values=Colour.WHITE)
    ideal = calibration("composite").response.luma_levels[shades, 0].repeat(2, 0).repeat(2, 1)
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY).astype(np.float32)
    soft, until = cv2.GaussianBlur(ideal, (0, 0), 1.2), (3, 80, 1e-6)
    warp = cv2.findTransformECC(soft, grey, _ROUGHLY.copy(), cv2.MOTION_AFFINE, until, None, 1)[1]
    corners = ((PAPER_CORNERS + MARGIN) * 2 - 0.5) @ warp[:, :2].T + warp[:, 2] + 0.5
    return Capture(display, image, Geometry(corners), shades)


def _palette(seen, shades, cells):
    model = calibration("composite").response.palette
    flat = (
        cv2.erode(np.uint8(mask), np.ones((3, 7))) > 0 for mask in (shades % 8 == 0, shades == 7)
    )
    black, white = (np.median(seen.luma[mask]) for mask in flat)
    gain = (white - black) / (model[7, 0] - model[0, 0])
    palette = (model - (model[0, 0], 0, 0)) * gain + (black, 0, 0)
    used = [shade for shade in range(16) if (shades == shade).sum() > 250]
    for _ in range(3):
        smear = learning.fit_smear(Planes(*np.float32(palette.T)[:, shades]), seen, cells)
        shares = [cv2.sepFilter2D(np.float32(shades == s), -1, *smear).ravel() for s in range(16)]
        for plane in (1, 2):
            left = seen[plane].ravel() - palette[:, plane] @ shares
            palette[used, plane] += np.linalg.lstsq(np.transpose(shares)[:, used], left)[0]
    return palette, smear


def _fitted_to(capture):
    samples = Sampler(capture.geometry).sample(capture.image)
    seen, ink = Planes.of(samples), by_cell(goldens.ink_of(capture.display)).T
    cells = np.flatnonzero(ink.any(axis=1) & ~ink.all(axis=1))
    palette, (across, down) = _palette(seen, capture.shades, cells)
    ideal = np.float32(palette.T)[:, capture.shades]
    response = replace(
        IDEAL,
        palette=palette,
        sharpen=learning.fit_sharpen(seen.luma, blocks(ideal[0], cells), cells),
        smear_across=across,
        smear_down=down,
        luma_tolerance=3.0,
        chroma_tolerance=4.0,
        contrast_tolerance=0.1,
    )
    noise = learning.fit_noise_model(response.restore(samples), cells, np.float32(ink[cells]))
    known = np.pad(np.ones(np.subtract(capture.shades.shape, 16), bool), 8)
    imitation = learn_imitation([np.array(seen)], ideal, known, capture.geometry)
    # With no card to try, the changes that are counted here are the only trial.
    measurement = Measurement(imitation, Acuity(True, True, True, True))
    response, size = replace(response, noise_model=noise), capture.image.shape[1::-1]
    return Calibration(size, capture.geometry, response, None, True, 0.0, lambda: measurement)


def judge_captures(folder, changes=20):
    """For each picture that a calibration is fitted to, count the verdicts on them all."""
    captures = {path.stem: _capture(path) for path in sorted(folder.glob("*.scr"))}
    found = {}
    for name, teacher in captures.items():
        fitted, found[name] = _fitted_to(teacher), Counter()
        for display, image, geometry, _ in captures.values():
            known, random = replace(fitted, geometry=geometry), np.random.default_rng(0)
            frames = [(image, known.reader().read(image))] * 4
            found[name][f"right: {verdict(display, known, frames)}"] += 1
            wrong = (goldens.with_a_pixel_changed(display, random) for _ in range(changes))
            found[name].update(f"changed: {verdict(each, known, frames)}" for each in wrong)
    return found
