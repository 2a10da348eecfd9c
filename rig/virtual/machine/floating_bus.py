"""What a port that nothing answers reads: the byte that the ULA is fetching for the picture."""

from rig.spectrum.cells import CELL, COLUMNS, HEIGHT
from rig.spectrum.display import PIXEL_BYTES
from rig.spectrum.models import Model
from rig.virtual.machine.core import Core, shown_bank

IDLE = 0xFF
_CYCLE_T = 8
"""The ULA fetches pixels and an attribute for each of two cells, and then rests for as long."""
_FIRST_FETCH_T = {False: 2, True: 0}
"""From the start of a line of paper, on a 48K and on a 128K."""


def floating_byte(model: Model, core: Core, now_t: int) -> int:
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
