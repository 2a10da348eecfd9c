"""Chooses among a load's plans, so that the bytes which it leaves behind do the program no harm.

The host's emulator rehearses the start of the program twice, with those bytes and without, and
presses some keys. If the two runs differ in anything but the bytes themselves, it read them.
"""

from collections.abc import Iterable, Iterator
from enum import Enum, StrEnum, auto
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rig.loading.placement import is_on_basics_stack
from rig.loading.plan import Plan
from rig.programs.emulating import CpuState, HostEmulator
from rig.spectrum.display import PIXEL_BYTES
from rig.spectrum.keys import Key
from rig.spectrum.models import Model
from rig.spectrum.snapshot import RAM_START, Segment, Snapshot

_STAGE_FRAMES = 10
_HELD_FRAMES = 5
_USUAL_KEYS = (Key.SPACE, Key.ENTER, Key.N1, Key.N0)
_STAGES = ((), (), (), *((key,) for key in _USUAL_KEYS), tuple(Key), (), ())
"""The keys that go down in each stage of a rehearsal. BASIC takes them all at once for BREAK."""
_PUSHED_BYTES = 2


class Risk(StrEnum):
    """Whether the bytes that a load lost could make the program fail."""

    NONE = "none"
    POSSIBLE = "possible"
    """The program did not read them in a rehearsal, but may do so later, or show them."""
    READ = "read"
    """It read them, and would have done so in every other place."""

    def or_worse(self, other: "Risk") -> "Risk":
        return max(self, other, key=list(Risk).index)


class Placing(Enum):
    """How a load chooses the place for the bytes that it loses."""

    FIRST = auto()
    """The planner's first choice, with no rehearsal, for the rig's own programs."""
    BEST = auto()
    ELSEWHERE = auto()
    """Far from the best place, to see whether a failure comes again."""


def choose_plan(
    plans: Iterable[Plan], snapshot: Snapshot, model: Model, placing: Placing
) -> tuple[Plan, Risk]:
    """Choose one of the plans, which are given with the likeliest to be harmless first."""
    if placing is Placing.FIRST:
        return next(iter(plans)), Risk.POSSIBLE
    if placing is Placing.BEST:
        return _first_unread(plans, snapshot, model)
    listed = list(plans)
    best, _ = _first_unread(listed, snapshot, model)
    others = [plan for plan in listed if set(plan.lost).isdisjoint(best.lost)]
    # Whatever spoils one place, such as a checksum, is least likely to spoil another kind of place.
    others.sort(key=lambda plan: _is_in_pixels(plan.left) == _is_in_pixels(best.left))
    return _first_unread(others, snapshot, model)


def _first_unread(plans: Iterable[Plan], snapshot: Snapshot, model: Model) -> tuple[Plan, Risk]:
    read = []
    for plan in plans:
        if (risk := risk_of(plan.left, snapshot, model)) is not Risk.READ:
            return plan, risk
        read.append(plan)
    return read[0], Risk.READ


def risk_of(left: Segment, snapshot: Snapshot, model: Model) -> Risk:
    """Find what may come of starting a snapshot with these bytes in it."""
    registers = snapshot.registers
    is_unchanged = snapshot.ram[left.address - RAM_START :].startswith(left.data)
    is_interrupts_own = left.addresses == range(registers.sp - _PUSHED_BYTES, registers.sp)
    if is_unchanged or (is_interrupts_own and registers.interrupts_on):
        return Risk.NONE
    return _rehearsed_risk(left, _Program(snapshot, model))


class _Program(NamedTuple):
    """A snapshot on a model, as a cache's key. A Snapshot alone cannot be hashed."""

    snapshot: Snapshot
    model: Model

    def __hash__(self) -> int:
        return hash((self.snapshot.registers, *map(bytes, self.snapshot.banks.values())))


class _Moment(NamedTuple):
    cpu: tuple[int, ...]
    ram: NDArray[np.uint8]


@lru_cache(maxsize=64)  # A suite loads the same few programs again and again.
def _rehearsed_risk(left: Segment, program: _Program) -> Risk:
    exact, changed = (HostEmulator(program.model, program.snapshot) for _ in range(2))
    changed.write(left.address, left.data)
    at_first = _moment(exact).ram ^ _moment(changed).ram
    for number, (one, other) in enumerate(zip(_rehearse(exact), _rehearse(changed), strict=False)):
        differences = one.ram ^ other.ram
        if one.cpu != other.cpu or ((differences != 0) & (differences != at_first)).any():
            return Risk.READ
        if not differences.any():
            # Later than the first moment, another key might have led the program to read them.
            if number == 0:
                return Risk.NONE
            break
    return Risk.NONE if is_on_basics_stack(left.addresses, program.snapshot) else Risk.POSSIBLE


def _rehearse(emulator: HostEmulator) -> Iterator[_Moment]:
    """Run a program, and give its state when it first reads a port, and after each stage."""
    at_first_input: list[_Moment] = []

    def read_port(state: CpuState, port: int) -> int:
        if not at_first_input:
            at_first_input.append(_moment(emulator))
        return emulator.read_port(state, port)

    emulator.connect(read_port)
    frame_t = emulator.model.frame_t
    for stage, keys in enumerate(_STAGES):
        for down, frames in ((keys, _HELD_FRAMES), ((), _STAGE_FRAMES)):
            emulator.hold(down)
            emulator.run((stage * _STAGE_FRAMES + frames) * frame_t)
        if stage == 0:
            yield from at_first_input
        yield _moment(emulator)


def _moment(emulator: HostEmulator) -> _Moment:
    ram = np.frombuffer(b"".join(emulator.banks.values()), np.uint8)
    return _Moment(tuple(emulator.state), ram)


def _is_in_pixels(left: Segment) -> bool:
    return left.address < RAM_START + PIXEL_BYTES
