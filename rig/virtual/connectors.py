"""How the simulated devices meet. Times are seconds since the bench was opened."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from rig.spectrum.cells import CELL, COLUMNS, HEIGHT, ROWS, Flags
from rig.spectrum.display import FLASH, PAPER_AREA, PICTURE_SHAPE, PIXEL_BYTES, Shades, shades_of

RASTER_LINES, RASTER_WIDTH = PICTURE_SHAPE


class Signal(Enum):
    MATRIX = auto()
    """The closed switches: bit n is the Key whose value is n."""
    JOYSTICK = auto()
    """Its closed switches, as a Kempston interface reads them."""
    EAR = auto()
    RESET = auto()
    """1 while reset is pulled."""
    POWER = auto()
    """1 while the machine has power, as it does at first."""


class Change(NamedTuple):
    time_s: float
    signal: Signal
    value: int


class Burst(NamedTuple):
    """Bytes sent back to back on a serial line, the first start bit beginning at `start_s`."""

    start_s: float
    baud: float
    stop_bits: int
    data: bytes

    @property
    def byte_s(self) -> float:
        return (9 + self.stop_bits) / self.baud

    @property
    def end_s(self) -> float:
        return self.start_s + len(self.data) * self.byte_s


class SerialDevice(Protocol):
    """The far end of a serial line."""

    def hear(self, burst: Burst) -> None:
        """Take a burst. They come in order, and before the device has run up to their start."""
        ...

    def take_sent(self) -> Sequence[tuple[float, int]]:
        """The bytes finished since the last call, each with the time of its stop bit."""
        ...


class AdapterDevice(SerialDevice, Protocol):
    """The adapter, with all that stands between its pins and the Spectrum's connectors."""

    def run_until(self, time_s: float) -> Sequence[Change]:
        """Run on, and return what changed at the Spectrum's connectors, in order."""
        ...


@dataclass(frozen=True)
class Raster:
    """One TV frame as the ULA drew it. Equal rasters look the same."""

    display: bytes
    """The 6,912 bytes as the beam found them. Each attribute is that of its cell's top line."""
    flash_swapped: bool
    border: bytes
    """The border's colours on each of the RASTER_LINES lines: one, or one for every 8 pixels."""
    stripes: bytes | None = None
    """The 32 attributes of each of the 192 lines, if any cell's lines differ in theirs."""

    @property
    def attributes(self) -> NDArray[np.uint8]:
        """192 lines x 32 columns."""
        if self.stripes is not None:
            return np.frombuffer(self.stripes, np.uint8).reshape(HEIGHT, COLUMNS)
        cells = np.frombuffer(self.display, np.uint8, offset=PIXEL_BYTES)
        return cells.reshape(ROWS, COLUMNS).repeat(CELL, axis=0)

    @property
    def flashing(self) -> Flags:
        """192 lines x 32 columns."""
        return self.attributes >= FLASH

    def shades(self) -> Shades:
        """The shade of every pixel, border and all, with FLASH applied."""
        border = np.frombuffer(self.border, np.uint8).reshape(RASTER_LINES, -1)
        shades = border.repeat(RASTER_WIDTH // border.shape[1], axis=1)
        shades[PAPER_AREA] = shades_of(self.display, self.flash_swapped, self.stripes)
        return shades

    def flashed(self) -> Shades:
        """The same in FLASH's other phase."""
        return replace(self, flash_swapped=not self.flash_swapped).shades()


class MachineDevice(Protocol):
    def run_until(self, time_s: float, changes: Sequence[Change]) -> None: ...

    def raster_at(self, time_s: float) -> Raster | None:
        """The last frame finished by then, at most a second ago. None if there was no power."""
        ...

    def rasters_later(self, times_s: Sequence[float]) -> Callable[[], list[Raster | None]]:
        """Put off `raster_at` for these times, at little cost, until the result is called."""
        ...

    def sound(self, times_s: NDArray[np.float64]) -> NDArray[np.float64]:
        """The output's level between each of these past times and the next. The beeper is 1."""
        ...
