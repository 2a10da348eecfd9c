"""Finds out by experiment whether an IN instruction is a loader's, and how its loop counts."""

from array import array
from enum import IntEnum
from types import SimpleNamespace
from typing import NamedTuple

from skoolkit import simutils as index

from rig.programs.emulating import NO_KEY, CpuState, Emulator, new_simulator

EAR = 0x40
_KEYS_DOWN = NO_KEY & ~0x1E
"""All of a half-row but the key that many loaders take for BREAK."""
_LONGEST_LOOP = 20
"""In instructions."""
_COUNTERS = (index.B, index.C, index.D, index.E, index.H, index.L, *range(index.IXh, index.SP + 1))


class Heeds(IntEnum):
    """What an IN makes of EAR."""

    NOTHING = 0
    LEVEL = 1
    EDGE = 2
    """It goes round a loop until the level changes."""


class EarRead(NamedTuple):
    """An IN from the ULA. If its loop does nothing but count, the rest describes one turn."""

    heeds: Heeds
    turn_t: int = 0
    counter: int = 0
    """Its place in the CpuState."""
    step: int = 0
    fetches: int = 0


class Prober:
    """Runs the next few instructions on a spare Z80, once for each answer from the port."""

    def __init__(self) -> None:
        self._answer = NO_KEY
        self._spare = new_simulator(bytearray(0x10000))
        self._spare.set_tracer(SimpleNamespace(read_port=lambda *_: self._answer, border=0))

    def reader_at(self, emulator: Emulator) -> EarRead:
        """Describe the IN that the emulator is about to carry out."""
        memory, before = emulator.memory(), list(emulator.state)
        low, high, keys = (
            self._follow(memory, before, answer) for answer in (NO_KEY, NO_KEY | EAR, _KEYS_DOWN)
        )
        # A wait for a key may compare the whole byte, EAR and all.
        if low[0] == high[0] or low[0] != keys[0]:
            return EarRead(Heeds.NOTHING)
        loops = [after for path, after in (low, high) if path[-1] == before[index.PC]]
        if not loops:
            return EarRead(Heeds.LEVEL)
        after = min(loops, key=lambda state: state[index.T])
        changes = [(at, after[at] - before[at]) for at in _COUNTERS if after[at] != before[at]]
        match changes:
            case [(counter, 1 | -1 as step)] if counter != index.SP:
                fetches = (after[index.R] - before[index.R]) & 0x7F
                return EarRead(Heeds.EDGE, after[index.T] - before[index.T], counter, step, fetches)
        return EarRead(Heeds.EDGE)

    def _follow(self, memory: bytes, before: CpuState, answer: int) -> tuple[list[int], CpuState]:
        """The addresses that it passes until it is back at the IN, and its state by then."""
        spare, state, path = self._spare, self._spare.registers, []
        self._answer, spare.memory[:], state[:] = answer, memory, array("Q", before)
        for _ in range(_LONGEST_LOOP):
            spare.run()
            path.append(state[index.PC])
            if path[-1] == before[index.PC]:
                break
        return path, list(state)
