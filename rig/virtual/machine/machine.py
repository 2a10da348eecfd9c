"""Puts a core, the ULA and a serial port together, and runs them through time."""

import random
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from rig.programs.unset_memory import as_loaded_on
from rig.spectrum.hardware import USUAL_HARDWARE, Hardware
from rig.spectrum.keys import Joy, Key
from rig.spectrum.mishaps import Crash, Snow
from rig.spectrum.models import START_T, Model
from rig.spectrum.presses import Keys
from rig.spectrum.snapshot import (
    BANK_BYTES,
    BANKS_48K,
    PAGED_START,
    RAM_START,
    Snapshot,
    place_of,
    shown_bank,
)
from rig.virtual.connectors import Change, Raster, Signal
from rig.virtual.machine.ay import Ay, AySound
from rig.virtual.machine.beam import Beam
from rig.virtual.machine.contended_core import ContendedCore
from rig.virtual.machine.core import Core
from rig.virtual.machine.divmmc_core import DivMmcCore
from rig.virtual.machine.excerpt import Excerpt
from rig.virtual.machine.history import History, Stretch, Z80Run
from rig.virtual.machine.line import SerialLine
from rig.virtual.machine.lookout import Findings, Lookout
from rig.virtual.machine.next_core import NextCore, NextRegisters
from rig.virtual.machine.ports import Kempston, Peripheral, Ports
from rig.virtual.machine.sd_card import SdCard
from rig.virtual.machine.simulator import HALT
from rig.virtual.machine.standin import EsxdosStandIn, NextStandIn
from rig.virtual.machine.timing import timing_of
from rig.virtual.machine.uarts import NextUart, UnoUart
from rig.virtual.machine.ula import Ula, UlaState
from rig.virtual.machine.unmodelled import MISSING_PARTS, MissingPorts, Unmodelled
from rig.virtual.machine.z80n import NextAs128Core
from rig.wires.boundary import LONGEST_SOUND_S

_FRAMES_KEPT = 64
_UNSEEN_FRAMES_APART = 8
"""How often the state is saved in frames that nobody can ask for. A crash is traced from it."""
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


@dataclass(frozen=True)
class Checkpoint:
    """A machine's whole state, with enough of its past to draw the last frame that has ended."""

    past: tuple[Stretch, ...]
    present: Z80Run
    ula: UlaState
    ay: Ay | None
    joystick: int
    ear_moved_s: float
    next_edge_t: int
    findings: Findings | None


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
        hardware: Hardware = USUAL_HARDWARE,
        faint_ay: bool = False,
    ) -> None:
        self._ay_level = _FAINT_AY_LEVEL if faint_ay else _AY_LEVEL
        self.model = model
        self.hardware = hardware
        self._timing = timing_of(model)
        self.serial = None if link in (None, "keys") else SerialLine(model.clock_hz, baud, seed)
        self.ula = Ula(hears_mic=hardware.board_issue == 2)
        self._ear_moved_s = 0.0
        self._unmodelled: str | None = None
        self.next_registers = NextRegisters(next_timing)
        self._sd_card = None
        if card is not None:
            self._sd_card = SdCard(firmware.card_image(card), round(card_s * model.clock_hz))
        ay = Ay(self.serial if link == "ay" else None) if model.has_paging else None
        peripherals = tuple(self._peripherals(link, firmware, fpga))
        self.ports = Ports(self.ula, ay, Kempston() if kempston else None, peripherals)
        self._plain_core = (
            NextAs128Core(model, self.ports, hardware, self._meet)
            if fpga == "next" and card is None
            else ContendedCore(model, self.ports, hardware, model.has_paging and fpga is None)
        )
        self.core = self._core(card, firmware, seed)
        self._snows = snows = hardware.snow and fpga is None
        self._beam = Beam(model, self.core.history, self.ula, snows)
        self._lookout = Lookout(model, self._plain_core, snows, self.snapshot)
        self._rasters: dict[int, Raster] = {}
        self._lit_t: list[int] = []
        """When the picture came on, went off, came on, and so on."""
        self._next_edge_t = self._edge_after(0)
        self._bank_numbers = range(8) if model.has_paging else BANKS_48K
        self._random = random.Random(seed)
        self._bios_t = round(bios_s * model.clock_hz)
        self._powered = True
        self._in_reset = False
        self._tidy_s = _SOUND_KEPT_S
        """When old sound is next to be forgotten."""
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
                self._set_joystick(value)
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
            self.ports.reset(self.core.now_t)
            self.core.run(self.core.now_t + round(spell_s * self.model.clock_hz), None)
        self._restart_clock(0)
        self.ula.restart(self.ula.latch)
        if self.ports.ay is not None:
            self.ports.ay.restart(self.hardware.ay_phase)

    def raster_at(self, time_s: float) -> Raster | None:
        self._refuse_unmodelled()
        if (frame := self._frame_shown_at(time_s)) is None:
            return None
        if frame not in self._rasters:
            if len(self._rasters) > _FRAMES_KEPT:
                del self._rasters[next(iter(self._rasters))]
            self._rasters[frame] = self._beam.draw(frame)
        return self._rasters[frame]

    def rasters_later(self, times_s: Sequence[float]) -> Callable[[], list[Raster | None]]:
        frames, frame_t = list(map(self._frame_shown_at, times_s)), self._timing.frame_t
        lit = {frame for frame in frames if frame is not None}
        since_t, until_t = min(lit, default=0) * frame_t, (max(lit, default=-1) + 1) * frame_t
        excerpt = Excerpt([each for each, _ in self.core.history.between(since_t, until_t)])
        writes, model, snows = self.ula.save(since_t), self.model, self._snows

        def draw() -> list[Raster | None]:
            history, ula = History(model), Ula()
            history.stretches.extend(excerpt.stretches())
            ula.load(writes)
            beam = Beam(model, history, ula, snows)
            rasters = {frame: beam.draw(frame) for frame in lit}
            return [None if frame is None else rasters[frame] for frame in frames]

        return draw

    def sound(self, times_s: NDArray[np.float64]) -> NDArray[np.float64]:
        self._refuse_unmodelled()
        times_t, ay = times_s * self.model.clock_hz, self.ports.ay
        beeper = self.ula.levels(times_t)
        return beeper if ay is None else beeper + self._ay_level * ay.sound.levels(times_t[:-1])

    # The rest looks inside the machine, which a virtual bench must not do.

    @property
    def crash(self) -> Crash | None:
        """The program's first crash since `start`, if any."""
        self._lookout.look_for_crash()
        return self._lookout.findings.crash if self._lookout.findings else None

    @property
    def snow(self) -> Snow | None:
        """The first snow that the program has made since `start`, if any."""
        return self._lookout.findings.snow if self._lookout.findings else None

    def raster_now(self) -> Raster:
        """The picture that is in memory, wherever the beam is."""
        core = self.core
        frame = core.now_t // self._timing.frame_t
        return self._beam.draw_at_once(frame, core.bank(shown_bank(core.paging)))

    def set_keys(self, keys: Keys) -> None:
        """Have just these keys, and switches of a Kempston joystick, down from now on."""
        self.ula.set_matrix(sum(1 << key.value for key in keys if isinstance(key, Key)))
        self._set_joystick(sum(1 << key.bit for key in keys if isinstance(key, Joy)))

    def watch(self, address: int | None, visit: Callable[[], None] = lambda: None) -> None:
        """Call `visit` whenever the Z80 is about to run `address`. It may raise, to stop there."""
        self._watched, self._visit = address, visit

    def snapshot(self) -> Snapshot:
        core, ay = self.core, self.ports.ay
        banks = {number: core.bank(number).tobytes() for number in self._bank_numbers}
        if ay is None:
            return Snapshot(core.registers, banks, self.ula.border)
        return Snapshot(
            core.registers, banks, self.ula.border, core.paging, ay.registers, ay.selected
        )

    def start(self, snapshot: Snapshot, start_t: int = START_T) -> None:
        """Forget all that has happened, keys too, and stand at that T-state of frame 0."""
        self._powered, self._in_reset, self._ear_moved_s = True, False, 0.0
        self._set_joystick(0)
        self.ula.restart(snapshot.border)
        if self.ports.ay is not None:
            self.ports.ay.sound.load(AySound(self.hardware.ay_phase))
        for number in set(self._bank_numbers) - snapshot.banks.keys():
            self.core.bank(number)[:] = self.hardware.unset_bank(number)
        self._restart_clock(start_t)
        self.restore(as_loaded_on(self.hardware, snapshot))
        if self.core is self._plain_core:
            self._lookout.findings = Findings()

    def restore(self, snapshot: Snapshot) -> None:
        """Put a snapshot into the machine as it runs. Time goes on."""
        self.core.reset(snapshot.port_7ffd if self.model.has_paging else 0)
        for number, data in snapshot.banks.items():
            self.core.bank(number)[:] = data
        self.core.registers = snapshot.registers
        self.ula.write(snapshot.border, self.core.now_t)
        if self.ports.ay is not None:
            self.ports.ay.set_registers(snapshot.ay_at_start, snapshot.ay_selected, self.core.now_t)

    def checkpoint(self) -> Checkpoint:
        """Save the state of a machine that has no DivMMC and no serial port."""
        assert self.core is self._plain_core
        assert self.serial is None
        self.core.cut()
        frame_t, now_t, ay = self._timing.frame_t, self.core.now_t, self.ports.ay
        since_t = (now_t // frame_t - 1) * frame_t
        *past, present = (each for each, _ in self.core.history.between(since_t, now_t + 1))
        assert isinstance(present, Z80Run)
        return Checkpoint(
            tuple(past),
            replace(present, reads=bytearray()),
            self.ula.save(since_t),
            ay and ay.save(),
            self.ports.kempston.closed if self.ports.kempston else 0,
            self._ear_moved_s,
            self._next_edge_t,
            self._lookout.findings,
        )

    def go_back(self, checkpoint: Checkpoint) -> None:
        """Take the state and the time of a checkpoint, from any machine of the same model.

        The sound before it is lost, as are all frames but the last.
        """
        self._restart_clock(0)
        self.core.history.stretches.clear()
        self.core.history.stretches.extend((*checkpoint.past, checkpoint.present))
        self._plain_core.load(checkpoint.present.start)
        self.ula.load(checkpoint.ula)
        if self.ports.ay is not None and checkpoint.ay is not None:
            self.ports.ay.load(checkpoint.ay)
        self._set_joystick(checkpoint.joystick)
        self._ear_moved_s = checkpoint.ear_moved_s
        self._next_edge_t = checkpoint.next_edge_t
        self._lookout.findings = checkpoint.findings

    @property
    def is_halted(self) -> bool:
        return bool(self._plain_core.z80.registers[HALT])

    def peek(self, address: int, count: int = 1, top_bank: int | None = None) -> bytes:
        """Read memory as the Z80 sees it, or as it would with that bank paged in."""
        core, places = self.core, (place & 0xFFFF for place in range(address, address + count))
        if top_bank is None:
            return bytes(map(core.peek, places))
        top = core.bank(top_bank)
        return bytes(top[at - PAGED_START] if at >= PAGED_START else core.peek(at) for at in places)

    def poke(self, address: int, data: bytes, top_bank: int | None = None) -> None:
        if not RAM_START <= address <= 0x10000 - len(data):
            raise ValueError(f"{len(data)} bytes at {address:04X} are not all in RAM.")
        for target, byte in enumerate(data, start=address):
            bank, offset = place_of(target, self.core.paging if top_bank is None else top_bank)
            self.core.bank(bank)[offset] = byte
        self.core.cut()

    def _frame_shown_at(self, time_s: float) -> int | None:
        """The last frame that had ended by then, unless the machine had no picture."""
        frame_t = self._timing.frame_t
        frame = min(round(time_s * self.model.clock_hz), self.core.now_t) // frame_t - 1
        if frame < 0:
            return None
        frame = max(frame, self.core.history.stretches[0].start_t // frame_t)
        return frame if bisect_right(self._lit_t, (frame + 1) * frame_t - 1) % 2 else None

    def _meet(self, what: str) -> None:
        """Note that the program has used something that is not modelled."""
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

    def _core(self, card: Mapping[str, bytes] | None, firmware: Firmware, seed: int) -> Core:
        if card is None:
            return self._plain_core
        eeprom = firmware.eeprom(card)
        if isinstance(firmware, NextStandIn):
            registers, roms = self.next_registers, firmware.roms()
            return NextCore(self._plain_core, eeprom, seed, self._meet, registers, roms)
        meet_call = self._meet if isinstance(firmware, EsxdosStandIn) else lambda _: None
        return DivMmcCore(self._plain_core, eeprom, seed, meet_call)

    def _run(self, end_t: int) -> None:
        core = self.core
        while True:
            stop_t = min(end_t, self._next_edge_t)
            if self._powered and stop_t >= self._starts_t and not self._in_reset:
                while core.run(stop_t, self._watched):
                    self._visit()
            else:
                core.idle(stop_t)
            if end_t < self._next_edge_t:
                return
            self._at_edge_of_paper(end_t)

    def _at_edge_of_paper(self, end_t: int) -> None:
        """Save the state from which the frame can later be drawn, and look for a crash or snow."""
        now_t, frame_t = self._next_edge_t, self._timing.frame_t
        frame = now_t // frame_t
        is_unseen = self._watched is None and frame < end_t // frame_t - _FRAMES_KEPT
        if not (is_unseen and frame % _UNSEEN_FRAMES_APART):
            self.core.cut()
            self.core.history.forget((frame - _FRAMES_KEPT) * frame_t)
        self._lookout.look_for_crash()
        self._lookout.look_for_snow()
        self._next_edge_t = self._edge_after(now_t)

    def _edge_after(self, now_t: int) -> int:
        """When the beam next comes to the top or the bottom of the paper."""
        timing = self._timing
        frame_start_t = now_t - now_t % timing.frame_t
        top_t = frame_start_t + timing.above_paper_t
        bottom_t = frame_start_t + timing.paper_end_t
        return top_t if now_t < top_t else bottom_t if now_t < bottom_t else top_t + timing.frame_t

    def _restart_clock(self, now_t: int) -> None:
        self.core.restart_clock(now_t)
        self._starts_t, self._lit_t, self._tidy_s = 0, [0], _SOUND_KEPT_S
        self._next_edge_t = self._edge_after(now_t)
        self._rasters.clear()

    def _set_joystick(self, closed: int) -> None:
        if self.ports.kempston:
            self.ports.kempston.closed = closed

    def _set_reset(self, pulled: bool) -> None:
        if pulled and not self._in_reset and self._powered:
            self.core.reset()
            self._reset_ports()
        self._in_reset = pulled

    def _set_power(self, powered: bool) -> None:
        if powered and not self._powered:
            self._power_on()
        elif self._powered and not powered:
            now_t = self.core.now_t
            if self.ports.ay is not None:
                self.ports.ay.set_registers(bytes(16), 0, now_t)
            self._lit_t[-1:] = min(self._lit_t[-1], now_t), now_t
        self._powered = powered

    def _power_on(self) -> None:
        self._starts_t = self.core.now_t + self._bios_t
        self._lit_t.append(self._starts_t)
        self.core.power_on()
        if self._sd_card is not None:
            self._sd_card.power_on()
        for number in self._bank_numbers:
            self.core.bank(number)[:] = (
                self._random.randbytes(BANK_BYTES)
                if self.hardware.power_on_ram == "cleared"
                else self.hardware.unset_bank(number)
            )
        self.core.cut()
        self._reset_ports()

    def _reset_ports(self) -> None:
        self._unmodelled = None
        self.ports.reset(self.core.now_t)
        if self.serial is not None:
            self.serial.glitch(self.core.now_t)

    def _forget_sound(self, before_s: float) -> None:
        before_t = round(before_s * self.model.clock_hz)
        self.ula.forget(before_t)
        if self.ports.ay is not None:
            self.ports.ay.sound.forget(before_t)
