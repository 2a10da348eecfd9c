"""Whole messages over the adapter's port, and finding out what is at its far end."""

import threading
from collections import deque
from collections.abc import Callable

from rig.errors import BenchFault
from rig.wires.adapter import (
    NAME,
    VERSION,
    VERSION_WITHOUT_FRAMES,
    Count,
    Deframer,
    Identity,
    MessageKind,
    framed,
)
from rig.wires.boundary import Clock, Port

REPLY_S = 0.05
"""How long to wait before sending again: three times the worst that USB adds."""

_BOOTLOADER_S = 2.0
_GREETING_S = 5.0
_HELLO = bytes([MessageKind.HELLO])
_OURS = Identity(NAME, VERSION)
_MOST_KEPT = 64
"""How many unread messages are kept. Older ones can go, as a Status tells all that they did."""
_STRAY_BYTES = 8
"""A board that is reset may leave this many on the line."""


class WrongFirmware(BenchFault):
    """The device answers the greeting, but not with the name and protocol that this rig needs."""

    def __init__(self, identity: Identity, port: str = "keyboard.port") -> None:
        super().__init__(
            f"The device on {port} is '{identity}', and this rig needs '{_OURS}'. Run `rig flash`."
        )
        self.identity = identity


class AdapterLine:
    """Sends and receives framed messages on the adapter's port.

    Any thread may send, and catch up. Counts are kept apart from the other messages.
    """

    def __init__(self, port: Port, clock: Clock) -> None:
        self._port = port
        self._clock = clock
        self._deframer = Deframer()
        self._bytes_heard = 0
        self._messages: deque[bytes] = deque(maxlen=_MOST_KEPT)
        self._counts: deque[tuple[float, Count]] = deque(maxlen=1)
        self._sending = threading.Lock()
        self._reading = threading.Lock()

    def send(self, *messages: bytes) -> None:
        with self._sending:
            self._port.write(b"".join(map(framed, messages)))

    def receive(self, within_s: float) -> list[bytes]:
        """The messages that have come, waiting for the first if need be."""
        with self._reading:
            self._read(within_s, lambda: bool(self._messages))
            return [self._messages.popleft() for _ in range(len(self._messages))]

    def await_count(self, within_s: float) -> None:
        with self._reading:
            self._read(within_s, lambda: bool(self._counts))

    def take_count(self) -> tuple[float, Count] | None:
        """The latest Count that has been read and not yet taken, and when it was read."""
        return self._counts.pop() if self._counts else None

    def catch_up(self) -> None:
        """Read what has come, without waiting, unless someone else is reading it."""
        if self._reading.acquire(blocking=False):
            try:
                self._read(0.0, lambda: True)
            finally:
                self._reading.release()

    def greet(self, frame_wire: bool = False) -> Identity:
        """Wait until the firmware names itself, which also ends any session."""
        usable = [_OURS] if frame_wire else [_OURS, Identity(NAME, VERSION_WITHOUT_FRAMES)]
        self._port.reset_input_buffer()
        self._bytes_heard = 0
        start_s = self._clock.now_s()
        # Opening the port resets most boards. They announce themselves once the bootloader has
        # given up, and talking to it meanwhile can keep it waiting.
        patience_s = _BOOTLOADER_S
        while self._clock.now_s() - start_s < _GREETING_S:
            self.send(_HELLO)
            for message in self.receive(patience_s):
                if message == _HELLO:
                    raise BenchFault(
                        "keyboard.port echoes what it is sent, so it is not the adapter. "
                        "`rig doctor --list` shows the ports."
                    )
                if identity := Identity.parse(message):
                    if identity not in usable:
                        raise WrongFirmware(identity)
                    return identity
            patience_s = REPLY_S
        if self._bytes_heard > _STRAY_BYTES:
            raise BenchFault(
                "The device on keyboard.port talks, but not as the adapter does. Check that it is "
                "the Arduino's port and that its cable is sound, then run `rig flash`."
            )
        raise BenchFault(
            "The adapter does not answer on keyboard.port. Check that it is the Arduino's port "
            "and not the loader's, then run `rig flash`."
        )

    def _read(self, within_s: float, has_enough: Callable[[], bool]) -> None:
        deadline_s = self._clock.now_s() + within_s
        while True:
            left_s = 0.0 if has_enough() else max(deadline_s - self._clock.now_s(), 0.0)
            self._port.timeout = left_s
            data = self._port.read(max(self._port.in_waiting, 1))
            self._bytes_heard += len(data)
            for message in self._deframer.feed(data):
                if count := Count.parse(message):
                    self._counts.append((self._clock.now_s(), count))
                else:
                    self._messages.append(message)
            if has_enough() or not data or not left_s:
                return
