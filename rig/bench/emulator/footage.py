"""An emulator bench's footage, which is made afterwards by running the program again."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import TypeAlias

import numpy as np

from rig.bench.bench import Memory
from rig.bench.emulator.engine import ExactFrame
from rig.bench.emulator.timeline import Poked, Timeline
from rig.errors import BenchFault
from rig.spectrum.display import Shades
from rig.spectrum.presses import NO_PRESSES, Presses

OpenMachine: TypeAlias = Callable[[], tuple[Timeline, Memory | None]]


class ReplayedFootage:
    """Footage that keeps only the load and its inputs. `open_machine` gives a second machine."""

    is_exact = True

    def __init__(self, timeline: Timeline, open_machine: OpenMachine) -> None:
        self._timeline = timeline
        self._open_machine = open_machine
        self._snapshot, self._keys, self._inputs = timeline.snapshot, timeline.keys, timeline.inputs
        self._end_t: int | None = None
        self._last: ExactFrame | None = None

    @property
    def frame(self) -> int:
        now_t = self._timeline.now_t if self._end_t is None else self._end_t
        return max(now_t // self._timeline.model.frame_t - 1, 0)

    @property
    def presses(self) -> Presses:
        return self._keys.presses_until(self._end_t or 0)

    def stop(self) -> None:
        self._end_t = self._timeline.now_t
        if self._timeline.has_program and self._timeline.current:
            self._last = self._timeline.engine.picture()

    def pictures(self, first_frame: int) -> Iterator[tuple[int, Shades]]:
        if self._snapshot is None:
            return
        (timeline, memory), inputs, shown = self._open_machine(), deque(self._inputs), None
        with closing(timeline.engine):
            timeline.start(self._snapshot, NO_PRESSES)
            timeline.keys = self._keys
            timeline.jump_to(timeline.now_t)
            for frame in range(first_frame, self.frame + 1):
                end_t = (frame + 1) * timeline.model.frame_t
                while inputs and inputs[0].time_t < end_t:
                    timeline.run_until((given := inputs.popleft()).time_t)
                    if not isinstance(given, Poked):
                        timeline.engine.play_tape(given.blocks, given.time_t)
                    elif memory:
                        memory.poke(given.address, given.data, given.bank)
                timeline.run_until(end_t)
                if (picture := timeline.engine.picture()) != shown:
                    yield frame, (shown := picture).shades()
        if self._last and shown and not np.array_equal(shown.shades(), self._last.shades()):
            raise BenchFault("The emulator ran the same load and keys to another picture.")
