"""An emulator bench's time, which passes only while the host waits."""

from collections.abc import Sequence
from typing import NamedTuple

from rig.bench.emulator.engine import Engine
from rig.bench.key_schedule import KeySchedule, KeySkew
from rig.spectrum.models import START_T, Model
from rig.spectrum.presses import NO_PRESSES, Keys, Presses
from rig.spectrum.snapshot import Snapshot
from rig.spectrum.tape import Block

_ROUNDING_T = 0.501
"""A little over a half, so that a tie goes the same way whatever the clock's rounding errors."""
_ROUNDING_ERROR_S = 1e-9
"""A wait as short as this is what is left of one that has ended. Only the clock moves for it."""


class Poked(NamedTuple):
    time_t: int
    address: int
    data: bytes
    bank: int | None


class TapePlayed(NamedTuple):
    time_t: int
    blocks: Sequence[Block]


class Timeline:
    """The bench's Clock and its Frames. It runs the engine, and moves each key on time.

    It counts T-states from frame 0 of the latest load, so nothing before that load matters.
    """

    def __init__(self, engine: Engine, model: Model) -> None:
        self.engine = engine
        self.model = model
        self.keys = KeySchedule(model, NO_PRESSES)
        self.key_skew: KeySkew | None = None
        """How far off their times the keys of later loads are, to imitate a wired bench."""
        self.snapshot: Snapshot | None = None
        self.inputs: list[Poked | TapePlayed] = []
        """With the snapshot and the keys, all that it takes to run the program again."""
        self.now_t = 0
        self.has_program = False
        self._frame_0_s = 0.0

    def start(self, snapshot: Snapshot, presses: Presses) -> None:
        self.has_program = False
        self.engine.start(snapshot)
        self.keys = KeySchedule(self.model, presses, self.key_skew)
        self.snapshot, self.inputs = snapshot, []
        self.jump_to(START_T)
        self.has_program = True

    def jump_to(self, time_t: int) -> None:
        """Take the engine to be at another moment of its run. The clock does not move."""
        self._frame_0_s, self.now_t = self.now_s() - time_t / self.model.clock_hz, time_t
        self.engine.set_keys(self.keys.down_at(time_t))
        self.inputs[:] = [each for each in self.inputs if each.time_t <= time_t]

    def run_until(self, end_t: int) -> None:
        """Let time pass, unless the engine stops at an address first."""
        if not self.has_program:
            self.now_t = max(end_t, self.now_t)
            return
        for time_t, keys in [*self.keys.changes(self.now_t, end_t), (end_t, None)]:
            if time_t > self.now_t:
                self.now_t = self.engine.run_until(time_t)
            if self.now_t < time_t:
                return
            if keys is not None:
                self.engine.set_keys(keys)

    def release_keys(self) -> None:
        self.keys.release(self.now_t)
        if self.has_program:
            self.engine.set_keys(self.keys.down_at(self.now_t))

    def seconds_at(self, time_t: int) -> float:
        return self._frame_0_s + time_t / self.model.clock_hz

    def t_at(self, time_s: float) -> int:
        return int((time_s - self._frame_0_s) * self.model.clock_hz + _ROUNDING_T)

    # As a Clock.

    def now_s(self) -> float:
        return self.seconds_at(self.now_t)

    def sleep(self, seconds: float) -> None:
        if seconds > _ROUNDING_ERROR_S:
            self.run_until(max(self.t_at(self.now_s() + seconds), self.now_t + 1))
        elif seconds > 0:
            self._frame_0_s += _ROUNDING_ERROR_S

    # As Frames.

    @property
    def current(self) -> int:
        return self.now_t // self.model.frame_t

    def start_s(self, frame: int) -> float:
        return self.seconds_at(frame * self.model.frame_t)

    def wait_for(self, frame: int) -> None:
        self.run_until(frame * self.model.frame_t)

    def hold(self, keys: Keys) -> int:
        return self.keys.hold(keys, self.now_t)

    def check(self) -> None:
        """No frame can be missed, as the machine waits for the host."""
