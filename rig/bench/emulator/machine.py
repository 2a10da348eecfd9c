"""The rig's own Spectrum as an Engine, and its Memory."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rig.bench.bench import Sighting
from rig.bench.emulator.engine import ExactFrame
from rig.bench.emulator.settings import MachineSettings
from rig.bench.emulator.timeline import Poked, Timeline
from rig.bench.emulator.video import sighting_of
from rig.spectrum.mishaps import Crash, Snow
from rig.spectrum.models import Model
from rig.spectrum.presses import Keys
from rig.spectrum.snapshot import BANKS_48K, PAGED_START, RAM_START, Snapshot, banks_in_view
from rig.spectrum.tape import Block, levels_of
from rig.virtual.audio import exact_samples
from rig.virtual.connectors import Change, Signal
from rig.virtual.machine.machine import Checkpoint, Machine
from rig.wires.boundary import Samples

_CRASH_SEEN_T = 350_000
"""A run to an address looks for a crash about every five frames."""


class _Arrived(Exception):
    """Stops the machine at the address that it is being run to."""


class MachineEngine:
    """The Engine of the machine that the virtual benches have, with no wires to it."""

    def __init__(self, model: Model, settings: MachineSettings, kempston: bool) -> None:
        self._model = model
        self.machine = Machine(model, kempston=kempston, hardware=settings)
        self.is_stopped = False
        self._stopped_t: int | None = None
        self._is_48k_program = False
        self._ear_s, self._ear_levels = np.empty(0), np.empty(0, np.int64)

    def start(self, snapshot: Snapshot) -> None:
        self.machine.start(snapshot)
        self._is_48k_program, self._stopped_t = snapshot.paging is None, None
        self._ear_s = self._ear_s[:0]

    def run_until(self, end_t: int) -> int:
        end_s = end_t / self._model.clock_hz
        played = slice(*np.searchsorted(self._ear_s, (self.machine.now_s, end_s), "right"))
        edges = zip(self._ear_s[played].tolist(), self._ear_levels[played].tolist(), strict=True)
        changes = [Change(at_s, Signal.EAR, level) for at_s, level in edges]
        if not self.is_stopped:
            with suppress(_Arrived):
                self.machine.run_until(end_s, changes)
        return self.machine.core.now_t if self.is_stopped else end_t

    @contextmanager
    def stopping_at(self, address: int, bank: int | None) -> Iterator[None]:
        """Within the block, stop for good before that instruction, with that bank paged in."""
        core = self.machine.core

        def has_arrived() -> bool:
            is_in_view = address < PAGED_START or bank in (None, banks_in_view(core.paging)[-1])
            self.is_stopped = is_in_view and not self.machine.is_halted
            self._stopped_t = core.now_t if self.is_stopped else self._stopped_t
            return self.is_stopped

        def visit() -> None:
            if has_arrived():
                raise _Arrived

        # It may be there already, but not for the second time without moving.
        if core.registers.pc == address and core.now_t != self._stopped_t:
            has_arrived()
        self.machine.watch(address, visit)
        try:
            yield
        finally:
            self.machine.watch(None)
            self.is_stopped = False

    def set_keys(self, keys: Keys) -> None:
        self.machine.set_keys(keys)

    def check_tape(self) -> None:
        """Raise nothing, since this machine can play any tape."""

    def play_tape(self, blocks: Sequence[Block], start_t: int) -> int:
        times_s, self._ear_levels = levels_of(blocks)
        self._ear_s = times_s + start_t / self._model.clock_hz
        return start_t + round(sum(block.seconds for block in blocks) * self._model.clock_hz)

    def picture(self) -> ExactFrame:
        raster = self.machine.raster_at(self.machine.now_s)
        assert raster is not None
        return raster

    def for_any_bench(self, snapshot: Snapshot) -> Snapshot:
        """A state of this machine, as a 48K's if the program was loaded as one."""
        if not self._is_48k_program:
            return snapshot
        return replace(snapshot, banks={n: snapshot.banks[n] for n in BANKS_48K}, paging=None)

    def sound(self, start_s: float, end_s: float) -> Samples:
        return exact_samples(self.machine, start_s, end_s)

    def close(self) -> None:
        """There is nothing to let go of."""


class _Checkpoint(NamedTuple):
    time_t: int
    machine: Checkpoint


class MachineMemory:
    """The Memory of a bench whose engine is the rig's own machine."""

    def __init__(self, engine: MachineEngine, timeline: Timeline) -> None:
        self._engine = engine
        self._machine = engine.machine
        self._timeline = timeline

    def peek(self, address: int, count: int, bank: int | None = None) -> bytes:
        return self._machine.peek(address, count, bank)

    def poke(self, address: int, data: bytes, bank: int | None = None) -> None:
        self._machine.poke(address, data, bank)
        self._timeline.inputs.append(Poked(self._timeline.now_t, address, data, bank))

    def run_to(self, address: int, timeout_s: float, bank: int | None = None) -> bool:
        engine, timeline, earlier_crash = self._engine, self._timeline, self.crash
        deadline_t = timeline.t_at(timeline.now_s() + timeout_s)
        with engine.stopping_at(address, bank):
            while not engine.is_stopped and timeline.now_t < deadline_t:
                timeline.run_until(min(timeline.now_t + _CRASH_SEEN_T, deadline_t))
                # The ROM's own start-up can still be reached after a reset.
                is_hopeless = (crash := self.crash) and not (crash.is_reset and address < RAM_START)
                if is_hopeless and crash is not earlier_crash:
                    break
            return engine.is_stopped

    def look(self) -> Sighting:
        now_s = self._timeline.now_s()
        return sighting_of(self._machine.raster_now(), now_s, now_s)

    def snapshot(self) -> Snapshot:
        return self._engine.for_any_bench(self._machine.snapshot())

    @property
    def crash(self) -> Crash | None:
        return self._machine.crash

    @property
    def snow(self) -> Snow | None:
        return self._engine.machine.snow

    def checkpoint(self) -> object:
        return _Checkpoint(self._timeline.now_t, self._machine.checkpoint())

    def go_back(self, checkpoint: object) -> None:
        assert isinstance(checkpoint, _Checkpoint)
        self._machine.go_back(checkpoint.machine)
        self._timeline.keys.go_back(checkpoint.time_t)
        self._timeline.jump_to(checkpoint.time_t)
