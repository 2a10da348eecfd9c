"""Decodes the Z80's I/O ports. Paging is left to the core."""

from dataclasses import dataclass
from typing import Protocol

from rig.virtual.machine.ay import Ay
from rig.virtual.machine.ula import Ula

AY_LINES = 0xC002
AY_SELECT, AY_WRITE = 0xC000, 0x8000
KEMPSTON_LINE = 0x20


class Peripheral(Protocol):
    """Something on odd ports, which decodes them itself."""

    def read(self, port: int, now_t: int) -> int | None:
        """Read a port. None if it is not this peripheral's."""
        ...

    def write(self, port: int, value: int, now_t: int) -> None: ...

    def reset(self) -> None: ...


@dataclass
class Kempston:
    """A joystick interface at port 1F. Like most, it answers whenever address line 5 is low."""

    closed: int = 0


@dataclass(frozen=True)
class Ports:
    """Sends each IN and OUT to the device that decodes its address."""

    ula: Ula
    ay: Ay | None
    kempston: Kempston | None
    peripherals: tuple[Peripheral, ...]

    def read(self, port: int, now_t: int) -> int | None:
        """Read a port. None if nothing answers."""
        if not port & 1:
            return self.ula.read(port)
        if port & AY_LINES == AY_SELECT and self.ay is not None:
            return self.ay.read(now_t)
        for peripheral in self.peripherals:
            if (value := peripheral.read(port, now_t)) is not None:
                return value
        return None if self.kempston is None or port & KEMPSTON_LINE else self.kempston.closed

    def write(self, port: int, value: int, now_t: int) -> None:
        if not port & 1:
            self.ula.write(value, now_t)
        else:
            for peripheral in self.peripherals:
                peripheral.write(port, value, now_t)
        if self.ay is not None:
            if port & AY_LINES == AY_SELECT:
                self.ay.selected = value
            elif port & AY_LINES == AY_WRITE:
                self.ay.write(value, now_t)

    def rebase_logs(self, base_t: int) -> None:
        """Have the logs of writes count from this time."""
        if self.ula.writes.base_t != base_t:
            self.ula.writes.rebase(base_t)
        if self.ay is not None and self.ay.sound.writes.base_t != base_t:
            self.ay.sound.writes.rebase(base_t)

    def reset(self, now_t: int) -> None:
        if self.ay is not None:
            self.ay.set_registers(bytes(16), 0, now_t)
        for peripheral in self.peripherals:
            peripheral.reset()
