"""What the machine asks of a Z80 with its memory, whichever library supplies it."""

from typing import Protocol

from rig.spectrum.snapshot import Registers
from rig.virtual.machine.history import History

AFTER_RESET = Registers(af=0xFFFF, sp=0xFFFF, interrupt_mode=0)


class Core(Protocol):
    registers: Registers
    history: History

    @property
    def now_t(self) -> int:
        """T-states since the bench was opened. Every multiple of a frame raises an interrupt."""
        ...

    @property
    def paging(self) -> int:
        """The value that port 7FFD holds."""
        ...

    def run(self, end_t: int, stop_at: int | None) -> bool:
        """Run whole instructions until `end_t`, or return True early with PC at `stop_at`."""
        ...

    def idle(self, end_t: int) -> None:
        """Let time pass with the Z80 stopped."""
        ...

    def cut(self) -> None:
        """Begin a new stretch of the history, as must be done after writing to a bank."""
        ...

    def restart_clock(self, now_t: int) -> None:
        """Set the time and forget the history, with nothing else changed."""
        ...

    def reset(self, paging: int = 0) -> None:
        """Reset the Z80, with this value in port 7FFD."""
        ...

    def power_on(self) -> None:
        """Forget what a reset would keep, the RAM aside."""
        ...

    def bank(self, number: int) -> memoryview:
        """A RAM bank to read or write, good until the core next runs."""
        ...

    def peek(self, address: int) -> int: ...
