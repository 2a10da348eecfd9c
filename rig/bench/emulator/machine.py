"""The rig's own Spectrum as an Engine, and its Memory."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rig.bench.emulator.engine import Picture
from rig.bench.emulator.settings import MachineSettings
from rig.bench.emulator.timeline import Poked, Timeline
from rig.spectrum.keys import Joy, Key
from rig.spectrum.mishaps import Crash
from rig.spectrum.models import Model
from rig.spectrum.presses import Keys
from rig.spectrum.snapshot import BANKS_48K, Snapshot
from rig.spectrum.tape import Block, levels_of
from rig.virtual.audio import exact_samples
from rig.virtual.connectors import Change, Signal
from rig.virtual.machine.machine import Machine
from rig.wires.boundary import Samples


class _Arrived(Exception):
    """Stops the machine at the address that it is being run to."""


class MachineEngine:
    """The Engine of the machine that the virtual benches have, with no wires to it."""

    def __init__(self, model: Model, settings: MachineSettings, kempston: bool) -> None:
        self._model = model
        self.machine = Machine(model, kempston=kempston, hardware=settings)
        self._is_48k_program = False
        self._ear_s, self._ear_levels = np.empty(0), np.empty(0, np.int64)

    def start(self, snapshot: Snapshot) -> None:
        self.machine.start(snapshot)
        self._is_48k_program = snapshot.paging is None
        self._ear_s = self._ear_s[:0]

    def run_until(self, end_t: int) -> int:
        end_s = end_t / self._model.clock_hz
        played = slice(*np.searchsorted(self._ear_s, (self.machine.now_s, end_s), "right"))
        edges = zip(self._ear_s[played].tolist(), self._ear_levels[played].tolist(), strict=True)
        self.machine.run_until(end_s, [Change(at_s, Signal.EAR, level) for at_s, level in edges])
        return end_t

    def run_to(self, address: int, end_t: int) -> int:
        """As `run_until`, but stop before that instruction. Returns the time that was reached."""

        def arrive() -> None:
            raise _Arrived

        self.machine.watch(address, arrive)
        try:
            return self.run_until(end_t)
        except _Arrived:
            return self.machine.core.now_t
        finally:
            self.machine.watch(None)

    def set_keys(self, keys: Keys) -> None:
        matrix = sum(1 << key.value for key in keys if isinstance(key, Key))
        switches = sum(1 << key.bit for key in keys if isinstance(key, Joy))
        now_s = self.machine.now_s
        changes = Change(now_s, Signal.MATRIX, matrix), Change(now_s, Signal.JOYSTICK, switches)
        self.machine.run_until(now_s, changes)

    def check_tape(self) -> None:
        """It can play any."""

    def play_tape(self, blocks: Sequence[Block], start_t: int) -> int:
        times_s, self._ear_levels = levels_of(blocks)
        self._ear_s = times_s + start_t / self._model.clock_hz
        return start_t + round(sum(block.seconds for block in blocks) * self._model.clock_hz)

    def picture(self) -> Picture:
        raster = self.machine.raster_at(self.machine.now_s)
        assert raster is not None
        return raster

    def still_picture(self) -> Picture:
        """The screen that is in memory now."""
        return self.machine.raster_now()

    def snapshot(self) -> Snapshot:
        """The machine's state. That of a 48K program can be loaded into a 48K too."""
        snapshot = self.machine.snapshot()
        if not self._is_48k_program:
            return snapshot
        return replace(snapshot, banks={n: snapshot.banks[n] for n in BANKS_48K}, paging=None)

    def sound(self, start_s: float, end_s: float) -> Samples:
        return exact_samples(self.machine, start_s, end_s)

    def close(self) -> None:
        """There is nothing to let go of."""


class MachineMemory:
    """The Memory of a bench whose engine is the rig's own machine."""

    def __init__(self, engine: MachineEngine, timeline: Timeline) -> None:
        self._engine = engine
        self._timeline = timeline

    def peek(self, address: int, count: int) -> bytes:
        return self._engine.machine.peek(address, count)

    def poke(self, address: int, data: bytes) -> None:
        self._engine.machine.poke(address, data)
        self._timeline.inputs.append(Poked(self._timeline.now_t, address, data))

    def run_to(self, address: int, timeout_s: float) -> bool:
        engine, timeline = self._engine, self._timeline
        deadline_t = timeline.t_at(timeline.now_s() + timeout_s)
        timeline.run_until(deadline_t, lambda end_t: engine.run_to(address, end_t))
        has_arrived = engine.machine.core.registers.pc == address
        if has_arrived:
            timeline.stop_picture = engine.still_picture
        return has_arrived

    def snapshot(self) -> Snapshot:
        return self._engine.snapshot()

    @property
    def crash(self) -> Crash | None:
        return self._engine.machine.crash

    def checkpoint(self) -> object:
        raise NotImplementedError

    def go_back(self, checkpoint: object) -> None:
        raise NotImplementedError
