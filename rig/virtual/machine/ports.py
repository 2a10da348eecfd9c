"""The Z80's I/O ports, and the Kempston joystick's among them. Paging is left to the core."""

from dataclasses import dataclass
from typing import Protocol

from rig.virtual.machine.ay import Ay
from rig.virtual.machine.ula import Ula

_AY_LINES = 0xC002
_AY_SELECT, _AY_WRITE = 0xC000, 0x8000

_A5 = 0x20


class Peripheral(Protocol):
    """Something on odd ports, which decodes them itself."""

    def read(self, port: int, now_t: int) -> int | None:
        """Read a port. None if it is not this peripheral's."""
        ...

    def write(self, port: int, value: int, now_t: int) -> None: ...

    def reset(self) -> None: ...


@dataclass(frozen=True)
class Ports:
    """Sends each IN and OUT to the device that decodes its address."""

    ula: Ula
    ay: Ay | None
    peripherals: tuple[Peripheral, ...]

    def read(self, port: int, now_t: int) -> int | None:
        """Read a port. None if nothing answers."""
        if not port & 1:
            return self.ula.read(port)
        if port & _AY_LINES == _AY_SELECT and self.ay is not None:
            return self.ay.read(now_t)
        for peripheral in self.peripherals:
            if (value := peripheral.read(port, now_t)) is not None:
                return value
        return None

    def write(self, port: int, value: int, now_t: int) -> None:
        if not port & 1:
            self.ula.write(value, now_t)
        else:
            for peripheral in self.peripherals:
                peripheral.write(port, value, now_t)
        if self.ay is not None:
            if port & _AY_LINES == _AY_SELECT:
                self.ay.selected = value
            elif port & _AY_LINES == _AY_WRITE:
                self.ay.write(value, now_t)

    def reset(self) -> None:
        for device in (self.ay, *self.peripherals):
            if device is not None:
                device.reset()


class Kempston:
    """A joystick interface at port 1F. Like most, it answers whenever address line 5 is low."""

    def __init__(self) -> None:
        self.closed = 0

    def read(self, port: int, now_t: int) -> int | None:
        return None if port & _A5 else self.closed

    def write(self, port: int, value: int, now_t: int) -> None:
        """It has no outputs."""

    def reset(self) -> None:
        """It has no state of its own."""
