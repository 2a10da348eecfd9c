"""Compares what the video shows with a golden screen.

One frame of noisy video can show that a screen is plainly wrong, but not that it is right. So a few
are averaged first. A cell that is not as it should be differs if it is some other thing that a
Spectrum can show, and is otherwise unreadable. A match has neither.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.errors import UsageError
from rig.screen.bitmap import UNREAD, Bitmap
from rig.screen.layers import screen_from
from rig.screen.screen import UNKNOWN_SHAPE, Colour, Screen
from rig.spectrum.cells import CELL_PIXELS, COLUMNS, ROWS, Flags, by_cell, by_line
from rig.vision.calibrate.calibration import Calibration
from rig.vision.drawing import draw_screen
from rig.vision.geometry import Sampler
from rig.vision.golden.dissent import measure_dissent
from rig.vision.golden.files import Golden
from rig.wires.boundary import Image

Region: TypeAlias = tuple[int, int, int, int]
"""Row, column, rows and columns."""

POOLED_FRAMES = 4
_PIXEL, _PIXELS, _COLOURS, _BRIGHT = 20.0, 60.0, 17.0, 12.0
"""The chi-squared that proves a difference: in a pixel, in a cell's pixels, colours and BRIGHT."""
_USUAL_NOISE = 1.9
"""Of composite video. Noisier video has errors that no averaging removes, so needs more proof."""
_STEEPNESS, _SUM_STEEPNESS = 2.25, 1.1
"""The powers of the noise by which the proof grows: for most things, and for a cell's pixels."""
_ONE_FRAME = 4.0
"""How many times more proof one noisy frame needs."""
_LEGIBLE_STEP = 2
"""With ink and paper so many colours apart, no kind of video has a character misread."""
_LEAST_LIGHT = 100
"""The sum of a cell's squared colour numbers, to which BRIGHT adds in proportion."""
_DIFFERS, _UNREADABLE = (255, 0, 255), (0, 165, 255)


@dataclass(frozen=True, eq=False)
class Comparison:
    """How a frame, or the mean of a few, differs from a golden screen."""

    differing: Flags
    """By cell: the pixels that are not as they should be."""
    unreadable: Flags
    """For each cell."""
    screen: Screen
    flashed: bool
    """Whether it was FLASH's other phase that was compared."""

    @property
    def matches(self) -> bool:
        return not (self.differing.any() or self.unreadable.any())

    def pictures(self, golden: Golden) -> dict[str, Image]:
        """Expected, seen, and the difference: magenta where it differs, orange if unreadable."""
        expected = golden.picture(self.flashed)
        difference = expected.mean(axis=2, keepdims=True).astype(np.uint8).repeat(3, axis=2) // 4
        cells = np.broadcast_to(self.differing.any(axis=0), self.differing.shape)
        difference[by_line(cells)] += np.uint8(90)
        difference[by_line(np.broadcast_to(self.unreadable, cells.shape))] = _UNREADABLE
        difference[by_line(self.differing)] = _DIFFERS
        return {"Expected": expected, "Seen": draw_screen(self.screen), "Difference": difference}


class Comparer:
    """Compares one frame after another with a golden screen."""

    def __init__(
        self, golden: Golden, calibration: Calibration, ignore: Sequence[Region] = ()
    ) -> None:
        self._golden = golden
        self._given = golden.given & cells_outside(ignore)
        self._calibration = calibration
        self._sampler = Sampler(calibration.geometry, calibration.field)
        self._phases = (False,) if np.array_equal(golden.colours, golden.flashed) else (False, True)
        self._text = _characters(screen_from(Bitmap.of_shades(by_line(golden.colours)), None))
        plain = (np.ptp(golden.colours, axis=0) >= _LEGIBLE_STEP) & self._given.all(axis=0)
        self._legible = plain & (self._text != UNKNOWN_SHAPE)
        self._known: deque[tuple[Image, Comparison]] = deque(maxlen=POOLED_FRAMES)
        self._pool: list[Image] = []
        self._pooled_phase = False

    def offer(self, image: Image, screen: Screen) -> Comparison | None:
        """Add a frame, and what was read from it. None if it will take more frames to tell."""
        samples, alone = self._compare_alone(image, screen)
        if not alone.matches or alone.flashed != self._pooled_phase:
            self._pool, self._pooled_phase = [], alone.flashed
        if not (alone.matches and self._calibration.noisy):
            return alone
        self._pool.append(samples)
        if len(self._pool) < POOLED_FRAMES:
            return None
        mean, self._pool = np.mean(self._pool, axis=0).round().astype(np.uint8), []
        return self._compare(mean, screen, alone.flashed, 1.0)

    def _compare_alone(self, image: Image, screen: Screen) -> tuple[Image, Comparison]:
        samples, proof = self._sampler.sample(image), _ONE_FRAME if self._calibration.noisy else 1
        # Digital video repeats a still screen exactly, and a grabber may repeat any frame.
        for known, comparison in self._known:
            if np.array_equal(known, samples):
                return samples, comparison
        comparison = min(
            (self._compare(samples, screen, flashed, proof) for flashed in self._phases),
            key=lambda each: each.differing.sum() + CELL_PIXELS * each.unreadable.sum(),
        )
        self._known.append((samples, comparison))
        return samples, comparison

    def _reads_otherwise(self, screen: Screen) -> Flags:
        seen = _characters(screen)
        otherwise: Flags = self._legible & (seen != self._text) & (seen != UNKNOWN_SHAPE)
        return otherwise

    def _compare(self, samples: Image, screen: Screen, flashed: bool, proof: float) -> Comparison:
        golden, given, bitmap = self._golden, self._given, screen.bitmap
        response = self._calibration.response
        colours = _filled_in(golden.flashed if flashed else golden.colours, given, bitmap)
        bright = np.where(bitmap.bright == UNREAD, golden.bright, bitmap.bright) == 1
        dissent = measure_dissent(response.restore(samples), colours, bright, given, response)
        noisiness = max(response.noise_model.noise / _USUAL_NOISE, 1)
        reshaped = dissent.pixel.sum(axis=0) >= _PIXELS * proof * noisiness**_SUM_STEEPNESS
        # Letters that differ by a pixel or two are told apart better by reading them.
        reshaped |= self._reads_otherwise(screen) & (dissent.pixel.sum(axis=0) >= _PIXEL * proof)
        proof *= noisiness**_STEEPNESS
        pixels = (dissent.pixel >= _PIXEL * proof) | (reshaped & (dissent.pixel > 0))
        seen = by_cell(bitmap.pixels)
        misread = (seen != UNREAD) & (seen != colours) & given
        if response.keeps_colour_sharp and not self._calibration.noisy:
            pixels |= misread
        no_spectrums = (bitmap.colour_costs.max(axis=(0, 1)) == 0) | ~bitmap.lightness.any(axis=0)
        recoloured = (dissent.colours >= _COLOURS * proof) & given.all(axis=0)
        # Where pixels are left out, their colours are guesses, and so only the rest can speak.
        recoloured |= (dissent.colours >= _COLOURS * proof) & (
            misread.any(axis=0) | no_spectrums & given.any(axis=0)
        )
        lit = shows_bright(colours * given)
        against = np.select([golden.bright == 0, golden.bright == 1], [1, -1]) * dissent.bright
        recoloured |= lit & (against >= _BRIGHT * proof)
        pixels |= recoloured & np.where(misread.any(axis=0), misread, given)
        wrong = pixels.any(axis=0)
        # Whatever hides a cell also stains those beside it.
        hidden = cv2.dilate(
            (no_spectrums & wrong).reshape(ROWS, COLUMNS).astype(np.uint8), np.ones((3, 3))
        )
        unreadable = wrong & (hidden.ravel() > 0)
        return Comparison(pixels & ~unreadable, unreadable, screen, flashed)


def _characters(screen: Screen) -> NDArray[np.str_]:
    """One for each cell. A row of narrow text has none."""
    rows = (row if len(row) == COLUMNS else UNKNOWN_SHAPE * COLUMNS for row in screen.text)
    return np.array(list("".join(rows)))


def _filled_in(colours: NDArray[np.uint8], given: Flags, bitmap: Bitmap) -> NDArray[np.uint8]:
    """Take from the screen the pixels that are not given, since they colour those round them."""
    if given.all():
        return colours
    seen = bitmap.pixel_costs().argmin(axis=0)
    first = np.where(given.any(axis=0), (colours * given).max(axis=0), seen.max(axis=0))
    other_given = np.where(given, colours, first).min(axis=0)
    furthest = np.take_along_axis(seen, (np.abs(seen - first) * ~given).argmax(axis=0)[None], 0)[0]
    second = np.where(other_given != first, other_given, furthest)
    nearer = np.where(np.abs(seen - first) <= np.abs(seen - second), first, second)
    return np.where(given, colours, nearer).astype(np.uint8)


def shows_bright(colours: NDArray[np.uint8]) -> Flags:
    """For each cell, whether it has light enough for every kind of video to show its BRIGHT."""
    shows: Flags = (np.square(colours) * (colours > Colour.BLUE)).sum(axis=0) >= _LEAST_LIGHT
    return shows


def cells_outside(regions: Sequence[Region]) -> Flags:
    """For each cell, whether it is in none of the regions."""
    outside = np.ones((ROWS, COLUMNS), np.bool_)
    for region in regions if isinstance(regions, Iterable) else [regions]:
        if not is_on_screen(region):
            raise UsageError(
                f"Cannot ignore {region!r:.60}. Give a list of (row, column, rows, columns), "
                f"each within the {ROWS} rows and {COLUMNS} columns."
            )
        row, column, rows, columns = region
        outside[row : row + rows, column : column + columns] = False
    if not outside.any():
        raise UsageError("The whole screen is ignored, so any screen would match.")
    return outside.ravel()


def is_on_screen(region: object) -> bool:
    match region:
        case [int(row), int(column), int(rows), int(columns)]:
            return 0 <= row < row + rows <= ROWS and 0 <= column < column + columns <= COLUMNS
    return False
