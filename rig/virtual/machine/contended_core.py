"""The Z80 of a 48K or a 128 on its ports, which records what it does in a History."""

from collections.abc import Callable

from rig.programs.emulating import CpuState, registers_of, set_registers
from rig.spectrum.display import DISPLAY_BYTES
from rig.spectrum.hardware import IDLE_BUS, Hardware
from rig.spectrum.models import Model, roms_of
from rig.spectrum.snapshot import SHADOW_SCREEN, Registers, is_contended, shown_bank
from rig.virtual.machine.core import AFTER_RESET
from rig.virtual.machine.history import History, Still, Z80Run
from rig.virtual.machine.ports import Ports
from rig.virtual.machine.shortcuts import quick_reads, quick_writes
from rig.virtual.machine.simulator import (
    HALT,
    IFF,
    IM,
    LONGEST_OUT_T,
    MEMPTR,
    PC,
    REGISTER_I,
    REGISTER_R,
    WRITE_LEAD_T,
    SavedState,
    Simulator,
    T,
    is_ulas_alone,
    takes_paging,
)
from rig.virtual.machine.timing import ACCESS_T, LONGEST_INSTRUCTION_T, timing_of

_NOP_T = 4
_READ_T = 11
"""SkoolKit calls back at the start of an IN. A device is read about this much later."""
_EXTENDED, _FIRST_BLOCK_OPCODE = 0xED, 0xA0
_PAGING_PORT = 0x7FFD
_LEAP_FRAMES = 1 << 32


class ContendedCore:
    """The Core of a machine without a DivMMC.

    `reads_page` is for Sinclair's 128, whose port 7FFD takes a read as a write of what was read.
    """

    def __init__(self, model: Model, ports: Ports, hardware: Hardware, reads_page: bool) -> None:
        self.history = History(model)
        self.executed: set[object] | None = None
        """If it is a set, the address of each instruction is added once that has run."""
        self._on_write: Callable[[int, int], None] = lambda _port, _value: None
        self.model = model
        self.ports = ports
        self.hardware = hardware
        self._timing = timing_of(model)
        self.reads_page = reads_page
        self._roms = roms_of(model)
        self._base_t = 0
        """While it runs, the Z80's own clock counts from this time, which is the frame's start."""
        self._leap_t = 0
        self._paging_read: int | None = None
        self._switched_t: int | None = None
        self._reads: list[int] = []
        """What each IN has given since the present run last took them. A list is the quickest."""
        self.z80 = Simulator(model, self._read_port, self._write_port)
        read_port = quick_reads(
            self._read_port,
            self.z80,
            ports,
            self._timing,
            self._reads,
            floating_bus=hardware.floating_bus,
            reads_page=reads_page,
        )
        self.z80.wrap_reads(lambda _: read_port)
        self._take_shortcuts_for_writes(is_watched=False)
        self.reset()

    @property
    def now_t(self) -> int:
        return self.z80.registers[T]

    @property
    def paging(self) -> int:
        return self.z80.paging

    @property
    def registers(self) -> Registers:
        return registers_of(self.z80.registers)

    @registers.setter
    def registers(self, registers: Registers) -> None:
        set_registers(self.z80.registers, registers)
        self.cut()

    def watch_writes(self, on_write: Callable[[int, int], None]) -> None:
        """Tell `on_write` the port and the value of each write that is not for the ULA alone."""
        self._on_write = on_write
        self._take_shortcuts_for_writes(is_watched=True)

    def run(self, end_t: int, stop_at: int | None) -> bool:
        while self.z80.registers[T] < end_t:
            if self.advance(end_t, stop_at):
                return True
        return False

    def advance(self, end_t: int, stop_at: int | None) -> bool:
        """As `run`, but it may also end early, as it does after a `pause`."""
        z80, state, frame_t = self.z80, self.z80.registers, self._timing.frame_t
        if state[HALT] and state[PC] != stop_at:
            self._skip_halting(end_t)
            if state[T] >= end_t:
                return False
        now_t = state[T]
        self._base_t = base_t = now_t - now_t % frame_t
        self.ports.rebase_logs(base_t)
        state[T], end_t = now_t - base_t, min(end_t - base_t, frame_t + self._timing.above_paper_t)
        try:
            if self.hardware.interrupt_byte == IDLE_BUS:
                z80.trace(None, stop_at, 0, end_t, True, None, self.executed, None, None, None)
            else:
                self._advance_with_own_interrupts(end_t, stop_at)
        finally:
            state[T] += base_t
            self._file_reads()
            if self._leap_t:
                self._resume()
        return z80.registers[PC] == stop_at

    def pause(self) -> None:
        """From within an IN or OUT, have `advance` end when that instruction does."""
        # SkoolKit cannot be told to stop, but does so if its clock has passed the end.
        if not self._leap_t:
            self._leap_t = _LEAP_FRAMES * self._timing.frame_t
            self.z80.registers[T] += self._leap_t

    def cut(self) -> None:
        self._file_reads()
        state = self.z80.save()
        now_t, switched_t, self._switched_t = state.now_t, self._switched_t, None
        self._run = Z80Run(state, now_t, now_t if switched_t is None else switched_t)
        self.history.add(self._run)

    def load(self, state: SavedState) -> None:
        self.z80.load(state)
        self.cut()

    def idle(self, end_t: int) -> None:
        display = self.bank(shown_bank(self.paging))[:DISPLAY_BYTES].tobytes()
        self.history.add(Still(self.now_t, display))
        self.z80.registers[T] = max(end_t, self.now_t)
        self.cut()

    def restart_clock(self, now_t: int) -> None:
        self.z80.registers[T] = now_t
        self.history.stretches.clear()
        self.cut()

    def reset(self, paging: int = 0) -> None:
        self.z80.map(paging, self._roms)
        self.z80.registers[MEMPTR] = 0
        self.registers = AFTER_RESET

    def power_on(self) -> None:
        self.reset()

    def bank(self, number: int) -> memoryview:
        return self.z80.banks[number]

    def peek(self, address: int) -> int:
        return self.z80.peek(address)

    def floating_place(self, now_t: int) -> int | None:
        """Which byte of the display a port that nothing answers reads, if any."""
        timing = self._timing
        return timing.places_read[now_t % timing.frame_t] if self.hardware.floating_bus else None

    def _skip_halting(self, end_t: int) -> None:
        """Count off the NOPs that a halted Z80 would run, but for the last of a frame."""
        state, frame_t = self.z80.registers, self._timing.frame_t
        phase_t = state[T] % frame_t
        if phase_t >= self._timing.interrupt_t and not is_contended(state[PC] + 1, self.paging):
            nops = max(0, min(-((state[T] - end_t) // _NOP_T), (frame_t - phase_t - 1) // _NOP_T))
            state[T] += nops * _NOP_T
            state[REGISTER_R] = state[REGISTER_R] & 0x80 | (state[REGISTER_R] + nops) & 0x7F

    def _advance_with_own_interrupts(self, end_t: int, stop_at: int | None) -> None:
        """Go a step at a time near an interrupt, since SkoolKit's IM 2 always reads FF."""
        z80, state, timing = self.z80, self.z80.registers, self._timing
        pc, phase_t = state[PC], state[T] % timing.frame_t
        clear_t = timing.frame_t - LONGEST_INSTRUCTION_T - phase_t
        end_t = min(end_t, state[T] + clear_t)
        most = 0 if phase_t >= timing.interrupt_t and clear_t > 0 else 1
        z80.trace(None, stop_at, most, end_t, False, None, self.executed, None, None, None)
        is_due = state[IFF] and state[T] % timing.frame_t < timing.interrupt_t
        if is_due and z80.interrupt(pc) and state[IM] == 2:
            vector = state[REGISTER_I] << 8 | self.hardware.interrupt_byte
            state[PC] = state[MEMPTR] = z80.peek_word(vector)
            self.pause()

    def _file_reads(self) -> None:
        if self._reads:
            self._run.reads += bytearray(self._reads)
            self._reads.clear()

    def _resume(self) -> None:
        """Do what had to wait for the end of an instruction."""
        self.z80.registers[T] -= self._leap_t
        self._leap_t = 0
        if self._paging_read is not None:
            self.z80.map(self._paging_read, self.z80.roms)
            self._paging_read = None
        self.cut()

    def _take_shortcuts_for_writes(self, is_watched: bool) -> None:
        write_port = quick_writes(self._write_port, self.z80, self.ports, self._timing, is_watched)
        self.z80.send_writes_to(write_port)

    def _read_port(self, state: CpuState, port: int) -> int:
        now_t = self._base_t + state[T]
        value = self.ports.read(port, now_t + _READ_T)
        if value is None:
            value = IDLE_BUS
            if self._timing.may_read_display[now_t % self._timing.frame_t]:
                place = self.floating_place(self._end_of_input_t(state, port) - 1)
                if place is not None:
                    value = self.z80.banks[shown_bank(self.z80.paging)][place]
        if self.reads_page and takes_paging(port, self.z80.paging):
            self._paging_read = value
            self._on_write(_PAGING_PORT, value)
            self.pause()
        return value

    def _end_of_input_t(self, state: CpuState, port: int) -> int:
        """When the I/O cycle ends, of the IN that is about to run."""
        timing, paging, now_t = self._timing, self.z80.paging, state[T]
        fetches_t, idle_t = self._before_port_t(state[PC])
        if is_contended(state[PC], paging):
            now_t = timing.after(now_t, fetches_t)
        else:
            now_t += sum(fetches_t)
        if idle_t and is_contended(state[REGISTER_I] << 8, paging):
            now_t += timing.delay(now_t)
        return timing.after_port(now_t + idle_t, port, paging)

    def _time_of_held_write(self, state: CpuState) -> int:
        """When the port takes a write that the ULA holds up. That is before the wait begins."""
        fetches_t, idle_t = self._before_port_t(state[PC])
        return state[T] + sum(fetches_t) + (idle_t + ACCESS_T if idle_t else 0) + 1

    def _before_port_t(self, pc: int) -> tuple[tuple[int, int], int]:
        """The cycles in which the IN or OUT at `pc` is fetched, and a block one's idle time."""
        if self.z80.peek(pc) != _EXTENDED:
            return (4, 3), 0
        return (4, 4), int(self.z80.peek(pc + 1 & 0xFFFF) >= _FIRST_BLOCK_OPCODE)

    def _write_port(self, state: CpuState, port: int, value: int, offset_t: int) -> None:
        now_t, timing = self._base_t + state[T] + offset_t - WRITE_LEAD_T, self._timing
        if is_ulas_alone(port):
            if offset_t > LONGEST_OUT_T and timing.begins_line[now_t - self._base_t]:
                now_t = self._base_t + self._time_of_held_write(state)
            self.ports.ula.write(value, now_t)
            return
        if self.model.has_paging and takes_paging(port, paging := self.z80.paging):
            if (value ^ paging) & SHADOW_SCREEN:
                is_held_up = is_contended(port, paging)
                self._switched_t = (
                    self._timing.before(now_t + 3, 1, (1, 1, 1)) if is_held_up else now_t
                )
                self.pause()
            self.z80.paging = value
        self._on_write(port, value)
        self.ports.write(port, value, now_t)
