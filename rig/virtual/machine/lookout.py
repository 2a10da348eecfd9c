"""Notices a crash or snow from the state that it leaves, and finds the instruction in the history.

Each lasts for longer than a frame, so a look twice a frame finds it, and costs the Z80 no speed.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from rig.programs.emulating import CpuState, registers_of
from rig.spectrum.mishaps import Crash, Snow
from rig.spectrum.models import Model
from rig.spectrum.snapshot import ROM_48, Snapshot, is_contended
from rig.virtual.machine.contended_core import ContendedCore
from rig.virtual.machine.history import Z80Run
from rig.virtual.machine.simulator import HALT, IFF, PC, REGISTER_I, SavedState, T

_START_UP_48 = frozenset({*range(0x0008), *range(0x11B7, 0x1219)})
"""The 48 ROM's code from address 0 or NEW until it has cleared the RAM."""
_START_UP_128 = frozenset({*range(0x000C), *range(0x00C7, 0x00FF)})

_Sign: TypeAlias = Callable[[CpuState, int], bool]
"""Whether the registers and the paging show something."""


class Findings(NamedTuple):
    crash: Crash | None = None
    snow: Snow | None = None


class Lookout:
    """Keeps the first crash and the first snow of a program. `snapshot` gives the machine now."""

    def __init__(
        self, model: Model, core: ContendedCore, snows: bool, snapshot: Callable[[], Snapshot]
    ) -> None:
        self.findings: Findings | None = None
        """None until there is a program to watch."""
        self._model = model
        self._core = core
        self._snows = snows
        self._snapshot = snapshot

    def look_for_crash(self) -> None:
        found, z80 = self.findings, self._core.z80
        if found is None or found.crash or not self._has_crashed(z80.registers, z80.paging):
            return
        if before := self._before(self._has_crashed):
            registers = registers_of(before.registers)
            snapshot = replace(self._snapshot(), registers=registers, banks=before.banks)
            if snapshot.paging is not None:
                snapshot = replace(snapshot, paging=before.paging)
            frame = before.now_t // self._model.frame_t
            crash = Crash(not z80.registers[HALT], registers.pc, frame, snapshot)
            self.findings = found._replace(crash=crash)

    def look_for_snow(self) -> None:
        """Call it only as the beam enters or leaves the paper."""
        found, z80 = self.findings, self._core.z80
        if found is None or found.snow or not self._snows:
            return
        if _is_snowing(z80.registers, z80.paging):
            before = self._before(_is_snowing)
            address = before.registers[PC] if before else None
            snow = Snow(z80.registers[REGISTER_I], address, z80.registers[T] // self._model.frame_t)
            self.findings = found._replace(snow=snow)

    def _has_crashed(self, state: CpuState, paging: int) -> bool:
        if state[HALT]:
            return not state[IFF]
        is_128_rom = self._model.has_paging and not paging & ROM_48
        return state[PC] in (_START_UP_128 if is_128_rom else _START_UP_48)

    def _before(self, shows: _Sign) -> SavedState | None:
        """The state before the instruction that brought on a sign. None if the program began so."""
        self._core.cut()
        history = self._core.history
        for run in reversed(history.stretches):
            if not isinstance(run, Z80Run):
                break
            if run.end is not None and not shows(run.start.registers, run.start.paging):
                z80 = history.replay(run)
                while z80.registers[T] < run.end.now_t and not shows(z80.registers, z80.paging):
                    began_t = z80.registers[T]
                    z80.run(began_t + 1)
                z80 = history.replay(run)
                if began_t > run.start_t:
                    z80.run(began_t)
                return z80.save()
        return None


def _is_snowing(state: CpuState, paging: int) -> bool:
    return is_contended(state[REGISTER_I] << 8, paging)
