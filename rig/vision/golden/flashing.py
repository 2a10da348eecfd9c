"""Tells from a stretch of video which cells have FLASH.

One frame cannot show it: a flashing cell is, at any moment, just a cell. So each cell is followed
from frame to frame, to see whether its two colours change places and then change back.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rig.screen.bitmap import COLOURS, SURE, Bitmap
from rig.spectrum.cells import CELLS, Flags, by_cell, cell_lines
from rig.spectrum.display import PAPER_AREA
from rig.vision.golden.files import Golden

_SHORTEST_PHASE_S, _LONGEST_PHASE_S = 0.22, 0.37
"""A phase is 16 frames, at 50 or 60 Hz, and video may be a frame or two early or late."""
_TURNS_WITHIN_S = 0.5
_PATIENCE_S = 1.3
"""Time for a cell to swap and come back, even if the program does that itself, and more slowly."""
_PLAIN_CHANGE, _WHOLE_CHANGE = 6 * SURE, 2 * SURE
"""Leads that noise does not give: to one pixel, and to most of a cell."""
_SWAPPED_SHARE = 0.9


def changed_cells(bitmap: Bitmap, colours: NDArray[np.uint8]) -> Flags:
    """For each cell, whether it plainly does not have these colours."""
    costs = bitmap.pixel_costs()
    against = np.take_along_axis(costs, colours[None], 0)[0] - costs.min(axis=0)
    changed: Flags = against.max(axis=0) >= _PLAIN_CHANGE
    return changed | (np.median(against, axis=0) >= _WHOLE_CHANGE)


class Swaps:
    """Follows the cells of a screen, each of which may swap its colours and swap them back."""

    def __init__(
        self, colours: NDArray[np.uint8], given: Flags, striped: Flags, shown_s: float
    ) -> None:
        """Begin with a frame that has these colours. Only the pixels that are `given` count.

        A cell that is `striped` may have FLASH on only some of its lines.
        """
        self._colours, self._given, self._striped = colours, given, striped
        self._latest: tuple[Bitmap, Flags, Flags, NDArray[np.uint8]] | None = None
        self.other = colours.copy()
        """Each cell's colours while it was swapped."""
        self.before_s = np.full(CELLS, shown_s)
        """For each cell, when it was last seen before its first swap."""
        self.first_s, self.last_s, self.back_s = np.full((3, CELLS), np.inf)
        """When it was first and last seen in that swap, and when it was first seen to be back."""
        self.is_swapped = np.zeros(CELLS, np.bool_)

    @property
    def has_swapped(self) -> Flags:
        return np.asarray(self.first_s < np.inf)

    @property
    def came_back(self) -> Flags:
        return np.asarray(self.back_s < np.inf)

    def add(self, bitmap: Bitmap, shown_s: float) -> None:
        if self._latest is None or self._latest[0] is not bitmap:
            self._latest = bitmap, *self._phases(bitmap)
        _, same, swapped, other = self._latest
        self.is_swapped = swapped & (~self.has_swapped | (other == self.other).all(axis=0))
        swapping = self.is_swapped & ~self.came_back
        self.before_s[same & ~self.has_swapped] = shown_s
        self.back_s[same & self.has_swapped & ~self.came_back] = shown_s
        self.first_s[swapping & ~self.has_swapped] = shown_s
        self.last_s[swapping] = shown_s
        self.other[:, swapping] = other[:, swapping]

    def _phases(self, bitmap: Bitmap) -> tuple[Flags, Flags, NDArray[np.uint8]]:
        """The cells that are as they were, those that are swapped, and the swapped colours."""
        colours, given, costs = self._colours, self._given, bitmap.pixel_costs()
        other = _swapped(colours, costs * given)
        if self._striped.any():
            other = np.where(self._striped, _swapped_lines(colours, costs * given), other)
        as_it_was, as_other = (np.take_along_axis(costs, c[None], 0)[0] for c in (colours, other))
        pixels = np.maximum(given.sum(axis=0), 1)

        def mostly(agreeing: Flags) -> Flags:
            enough: Flags = (agreeing & given).sum(axis=0) >= _SWAPPED_SHARE * pixels
            return enough

        least = costs.min(axis=0)
        changed = np.maximum((given & (other != colours)).sum(axis=0), 1)
        is_plain = ((as_it_was - as_other) * given).sum(axis=0) >= _WHOLE_CHANGE * changed
        swapped = is_plain & mostly(as_other < least + SURE)
        return bitmap.has_colours & ~swapped & mostly(as_it_was < least + SURE), swapped, other


def _swapped(colours: NDArray[np.uint8], costs: NDArray[np.int16]) -> NDArray[np.uint8]:
    """Swap the two colours of each group of pixels, which runs down the last axis but one."""
    lowest, highest = colours.min(axis=-2, keepdims=True), colours.max(axis=-2, keepdims=True)
    # A group of one colour does not show its other, so any will do.
    likeliest = costs.sum(axis=-2, keepdims=True).argmin(axis=0).astype(np.uint8)
    return np.asarray(np.where(lowest == highest, likeliest, lowest + highest - colours))


def _swapped_lines(colours: NDArray[np.uint8], costs: NDArray[np.int16]) -> NDArray[np.uint8]:
    """Swap the colours of each line that then fits better."""
    lines, costs = cell_lines(colours), cell_lines(costs)
    other = _swapped(lines, costs)
    as_it_was, as_other = (
        np.take_along_axis(costs, each[None], 0)[0].sum(axis=1, keepdims=True)
        for each in (lines, other)
    )
    return np.asarray(np.where(as_other < as_it_was, other, lines)).reshape(colours.shape)


class FlashVerdict(NamedTuple):
    """The cells whose FLASH is not as a golden screen has it."""

    should_flash: Flags
    should_be_steady: Flags


class FlashCheck:
    """Watches on from a frame that matched a golden screen, until each cell's FLASH has shown.

    A program need not keep the screen up meanwhile. A cell that goes on to something else is
    steady, unless it has swapped.
    """

    def __init__(self, golden: Golden, flashed: bool, matched: Bitmap, shown_s: float) -> None:
        """`flashed` is the phase that matched."""
        phases = (golden.flashed, golden.colours) if flashed else (golden.colours, golden.flashed)
        compared = golden.holds_flash & golden.given.any(axis=0)
        self._flashing = compared & golden.flashing
        self._steady = compared & ~golden.flashing
        self._swaps = Swaps(phases[0], golden.given, golden.striped, shown_s)
        self._other = phases[1]
        self._began_s = self._unbroken_s = self._latest_s = shown_s
        self.verdict: FlashVerdict | None = None
        """It is there from the start if there is nothing to watch for."""
        wrong = np.zeros(CELLS, np.bool_)
        if matched.exact and matched.exact.flashed is not None:
            one, other = (
                by_cell(shades[PAPER_AREA] % COLOURS)
                for shades in (matched.exact.shades, matched.exact.flashed)
            )
            flashes = ((one != other) & golden.given).any(axis=0)
            wrong = flashes & ((other != self._other) & golden.given).any(axis=0) & compared
            if not wrong.any():
                # A program may swap colours by itself, which only watching shows.
                self._flashing &= ~flashes
                self._steady[:] = False
        if wrong.any() or not (self._flashing | self._steady).any():
            self.verdict = FlashVerdict(wrong & self._flashing, wrong & self._steady)

    def offer(self, bitmap: Bitmap, shown_s: float) -> bool:
        """Add the next frame, and tell whether there is now a verdict."""
        self._swaps.add(bitmap, shown_s)
        if shown_s - self._latest_s > _SHORTEST_PHASE_S:
            # A whole phase may have gone by unseen.
            self._unbroken_s = shown_s
        self._latest_s = shown_s
        self.verdict = self._judge(shown_s)
        return self.verdict is not None

    def _judge(self, shown_s: float) -> FlashVerdict | None:
        swaps = self._swaps
        back = self._steady & swaps.came_back
        at_most_s = swaps.back_s[back] - swaps.before_s[back]
        at_least_s = swaps.last_s[back] - swaps.first_s[back]
        in_time = back.copy()
        in_time[back] = (at_most_s >= _SHORTEST_PHASE_S) & (at_least_s <= _LONGEST_PHASE_S)
        # A solid sprite that passes through a blank cell looks like one cycle, but not like two.
        turning = in_time & (shown_s < swaps.back_s + _TURNS_WITHIN_S)
        if (flashes := turning & swaps.is_swapped).any():
            return FlashVerdict(np.zeros_like(flashes), flashes)

        turning |= self._steady & swaps.has_swapped & (shown_s < swaps.first_s + _TURNS_WITHIN_S)
        if turning.any() or shown_s < self._unbroken_s + _LONGEST_PHASE_S:
            return None
        rightly = self._flashing & (swaps.other == self._other).all(axis=0)
        if shown_s < self._began_s + _PATIENCE_S and (self._flashing & ~swaps.came_back).any():
            return None
        seen = rightly & (swaps.came_back | ~swaps.is_swapped)
        return FlashVerdict(self._flashing & ~seen, flashes)
