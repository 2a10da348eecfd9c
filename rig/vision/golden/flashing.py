"""Tells from a stretch of video which cells have FLASH.

One frame cannot show it: a flashing cell is, at any moment, just a cell. So each cell is followed
from frame to frame, to see whether its two colours change places and then change back.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from rig.screen.bitmap import COLOURS, SURE, UNREAD, Bitmap
from rig.spectrum.cells import CELLS, COLUMNS, ROWS, Flags, by_cell, cell_lines
from rig.spectrum.display import PAPER_AREA
from rig.vision.golden.files import Golden

_SHORTEST_PHASE_S, _LONGEST_PHASE_S = 0.22, 0.37
"""A phase is 16 frames, at 50 or 60 Hz, and video may be a frame or two early or late."""
_TURNS_WITHIN_S = 0.5
_PATIENCE_S = 1.3
"""Time for a cell to swap and come back, even if the program does that itself, and more slowly."""
_PLAIN_CHANGE, _WHOLE_CHANGE = 6 * SURE, 2 * SURE
"""The odds against a colour that noise never gives: for one pixel, and for most of a cell."""
_SWAPPED_SHARE = 0.9
_SPRITE_CELLS = 9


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
        self.is_same, self.is_swapped = np.zeros((2, CELLS), np.bool_)
        """In the latest frame."""

    @property
    def has_swapped(self) -> Flags:
        return np.asarray(self.first_s < np.inf)

    @property
    def came_back(self) -> Flags:
        return np.asarray(self.back_s < np.inf)

    @property
    def came_back_in_time(self) -> Flags:
        """Whether each cell's swap could have been one phase of FLASH."""
        back = self.came_back
        at_most_s = self.back_s[back] - self.before_s[back]
        at_least_s = self.last_s[back] - self.first_s[back]
        back[back] = (at_most_s >= _SHORTEST_PHASE_S) & (at_least_s <= _LONGEST_PHASE_S)
        return back

    def add(self, bitmap: Bitmap, shown_s: float) -> None:
        if self._latest is None or self._latest[0] is not bitmap:
            self._latest = bitmap, *self._phases(bitmap)
        _, same, swapped, other = self._latest
        self.is_same = same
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
        # Some lines of any animation swap their colours, so all the others must then be the same.
        least_agreeing = np.where(self._striped, 1, _SWAPPED_SHARE) * pixels

        def mostly(agreeing: Flags) -> Flags:
            enough: Flags = (agreeing & given).sum(axis=0) >= least_agreeing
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


class _Grounds:
    """Follows the commonest colour of each cell, which FLASH swaps whatever else is drawn there."""

    def __init__(self, bitmap: Bitmap, shown_s: float) -> None:
        self._bitmap = bitmap
        self._first = self._read = self._latest = _grounds(bitmap)
        self._began_s = shown_s
        self._first_seen_s, self._latest_since_s = np.full((2, CELLS), shown_s)
        self.have_held = np.zeros(CELLS, np.bool_)
        """The cells that have kept one colour for longer than a phase, a brief change aside."""

    def add(self, bitmap: Bitmap, unchanged: Flags, shown_s: float) -> None:
        if bitmap is not self._bitmap:
            self._bitmap, self._read = bitmap, _grounds(bitmap)
        # Noise can tip the count in a cell that is half and half.
        grounds = np.select(
            [unchanged, self._read == UNREAD], [self._first, self._latest], self._read
        )
        self._latest_since_s[grounds != self._latest] = shown_s
        self._latest = grounds
        is_recent = shown_s - self._first_seen_s < _SHORTEST_PHASE_S
        self._first_seen_s[(grounds == self._first) & is_recent] = shown_s
        longest_s = np.maximum(self._first_seen_s - self._began_s, shown_s - self._latest_since_s)
        self.have_held |= longest_s >= _LONGEST_PHASE_S


def _grounds(bitmap: Bitmap) -> NDArray[np.intp]:
    pixels = by_cell(bitmap.pixels)
    counts = np.array([(pixels == colour).sum(axis=0) for colour in range(COLOURS)])
    return np.where(counts.any(axis=0), counts.argmax(axis=0), UNREAD)


class FlashVerdict(NamedTuple):
    """The cells whose FLASH is not as a golden screen has it, or may not be."""

    should_flash: Flags
    should_be_steady: Flags
    unproved: Flags = np.zeros(CELLS, np.bool_)
    """Those that should be steady, but changed before that could show."""


class FlashCheck:
    """Watches the frames after a golden screen has matched, until each cell's FLASH has shown.

    Things may move meanwhile, since a cell that keeps its commonest colour is steady. But if the
    screen as a whole goes, its attributes may go with it, and nothing is proved.
    """

    def __init__(self, golden: Golden, flashed: bool, matched: Bitmap, shown_s: float) -> None:
        """`flashed` is the phase that matched."""
        phases = (golden.flashed, golden.colours) if flashed else (golden.colours, golden.flashed)
        compared = golden.holds_flash & golden.given.any(axis=0)
        self._flashing = compared & golden.flashing
        self._steady = compared & ~golden.flashing
        self._swaps = Swaps(phases[0], golden.given, golden.striped, shown_s)
        self._colours, self._other = phases
        self._gone: Flags | None = None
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
        else:
            self._grounds = _Grounds(matched, shown_s)

    def offer(self, bitmap: Bitmap, shown_s: float) -> bool:
        """Add the next frame, and tell whether there is now a verdict."""
        self._swaps.add(bitmap, shown_s)
        self._grounds.add(bitmap, self._swaps.is_same, shown_s)
        if self._gone is None and shown_s >= self._began_s + _LONGEST_PHASE_S:
            self._gone = self._gone_from(bitmap)
        if shown_s - self._latest_s > _SHORTEST_PHASE_S:
            # A whole phase may have gone by unseen.
            self._unbroken_s = shown_s
        self._latest_s = shown_s
        self.verdict = self._judge(shown_s)
        return self.verdict is not None

    def _gone_from(self, bitmap: Bitmap) -> Flags:
        """The steady cells that have changed, if that is more than some things moving."""
        drawn = self._steady & (np.ptp(self._colours, axis=0) > 0)
        changed = drawn & changed_cells(bitmap, self._colours) & ~self._swaps.is_swapped
        shapes = (bitmap.lightness > 0).any(axis=0).reshape(ROWS, COLUMNS).view(np.uint8)
        is_cleared = cv2.dilate(shapes, np.ones((3, 3))).ravel() == 0
        half = drawn.sum() / 2
        has_gone = changed.sum() > max(half, _SPRITE_CELLS) or (changed & is_cleared).sum() > half
        # All cells flash together, so any that should is a clock for the rest.
        has_a_clock = (self._flashing & self._swaps.has_swapped).any()
        return np.asarray(changed & (has_gone and not has_a_clock))

    def _judge(self, shown_s: float) -> FlashVerdict | None:
        swaps = self._swaps
        in_time = self._steady & swaps.came_back_in_time
        # A solid sprite that passes through a blank cell looks like one cycle, but not like two.
        turning = in_time & (shown_s < swaps.back_s + _TURNS_WITHIN_S)
        if (flashes := turning & swaps.is_swapped).any():
            return FlashVerdict(np.zeros_like(flashes), flashes)

        turning |= self._steady & swaps.has_swapped & (shown_s < swaps.first_s + _TURNS_WITHIN_S)
        if turning.any() or shown_s < self._unbroken_s + _LONGEST_PHASE_S:
            return None
        rightly = self._flashing & (swaps.other == self._other).all(axis=0)
        unproved = self._steady & ~self._grounds.have_held
        is_awaited = unproved | (self._flashing & ~swaps.came_back)
        if shown_s < self._began_s + _PATIENCE_S and is_awaited.any():
            return None
        assert self._gone is not None
        seen = rightly & (swaps.came_back | ~swaps.is_swapped)
        return FlashVerdict(self._flashing & ~seen, flashes, unproved | self._gone)
