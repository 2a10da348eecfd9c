"""Keys by frame: the host's end of the adapter's count of frames, and of its queue of moves."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack

from rig.drivers.adapter.line import REPLY_S, AdapterLine
from rig.drivers.adapter.session import KEEP_ALIVE_S, RESTARTED, STOPPED, TRIES
from rig.errors import BenchFault, UsageError
from rig.spectrum.keys import Control, Key
from rig.spectrum.models import ZX48, Model
from rig.spectrum.presses import NO_KEYS, Keys, Presses
from rig.wires.adapter import (
    FRAME_QUEUE_MOVES,
    GOES_DOWN,
    KEYS_HEAD,
    LEAD_IN_FRAMES,
    MOVE,
    NO_KEY,
    NO_SESSION,
    NUMBERS,
    SILENCE_S,
    TICKS_PER_S,
    Count,
    Counting,
    MessageKind,
)
from rig.wires.boundary import ChoreClock

_GO: Keys = frozenset({Key.ENTER})
"""Down in the frame before frame 0, which tells the receiver to start the program in the next."""
_LONGEST_GAP_FRAMES = 0xFF
_MOVES_AT_ONCE = 8
"""The most moves in a message. One so short gets through a noisy line about half of the time."""
_COPIES_WHEN_NOISY = 3
_TRUSTED_S = 5.0
"""How long a Count is relied on. The two clocks drift apart by far less than a frame in that."""
_SOONEST_AGAIN_S = 0.005

_FAULTS: dict[int, str] = {
    Counting.OFF: RESTARTED,
    Counting.MISSED: "The adapter lost count of the Spectrum's frames: an interrupt did not come "
    "when it should, or one came when it should not. Check the frame wire and its ground; "
    "`rig doctor` tests them.",
    Counting.DRY: "The keys did not reach the adapter in time for their frames. Check its USB "
    "cable, and that this computer is not overloaded.",
    Counting.DROPPED: "The adapter dropped the keys that it held by frame, as it does when it "
    f"hears nothing for {SILENCE_S:g} s. Check its USB cable, and that this computer is not "
    "suspended or overloaded.",
}


class _MoveStream:
    """One session's keys by frame, and how far the adapter has got with them.

    A message says where in the stream it belongs, so sending it again is always safe. Each has a
    tag, which the adapter's Count repeats, so that a fresh Count can be told from a stale one.
    """

    def __init__(self, line: AdapterLine, session: int) -> None:
        self.session = session
        self.live, self.live_serial = NO_KEYS, 0
        self.answered = self.asked = 0
        """Tags, which here never wrap."""
        self._line = line
        self._frames: list[int] = []
        self._moves: list[bytes] = []
        self._taken = self._accepted = self._sent = 0

    def add(self, presses: Presses) -> None:
        """Follow the loader's own key with a program's presses."""
        states = {-1: _GO, 0: NO_KEYS} | dict(presses.changes)
        last_frame, down = -LEAD_IN_FRAMES, NO_KEYS
        for frame, keys in states.items():
            for key in _moves(down, keys):
                while frame - last_frame > _LONGEST_GAP_FRAMES:
                    last_frame += _LONGEST_GAP_FRAMES
                    self._append(last_frame, _LONGEST_GAP_FRAMES, NO_KEY)
                self._append(frame, frame - last_frame, key)
                last_frame = frame
            down = keys

    @property
    def is_idle(self) -> bool:
        return self._taken == len(self._moves) and not self.live

    @property
    def can_send(self) -> bool:
        return self._accepted < self._room_end

    @property
    def first_frame_owed(self) -> float:
        """The frame of the first move that the adapter is not known to have."""
        return self._frames[self._accepted] if self._accepted < len(self._frames) else math.inf

    def send(self) -> None:
        """Send all that fits and is not known to have come, or else just ask for a Count."""
        copies = _COPIES_WHEN_NOISY if self._sent > self._accepted else 1
        self._sent, messages = self._room_end, []
        for start in range(self._accepted, self._sent, _MOVES_AT_ONCE):
            moves = self._moves[start : min(start + _MOVES_AT_ONCE, self._sent)]
            messages += [(start, b"".join(moves))] * copies
        self._send(MessageKind.MOVES, messages or [(self._accepted, b"")])

    def send_live(self, keys: Keys) -> None:
        self._send(MessageKind.LIVE, [(self.live_serial + 1, bytes(_moves(self.live, keys)))])

    def note(self, count: Count) -> None:
        self.answered = self.asked - (self.asked - count.tag) % NUMBERS
        self._accepted += (count.accepted - self._accepted) % NUMBERS
        self._taken += (count.taken - self._taken) % NUMBERS

    @property
    def _room_end(self) -> int:
        return min(self._taken + FRAME_QUEUE_MOVES, len(self._moves))

    def _append(self, frame: int, after_frames: int, key: int) -> None:
        self._frames.append(frame)
        self._moves.append(MOVE.pack(after_frames, key))

    def _send(self, kind: MessageKind, messages: list[tuple[int, bytes]]) -> None:
        self.asked += 1
        tag = self.asked % NUMBERS
        self._line.send(
            *(KEYS_HEAD.pack(kind, self.session, at % NUMBERS, tag) + body for at, body in messages)
        )


def _moves(before: Keys, after: Keys) -> Iterator[int]:
    """Keys come up first, so that the old and the new never make a ghost together."""
    yield from sorted(key.value for key in before - after)
    yield from sorted(key.value | GOES_DOWN for key in after - before)


class FrameCounter:
    """The Frames of a bench with the frame wire. A chore keeps the adapter's queue filled.

    A fault stays until the next program starts. `wired` gives what the Spectrum sees of a control.
    """

    def __init__(
        self, line: AdapterLine, clock: ChoreClock, wired: Callable[[Control], Control]
    ) -> None:
        self._line = line
        self._clock = clock
        self._wired = wired
        self._lock = threading.RLock()
        """Held by the chore and the caller in turn, and never while waiting."""
        self._chore: ExitStack | None = None
        self._stream = _MoveStream(line, NO_SESSION)
        self._count: Count | None = None
        self._fault: str | None = None
        self._is_counting = False
        self._frame_s = ZX48.frame_s
        self._frame_0_s = self._asked_s = self._checked_s = 0.0

    @property
    def current(self) -> int:
        return self._frame_at(self._recent_frame_0_s())

    def start_s(self, frame: int) -> float:
        return self._recent_frame_0_s() + frame * self._frame_s

    def wait_for(self, frame: int) -> None:
        self._require_count()
        while True:
            while (left_s := self.start_s(frame) - self._clock.now_s()) > 1e-6:
                self._clock.sleep(min(left_s, KEEP_ALIVE_S))
                self._raise_fault()
            if self._ask().frame - LEAD_IN_FRAMES >= frame:
                return

    def hold(self, keys: Keys) -> int:
        self._require_count()
        keys, stream = frozenset(map(self._wired, keys)), self._stream
        serial = (stream.live_serial + 1) % NUMBERS
        self._keep_filled()
        for _ in range(TRIES):
            count = self._ask(lambda: stream.send_live(keys))
            if count.live_serial == serial:
                stream.live, stream.live_serial = keys, serial
                return count.frame + _signed_word(count.live_frame - count.frame) - LEAD_IN_FRAMES
            self._clock.sleep(_SOONEST_AGAIN_S)  # It takes no more until it has made the last.
        raise BenchFault(_FAULTS[Counting.DROPPED])

    def check(self) -> None:
        self._raise_fault()
        if self._is_counting:
            self._ask()

    # The rest is for the adapter's driver.

    def open(self, session: int) -> None:
        """Go on in a new session, in which the adapter has forgotten all keys, and counts on."""
        self._end_chore()
        with self._lock:
            was_owed = self._stream.first_frame_owed <= self._frame_at(self._frame_0_s)
            if self._is_counting and was_owed:
                self._note_fault(_FAULTS[Counting.DRY])
            self._stream = _MoveStream(self._line, session)

    def fill(self, presses: Presses) -> None:
        """Put the first of a new program's moves in the queue, where they wait for a COUNT step."""
        self.stop()
        self._fault = None
        self._stream.add(Presses.of(each._replace(key=self._wired(each.key)) for each in presses))
        for _ in range(TRIES):
            if not self._stream.can_send:
                return
            self._ask()
        self._note_fault(STOPPED)
        self._raise_fault()

    def follow(self, model: Model) -> None:
        """Follow the count that a COUNT step has just begun, and return in frame 0."""
        self._take_count()  # It came before the step had ended, so it is not of this count.
        # Frame 0 is no later than this, and each Count narrows it down.
        self._frame_0_s = self._clock.now_s() + LEAD_IN_FRAMES * model.frame_s
        self._frame_s, self._is_counting = model.frame_s, True
        self._ask()
        self._keep_filled()
        self.wait_for(0)

    def guess(self, model: Model, why: str) -> None:
        """Note that a program has started out of step. Any use of its frames then raises `why`."""
        self.stop()
        self._frame_s, self._frame_0_s, self._fault = model.frame_s, self._clock.now_s(), why

    def stop(self) -> None:
        """Stop following the count, as the program is over."""
        self._end_chore()
        self._is_counting = False

    def _frame_at(self, frame_0_s: float) -> int:
        return max(math.floor((self._clock.now_s() - frame_0_s) / self._frame_s + 1e-6), 0)

    def _recent_frame_0_s(self) -> float:
        is_stale = self._clock.now_s() - self._checked_s > _TRUSTED_S
        if is_stale and self._is_counting and not self._fault:
            self._ask()
        return self._frame_0_s

    def _require_count(self) -> None:
        self._raise_fault()
        if not self._is_counting:
            raise UsageError("Frames count from the start of a program. Load one first.")

    def _raise_fault(self) -> None:
        if self._fault:
            raise BenchFault(self._fault)

    def _note_fault(self, message: str) -> None:
        self._fault = self._fault or message

    def _ask(self, send: Callable[[], None] | None = None) -> Count:
        """Send until the adapter answers with a Count, and raise any fault that there is."""
        stream, first = self._stream, self._stream.asked + 1
        for tries in range(TRIES):
            for _ in range(_COPIES_WHEN_NOISY if tries else 1):
                self._send(send or stream.send)
            deadline_s = self._clock.now_s() + REPLY_S
            while (left_s := deadline_s - self._clock.now_s()) > 1e-9:
                self._line.await_count(left_s)
                self._take_count()
                self._raise_fault()
                if self._count and stream.answered >= first:
                    self._checked_s = self._clock.now_s()
                    return self._count
        self._note_fault(STOPPED)
        raise BenchFault(STOPPED)

    def _send(self, send: Callable[[], None]) -> None:
        with self._lock:
            self._asked_s = self._clock.now_s()
            send()

    def _take_count(self) -> None:
        with self._lock:
            if not (heard := self._line.take_count()):
                return
            arrived_s, count = heard
            if count.session == NO_SESSION != self._stream.session:
                self._note_fault(RESTARTED)
            if count.session != self._stream.session:
                return
            self._stream.note(count)
            self._count = count
            if self._is_counting:
                self._judge(count, arrived_s)

    def _judge(self, count: Count, arrived_s: float) -> None:
        """Note any fault that a Count shows, and what it tells of the time of frame 0."""
        if count.state != Counting.IN_STEP:
            self._note_fault(_FAULTS[count.state])
            return
        frame = count.frame - LEAD_IN_FRAMES
        if self._stream.first_frame_owed <= frame:
            self._note_fault(_FAULTS[Counting.DRY])
        # The Count was made after it was asked for, and before it arrived.
        since_s = frame * self._frame_s + count.age_ticks / TICKS_PER_S
        self._frame_0_s = min(self._frame_0_s, arrived_s - since_s)
        if self._stream.answered == self._stream.asked:
            self._frame_0_s = max(self._frame_0_s, self._asked_s - since_s)

    def _keep_filled(self) -> None:
        if self._chore is None:
            self._chore = ExitStack()
            self._chore.enter_context(self._clock.repeating(REPLY_S, self._fill_more))

    def _end_chore(self) -> None:
        if self._chore is not None:
            self._chore.close()
            self._chore = None

    def _fill_more(self) -> None:
        if self._fault or self._stream.is_idle:
            return
        try:
            self._line.catch_up()
            self._take_count()
            if self._stream.can_send or self._clock.now_s() - self._asked_s >= KEEP_ALIVE_S:
                self._send(self._stream.send)
        except BenchFault as fault:  # There is no caller to tell here.
            self._note_fault(str(fault))


def _signed_word(value: int) -> int:
    return (value + 0x8000) % 0x10000 - 0x8000
