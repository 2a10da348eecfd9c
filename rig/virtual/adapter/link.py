"""The twin of firmware/link.c: frames in, steps queued, statuses out."""

import math
from collections import deque

from rig.virtual.adapter.board import Chip
from rig.virtual.adapter.replay import Replay
from rig.wires.adapter import (
    BAUD,
    DATA_HEAD,
    INTERFACES,
    KEYS_HEAD,
    NAME,
    NO_SESSION,
    OPEN,
    POSITIONS,
    QUEUE_BYTES,
    REPORT_EVERY_BYTES,
    SILENCE_S,
    VERSION,
    AdapterState,
    Deframer,
    Identity,
    Interface,
    MessageKind,
    Status,
    framed,
)

_BYTE_S = 10 / BAUD
_FOR_REPLAY = (MessageKind.MOVES, MessageKind.LIVE)


class HostLink:
    """The adapter's end of a session, and its queue of steps."""

    def __init__(self, chip: Chip, replay: Replay) -> None:
        self.interface = Interface.MT8808
        self.queue: deque[int] = deque()
        self.dropped = False
        """Set when the sequencer must abandon its step. The sequencer clears it."""
        self.silence_due_s = math.inf
        self.sent: deque[tuple[float, int]] = deque()
        self._chip = chip
        self._replay = replay
        self._deframer = Deframer()
        self._tag = 0
        self._session = NO_SESSION
        self._accepted = self._taken = 0
        self._state = AdapterState.IDLE
        self._line_free_s = 0.0

    def announce(self) -> None:
        self._send(Identity(NAME, VERSION).packed())

    def hear(self, data: bytes) -> None:
        for message in self._deframer.feed(data):
            self.silence_due_s = self._chip.now_s + SILENCE_S
            if message == bytes([MessageKind.HELLO]):
                self._begin(NO_SESSION)
                self.announce()
                continue
            if message[0] in _FOR_REPLAY and len(message) >= KEYS_HEAD.size:
                kind, session, number, self._tag = KEYS_HEAD.unpack_from(message)
                if self._is_open(session):
                    self._replay.accept(kind, number, message[KEYS_HEAD.size :])
                self.report_count()
                continue
            if message[0] == MessageKind.OPEN and len(message) == OPEN.size:
                self._open(*OPEN.unpack(message)[1:])
            elif message[0] == MessageKind.DATA and len(message) >= DATA_HEAD.size:
                _, session, position = DATA_HEAD.unpack_from(message)
                self._accept(session, position, message[DATA_HEAD.size :])
            self._report()

    def take(self) -> int:
        self._taken += 1
        if self._taken % REPORT_EVERY_BYTES == 0:
            self._report()
        return self.queue.popleft()

    def rest(self) -> None:
        """Note that the sequencer is idle."""
        if self._state == AdapterState.BUSY:
            self._state = AdapterState.IDLE
            self._report()

    def note_silence(self) -> None:
        """Release everything, because the host has sent nothing for SILENCE_S."""
        self.silence_due_s = math.inf
        if self._state == AdapterState.BUSY or (
            self._replay.holds_keys and self._state == AdapterState.IDLE
        ):
            self.give_up(AdapterState.SILENCED)

    def report_count(self) -> None:
        self._replay.must_report = False
        self._send(self._replay.report(self._session, self._tag).packed())

    def give_up(self, why: AdapterState) -> None:
        self._replay.drop(asked=False)
        self.queue.clear()
        self._taken = self._accepted
        self.dropped = True
        self._state = why
        self._report()

    def _begin(self, session: int) -> None:
        self._replay.drop(asked=True)
        self.queue.clear()
        self._session, self._tag = session, 0
        self._accepted = self._taken = 0
        self.dropped = True
        self._state = AdapterState.BUSY

    def _open(self, session: int, interface: int) -> None:
        if session not in (self._session, NO_SESSION) and interface < len(INTERFACES):
            self.interface = INTERFACES[interface]
            self._begin(session)

    def _is_open(self, session: int) -> bool:
        is_working = self._state in (AdapterState.IDLE, AdapterState.BUSY)
        return is_working and session == self._session != NO_SESSION

    def _accept(self, session: int, position: int, steps: bytes) -> None:
        if (
            steps
            and self._is_open(session)
            and position == self._accepted % POSITIONS
            and len(self.queue) + len(steps) <= QUEUE_BYTES
        ):
            self.queue.extend(steps)
            self._accepted += len(steps)
            self._state = AdapterState.BUSY

    def _report(self) -> None:
        accepted, taken = self._accepted % POSITIONS, self._taken % POSITIONS
        self._send(Status(self._session, accepted, taken, self._state).packed())

    def _send(self, message: bytes) -> None:
        time_s = max(self._line_free_s, self._chip.now_s)
        for byte in framed(message):
            time_s += _BYTE_S
            self.sent.append((time_s, byte))
        self._line_free_s = time_s
