"""Draws a TV frame from the machine's history, when someone asks for it.

Each byte is as it was when the beam reached it, and the border may change every 8 pixels.
"""

import numpy as np

from rig.spectrum.cells import CELL, COLUMNS, HEIGHT
from rig.spectrum.display import BORDER_PX, DISPLAY_BYTES, PIXEL_BYTES
from rig.spectrum.models import Model
from rig.virtual.connectors import RASTER_LINES, RASTER_WIDTH, Raster
from rig.virtual.machine.history import History, Stretch, Z80Run
from rig.virtual.machine.scan import Scan, leaves_display_alone
from rig.virtual.machine.timing import COLUMN_T, timing_of
from rig.virtual.machine.ula import BORDER, Ula

FLASH_FRAMES = 16
_BORDER_COLUMNS = RASTER_WIDTH // CELL


class Beam:
    """Draws the frames that are still in a history. `snows` is whether the ULA has that fault."""

    def __init__(self, model: Model, history: History, ula: Ula, snows: bool) -> None:
        self._timing = timing = timing_of(model)
        self._history = history
        self._ula = ula
        self._snows = snows
        lines, columns = np.ogrid[:RASTER_LINES, :_BORDER_COLUMNS]
        self._border_t = (
            timing.paper_t
            + (lines - BORDER_PX) * timing.line_t
            + (columns - BORDER_PX // CELL + 1) * COLUMN_T
            - 1
        )
        """For each 8 pixels of the raster, the last moment at which a write can colour them."""

    def draw(self, frame: int) -> Raster:
        start_t = frame * self._timing.frame_t
        display, stripes = self._paper(start_t)
        return _raster(frame, display, self._border(start_t), stripes)

    def draw_at_once(self, frame: int, bank: memoryview) -> Raster:
        """The picture that a bank and the present border would make if nothing changed them."""
        border = bytes([self._ula.border]) * RASTER_LINES
        return _raster(frame, bank[:DISPLAY_BYTES].tobytes(), border, None)

    def _paper(self, start_t: int) -> tuple[bytes, bytes | None]:
        """A frame's display and stripes, as a Raster holds them."""
        timing, history = self._timing, self._history
        stretches = history.between(start_t + timing.paper_t, start_t + timing.paper_end_t)
        # A program that was started below the paper has had no stretch of its own there.
        stretches = stretches or [(history.stretches[0], history.stretches[0].start_t)]
        displays = [self._unchanging_display(*each) for each in stretches]
        if displays[0] is not None and displays.count(displays[0]) == len(displays):
            return displays[0], None
        scan = Scan(timing, start_t, self._snows)
        for (stretch, end_t), display in zip(stretches, displays, strict=True):
            if stretch is not stretches[0][0]:
                scan.skip_to(
                    stretch.shown_from_t if isinstance(stretch, Z80Run) else stretch.start_t
                )
            if display is not None:
                scan.show(display)
            elif isinstance(stretch, Z80Run):
                self._follow(scan, stretch, end_t)
        pixels = np.frombuffer(scan.pixels, np.uint8).reshape(3, 8, CELL, COLUMNS)
        attributes = np.frombuffer(scan.attributes, np.uint8).reshape(HEIGHT // CELL, CELL, COLUMNS)
        display = pixels.transpose(0, 2, 1, 3).tobytes() + attributes[:, 0].tobytes()
        return display, None if (attributes == attributes[:, :1]).all() else attributes.tobytes()

    def _follow(self, scan: Scan, run: Z80Run, end_t: int) -> None:
        """Scan a run. Most programs finish drawing early, and the rest need not be followed."""
        history = self._history
        drawn = run.end.display if run.end and run.end.display != run.start.display else None
        if scan.follow(history.replay(run), end_t, until=drawn):
            rest = history.rest_of(run)
            if leaves_display_alone(rest, history, self._snows):
                scan.show(rest.start.display)
            else:
                scan.follow(history.replay(rest), end_t)

    def _unchanging_display(self, stretch: Stretch, end_t: int) -> bytes | None:
        if not isinstance(stretch, Z80Run):
            return stretch.display
        is_still = end_t == stretch.start_t or leaves_display_alone(
            stretch, self._history, self._snows
        )
        return stretch.start.display if is_still else None

    def _border(self, start_t: int) -> bytes:
        first_t, last_t = self._border_t.item(0), self._border_t.item(-1)
        if (colour := self._ula.steady_border(start_t + first_t, start_t + last_t)) is not None:
            return bytes([colour]) * RASTER_LINES
        written_t, latches = self._ula.latches(start_t + first_t, start_t + last_t)
        colours = (latches & BORDER).astype(np.uint8)
        reached = np.searchsorted(self._border_t.ravel(), written_t[1:] - start_t)
        return colours.repeat(np.diff(reached, prepend=0, append=self._border_t.size)).tobytes()


def _raster(frame: int, display: bytes, border: bytes, stripes: bytes | None) -> Raster:
    flashes = not (stripes or display[PIXEL_BYTES:]).isascii()
    return Raster(display, flashes and frame // FLASH_FRAMES % 2 == 1, border, stripes)
