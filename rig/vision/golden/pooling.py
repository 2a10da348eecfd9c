"""Makes a golden screen from a few frames of video."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from rig.screen.bitmap import COLOURS, SURE, UNREAD, Bitmap
from rig.spectrum.cells import CELL_PIXELS, Flags, by_cell, by_line
from rig.vision.calibrate.calibration import Calibration
from rig.vision.geometry import MARGIN, Sampler
from rig.vision.golden.files import Golden
from rig.vision.read.reader import read_bitmap
from rig.wires.boundary import Image

_PAIRS = np.array(list(combinations(range(COLOURS), 2)), np.uint8)
_PLAIN_CHANGE, _WHOLE_CHANGE = 6 * SURE, 2 * SURE
"""Leads that noise does not give: to one pixel, and to most of a cell."""
_FLASHING = 0.2
"""The share of the frames that must show a cell's other phase."""
_SURE_OF_BRIGHT = 2


def golden_of(bitmap: Bitmap) -> Golden:
    """The likeliest screen. Pixels that are unknown are not `given`."""
    costs = bitmap.pixel_costs()
    best = np.argmin([np.minimum(costs[a], costs[b]).sum(axis=0) for a, b in _PAIRS], axis=0)
    pair = _PAIRS[best].T
    one, other = np.take_along_axis(costs, pair[:, None], 0)
    colours = np.where(one <= other, pair[0], pair[1])
    plain, bright = bitmap.bright_costs.astype(int)
    is_bright = np.where(np.abs(plain - bright) >= _SURE_OF_BRIGHT, plain > bright, UNREAD)
    return Golden(colours, colours, is_bright.astype(np.int8), by_cell(bitmap.pixels) == colours)


def pool(frames: Sequence[tuple[Image, Bitmap]], calibration: Calibration) -> Golden:
    """The screen of the first frame, made surer by each later frame's unchanged cells.

    Cells whose colours change places meanwhile have FLASH.
    """
    first = golden_of(frames[0][1])
    changes = [_changed(bitmap, first.colours) for _, bitmap in frames]
    golden = (
        _averaged([image for image, _ in frames], changes, calibration)
        if calibration.noisy
        else first
    )
    most = int(np.argmax([changed.sum() for changed in changes]))
    later = golden_of(frames[most][1]).colours
    lowest, highest = golden.colours.min(axis=0), golden.colours.max(axis=0)
    swapped = np.where(lowest == highest, later[0], lowest + highest - golden.colours)
    flashing = (np.mean(changes, axis=0) >= _FLASHING) & ((later == swapped).mean(axis=0) > 0.9)
    return replace(golden, flashed=np.where(flashing, swapped, golden.colours))


def moving_cells(bitmaps: Sequence[Bitmap], pooled: Golden) -> Flags:
    """For each cell, whether it changed after the first frame, other than by FLASH."""
    first = golden_of(bitmaps[0]).colours
    changed = np.any([_changed(bitmap, first) for bitmap in bitmaps], axis=0)
    moving: Flags = changed & (pooled.flashed == pooled.colours).all(axis=0)
    return moving


def _averaged(
    images: Sequence[Image], changes: Sequence[Flags], calibration: Calibration
) -> Golden:
    sampler, response = Sampler(calibration.geometry, calibration.field), calibration.response
    total = count = np.zeros(1, np.float32)
    for image, changed in zip(images, changes, strict=True):
        weights = np.pad(by_line(np.tile(~changed, (CELL_PIXELS, 1))), MARGIN, "edge")[..., None]
        total, count = total + sampler.sample(image) * weights.astype(np.float32), count + weights
    planes = response.restore(np.round(total / np.maximum(count, 1)).astype(np.uint8))
    # The tighter tolerances guess better, but the usual ones know better when they are guessing.
    sure, likeliest = (
        golden_of(read_bitmap(planes, each)) for each in (response, response.for_pooled_frames())
    )
    return replace(likeliest, given=sure.given & (sure.colours == likeliest.colours))


def _changed(bitmap: Bitmap, colours: NDArray[np.uint8]) -> Flags:
    """For each cell, whether it plainly does not have these colours."""
    costs = bitmap.pixel_costs()
    against = np.take_along_axis(costs, colours[None], 0)[0] - costs.min(axis=0)
    changed: Flags = against.max(axis=0) >= _PLAIN_CHANGE
    return changed | (np.median(against, axis=0) >= _WHOLE_CHANGE)
