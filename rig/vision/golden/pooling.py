"""Makes a golden screen from a few frames of video."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from rig.screen.bitmap import COLOURS, SURE, UNREAD, Bitmap
from rig.spectrum.cells import CELL_PIXELS, Flags, by_cell, by_line
from rig.vision.calibrate.calibration import Calibration
from rig.vision.geometry import MARGIN
from rig.vision.golden.border import without_jitter
from rig.vision.golden.files import Golden
from rig.vision.golden.flashing import Swaps, changed_cells
from rig.vision.read.bands import Border, read_bands
from rig.vision.read.drift import NO_DRIFT, Drift, Follower
from rig.vision.read.reader import read_bitmap
from rig.wires.boundary import Image

_PAIRS = np.array(list(combinations(range(COLOURS), 2)), np.uint8)
_SURE_OF_BRIGHT = 2
_MOST_IN_A_DOT, _SURE_OF_A_DOT = 4, 2 * SURE


def golden_of(bitmap: Bitmap) -> Golden:
    """The likeliest screen. Pixels that are unknown are not `given`."""
    costs = bitmap.pixel_costs()
    best = np.argmin([np.minimum(costs[a], costs[b]).sum(axis=0) for a, b in _PAIRS], axis=0)
    pair = _PAIRS[best].T
    one, other = np.take_along_axis(costs, pair[:, None], 0)
    colours = np.where(one <= other, pair[0], pair[1])
    colours = np.where(bitmap.striped, costs.argmin(axis=0), colours).astype(np.uint8)
    plain, bright = bitmap.pixel_bright_costs().astype(np.int16)
    is_bright = np.where(np.abs(plain - bright) >= _SURE_OF_BRIGHT, plain > bright, UNREAD)
    return Golden.of_picture(colours, is_bright.astype(np.int8), by_cell(bitmap.pixels) == colours)


def pool(
    frames: Sequence[tuple[Image, Bitmap, float]], calibration: Calibration, drift: Drift = NO_DRIFT
) -> Golden:
    """The screen of the first frame, made surer by each later frame's unchanged cells.

    Each frame comes with its reading and its time. They must span a whole cycle of FLASH.
    """
    golden = golden_of(frames[0][1])
    if calibration.noisy:
        changes = [changed_cells(bitmap, golden.colours) for _, bitmap, _ in frames]
        golden = _averaged([image for image, _, _ in frames], changes, calibration.reader(drift))
    return with_flash(golden, [(bitmap, shown_s) for _, bitmap, shown_s in frames])


def pooled_border(
    frames: Sequence[tuple[Image, Bitmap]], calibration: Calibration, drift: Drift = NO_DRIFT
) -> Border | None:
    """The border of the first frame, if the calibration says how much of it the video shows."""
    if calibration.measure is None:
        return None
    imitation, _, shown = calibration.measure()
    if shown is None:
        return None
    follower = calibration.reader(drift)
    # Digital video gives one image for as long as the picture stands still.
    distinct = {id(image): (image, bitmap) for image, bitmap in frames}.values()
    borders = [
        read_bands(each, follower.follow(each), paper, imitation) for each, paper in distinct
    ]
    return np.where(shown.pixels(), without_jitter(borders), np.int8(UNREAD))


def with_flash(golden: Golden, frames: Sequence[tuple[Bitmap, float]]) -> Golden:
    """Add FLASH to the first frame's screen, where cells swap their colours and swap them back."""
    swaps = Swaps(golden.colours, np.ones_like(golden.given), golden.striped, frames[0][1])
    for bitmap, shown_s in frames:
        swaps.add(bitmap, shown_s)
    flashes = np.where(golden.striped, swaps.came_back_in_time, swaps.came_back)
    flashed = np.where(flashes & ~golden.flashing, swaps.other, golden.flashed)
    return replace(golden, flashed=flashed, holds_flash=np.ones_like(golden.holds_flash))


def moving_cells(bitmaps: Sequence[Bitmap], pooled: Golden) -> Flags:
    """For each cell, whether it changed after the first frame, other than by FLASH."""
    first = golden_of(bitmaps[0]).colours
    changed = np.any([changed_cells(bitmap, first) for bitmap in set(bitmaps)], axis=0)
    moving: Flags = changed & ~pooled.flashing
    return moving


def _averaged(images: Sequence[Image], changes: Sequence[Flags], follower: Follower) -> Golden:
    views = [follower.follow(image) for image in images]
    response = views[0].response
    total = count = np.zeros(1, np.float32)
    for view, changed in zip(views, changes, strict=True):
        weights = np.pad(by_line(np.tile(~changed, (CELL_PIXELS, 1))), MARGIN, "edge")[..., None]
        total, count = total + view.samples * weights.astype(np.float32), count + weights
    planes = response.restore(np.round(total / np.maximum(count, 1)).astype(np.uint8))
    # The tighter tolerances are more often right, but the usual ones say better what is unknown.
    usual, tighter = (
        read_bitmap(planes, each) for each in (response, response.for_pooled_frames())
    )
    # The tighter would also see stripes where there are none.
    tighter = tighter.with_cells_of(usual, ~tighter.has_colours | tighter.striped)
    sure, likeliest = golden_of(usual), golden_of(tighter)
    bright = likeliest.bright if views[0].tells_bright else np.full_like(sure.bright, UNREAD)
    given = sure.given & (sure.colours == likeliest.colours)
    return replace(likeliest, bright=bright, given=given & ~_doubtful_dots(usual, sure.colours))


def _doubtful_dots(bitmap: Bitmap, colours: NDArray[np.uint8]) -> Flags:
    """The pixels of a cell's rarer colour, if they are too few to be very sure which it is.

    Analogue video leaves a dot little colour, and a golden that has it wrong fails on every bench.
    """
    is_light = colours > colours.min(axis=0)
    lights = is_light.sum(axis=0)
    is_dot = np.where(is_light, lights, CELL_PIXELS - lights) <= _MOST_IN_A_DOT
    best, second = np.sort(bitmap.pixel_costs(), axis=0)[:2]
    return np.asarray(is_dot & (second - best < _SURE_OF_A_DOT))
