"""The twin of firmware/replay.c: counts the Spectrum's frames, and moves keys by them."""

import math
from collections import deque
from collections.abc import Callable, Iterable

from rig.spectrum.keys import CONTROLS
from rig.virtual.adapter.board import Chip
from rig.virtual.adapter.keyboard import BadContact, Holder, KeyDriver
from rig.wires.adapter import (
    FRAME_QUEUE_MOVES,
    GOES_DOWN,
    LEAD_IN_FRAMES,
    LONGEST_FRAME_TICKS,
    MOVE,
    NUMBERS,
    PLAN_TICKS,
    REPORT_EVERY_MOVES,
    SHORTEST_FRAME_TICKS,
    TICKS_PER_S,
    Count,
    Counting,
    MessageKind,
)

_COMPARATOR_S = 50e-9
"""How late an interrupt is seen. Without it, keys would move exactly between two T-states."""


class Replay:
    """Counts frames, and moves each queued key just before its frame. Call `work` at `due_s`.

    Unlike the firmware, it moves all of a frame's keys at one instant, as the emulator does.
    """

    def __init__(self, chip: Chip, keys: KeyDriver, contact: BadContact) -> None:
        self.must_report = False
        self.due_s = math.inf
        self.work: Callable[[], None] = self._lose_frames
        self._chip = chip
        self._keys = keys
        self._contact = contact
        self._state = Counting.OFF
        self._frame = self._queue_frame = self._lead_ticks = 0
        self._interrupt_s = self._period_s = 0.0
        self._queue: deque[tuple[int, int]] = deque()
        self._queue_runs = self._has_first = False
        self._accepted = self._queue_planned = 0
        self._live = self._live_planned = b""
        self._live_serial = self._live_frame = 0

    @property
    def is_steady(self) -> bool:
        return bool(self._period_s)

    @property
    def holds_keys(self) -> bool:
        """Whether any key is down, or waiting for its frame."""
        return bool(self._queue or self._live) or self._keys.any_down

    def edge_s(self, lead_ticks: int) -> float:
        """The time `lead_ticks` before the next interrupt is due. Only valid while `is_steady`."""
        return self._interrupt_s + self._period_s - lead_ticks / TICKS_PER_S + _COMPARATOR_S

    def begin(self, lead_ticks: int) -> None:
        self._lead_ticks = lead_ticks
        self._frame = self._queue_frame = 0
        self._state, self._queue_runs = Counting.IN_STEP, True

    def drop(self, asked: bool) -> None:
        if asked:
            self._accepted = self._live_serial = 0
        elif self.holds_keys:
            self._fail(Counting.DROPPED)
        self._forget_moves()

    def accept(self, kind: int, number: int, body: bytes) -> None:
        if kind == MessageKind.MOVES:
            count = len(body) // MOVE.size
            if number == self._accepted % NUMBERS and len(self._queue) + count <= FRAME_QUEUE_MOVES:
                self._queue.extend(MOVE.iter_unpack(body[: count * MOVE.size]))
                self._accepted += count
        elif (
            number == (self._live_serial + 1) % NUMBERS
            and self._state is Counting.IN_STEP
            and not self._live
            and len(body) <= len(CONTROLS)
        ):
            self._live_serial, self._live = number, body
            self._live_frame = self._frame + (1 if self.work == self._plan else 2)

    def report(self, session: int, tag: int) -> Count:
        age_ticks = int((self._chip.now_s - self._interrupt_s) * TICKS_PER_S)
        return Count(
            session,
            tag,
            self._frame,
            age_ticks & 0xFFFF,
            self._state,
            self._accepted % NUMBERS,
            self._taken % NUMBERS,
            self._live_serial,
            self._live_frame & 0xFFFF,
        )

    def stop(self) -> None:
        self._state = Counting.OFF
        self._lose_frames()

    def listen(self) -> None:
        """Start to look for interrupts, unless it is doing so."""
        if self.due_s == math.inf:
            self._interrupt_s, self._has_first = self._chip.now_s, False
            self._await_interrupt()

    def note_interrupt(self) -> None:
        if self.due_s == math.inf:
            return
        length_s, self._interrupt_s = self._chip.now_s - self._interrupt_s, self._chip.now_s
        is_a_frame = SHORTEST_FRAME_TICKS <= length_s * TICKS_PER_S <= LONGEST_FRAME_TICKS
        self._frame += 1
        if not self._has_first:
            self._has_first = True
            self._await_interrupt()
        elif is_a_frame and self.work == self._lose_frames:
            self._period_s = length_s
            self.work, self.due_s = self._plan, self.edge_s(PLAN_TICKS)
        else:
            self._lose_frames()

    @property
    def _taken(self) -> int:
        return self._accepted - len(self._queue)

    def _plan(self) -> None:
        for after_frames, _ in self._queue if self._queue_runs else ():
            if self._queue_frame + after_frames > self._frame + 1:
                break
            self._queue_frame += after_frames
            self._queue_planned += 1
            if self._queue_frame <= self._frame:
                self._fail(Counting.DRY)
                break
        self._live_planned = self._live
        if self._queue_planned or self._live_planned:
            self.work, self.due_s = self._move_keys, self.edge_s(self._lead_ticks)
        else:
            self._await_interrupt()

    def _move_keys(self) -> None:
        taken = self._taken
        self._move(Holder.QUEUE, [self._queue.popleft()[1] for _ in range(self._queue_planned)])
        self._move(Holder.LIVE, self._live_planned)
        if self._live_planned:
            self._live = self._live_planned = b""
        self._queue_planned = 0
        self.must_report |= taken // REPORT_EVERY_MOVES != self._taken // REPORT_EVERY_MOVES
        self._await_interrupt()

    def _move(self, holder: Holder, moves: Iterable[int]) -> None:
        # Keys before the program's start are the loader's, to which `key_faults` do not apply.
        can_fail = self._frame + 1 >= LEAD_IN_FRAMES
        for move in moves:
            number, down = move & ~GOES_DOWN, bool(move & GOES_DOWN)
            if self._keys.has(number) and not (down and can_fail and self._contact.fails()):
                self._keys.switch(holder, CONTROLS[number], down)

    def _await_interrupt(self) -> None:
        self.work = self._lose_frames
        self.due_s = self._interrupt_s + LONGEST_FRAME_TICKS / TICKS_PER_S

    def _lose_frames(self) -> None:
        self._fail(Counting.MISSED)
        self.due_s, self._period_s = math.inf, 0.0
        self._live = self._live_planned = b""

    def _fail(self, why: Counting) -> None:
        if self._state is Counting.IN_STEP:
            self._state, self.must_report = why, True
            # Keep the moves if they were queued for a count that has yet to begin.
            if self._queue_runs:
                self._forget_moves()

    def _forget_moves(self) -> None:
        self._queue.clear()
        self._queue_runs, self._queue_planned = False, 0
        self._live = self._live_planned = b""
