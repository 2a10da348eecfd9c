"""The Arduino with its crosspoint chip: its pins, and their levels in time."""

from collections import deque
from collections.abc import Generator, Sequence
from enum import Enum, auto
from typing import NamedTuple, Protocol, TypeAlias, TypeVar

from rig.spectrum.keys import Control, Joy
from rig.virtual.connectors import SerialDevice
from rig.wires.adapter import JOYSTICK_X, JOYSTICK_Y, KB2_PIN

BOOTLOADER_S = 1.4
"""After a restart the board ignores its serial port for this long."""


class Output(Enum):
    """The board's outputs. All are 0 after a restart."""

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


def switch_of(key: Control) -> int:
    """The crosspoint that is meant for a key, or for a switch of the joystick."""
    if isinstance(key, Joy):
        return crosspoint(JOYSTICK_X + key.bit, JOYSTICK_Y)
    return crosspoint(KB2_PIN[key.half_row] - 1, key.bit)


class Board(SerialDevice, Protocol):
    def run_until(self, time_s: float) -> Sequence[Edge]: ...

    def pull_ps2(self, clock: bool, data: bool) -> None:
        """Which lines the machine pulls low from now on."""
        ...

    def interrupt(self, time_s: float) -> None:
        """Take a pulse on the frame wire. They come in order, before the board has run to them."""
        ...

    def restart(self) -> None: ...


_Result = TypeVar("_Result")
Task: TypeAlias = Generator[float, None, _Result]
"""Code that takes time. It yields when it wants to be woken, and may be woken sooner."""


class Chip:
    """The microcontroller (not the crosspoint chip): the clock and pins that the twin shares."""

    def __init__(self) -> None:
        self.now_s = 0.0
        self.edges: deque[Edge] = deque()
        """The changes of the pins, in order. Some may be dated a little ahead of now."""
        self.levels = dict.fromkeys(Output, 0)
        self.machine_pulls_clock = False
        self.machine_pulls_data = False

    def set(self, output: Output, value: int) -> None:
        if value != self.levels[output]:
            self.levels[output] = value
            self.edges.append(Edge(self.now_s, output, value))

    def spin(self, seconds: float) -> Task[None]:
        """Wait for the whole time, even if woken sooner."""
        end_s = self.now_s + seconds
        while self.now_s < end_s:
            yield end_s
