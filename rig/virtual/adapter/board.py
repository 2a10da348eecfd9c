"""The Arduino with its crosspoint chip, as the wires to the Spectrum see it."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple, Protocol

from rig.virtual.parts import SerialDevice

BOOTLOADER_S = 1.4
"""After a restart the board is deaf for this long."""


class Output(Enum):
    """All are 0 after a restart."""

    SWITCHES = auto()
    """The closed crosspoints: see `crosspoint`."""
    EAR = auto()
    RESET = auto()
    """1 while the reset line is pulled."""
    RELAY = auto()
    """1 while the coil is on, which cuts the power."""
    PS2_CLOCK = auto()
    """1 while the board pulls the line low."""
    PS2_DATA = auto()
    """1 while the board pulls the line low."""


class Edge(NamedTuple):
    time_s: float
    output: Output
    value: int


def crosspoint(x: int, y: int) -> int:
    """The bit of Output.SWITCHES for the switch between the chip's pins X`x` and Y`y`."""
    return 1 << 8 * x + y


class Board(SerialDevice, Protocol):
    def run_until(self, time_s: float) -> Sequence[Edge]: ...

    def pull_ps2(self, clock: bool, data: bool) -> None:
        """Which lines the machine pulls low from now on."""
        ...

    def restart(self) -> None: ...
