"""What the machine asks of a Z80 with its memory, whichever library supplies it."""

from typing import Protocol

from rig.spectrum.snapshot import Registers


class Core(Protocol):
    registers: Registers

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

    def restart_clock(self) -> None:
        """Count time from 0 again, with nothing else changed."""
        ...

    def reset(self, paging: int = 0) -> None: ...

    def power_on(self) -> None:
        """Forget what a reset would keep, the RAM aside."""
        ...

    def bank(self, number: int) -> memoryview:
        """A RAM bank to read or write, good until the core next runs."""
        ...

    def peek(self, address: int) -> int: ...


def shown_bank(paging: int) -> int:
    return 7 if paging & 0x08 else 5


def takes_paging(port: int, paging: int) -> bool:
    """Whether a 128K takes a write to `port` as one to 7FFD. Bit 5 locks it until reset."""
    return not port & 0x8002 and not paging & 0x20
