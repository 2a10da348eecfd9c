"""The two machines' clocks and video timing."""

from dataclasses import dataclass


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
