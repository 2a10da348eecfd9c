"""Measures what a bench can see: the real comparison is tried on its video of the test card.

The card is compared with itself, which must match, and with cards that are wrong in many places,
each of which must be caught.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.screen.bitmap import COLOURS
from rig.screen.font import CHARACTERS, glyphs
from rig.screen.screen import Screen
from rig.spectrum.cells import (
    CELL_PIXELS,
    CELLS,
    COLUMNS,
    ROWS,
    Cells,
    Flags,
    by_cell,
    by_line,
    pixels_in,
)
from rig.vision import card
from rig.vision.calibrate.calibration import Acuity, Calibration, Measurement
from rig.vision.geometry import MARGIN
from rig.vision.golden.comparing import POOLED_FRAMES, Comparer, Comparison
from rig.vision.golden.discrepancies import Detail, shows_bright
from rig.vision.golden.files import Golden
from rig.vision.golden.rivals import LEGIBLE_STEP
from rig.vision.imitation import learn_imitation
from rig.vision.read.bands import border_shown, read_bands
from rig.wires.boundary import Image

_PROVEN_SHARE = 0.8
"""Of the changes, which must be proved as well as kept from passing."""
_UNSEEN_EDGE = 6
_CAPITALS = slice(CHARACTERS.index("A"), CHARACTERS.index("Z") + 1)

_Change = Callable[[Golden, np.random.Generator], tuple[Golden, Cells]]


def measured(calibration: Calibration, images: Sequence[Image]) -> Calibration:
    """Add what some frames of the test card show. The work is put off until it is needed."""
    return replace(calibration, measure=cache(partial(_measure, calibration, images)))


def _measure(calibration: Calibration, images: Sequence[Image]) -> Measurement:
    golden = Golden.of_display(card.display())
    known = np.pad(pixels_in(card.steady_cells()), MARGIN - _UNSEEN_EDGE, constant_values=True)
    known = cv2.erode(np.pad(known, _UNSEEN_EDGE).astype(np.uint8), np.ones((5, 9))) > 0
    # A deinterlacer disturbs the lines beside whatever moves, which here is the frame counter.
    counter = pixels_in(np.arange(CELLS) // COLUMNS == card.COUNTER_ROW)
    disturbed = np.roll(counter, 1, axis=0) | np.roll(counter, -1, axis=0)
    golden = replace(golden, given=by_cell(pixels_in(card.steady_cells()) & ~disturbed))
    follower = calibration.reader()
    frames = [(image, follower.read(image), follower.view) for image in images]
    view = frames[-1][2]
    shades = by_line(golden.colours + np.uint8(COLOURS) * (golden.bright == 1))
    shades = np.pad(shades, MARGIN, constant_values=card.BORDER)
    imitation = learn_imitation(
        [np.array(each.planes) for _, _, each in frames],
        view.response.palette.T.astype(np.float32)[:, shades],
        known,
        view.sampler.geometry,
    )
    hoped = Acuity(pixels=True, characters=True, colours=True, bright=calibration.tells_bright)
    on_trial = replace(calibration, measure=lambda: Measurement(imitation, hoped))
    trial = partial(_compare, on_trial, [(image, screen) for image, screen, _ in frames])

    def catches(change: _Change, detail: Detail) -> bool:
        wrong, cells = change(golden, np.random.default_rng(0))
        found = trial(wrong, detail)
        proven = found.differing[:, cells].any(axis=0)
        return bool((proven | found.unreadable[cells]).all() and proven.mean() >= _PROVEN_SHARE)

    is_sharp = trial(golden, "pixels").agrees
    is_legible = is_sharp or trial(golden, "characters").agrees
    acuity = Acuity(
        pixels=is_sharp and catches(_in_a_pixel, "pixels"),
        characters=is_legible and catches(_in_a_character, "characters"),
        colours=is_legible and catches(_in_a_colour, "characters"),
        bright=calibration.tells_bright and catches(_in_bright, "pixels"),
    )
    readings = [read_bands(image, each, screen.bitmap, imitation) for image, screen, each in frames]
    border = np.max(readings, axis=0)
    shown = border_shown(border, card.BORDER, view.sampler.geometry, images[-1])
    return Measurement(imitation, acuity, shown)


def _compare(
    calibration: Calibration, frames: Sequence[tuple[Image, Screen]], golden: Golden, detail: Detail
) -> Comparison:
    # One odd cell of the card, which is the hardest of screens, must not condemn the video.
    comparer = Comparer(golden, calibration, detail=detail, doubts_faint_changes=False)
    return comparer.compare(frames[-POOLED_FRAMES:] if calibration.noisy else frames[-1:])


def _spread(golden: Golden, among: Flags) -> Cells:
    """Some of these cells, far enough apart that a change in one does not give away the next."""
    rows, columns = np.divmod(np.arange(CELLS), COLUMNS)
    # The card's coloured rows are the hard ones, and have their full share.
    is_coloured = ~card.plain_cells().reshape(ROWS, COLUMNS)[rows, 0]
    chosen = np.where(is_coloured, (columns + 2 * rows) % 3 == 0, (columns + 3 * rows) % 11 == 0)
    return np.flatnonzero(chosen & among & golden.given.all(axis=0))


def _with_colours(golden: Golden, cells: Cells, colours: NDArray[np.uint8]) -> tuple[Golden, Cells]:
    changed = golden.colours.copy()
    changed[:, cells] = colours
    return replace(golden, colours=changed, flashed=changed), cells


def _legible(golden: Golden) -> tuple[Cells, NDArray[np.uint8], NDArray[np.uint8]]:
    """Cells whose colours are well apart, with the darker and the lighter of those."""
    cells = _spread(golden, np.ptp(golden.colours, axis=0) >= LEGIBLE_STEP)
    return cells, golden.colours[:, cells].min(axis=0), golden.colours[:, cells].max(axis=0)


def _in_a_pixel(golden: Golden, random: np.random.Generator) -> tuple[Golden, Cells]:
    cells, dark, light = _legible(golden)
    colours = golden.colours[:, cells]
    flipped = np.arange(CELL_PIXELS)[:, None] == random.integers(CELL_PIXELS, size=len(cells))
    return _with_colours(golden, cells, np.where(flipped, dark + light - colours, colours))


def _in_a_character(golden: Golden, random: np.random.Generator) -> tuple[Golden, Cells]:
    cells, dark, light = _legible(golden)
    papers = np.median(golden.colours[:, cells], axis=0)
    letters = random.choice(glyphs()[_CAPITALS], len(cells)).reshape(len(cells), -1).T
    colours = np.where((letters > 0) == (papers == dark), light, dark)
    differs = (colours != golden.colours[:, cells]).any(axis=0)
    return _with_colours(golden, cells[differs], colours[:, differs])


def _in_a_colour(golden: Golden, random: np.random.Generator) -> tuple[Golden, Cells]:
    """The paper has the next colour number."""
    cells = _spread(golden, np.ones(CELLS, np.bool_))
    colours = golden.colours[:, cells]
    papers = np.sort(colours, axis=0)[CELL_PIXELS // 2]
    return _with_colours(golden, cells, np.where(colours == papers, papers ^ 1, colours))


def _in_bright(golden: Golden, random: np.random.Generator) -> tuple[Golden, Cells]:
    cells, bright = (
        _spread(golden, shows_bright(golden.colours, strongly=True)),
        golden.bright.copy(),
    )
    bright[:, cells] ^= 1
    return replace(golden, bright=bright), cells
