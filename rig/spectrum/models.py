"""The machines: their clocks, video timing and ROMs.

The ROMs are not ours to ship, so they come from SkoolKit.
"""

from dataclasses import dataclass, replace
from functools import cache
from importlib import resources


@dataclass(frozen=True)
class Model:
    name: str
    clock_hz: int
    line_t: int
    """T-states in one TV line."""
    lines: int
    first_paper_line: int
    """Lines from the interrupt to the top of the paper."""
    has_paging: bool

    @property
    def frame_t(self) -> int:
        return self.line_t * self.lines

    @property
    def frame_s(self) -> float:
        return self.frame_t / self.clock_hz


ZX48 = Model("48k", 3_500_000, line_t=224, lines=312, first_paper_line=64, has_paging=False)
ZX128 = Model("128k", 3_546_900, line_t=228, lines=311, first_paper_line=63, has_paging=True)
PLUS3 = replace(ZX128, name="plus3")
"""The +2A and +3, which only another emulator can be. Their editor's ROM is not the 128's."""

START_T = 100
"""The T-state of frame 0 at which a program's first instruction runs, on every bench."""
KEYS_LEAD_T = 350
"""The keys of a frame change so long before its interrupt, which may read them at once."""


@cache
def roms_of(model: Model) -> tuple[bytes, ...]:
    """A machine's ROMs, in the order of bit 4 of port 7FFD."""
    names = ("128-0.rom", "128-1.rom") if model.has_paging else ("48.rom",)
    folder = resources.files("skoolkit") / "resources"
    return tuple((folder / name).read_bytes() for name in names)
