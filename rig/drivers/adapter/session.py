"""A stream of bytes into the adapter's queue: each arrives once and in order, or the host is told.

Every message says where in the stream it belongs, and the adapter takes only the one that comes
next, so sending a message again is always safe.
"""

from collections.abc import Callable

from rig.drivers.adapter.line import REPLY_S, AdapterLine
from rig.errors import BenchFault
from rig.wires.adapter import (
    DATA_HEAD,
    INTERFACES,
    OPEN,
    POSITIONS,
    QUEUE_BYTES,
    SILENCE_S,
    AdapterState,
    Identity,
    Interface,
    MessageKind,
    Status,
)
from rig.wires.boundary import Clock

TRIES = 60
"""How often a message is sent before the adapter is taken to have stopped. They are counted rather
than timed, so that a host that stalls does not blame the adapter. Together they outlast a
bootloader, so that a restart is reported as one."""
KEEP_ALIVE_S = 0.25

_MOST_MESSAGE_BYTES = 96
_FEWEST_MESSAGE_BYTES = 4

STOPPED = "The adapter has stopped answering. Check its USB cable."
RESTARTED = (
    "The adapter restarted in mid-run. Check its USB cable and its supply (a relay's coil can pull "
    "it down), and that no other program opens its port."
)
_STUCK = "The adapter answers, but does not finish its work. Plug it in again, or run `rig flash`."
_DROPPED: dict[int, str] = {
    AdapterState.SILENCED: f"The adapter heard nothing for {SILENCE_S:g} s and dropped its "
    "work. Check its USB cable, and that this computer is not suspended or overloaded.",
    AdapterState.REFUSED: "The adapter refused a step. Run `rig flash` to give it this "
    "rig's firmware.",
    AdapterState.STARVED: "The tape's pulses did not reach the adapter in time. Check its USB "
    "cable, and that this computer is not overloaded; or load the tape without playing it.",
    AdapterState.NO_FRAMES: "The adapter hears no steady 50 Hz pulse on the frame wire. Check the "
    "wire from /INT (edge connector, upper 13) through its 10 k to Nano A3, and that the machine "
    "is on. If there is no such wire, remove keyboard.frame_wire.",
}


class AdapterSession:
    """One numbered stream of steps to the adapter. After a BenchFault it is of no more use."""

    def __init__(
        self, line: AdapterLine, clock: Clock, number: int, on_resend: Callable[[], None]
    ) -> None:
        self.number = number
        self._line = line
        self._clock = clock
        self._on_resend = on_resend
        self._unaccepted = bytearray()
        # Positions in the stream, which here never wrap: taken <= accepted <= sent.
        self._taken = self._accepted = self._sent = 0
        self._idle = True
        self._message_bytes = _MOST_MESSAGE_BYTES

    @property
    def finished(self) -> bool:
        """Whether the adapter has said that it has carried out all that was written."""
        return self._idle and not self._unaccepted

    def open(self, interface: Interface, tries: int = TRIES) -> None:
        """Make the adapter drop whatever it was doing, and listen to this session."""
        for attempt in range(tries):
            if attempt:
                self._on_resend()
            self._line.send(OPEN.pack(MessageKind.OPEN, self.number, INTERFACES.index(interface)))
            deadline_s = self._clock.now_s() + REPLY_S
            while (left_s := deadline_s - self._clock.now_s()) > 0 and (
                messages := self._line.receive(left_s)
            ):
                # What the adapter said before it heard of this session is of no interest.
                statuses = filter(None, map(Status.parse, messages))
                if ours := [status for status in statuses if status.session == self.number]:
                    self._note(ours[-1])
                    return
        raise BenchFault(STOPPED)

    def write(
        self, data: bytes, within_s: float, on_progress: Callable[[int], None] = lambda _: None
    ) -> None:
        """Return when all of `data` is in the queue. `on_progress` is told how much is so far."""
        self._unaccepted += data

        def all_accepted() -> bool:
            on_progress(len(data) - len(self._unaccepted))
            return not self._unaccepted

        self._exchange_until(all_accepted, within_s)

    def finish(self, within_s: float, meanwhile: Callable[[], None] = lambda: None) -> None:
        def finished() -> bool:
            meanwhile()
            return self.finished

        self._exchange_until(finished, within_s)

    def keep_alive(self) -> None:
        """Ask for a status, which shows that the host is there. Any thread may do so."""
        self._line.send(DATA_HEAD.pack(MessageKind.DATA, self.number, self._sent % POSITIONS))

    def catch_up(self) -> None:
        """Take in what the adapter has said meanwhile."""
        self._listen(0.0)

    def _exchange_until(self, done: Callable[[], bool], within_s: float) -> None:
        deadline_s = self._clock.now_s() + within_s
        tries = 0
        self.catch_up()
        retry_s = self._clock.now_s() + REPLY_S
        while not done():
            was_in_flight = self._in_flight
            self._send_what_fits()
            if self._in_flight and not was_in_flight:
                retry_s = self._clock.now_s() + REPLY_S
            accepted = self._accepted
            heard = self._listen(max(retry_s - self._clock.now_s(), 0.0))
            now_s = self._clock.now_s()
            if self._accepted > accepted:
                tries, retry_s = 0, now_s + REPLY_S
                deadline_s = now_s + within_s
            elif heard and not self._in_flight:
                tries = 0
                if now_s > deadline_s and not done():
                    raise BenchFault(_STUCK)
            elif not heard or now_s >= retry_s:
                tries, retry_s = tries + 1, now_s + REPLY_S
                if tries == TRIES:
                    raise BenchFault(STOPPED)
                self._try_again()

    @property
    def _in_flight(self) -> bool:
        return self._sent > self._accepted

    def _send_what_fits(self) -> None:
        end = self._accepted + len(self._unaccepted)
        messages = []
        while size := min(self._message_bytes, end - self._sent):
            if self._sent + size > self._taken + QUEUE_BYTES:
                break
            messages.append(self._message(size))
            self._sent += size
        if messages:
            self._line.send(*messages)

    def _message(self, size: int) -> bytes:
        start = self._sent - self._accepted
        head = DATA_HEAD.pack(MessageKind.DATA, self.number, self._sent % POSITIONS)
        return head + self._unaccepted[start : start + size]

    def _try_again(self) -> None:
        if not self._in_flight:
            self.keep_alive()
            return
        self._on_resend()
        self._sent = self._accepted
        # On a noisy line, short messages get through where long ones never would.
        self._message_bytes = max(self._message_bytes // 2, _FEWEST_MESSAGE_BYTES)

    def _listen(self, within_s: float) -> bool:
        """Take in the adapter's messages, and say whether a status was among them."""
        heard = False
        for message in self._line.receive(within_s):
            if Identity.parse(message):
                raise BenchFault(RESTARTED)
            if status := Status.parse(message):
                self._note(status)
                heard = True
        return heard

    def _note(self, status: Status) -> None:
        if status.session != self.number:
            raise BenchFault(RESTARTED)
        if status.state in _DROPPED:
            raise BenchFault(_DROPPED[status.state])
        if gained := (status.accepted - self._accepted) % POSITIONS:
            if gained > len(self._unaccepted):
                raise BenchFault("Another program is writing to the adapter's port. Stop it.")
            del self._unaccepted[:gained]
            self._accepted += gained
            self._sent = max(self._sent, self._accepted)
            self._message_bytes = min(self._message_bytes + 1, _MOST_MESSAGE_BYTES)
        self._taken += (status.taken - self._taken) % POSITIONS
        self._idle = status.state == AdapterState.IDLE
