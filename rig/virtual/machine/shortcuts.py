"""Answers the commonest INs and OUTs with the least work, since Python is called for every one.

A program may use a port 100,000 times a second, so each step here shows in the machine's speed. The
callbacks call no function, and look up what they can in tuples. They do just what the core's
general callbacks would do, and leave every other case to those.

They are called with the Z80's clock counting from the start of a frame, as the logs of writes do.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from rig.programs.emulating import CpuState, ReadPort
from rig.spectrum.hardware import IDLE_BUS
from rig.spectrum.snapshot import BANK_BYTES, SHADOW_SCREEN, is_contended, shown_bank
from rig.virtual.machine.ay import SOUND_REGISTERS, Ay, logged_write
from rig.virtual.machine.ports import AY_LINES, AY_SELECT, AY_WRITE, KEMPSTON_LINE, Kempston, Ports
from rig.virtual.machine.simulator import (
    LONGEST_OUT_T,
    PC,
    WRITE_LEAD_T,
    Simulator,
    T,
    WritePort,
    is_ulas_alone,
    takes_paging,
)
from rig.virtual.machine.timing import Timing
from rig.virtual.machine.write_log import SHORT_TIME_BITS

# What a port is for. None is the quickest to test for, so it marks the cases with most to do.
_FLOATING_READ = _ULA_WRITE = None
_ULA_READ, _KEMPSTON, _PAGING, _AY_SELECT, _AY_WRITE, _GENERAL = range(6)

_HIGH_BYTE = tuple(b"".join(bytes([byte]) * 256 for byte in range(256)))
_LONGEST_HELD_OUT_T = LONGEST_OUT_T + 8 * 6
"""An OUTI has eight cycles that the ULA can hold up, each for 6 T-states."""
_IN_A = 0xDB
_IS_IN_BANK_2 = (False,) * 0x8000 + (True,) * 0x4000 + (False,) * 0x4000
"""Code there is never held up, and lies at its own address in the simulator's memory."""
_SCREEN_OF = tuple(paging & SHADOW_SCREEN for paging in range(256))
_SCREEN_UNLESS_LOCKED = tuple(
    paging & SHADOW_SCREEN if takes_paging(0x7FFD, paging) else None for paging in range(256)
)
_ULA_ENTRIES = tuple(
    tuple(range(offset_t - WRITE_LEAD_T, 255 << SHORT_TIME_BITS | offset_t, 1 << SHORT_TIME_BITS))
    for offset_t in range(_LONGEST_HELD_OUT_T + 1)
)
"""What to add to the time of an OUT, for its entry in the log: by its offset and its value."""
_AY_ENTRIES = tuple(
    tuple((logged_write(register, value) << SHORT_TIME_BITS) - WRITE_LEAD_T for value in range(256))
    for register in range(SOUND_REGISTERS)
)
"""The same by register and value, without the offset."""


@dataclass(slots=True)
class _ForReads:
    """Bundles what a callback needs, since each variable of a closure costs time in every call."""

    general: ReadPort
    z80: Simulator
    memory: bytearray
    displays: tuple[memoryview, ...]
    """The bank that is shown, for each value of port 7FFD."""
    places: Sequence[int | None]
    kempston: Kempston


@dataclass(slots=True)
class _ForWrites:
    """The same for the other callback."""

    general: WritePort
    z80: Simulator
    ay: Ay
    ay_log: list[int]
    begins_line: bytes
    """As the Timing's, by the time that SkoolKit gives for a write."""


def quick_reads(
    general: ReadPort,
    z80: Simulator,
    ports: Ports,
    timing: Timing,
    log: list[int],
    *,
    floating_bus: bool,
    reads_page: bool,
) -> ReadPort:
    """A callback for IN that answers as `general` does, and appends each answer to `log`."""
    has_ay, has_kempston = ports.ay is not None, ports.kempston is not None
    purposes = _purposes_of_reads(
        has_ay, has_kempston, not ports.peripherals, floating_bus, reads_page
    )
    ula = ports.ula
    rest = _ForReads(
        general,
        z80,
        z80.memory,
        tuple(z80.banks[shown_bank(paging if has_ay else 0)] for paging in range(256)),
        timing.places_for_in_a,
        ports.kempston or Kempston(),
    )

    def read_port(state: CpuState, port: int) -> int:
        purpose = purposes[port]
        if purpose is None:
            place = rest.places[state[T]]
            if place is None:
                value = IDLE_BUS
            elif _IS_IN_BANK_2[pc := state[PC]] and rest.memory[pc] == _IN_A:
                value = rest.displays[rest.z80.paging][place] if place >= 0 else IDLE_BUS
            else:
                value = rest.general(state, port)
        elif purpose == _ULA_READ:
            value = ula.readings[ula.written][_HIGH_BYTE[port]]
        elif purpose == _KEMPSTON:
            value = rest.kempston.closed
        else:
            value = rest.general(state, port)
        log.append(value)
        return value

    return read_port


def quick_writes(
    general: WritePort, z80: Simulator, ports: Ports, timing: Timing, is_watched: bool
) -> WritePort:
    """A callback for OUT that acts as `general` does. If `is_watched`, it takes only the ULA's."""
    purposes = _purposes_of_writes(
        ports.ay is not None and not ports.peripherals and not is_watched
    )
    ula, ula_log, ay = ports.ula, ports.ula.writes.fresh, ports.ay or Ay(None)
    rest = _ForWrites(
        general, z80, ay, ay.sound.writes.fresh, bytes(WRITE_LEAD_T) + timing.begins_line
    )

    def write_port(state: CpuState, port: int, value: int, offset_t: int) -> None:
        purpose = purposes[port]
        if purpose is None:
            if offset_t <= LONGEST_OUT_T or not rest.begins_line[state[T] + offset_t]:
                ula.written = value
                ula_log.append(state[T] + _ULA_ENTRIES[offset_t][value])
                return
        elif purpose == _AY_SELECT:
            rest.ay.selected = value
            return
        elif purpose == _AY_WRITE:
            selected = rest.ay.selected
            if selected < SOUND_REGISTERS:
                rest.ay.written[selected] = value
                rest.ay_log.append(state[T] + offset_t + _AY_ENTRIES[selected][value])
                return
        elif purpose == _PAGING and _SCREEN_UNLESS_LOCKED[rest.z80.paging] == _SCREEN_OF[value]:
            rest.z80.paging = value
            return
        rest.general(state, port, value, offset_t)

    return write_port


@cache
def _purposes_of_reads(
    has_ay: bool, has_kempston: bool, has_nothing_else: bool, floating_bus: bool, reads_page: bool
) -> tuple[int | None, ...]:
    def purpose(port: int) -> int | None:
        if reads_page and takes_paging(port, paging=0):
            return _GENERAL
        if not port & 1:
            return _ULA_READ
        if not has_nothing_else or (has_ay and port & AY_LINES == AY_SELECT):
            return _GENERAL
        if has_kempston and not port & KEMPSTON_LINE:
            return _KEMPSTON
        may_be_held_up = is_contended(port, paging=1)
        return _FLOATING_READ if floating_bus and not may_be_held_up else _GENERAL

    return _for_every_port(purpose)


@cache
def _purposes_of_writes(takes_128s_ports: bool) -> tuple[int | None, ...]:
    def purpose(port: int) -> int | None:
        if is_ulas_alone(port):
            return _ULA_WRITE
        if port & 3 != 1 or not takes_128s_ports:
            return _GENERAL
        return {AY_SELECT: _AY_SELECT, AY_WRITE: _AY_WRITE}.get(port & AY_LINES, _PAGING)

    return _for_every_port(purpose)


def _for_every_port(purpose: Callable[[int], int | None]) -> tuple[int | None, ...]:
    """Tabulate a function that heeds only the top two address lines and the bottom six."""
    table: tuple[int | None, ...] = ()
    for top in range(0, 0x10000, BANK_BYTES):
        table += tuple(map(purpose, range(top, top + 64))) * (BANK_BYTES // 64)
    return table
