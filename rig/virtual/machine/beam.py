"""The ULA's scan of the display: the TV frames that it draws, and the floating bus.

Each row is read as the beam passes it, so a picture that is caught in mid-change is torn.
"""

from collections import deque

from rig.screen.screen import COLUMNS, ROWS
from rig.spectrum.cells import CELL, HEIGHT
from rig.spectrum.display import DISPLAY_BYTES, PIXEL_BYTES
from rig.spectrum.models import Model
from rig.virtual.connectors import BORDER_LINES, RASTER_LINES, Raster
from rig.virtual.machine.core import Core, shown_bank
from rig.virtual.machine.ula import Ula

_FRAMES_KEPT = 64
_FLASH_FRAMES = 16

IDLE = 0xFF
_CYCLE_T = 8
"""The ULA fetches pixels and an attribute for each of two cells, and then rests for as long."""
_FIRST_FETCH_T = {False: 2, True: 0}
"""The delay from the start of a line of paper to its first fetch, on a 48K and on a 128K."""


class Beam:
    """Looks at the display once for each row of characters. Call `step` at `next_t`."""

    def __init__(self, model: Model, core: Core, ula: Ula) -> None:
        self._model = model
        self._core = core
        self._ula = ula
        rows_t = ((model.first_paper_line + 8 * row + 4) * model.line_t for row in range(ROWS))
        self._stops_t = (*rows_t, model.frame_t)
        self._frame = 0
        self._looks: list[bytes] = []
        self._border = ula.border
        self._rasters: deque[Raster | None] = deque(maxlen=_FRAMES_KEPT)
        self.next_t = self._stops_t[0]

    def step(self, powered: bool) -> None:
        if len(self._looks) < ROWS:
            bank = self._core.bank(shown_bank(self._core.paging))
            self._looks.append(bank[:DISPLAY_BYTES].tobytes())
        else:
            raster = self._finish()
            self._rasters.append(raster if powered else None)
            self._looks.clear()
            self._frame += 1
        self.next_t = self._frame * self._model.frame_t + self._stops_t[len(self._looks)]

    def raster_at(self, time_t: int) -> Raster | None:
        age = max(0, self._frame - time_t // self._model.frame_t)
        if not self._rasters or age >= self._frame:
            return None
        return self._rasters[max(0, len(self._rasters) - 1 - age)]

    def _finish(self) -> Raster:
        display = _as_drawn(self._looks)
        swapped = bool(self._frame // _FLASH_FRAMES % 2) and not display[PIXEL_BYTES:].isascii()
        raster = Raster(display, swapped, self._border_lines())
        # Handing out the same object again lets the video skip its work by identity.
        previous = self._rasters[-1] if self._rasters else None
        return previous if previous is not None and previous == raster else raster

    def _border_lines(self) -> bytes:
        model = self._model
        top_t = self._frame * model.frame_t + (model.first_paper_line - BORDER_LINES) * model.line_t
        lines = bytearray()
        for time_t, colour in self._ula.border_changes:
            line = min(RASTER_LINES, (time_t - top_t) // model.line_t)
            lines += bytes([self._border]) * (line - len(lines))
            self._border = colour
        self._ula.border_changes.clear()
        return bytes(lines.ljust(RASTER_LINES, bytes([self._border])))


def _as_drawn(looks: list[bytes]) -> bytes:
    """One display, in which each row of characters is as it was when the beam passed it."""
    if looks.count(looks[0]) == len(looks):
        return looks[0]
    display = bytearray(DISPLAY_BYTES)
    for row, look in enumerate(looks):
        first_line = row // 8 * 2048 + row % 8 * COLUMNS
        for start in (*range(first_line, first_line + 2048, 256), PIXEL_BYTES + row * COLUMNS):
            display[start : start + COLUMNS] = look[start : start + COLUMNS]
    return bytes(display)


def floating_byte(model: Model, core: Core, now_t: int) -> int:
    """What a port that nothing answers reads: the byte that the ULA is fetching, if any."""
    since_t = now_t % model.frame_t - _FIRST_FETCH_T[model.has_paging]
    line, along_t = divmod(since_t - model.first_paper_line * model.line_t, model.line_t)
    pair, fetch = divmod(along_t, _CYCLE_T)
    column = 2 * pair + fetch // 2
    if not (0 <= line < HEIGHT and fetch < 4 and column < COLUMNS):
        return IDLE
    row = line // CELL
    pixels = row // 8 * 2048 + line % CELL * 256 + row % 8 * COLUMNS
    start = PIXEL_BYTES + row * COLUMNS if fetch % 2 else pixels
    return int(core.bank(shown_bank(core.paging))[start + column])
