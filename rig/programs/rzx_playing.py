"""Plays an RZX recording on the host, to see which ports it reads, and when.

A recording's frames last as long as its emulator made them, on the machine that it imitated. So
the player keeps time as the machine that is to repeat it would, and dates each reading by that.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, pairwise
from typing import NamedTuple, TypeAlias

from skoolkit import simutils as index

from rig.programs.emulating import CpuState, HostEmulator
from rig.programs.formats.decoding import Unusable
from rig.programs.formats.reading import snapshot_in
from rig.programs.formats.rzx import Rzx, RzxFrame, RzxSnapshot, over_long
from rig.programs.presses_file import MOST_FRAMES
from rig.spectrum.models import KEYS_LEAD_T, START_T, Model
from rig.spectrum.snapshot import RAM_START, Snapshot

Readings: TypeAlias = dict[int, int]
"""The last value that each port gave while one frame's keys were down."""

_T: int = index.T
_IFF: int = index.IFF
_HALT, _EI, _NOP, _JP, _RET_NC, _RET_C = 0x76, 0xFB, 0x00, 0xC3, 0xD0, 0xD8
_JP_T, _NOP_T, _RET_NOT_TAKEN_T = 10, 4, 5
_KEY_BITS, _EAR = 0x1F, 0x40
_INTERRUPT_T = 40
"""A Z80 that takes an interrupt does so within so long of a frame's start."""
_SLIGHT_DRIFT_T = 4000
_POLLING_T = 2000
"""Readings that are no further apart are those of a loop that waits for a key."""
_SHORT_FRAME = 2
"""An emulator puts off an interrupt for one instruction by a frame of at most so many fetches."""
_TAPE_READINGS, _TAPE_EDGES = 400, 20
"""In a frame, a loader makes at least so many readings, and finds so many edges."""


class PlayedFrame(NamedTuple):
    """One of the recording's own frames."""

    end_t: int
    """Counted from the start of the machine's frame 0."""
    display: bytes
    recorded: RzxFrame
    follows_snapshot: bool

    @property
    def reads_tape(self) -> bool:
        readings = self.recorded.readings
        edges = sum(bool((one ^ other) & _EAR) for one, other in pairwise(readings))
        return len(readings) >= _TAPE_READINGS and edges >= _TAPE_EDGES


class RzxPlayer(Iterator[PlayedFrame]):
    """Plays a recording once, in the time of `model`. It raises Unusable if that goes wrong.

    The recording begins at `start_t`, which is negative if that is before frame 0. Each
    interrupt puts its time right, as if the program had been waiting for it. With `only_halts`,
    one that finds the program at work does not.
    """

    def __init__(
        self, rzx: Rzx, model: Model, start_t: int = START_T, only_halts: bool = False
    ) -> None:
        self.readings: dict[int, Readings] = {}
        """By the machine's frames. Whoever has used a frame's may take them out."""
        self._model = model
        self._frame_t = model.frame_t
        self._recorded = _frames_of(rzx)
        self._next = next(self._recorded)
        self._played = 0
        self._values: Iterator[int] = iter(())
        self._polled_since_t: dict[int, int] = {}
        self._last_read_t = self._last_read_frame = 0
        self._only_halts = only_halts
        self._is_in_step = False
        # SkoolKit's clock cannot be negative, so it runs a frame ahead.
        self._emulator = self._emulator_of(snapshot_in(rzx.first_snapshot), start_t + model.frame_t)

    @property
    def now_t(self) -> int:
        return self._emulator.now_t - self._frame_t

    def __next__(self) -> PlayedFrame:
        (snapshot, frame), emulator = self._next, self._emulator
        if not frame.fetches:
            raise StopIteration
        self._next = following_snapshot, following = next(self._recorded)
        before = None if self._is_in_step else (emulator.snapshot(), emulator.now_t)
        last = self._run(frame)
        is_halted = emulator.peek(last) == _HALT
        is_put_off = emulator.peek(last) == _EI and 0 < following.fetches <= _SHORT_FRAME
        takes_interrupt = bool(emulator.state[_IFF]) and not is_put_off
        self._is_in_step = takes_interrupt and (is_halted or not self._only_halts)
        if self._is_in_step and emulator.now_t % self._frame_t >= _INTERRUPT_T:
            emulator.state[_T] = self._interrupt_t(before, frame, is_halted)
        played = PlayedFrame(self.now_t, emulator.display, frame, snapshot is not None)
        if following_snapshot:
            state = snapshot_in(following_snapshot)
            self._emulator = self._emulator_of(state, emulator.now_t)
            # Some emulators save it before they take the interrupt, and some after.
            is_halted &= state.registers.pc == last
            takes_interrupt &= state.registers.interrupts_on
        if takes_interrupt:
            self._emulator.interrupt(is_halted)
        return played

    def end_of_first_frame_t(self) -> int:
        """Play it, with no interrupt to put the time right. The player is then spent."""
        self._run(self._next[1])
        return self.now_t

    def snapshot_at_start(self) -> Snapshot | None:
        """Play to where frame 0 starts, and give what to load there. The player is then spent.

        A program that seeds itself from R needs the very T-state, and seldom has an instruction
        that begins on it. So the snapshot waits for one, in a few bytes under the stack.
        """
        if self.now_t < 0:
            next(self)
        self._values = chain(self._next[1].readings, iter(lambda: 0xFF, None))
        while (wait := _code_that_takes(self.now_t - START_T, self._emulator.state)) is None:
            self._emulator.run_fetches(1)
        if not wait:
            return self._emulator.snapshot()
        registers = self._emulator.snapshot().registers
        code = wait + registers.pc.to_bytes(2, "little")
        # The two bytes just under the stack are the loader's.
        if (address := (registers.sp - 2 & 0xFFFF) - len(code)) < RAM_START:
            return None
        self._emulator.write(address, code)
        r = registers.r & 0x80 | registers.r - len(wait) & 0x7F
        return replace(self._emulator.snapshot(), registers=replace(registers, pc=address, r=r))

    def _run(self, frame: RzxFrame) -> int:
        """Run a frame, and return the address of its last instruction."""
        self._values = iter(frame.readings)
        try:
            last = self._emulator.run_fetches(frame.fetches)
        except StopIteration:
            raise self._out_of_step("more") from None
        if next(self._values, None) is not None:
            raise self._out_of_step("less")
        if self.now_t > (MOST_FRAMES + 1) * self._frame_t:
            raise over_long("over an hour")
        self._played += 1
        return last

    def _out_of_step(self, how: str) -> Unusable:
        return Unusable(
            f"cannot be played: in its frame {self._played} the program reads ports {how} often "
            "than was recorded. It is damaged, or needs the ROM or the paging of a machine other "
            "than the 48K and the 128."
        )

    def _interrupt_t(
        self, before: tuple[Snapshot, int] | None, frame: RzxFrame, is_halted: bool
    ) -> int:
        """When the machine would take the interrupt that ends a frame, which began as `before`."""
        now_t, frame_t = self._emulator.now_t, self._frame_t
        nearest_t, passed_t = round(now_t / frame_t) * frame_t, now_t // frame_t * frame_t
        if before is None or (abs(now_t - nearest_t) < _SLIGHT_DRIFT_T and self._played > 1):
            return nearest_t
        # It has drifted, so it takes the first that it is ready for.
        if passed_t > before[1]:
            again, values = (
                HostEmulator(self._model, *before, for_recording=True),
                iter(frame.readings),
            )
            again.connect(lambda *_: next(values, 0xFF))
            again.run(passed_t)
            if again.state[index.HALT if is_halted else _IFF]:
                return passed_t
        return passed_t + frame_t

    def _read_port(self, state: CpuState, port: int) -> int:
        value, now_t = next(self._values), state[_T]
        frame = (now_t + KEYS_LEAD_T) // self._frame_t - 1
        if frame != self._last_read_frame or now_t - self._last_read_t > _POLLING_T:
            self._polled_since_t = {}
        self._last_read_t, self._last_read_frame = now_t, frame
        since_t = self._polled_since_t.setdefault(port, now_t)
        readings = self.readings.setdefault(frame, {})
        if readings.get(port, value) != value and _is_news_of_keys(port, readings[port], value):
            # The machine's keys change only between frames, so there the wait ends sooner. With
            # no interrupt to bring it back in step, all that follows is as much earlier.
            state[_T] = now_t if state[_IFF] else since_t
        readings[port] = value
        return value

    def _emulator_of(self, snapshot: Snapshot, now_t: int) -> HostEmulator:
        if snapshot.paging is not None and not self._model.has_paging:
            raise Unusable("was recorded on a 128, and this bench is a 48K. Use a 128's bench.")
        emulator = HostEmulator(self._model, snapshot, now_t, for_recording=True)
        emulator.connect(self._read_port)
        return emulator


def recorded_start_t(rzx: Rzx, model: Model) -> int:
    """When to start a recording, for its frames to be in step with a machine's.

    That is before frame 0, if it began later in a frame than a program is started.
    """
    start_t = rzx.parts[0].start_t % model.frame_t
    end_t = RzxPlayer(rzx, model, start_t).end_of_first_frame_t()
    # Some emulators say 0 wherever they began, and only the first frame's length tells.
    if (short_t := model.frame_t - end_t) > _SLIGHT_DRIFT_T:
        start_t += short_t
    return start_t if start_t <= START_T else start_t - model.frame_t


def is_kempston_reading(port: int, value: int) -> bool:
    """Whether an interface may have given it. With none, the port mostly reads FF."""
    return port & 0x21 == 1 and value <= _KEY_BITS


def _is_news_of_keys(port: int, was: int, value: int) -> bool:
    if port & 1:
        return is_kempston_reading(port, was) and is_kempston_reading(port, value)
    return bool((was ^ value) & _KEY_BITS)


def _frames_of(rzx: Rzx) -> Iterator[tuple[RzxSnapshot | None, RzxFrame]]:
    """Each frame in which anything ran, after any snapshot that comes first; then an empty one."""
    snapshot = None
    for part in rzx.parts:
        snapshot = part.snapshot or snapshot
        for frame in part.frames():
            if frame.fetches:
                yield snapshot, frame
                snapshot = None
    yield None, RzxFrame(0, b"")


def _code_that_takes(time_t: int, state: CpuState) -> bytes | None:
    """Opcodes that only take so long, of which the last is a JP. None if there can be none."""
    if time_t == 0:
        return b""
    rets = (time_t - _JP_T) % _NOP_T
    if (nops := (time_t - _JP_T - rets * _RET_NOT_TAKEN_T) // _NOP_T) < 0:
        return None
    never_taken = _RET_NC if state[index.F] & 1 else _RET_C
    return bytes([never_taken] * rets + [_NOP] * nops + [_JP])
