"""Puts a core, the ULA and a serial port together, and runs them through time."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from rig.spectrum.models import Model
from rig.spectrum.snapshot import BANK_BYTES, BANKS_48K, RAM_START, Snapshot, place_of
from rig.virtual.connectors import Change, Raster, Signal
from rig.virtual.machine.ay import Ay, AySound
from rig.virtual.machine.beam import IDLE, Beam, floating_byte
from rig.virtual.machine.contended_core import ContendedCore
from rig.virtual.machine.core import Core
from rig.virtual.machine.divmmc_core import DivMmcCore
from rig.virtual.machine.line import SerialLine
from rig.virtual.machine.next_core import NextCore, NextRegisters
from rig.virtual.machine.ports import Kempston, Peripheral, Ports
from rig.virtual.machine.sd_card import SdCard
from rig.virtual.machine.standin import EsxdosStandIn, NextStandIn
from rig.virtual.machine.uarts import NextUart, UnoUart
from rig.virtual.machine.ula import Ula
from rig.virtual.machine.unmodelled import MISSING_PARTS, MissingPorts, Unmodelled
from rig.wires.boundary import LONGEST_SOUND_S

_EAR_RESTS_S = 0.01
_HDMI_TIMING = 7
_AY_LEVEL = 0.4
"""One channel at full volume, where the beeper is 1."""
_FAINT_AY_LEVEL = 0.02
_SOUND_KEPT_S = LONGEST_SOUND_S + 1
_USUAL_FIRMWARE = EsxdosStandIn()


class Firmware(Protocol):
    """What a DivMMC runs. Each method is given the rig's files for the card, by their paths."""

    def eeprom(self, card: Mapping[str, bytes]) -> bytes: ...

    def card_image(self, card: Mapping[str, bytes]) -> bytearray: ...


class Machine:
    """A MachineDevice that is switched on at time 0.

    `link` fits a serial port (`ay`, `next` or `uno`), whose host listens at `baud`. `card` fits a
    DivMMC that runs `firmware`, with these files on a card that takes `card_s` to wake. For
    `bios_s` after power-on, an FPGA machine is not yet a Spectrum. `fpga` says which it is,
    `next` or `uno`, so that a use of its parts that are not modelled is noticed.
    """

    def __init__(
        self,
        model: Model,
        *,
        link: str | None = None,
        baud: float = 57600,
        card: Mapping[str, bytes] | None = None,
        seed: int = 0,
        firmware: Firmware = _USUAL_FIRMWARE,
        card_s: float = 0.0,
        bios_s: float = 0.0,
        fpga: str | None = None,
        next_timing: int = _HDMI_TIMING,
        kempston: bool = False,
        board_issue: int = 3,
        floating_bus: bool = True,
        faint_ay: bool = False,
    ) -> None:
        self._ay_level = _FAINT_AY_LEVEL if faint_ay else _AY_LEVEL
        self.model = model
        self.serial = None if link in (None, "keys") else SerialLine(model.clock_hz, baud, seed)
        self.ula = Ula(hears_mic=board_issue == 2)
        self._ear_moved_s = 0.0
        self._unmodelled: str | None = None
        self.next_registers = NextRegisters(next_timing)
        self._kempston = Kempston() if kempston else None
        self._sd_card = None
        if card is not None:
            self._sd_card = SdCard(firmware.card_image(card), round(card_s * model.clock_hz))
        ay = Ay(self.serial if link == "ay" else None) if model.has_paging else None
        peripherals = tuple(self._peripherals(link, firmware, fpga))
        self.ports = Ports(
            self.ula, ay, peripherals, self._floating if floating_bus else lambda _: IDLE
        )
        self.core = self._core(card, firmware, seed)
        self._beam = Beam(model, self.core, self.ula)
        self._bank_numbers = range(8) if model.has_paging else BANKS_48K
        self._random = random.Random(seed)
        self._bios_t = round(bios_s * model.clock_hz)
        self._powered = True
        self._in_reset = False
        self._tidy_s = _SOUND_KEPT_S
        self._watched: int | None = None
        self._visit: Callable[[], None] = lambda: None
        self._power_on()

    @property
    def now_s(self) -> float:
        return self.core.now_t / self.model.clock_hz

    def run_until(self, time_s: float, changes: Sequence[Change] = ()) -> None:
        clock_hz = self.model.clock_hz
        for change_s, signal, value in changes:
            self._run(int(change_s * clock_hz))
            if signal is Signal.MATRIX:
                self.ula.set_matrix(value)
            elif signal is Signal.JOYSTICK:
                if self._kempston:
                    self._kempston.closed = value
            elif signal is Signal.EAR:
                self.ula.set_ear(value)
                self._ear_moved_s = change_s
            elif signal is Signal.RESET:
                self._set_reset(bool(value))
            else:
                self._set_power(bool(value))
        if self.now_s > self._ear_moved_s + _EAR_RESTS_S:
            self.ula.rest_ear()
        self._run(round(time_s * clock_hz))
        if self.serial is not None:
            self.serial.now_t = self.core.now_t
        if time_s > self._tidy_s:
            self._forget_sound(time_s - _SOUND_KEPT_S)
            self._tidy_s = time_s + 1

    def run_beforehand(self, *spells_s: float) -> None:
        """Before time 0, run from a reset for each of these times, unseen and with no keys."""
        for spell_s in spells_s:
            self.core.reset()
            self.ports.reset()
            self.core.run(self.core.now_t + round(spell_s * self.model.clock_hz), None)
        self.core.restart_clock()
        self._starts_t = 0
        self.ula.border_changes[:] = [(0, self.ula.border)]
        self.ula.beeper.restart_clock()
        if self.ports.ay is not None:
            self.ports.ay.sound = AySound()

    def raster_at(self, time_s: float) -> Raster | None:
        self._refuse_unmodelled()
        return self._beam.raster_at(round(time_s * self.model.clock_hz))

    def sound(self, times_s: NDArray[np.float64]) -> NDArray[np.float64]:
        self._refuse_unmodelled()
        times_t, ay = times_s * self.model.clock_hz, self.ports.ay
        beeper = self.ula.beeper.levels(times_t)
        return beeper if ay is None else beeper + self._ay_level * ay.sound.levels(times_t[:-1])

    # The rest looks inside the machine, which only tests may do.

    def watch(self, address: int | None, visit: Callable[[], None] = lambda: None) -> None:
        """Call `visit` whenever the Z80 is about to run `address`. It may raise, to stop there."""
        self._watched, self._visit = address, visit

    def snapshot(self) -> Snapshot:
        core, ay = self.core, self.ports.ay
        banks = {number: core.bank(number).tobytes() for number in self._bank_numbers}
        if ay is None:
            return Snapshot(core.registers, banks, self.ula.border)
        return Snapshot(
            core.registers, banks, self.ula.border, core.paging, bytes(ay.registers), ay.selected
        )

    def restore(self, snapshot: Snapshot) -> None:
        self.core.reset(snapshot.port_7ffd if self.model.has_paging else 0)
        self.core.registers = snapshot.registers
        for number, data in snapshot.banks.items():
            self.core.bank(number)[:] = data
        self.ula.write(snapshot.border, self.core.now_t)
        if self.ports.ay is not None:
            self.ports.ay.registers[:] = snapshot.ay_registers or bytes(16)
            self.ports.ay.selected = snapshot.ay_selected
            self.ports.ay.sound.note(self.ports.ay.registers, self.core.now_t)

    def peek(self, address: int, count: int = 1) -> bytes:
        return bytes(self.core.peek(place & 0xFFFF) for place in range(address, address + count))

    def poke(self, address: int, data: bytes) -> None:
        if not RAM_START <= address <= 0x10000 - len(data):
            raise ValueError(f"{len(data)} bytes at {address:04X} are not all in RAM.")
        for target, byte in enumerate(data, start=address):
            bank, offset = place_of(target, self.core.paging)
            self.core.bank(bank)[offset] = byte

    def _floating(self, now_t: int) -> int:
        return floating_byte(self.model, self.core, now_t)

    def _meet(self, what: str) -> None:
        # Firmware tries out the hardware as it starts, and only a program's use of it counts.
        if not (isinstance(self.core, DivMmcCore) and self.core.is_mapped):
            self._unmodelled = self._unmodelled or what

    def _refuse_unmodelled(self) -> None:
        if self._unmodelled:
            raise Unmodelled(self._unmodelled)

    def _peripherals(
        self, link: str | None, firmware: Firmware, fpga: str | None
    ) -> Iterator[Peripheral]:
        if fpga is not None:  # It comes first, so as to see the reads that others answer.
            yield MissingPorts(MISSING_PARTS[fpga], self._meet)
        if self.serial is not None and link == "next":
            yield NextUart(self.serial, self.model.clock_hz, self.next_registers)
        if self.serial is not None and link == "uno":
            yield UnoUart(self.serial, self.model.clock_hz)
        if link == "next" or isinstance(firmware, NextStandIn):
            yield self.next_registers
        if self._sd_card is not None:
            yield self._sd_card
        if self._kempston is not None:
            yield self._kempston

    def _core(self, card: Mapping[str, bytes] | None, firmware: Firmware, seed: int) -> Core:
        if card is None:
            return ContendedCore(self.model, self.ports)
        eeprom = firmware.eeprom(card)
        if isinstance(firmware, NextStandIn):
            registers, roms = self.next_registers, firmware.roms()
            return NextCore(self.model, self.ports, eeprom, seed, self._meet, registers, roms)
        meet_call = self._meet if isinstance(firmware, EsxdosStandIn) else lambda _: None
        return DivMmcCore(self.model, self.ports, eeprom, seed, meet_call)

    def _run(self, end_t: int) -> None:
        core, beam = self.core, self._beam
        while True:
            stop_t = min(end_t, beam.next_t)
            is_on = self._powered and stop_t >= self._starts_t
            if is_on and not self._in_reset:
                while core.run(stop_t, self._watched):
                    self._visit()
            else:
                core.idle(stop_t)
            if end_t < beam.next_t:
                return
            beam.step(is_on)

    def _set_reset(self, pulled: bool) -> None:
        if pulled and not self._in_reset and self._powered:
            self.core.reset()
            self._reset_ports()
        self._in_reset = pulled

    def _set_power(self, powered: bool) -> None:
        if powered and not self._powered:
            self._power_on()
        elif self._powered and not powered:
            self._silence_ay()
        self._powered = powered

    def _power_on(self) -> None:
        self._starts_t = self.core.now_t + self._bios_t
        self.core.power_on()
        if self._sd_card is not None:
            self._sd_card.power_on()
        for number in self._bank_numbers:
            self.core.bank(number)[:] = self._random.randbytes(BANK_BYTES)
        self._reset_ports()

    def _reset_ports(self) -> None:
        self._unmodelled = None
        self.ports.reset()
        self._silence_ay()
        if self.serial is not None:
            self.serial.glitch(self.core.now_t)

    def _silence_ay(self) -> None:
        if self.ports.ay is not None:
            self.ports.ay.sound.note(bytes(16), self.core.now_t)

    def _forget_sound(self, before_s: float) -> None:
        before_t = round(before_s * self.model.clock_hz)
        self.ula.beeper.forget(before_t)
        if self.ports.ay is not None:
            self.ports.ay.sound.forget(before_t)
