"""When the ULA reads each byte of the display, and how it holds the Z80 up meanwhile."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property

from rig.spectrum.cells import CELL, COLUMNS, HEIGHT
from rig.spectrum.display import PIXEL_BYTES
from rig.spectrum.models import Model
from rig.spectrum.snapshot import is_contended

COLUMN_T = 4
"""The beam crosses a byte's eight pixels in so many T-states."""
FETCHING_T = COLUMNS * COLUMN_T
"""The part of each line of paper in which the ULA reads memory."""
CYCLE_T = 8
"""The ULA reads pixels and an attribute for each of two cells, and then rests for as long."""
LONGEST_INSTRUCTION_T = 23
"""Without contention."""
ACCESS_T = 3
"""A read or a write of memory."""

PIXELS_OF_LINE = tuple(y // 64 * 2048 + y % CELL * 256 + y // CELL % 8 * 32 for y in range(HEIGHT))
ATTRIBUTES_OF_LINE = tuple(PIXEL_BYTES + y // CELL * COLUMNS for y in range(HEIGHT))
"""Where in the display file each line's bytes begin."""

_DELAYS = bytes([6, 5, 4, 3, 2, 1, 0, 0])
_FIRST_READ_T = 2
"""From a line's first pixel until the Z80 can see its first byte on the bus."""
_IN_A_READS_T = 10
"""From the start of an IN A,(n) that is not held up until it reads the bus."""
_LONGEST_WAIT_T = 64
"""No instruction goes on for longer after a write."""


class Timing:
    """One model's ULA. Times are in T-states, with an interrupt at each multiple of a frame."""

    def __init__(self, model: Model) -> None:
        self.line_t, self.frame_t = model.line_t, model.frame_t
        self.interrupt_t = 36 if model.has_paging else 32
        """How long the interrupt is held."""
        self.paper_t = model.first_paper_line * model.line_t - (2 if model.has_paging else 0)
        """From the interrupt to the paper's first pixel."""
        self.paper_end_t = self.paper_t + (HEIGHT - 1) * self.line_t + FETCHING_T
        line = (_DELAYS * (FETCHING_T // CYCLE_T)).ljust(self.line_t, b"\0")
        self._delays = (bytes(self.paper_t - 1) + line * HEIGHT).ljust(self.frame_t, b"\0")
        line = (b"\1" * (LONGEST_INSTRUCTION_T + FETCHING_T)).ljust(self.line_t, b"\0")
        lines = bytes(self.paper_t - LONGEST_INSTRUCTION_T) + line * HEIGHT
        self.may_read_display = lines.ljust(self.frame_t, b"\0")
        """For each T-state, whether an IN that begins then might find the ULA's byte on the bus."""
        line = (b"\1" * CYCLE_T).ljust(self.line_t, b"\0")
        self.begins_line = (bytes(self.paper_t) + line * HEIGHT).ljust(2 * self.frame_t, b"\0")
        """For each T-state, whether it is in the ULA's first cycle of a line of paper."""
        self.above_paper_t = self.paper_t - 2 * LONGEST_INSTRUCTION_T
        """An instruction that begins by then has ended before the ULA can affect it."""

    def delay(self, now_t: int) -> int:
        """How long a cycle on contended memory waits, if it is due to begin now."""
        return self._delays[now_t % self.frame_t]

    def after(self, now_t: int, cycles_t: Iterable[int]) -> int:
        """When these cycles end, each on contended memory."""
        for cycle_t in cycles_t:
            now_t += self._delays[now_t % self.frame_t] + cycle_t
        return now_t

    def before(self, end_t: int, cycle_t: int, later_t: Sequence[int]) -> int:
        """When a contended cycle ended, given the end of the contended ones that followed it."""
        return next(
            time_t
            for time_t in range(end_t - sum(later_t), end_t - _LONGEST_WAIT_T, -1)
            if not self.delay(time_t - cycle_t) and self.after(time_t, later_t) <= end_t
        )

    def after_port(self, now_t: int, port: int, paging: int) -> int:
        """When an I/O cycle that begins now ends."""
        if is_contended(port, paging):
            return self.after(now_t, (1, 1, 1, 1) if port & 1 else (1, 3))
        return now_t + 4 if port & 1 else self.after(now_t + 1, (3,))

    @cached_property
    def places_read(self) -> Sequence[int | None]:
        """For each T-state, the place in the display file of the byte on the ULA's bus, if any."""
        places: list[int | None] = [None] * self.frame_t
        self._fill_in_places(places, early_t=0)
        return places

    @cached_property
    def places_for_in_a(self) -> tuple[int | None, ...]:
        """For each T-state, the place that is read by an IN A,(n) that begins then, unhindered.

        It is -1 if that finds the bus idle, and None if any IN would. The table runs on to the top
        of the next frame's paper.
        """
        places: list[int | None] = [None] * (self.frame_t + self.paper_t)
        idle = [-1] * (LONGEST_INSTRUCTION_T + FETCHING_T)
        for line_t in range(self.paper_t, self.paper_end_t, self.line_t):
            places[line_t - LONGEST_INSTRUCTION_T : line_t + FETCHING_T] = idle
        self._fill_in_places(places, early_t=_IN_A_READS_T)
        return tuple(places)

    def _fill_in_places(self, places: list[int | None], early_t: int) -> None:
        for line in range(HEIGHT):
            for read in range(4):
                start_t = self.paper_t + line * self.line_t + _FIRST_READ_T + read - early_t
                first = (ATTRIBUTES_OF_LINE if read % 2 else PIXELS_OF_LINE)[line] + read // 2
                places[start_t : start_t + FETCHING_T : CYCLE_T] = range(first, first + COLUMNS, 2)


timing_of = cache(Timing)
