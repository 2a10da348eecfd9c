"""Plays a tape to the host's emulator. Each block waits until a loader listens for it.

Whether an IN instruction belongs to a loader, and how its loop counts, is found by experiment.
"""

import copy
import sys
from array import array
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum
from functools import reduce
from operator import xor
from types import SimpleNamespace
from typing import NamedTuple, Self

from skoolkit import simutils as index
from skoolkit.simutils import IFF, PC, R, T

from rig.programs.emulating import (
    NO_KEY,
    CpuState,
    HostEmulator,
    new_simulator,
    registers_of,
    set_registers,
)
from rig.spectrum.tape import SETTLING_T, T_STATES_PER_S, Block

EAR = 0x40
_KEYS_DOWN = NO_KEY & ~0x1E
"""A port value with a half-row's keys down, except the one that many loaders treat as BREAK."""
_LONGEST_LOOP = 20
"""The most instructions that a loader's loop may have."""
_COUNTERS = (index.B, index.C, index.D, index.E, index.H, index.L, *range(index.IXh, index.SP + 1))


class EarUse(IntEnum):
    """How the code after an IN instruction uses the EAR bit."""

    NOTHING = 0
    LEVEL = 1
    EDGE = 2
    """It goes round a loop until the level changes."""


class EarRead(NamedTuple):
    """An IN from the ULA. If its loop only counts, the other fields describe one iteration."""

    ear_use: EarUse
    turn_t: int = 0
    counter: int = 0
    """The index in the CpuState of the register that counts."""
    step: int = 0
    fetches: int = 0


class Prober:
    """Runs the next few instructions on a spare Z80, once for each answer from the port."""

    def __init__(self) -> None:
        self._spare = new_simulator(bytearray(0x10000))

    def reader_at(self, emulator: HostEmulator) -> EarRead:
        """Describe the IN that the emulator is about to carry out."""
        memory, before = emulator.memory(), emulator.state
        low, high, keys = (
            self._follow(emulator, memory, answer) for answer in (NO_KEY, NO_KEY | EAR, _KEYS_DOWN)
        )
        # A wait for a key may compare the whole byte, EAR and all.
        if low[0] == high[0] or low[0] != keys[0]:
            return EarRead(EarUse.NOTHING)
        loops = [after for path, after in (low, high) if path[-1] == before[index.PC]]
        if not loops:
            return EarRead(EarUse.LEVEL)
        after = min(loops, key=lambda state: state[index.T])
        changes = [(at, after[at] - before[at]) for at in _COUNTERS if after[at] != before[at]]
        match changes:
            case [(counter, 1 | -1 as step)] if counter != index.SP:
                fetches = (after[index.R] - before[index.R]) & 0x7F
                return EarRead(
                    EarUse.EDGE, after[index.T] - before[index.T], counter, step, fetches
                )
        return EarRead(EarUse.EDGE)

    def _follow(
        self, emulator: HostEmulator, memory: bytes, answer: int
    ) -> tuple[list[int], CpuState]:
        """Run until the IN is reached again. Give the addresses passed, and the final state."""

        def read_port(_state: CpuState, port: int) -> int:
            # Only the ULA has EAR. A loop may be waiting for the same bit of another port.
            return emulator.read_odd_port(port) if port & 1 else answer

        spare, state, before, path = self._spare, self._spare.registers, emulator.state, []
        spare.set_tracer(SimpleNamespace(read_port=read_port, border=0))
        spare.memory[:], state[:] = memory, array("Q", before)
        for _ in range(_LONGEST_LOOP):
            spare.run()
            path.append(state[index.PC])
            if path[-1] == before[index.PC]:
                break
        return path, list(state)


LD_START = 0x056C
"""Where the ROM waits for a leader. Loaders that skip the routine's opening come here too."""
_CHECK_PARITY = 0x05DF
_CARRY, _ZERO = 0x01, 0x40
_NEVER = sys.maxsize
SLICE_T = T_STATES_PER_S // 2
_SAMPLE_T = T_STATES_PER_S // 40
"""Longer than a frame, so that it takes in what an interrupt reads."""
_HURRY_T = 2 * T_STATES_PER_S
_MANY_READS = 50
_ULA_PORT = 0xFE


class Deck:
    """A tape recorder on a HostEmulator's EAR socket, which notes when a loader listens to it."""

    def __init__(self, blocks: Sequence[Block], emulator: HostEmulator) -> None:
        self.gaps_t: tuple[int, ...] = ()
        """For each block that has begun, the time since the end of the one before."""
        self.heard_t = self.asked_t = self._ended_t = emulator.now_t
        """When a loader last saw an edge, and when it last waited for one.

        After a hurry the first is the hurry's end, though the loader may have left sooner.
        """
        self._blocks = blocks
        self._prober = Prober()
        self._edges_t = [emulator.now_t]
        """The times of the current block's edges, followed by the end of its pause."""
        self._passed = self._read_t = 0
        self._next_t = emulator.now_t
        self._first_reading = self._reading = NO_KEY
        self._plug_into(emulator)

    def copy(self) -> Self:
        """The deck as it is now, to go on from later with `resume`."""
        return copy.copy(self)

    def resume(self, emulator: HostEmulator) -> None:
        """Go on playing to an emulator that is in the state in which the deck left one."""
        self._plug_into(emulator)

    def run(self, stop_at: int | None) -> None:
        """Run the emulator for a slice of time, or to an address.

        Answering each IN from Python is slow. So it watches the start of the slice, and hurries
        through the rest if that shows only a loader in the midst of a block, or a wait for a key.
        """
        emulator, heard_t = self._emulator, self.heard_t
        end_t = emulator.now_t + SLICE_T
        self._forget_code()
        if emulator.run(emulator.now_t + _SAMPLE_T, stop_at):
            return
        now_t, nearly_over_t = emulator.now_t, self._ended_t - _SAMPLE_T
        is_plain = self._ports == {_ULA_PORT}
        is_polling = self._reads > _MANY_READS and not any(
            r.ear_use for r in self._readers.values()
        )
        if is_plain and self.heard_t != heard_t and now_t < nearly_over_t:
            self._hurry(min(now_t + _HURRY_T, nearly_over_t), None)
            self.heard_t = emulator.now_t
        elif is_plain and is_polling:
            self._hurry(end_t, stop_at)
        else:
            emulator.run(end_t, stop_at)

    def load_at_once(self) -> bool:
        """Load a block directly, in place of the ROM's loader at LD_START.

        Return False, having loaded nothing, unless it is an ordinary block.
        """
        emulator, number = self._emulator, len(self.gaps_t)
        if number == len(self._blocks) or emulator.now_t < self._ended_t:
            return False
        block, registers = self._blocks[number], registers_of(emulator.state)
        data, (flag, flags) = block.rom_data(), divmod(registers.af2, 256)
        if not data or flags & (_CARRY | _ZERO) != _CARRY:
            return False
        if data[0] != flag:
            registers = replace(registers, hl=0xFF00 | data[0])
        elif len(data) >= registers.de + 2 > 2:
            read = data[: registers.de + 2]
            emulator.write(registers.ix, read[1:-1])
            registers = replace(
                registers,
                ix=(registers.ix + registers.de) & 0xFFFF,
                de=0,
                hl=reduce(xor, read) << 8 | read[-1],
                bc=0xB000 | registers.bc & 0xFF ^ 3,
            )
        else:
            return False
        set_registers(emulator.state, replace(registers, pc=_CHECK_PARITY))
        self.gaps_t += (emulator.now_t - self._ended_t,)
        self.heard_t = self._ended_t = emulator.now_t
        self._edges_t, self._passed = [emulator.now_t + block.pause_t], 0
        self._next_t, self._first_reading, self._reading = self._edges_t[0], NO_KEY, NO_KEY
        return True

    def _plug_into(self, emulator: HostEmulator) -> None:
        self._emulator = emulator
        self._forget_code()
        emulator.connect(self._read_port)

    def _forget_code(self) -> None:
        """Look at each IN afresh, as other code may since have been loaded over it."""
        self._readers: dict[int, EarRead] = {}
        self._ports: set[int] = set()
        self._reads = 0

    def _hurry(self, until_t: int, stop_at: int | None) -> None:
        last = min(bisect_right(self._edges_t, until_t + _SAMPLE_T), len(self._edges_t) - 1)
        edges_t, level = self._edges_t[self._passed : last], int(bool(self._reading & EAR))
        self._emulator.run_by_ear(edges_t, level, until_t, stop_at)
        self._catch_up(self._emulator.now_t, EarUse.NOTHING)

    def _read_port(self, state: CpuState, port: int) -> int:
        """Answer an IN. This may run for each edge of a tape, so it is written for speed."""
        self._ports.add(port & 0xFF)
        self._reads += 1
        if port & 1:
            return self._emulator.read_odd_port(port)
        try:
            ear_use, turn_t, counter, step, fetches = self._readers[state[PC]]
        except KeyError:
            self._readers[state[PC]] = self._prober.reader_at(self._emulator)
            return self._read_port(state, port)
        now_t, next_t = state[T], self._next_t
        # Only a loop that has just gone round is known to be waiting at this level.
        went_round, self._read_t = now_t - self._read_t == turn_t, now_t
        if went_round and turn_t and now_t < next_t and not state[IFF]:
            # Skip the turns of the loop that would find no edge, short of the counter's end.
            count, turns = state[counter], -((now_t - next_t) // turn_t)
            if not 0 < count + turns * step < 256:
                turns = 255 - count if step > 0 else (count - 1) & 0xFF
            state[counter] = (count + turns * step) & 0xFF
            state[T] = now_t = now_t + turns * turn_t
            refresh = state[R]
            state[R] = refresh & 0x80 | (refresh + turns * fetches) & 0x7F
        if now_t >= next_t:
            passed = self._passed + 1
            if passed < len(self._edges_t) and now_t < (next_t := self._edges_t[passed]):
                self._passed, self._next_t = passed, next_t
                self._reading ^= EAR
                if ear_use:
                    self.heard_t = now_t
            else:
                self._catch_up(now_t, ear_use)
        elif ear_use is EarUse.EDGE:
            self.asked_t = now_t
        return self._reading

    def _catch_up(self, now_t: int, ear_use: EarUse) -> None:
        """Pass several edges at once, or go on to the next block."""
        due_t, number = self._edges_t[-1], len(self.gaps_t)
        passed = min(bisect_right(self._edges_t, now_t), len(self._edges_t) - 1)
        if ear_use and passed > self._passed and now_t < self._ended_t + SETTLING_T:
            self.heard_t = now_t
        self._passed, self._next_t = passed, self._edges_t[passed]
        self._reading = self._first_reading ^ EAR * (passed & 1)
        if now_t < due_t:
            return
        if number == len(self._blocks):
            self._next_t = _NEVER
        elif ear_use is EarUse.EDGE:
            self._begin(self._blocks[number], due_t if now_t - due_t < SETTLING_T else now_t)

    def _begin(self, block: Block, start_t: int) -> None:
        edges_t: list[int] = (start_t + block.widths_t().cumsum()).tolist()
        self.gaps_t += (start_t - self._ended_t,)
        self._ended_t = edges_t[-1]
        if block.pause_t > SETTLING_T and (block.level + len(edges_t)) & 1:
            edges_t.append(self._ended_t + SETTLING_T)
        self._edges_t = [*edges_t, self._ended_t + block.pause_t]
        self._passed, self._next_t = 0, edges_t[0]
        self._first_reading = self._reading = NO_KEY | EAR * block.level
