"""Finds whether a loop ever ends, by running it until it does or the machine's state comes round.

The run is on the host's emulator, which is many times as fast as a Tracer.
"""

from collections.abc import Callable, Sequence, Set
from dataclasses import replace
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray
from skoolkit.simutils import IFF, PC, T
from skoolkit.simutils import R as REGISTER_R

from rig.exploring.tracer import Tracer
from rig.programs.code import Instruction, Place, is_own
from rig.programs.emulating import HostEmulator
from rig.spectrum.hardware import IDLE_BUS
from rig.spectrum.snapshot import BANK_BYTES, RAM_START, place_of

_MOST_TURNS, _CYCLE_S = 300_000, 30
_STRIDE_FRAMES, _MOST_STRIDES = 256, 272
"""In all 23 minutes, which is long enough for any 16-bit count of frames to come round."""
_LOOKS = 4, 16, 64, _MOST_STRIDES
"""The strides after which it asks whether the loop has ended."""
_FEWEST_COMPARED_FRAMES, _MOST_COMPARED_FRAMES = 2, 50
_STALE_STEPS = 1000
"""A loop has been all the way round once so many instructions bring no new state."""
_STACK_BYTES = 96
_HALT = 0x76
_FRAMES = 0x5C78
"""Where the ROM counts frames, in three bytes."""


class Fate(Enum):
    ENDS = auto()
    ENDLESS = auto()
    UNKNOWN = auto()


def has_no_way_out(instructions: Sequence[Instruction]) -> bool:
    places: Set[Place] = {each.place for each in instructions}
    return all(
        is_own(each.place) and not each.has_unknown_target and places >= set(each.successors())
        for each in instructions
    )


def cannot_end_itself(tracer: Tracer, loop: Sequence[Instruction]) -> bool:
    """Whether the loop that a program is in would go on for ever, were it not for interrupts."""
    return has_no_way_out(loop) or _repeats_itself(tracer)


def fate_of(
    tracer: Tracer, loop: Sequence[Instruction], has_left: Callable[[Tracer], bool]
) -> Fate:
    """What becomes of the loop that a program is in, if no key is pressed.

    It is endless only if it cannot end by itself, and no interrupt is counting towards its end.
    `has_left` is given the program as it is later on, and may run it.
    """
    is_stuck = cannot_end_itself(tracer, loop)
    if is_stuck and not tracer.save().has_own_handler and not _reads_frames(tracer):
        return Fate.ENDLESS
    is_closed = has_no_way_out(loop)
    fate = run_on(tracer, has_left, is_closed or any(each.text.startswith("IN ") for each in loop))
    if fate is Fate.ENDS:
        return fate
    return Fate.ENDLESS if is_closed or (is_stuck and fate is Fate.ENDLESS) else Fate.UNKNOWN


def run_on(tracer: Tracer, has_ended: Callable[[Tracer], bool], hurry: bool = False) -> Fate:
    """Run a copy of a program, until `has_ended` says so or all that changes has come round.

    With `hurry`, its loop takes only one turn in each frame.
    """
    emulator = _copy_of(tracer)
    rest = emulator.pc if hurry or emulator.peek(emulator.pc) == _HALT else None
    _run_frames(emulator, 1, rest)  # Each look is then at the same point of a frame.
    progress = _Progress(emulator, counts_frames=_reads_frames(tracer))
    for stride in range(1, _MOST_STRIDES + 1):
        _run_frames(emulator, _STRIDE_FRAMES, rest)
        progress.add(stride)
        # What has not changed for half of the longest run was no count.
        has_come_round = not progress.is_made_since(stride // 2 if stride == _MOST_STRIDES else 0)
        if has_come_round or stride in _LOOKS:
            if has_ended(Tracer(replace(tracer.setup, snapshot=emulator.snapshot()))):
                return Fate.ENDS
            if has_come_round:
                return Fate.ENDLESS
    return Fate.UNKNOWN


class _Progress:
    """Follows the bytes that change but never come back to a value, as a count's highest does.

    The ROM's count of frames is left out, unless `counts_frames`.
    """

    def __init__(self, emulator: HostEmulator, counts_frames: bool) -> None:
        self._emulator = emulator
        self._last = self._bytes()
        self._left = np.zeros((len(self._last), 32), np.uint8)
        """For each byte, a bit for each value that it has left."""
        self._changed_in = np.zeros(len(self._last), np.int16)
        self._is_excused = np.zeros(len(self._last), np.bool_)
        self._excuse(range(_FRAMES, _FRAMES + (0 if counts_frames else 3)))

    def add(self, stride: int) -> None:
        now = self._bytes()
        changed = np.flatnonzero(now != self._last)
        old, new = self._last[changed], now[changed]
        self._left[changed, old >> 3] |= np.uint8(1) << (old & 7)
        self._is_excused[changed] |= self._left[changed, new >> 3] >> (new & 7) & 1 > 0
        self._excuse(range(self._emulator.sp - _STACK_BYTES, self._emulator.sp + 2))
        self._changed_in[changed], self._last = stride, now

    def is_made_since(self, stride: int) -> bool:
        return bool(((self._changed_in > stride) & ~self._is_excused).any())

    def _bytes(self) -> NDArray[np.uint8]:
        """The banks, and then the registers."""
        registers = bytes(each & 0xFF for each in _registers(self._emulator))
        return np.frombuffer(b"".join([*self._emulator.banks.values(), registers]), np.uint8)

    def _excuse(self, addresses: range) -> None:
        banks = list(self._emulator.banks)
        for address in addresses:
            if address & 0xFFFF >= RAM_START:
                bank, offset = place_of(address & 0xFFFF, self._emulator.paging)
                self._is_excused[banks.index(bank) * BANK_BYTES + offset] = True


def _copy_of(tracer: Tracer) -> HostEmulator:
    emulator = HostEmulator(tracer.setup.model, tracer.machine.snapshot())
    ports = tracer.machine.ports
    emulator.connect(lambda _, port: IDLE_BUS if (read := ports.read(port, 0)) is None else read)
    return emulator


def _registers(emulator: HostEmulator) -> list[int]:
    """All but R, which only counts instructions."""
    return [*emulator.state[:REGISTER_R], *emulator.state[REGISTER_R + 1 : PC]]


def _run_frames(emulator: HostEmulator, frames: int, rest: int | None) -> None:
    """Run so many frames. The rest of each is skipped, once the Z80 comes to the address `rest`."""
    frame_t = emulator.model.frame_t
    first = emulator.now_t // frame_t + 1
    if rest is None:
        emulator.run((first + frames - 1) * frame_t)
        return
    for end_t in range(first * frame_t, (first + frames) * frame_t, frame_t):
        if emulator.run(end_t, rest):
            emulator.state[T] = end_t


def _reads_frames(tracer: Tracer) -> bool:
    """Whether the program looks at the upper bytes of the ROM's count of frames."""
    one, other = _copy_of(tracer), _copy_of(tracer)
    other.write(_FRAMES + 1, bytes(~one.peek(_FRAMES + byte) & 0xFF for byte in (1, 2)))
    frame_t = tracer.setup.model.frame_t
    seen, stale_steps = set[int](), 0
    while (now_t := one.now_t) < _MOST_COMPARED_FRAMES * frame_t:
        state = hash((one.pc, *_registers(one)))
        stale_steps = stale_steps + 1 if state in seen else 0
        seen.add(state)
        if stale_steps > _STALE_STEPS and now_t > _FEWEST_COMPARED_FRAMES * frame_t:
            break
        is_halted = one.peek(one.pc) == _HALT
        for each in (one, other):
            each.state[T] = -(-now_t // frame_t) * frame_t if is_halted else now_t
            each.run(each.now_t + 1)
        # The ROM's own interrupt reads them, with interrupts off.
        if (one.state[IFF] or one.pc >= RAM_START) and one.state[:T] != other.state[:T]:
            return True
    return False


def _repeats_itself(tracer: Tracer) -> bool:
    """Whether the loop, left alone by interrupts, comes back to the very same state.

    Work that makes progress never does. This is Brent's search for a cycle.
    """
    emulator = _copy_of(tracer)
    anchor = emulator.pc
    if tracer.machine.peek(anchor)[0] == _HALT:
        anchor += 1  # A Z80 comes back to a HALT every 4 T-states, with nothing changed.
    registers, memory = None, b""
    for turn in range(1, _MOST_TURNS):
        if not emulator.run(_CYCLE_S * emulator.model.clock_hz, anchor, interrupts=False):
            return False
        now = _registers(emulator)
        if now == registers and b"".join(emulator.banks.values()) == memory:
            return True
        if turn & turn - 1 == 0:
            registers, memory = now, b"".join(emulator.banks.values())
    return False
