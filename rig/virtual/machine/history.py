"""Keeps the Z80's recent past at little cost, so that any part of it can be run again.

A saved state, with the value that each IN gave, decides all that the Z80 did from there.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeAlias

from rig.programs.emulating import CpuState
from rig.spectrum.hardware import IDLE_BUS
from rig.spectrum.models import Model
from rig.virtual.machine.simulator import SavedState, Simulator, takes_paging


@dataclass(slots=True)
class Z80Run:
    """A stretch in which only the Z80 changed anything, and one bank was shown."""

    start: SavedState
    start_t: int
    shown_from_t: int
    """Earlier than `start_t` if the instruction before it switched screens."""
    reads: bytearray = field(default_factory=bytearray)
    end: SavedState | None = None
    """The start of the next Z80Run, if one followed."""


class Still(NamedTuple):
    """A stretch that cannot be run again, and whose display is taken not to have changed."""

    start_t: int
    display: bytes


Stretch: TypeAlias = Z80Run | Still


class History:
    """Stretches of time, in order. Each lasts until the next begins."""

    def __init__(self, model: Model) -> None:
        self.stretches: deque[Stretch] = deque()
        self._has_paging = model.has_paging
        self._model = model
        self._reads: Iterator[int] = iter(())

    def add(self, stretch: Stretch) -> None:
        stretches = self.stretches
        if stretches and stretches[-1].start_t == stretch.start_t:
            replaced = stretches.pop()
            if isinstance(replaced, Z80Run) and isinstance(stretch, Z80Run):
                stretch.shown_from_t = min(stretch.shown_from_t, replaced.shown_from_t)
        elif (
            stretches and isinstance(last := stretches[-1], Z80Run) and isinstance(stretch, Z80Run)
        ):
            last.end = stretch.start
        stretches.append(stretch)

    def forget(self, before_t: int) -> None:
        while len(self.stretches) > 1 and self.stretches[1].start_t <= before_t:
            self.stretches.popleft()

    def between(self, from_t: int, until_t: int) -> list[tuple[Stretch, int]]:
        """The stretches that cover a time which is past, each with its end within that time."""
        found = []
        for stretch in reversed(self.stretches):
            if stretch.start_t < until_t:
                found.append((stretch, until_t))
                until_t = stretch.start_t
                if until_t <= from_t:
                    break
        return found[::-1]

    def replay(self, run: Z80Run) -> Simulator:
        """A spare Z80 at the start of a run. It is good until the next call."""
        self._spare.load(run.start)
        self._reads = iter(run.reads)
        return self._spare

    def rest_of(self, run: Z80Run) -> Z80Run:
        """What the spare Z80 has yet to do of the run that it is replaying. That replay ends."""
        state = self._spare.save()
        return Z80Run(state, state.now_t, state.now_t, bytearray(self._reads), run.end)

    @cached_property
    def _spare(self) -> Simulator:
        return Simulator(self._model, self._read_port, self._write_port)

    def _read_port(self, _state: CpuState, _port: int) -> int:
        return next(self._reads, IDLE_BUS)

    def _write_port(self, _state: CpuState, port: int, value: int, _offset: int) -> None:
        if self._has_paging and takes_paging(port, self._spare.paging):
            self._spare.paging = value
