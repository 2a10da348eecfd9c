"""Sends packets down a serial line, each one answered before the next."""

from collections import deque
from collections.abc import Sequence

from rig.drivers.journal import Journal
from rig.drivers.progress import Progress
from rig.loading.link import STAGE, BorderAfter, LoadFault, Refused, bad_memory, no_receiver
from rig.loading.packets import IDLE, Packet, PacketReply
from rig.loading.plan import Plan, swap_packet
from rig.loading.settings import LoaderSettings
from rig.screen.screen import Colour
from rig.wires.boundary import Clock, Port

_LONGEST_PACKET_S = 1.5
_SMALLEST_PACKET_BYTES = 64
_GREETING_WAITS_S = (0.05, 0.05, 0.1, 0.2, 0.4, 0.4, 0.8, 0.8)
_PACED_GREETING_WAITS_S = (0.1, 0.1, 0.2)
_PACE_S = 0.002
"""Longer than a USB frame, so that the line is idle between two bytes."""
_ANSWER_WAIT_S = 0.3
_TRIES = 12
_CLEAN_PACKETS_TO_GROW = 8
_SLOW_LINE = 1.05
_TAG_STEP = 0x9D
"""Odd, so that all 256 tags are used, and such that no flipped bit makes a recent tag of one."""


class SerialLink:
    """A Link on a serial line. Each sending has its own tag, so a late answer is never mistaken."""

    def __init__(
        self,
        settings: LoaderSettings,
        port: Port,
        clock: Clock,
        border_after: BorderAfter,
        journal: Journal,
    ) -> None:
        self.bytes_sent = 0
        self.settings = self._configured = settings
        self._port = port
        self._clock = clock
        self._border_after = border_after
        self._journal = journal
        self._tag = 0
        self._kind = settings.link_kind
        self._keeps_one_stop_bit = False

    def connect(self, plan: Plan) -> None:
        self._use(self._configured)
        self._port.reset_input_buffer()
        if self._keeps_one_stop_bit:
            is_listening = self._greet(plan.greeting, _GREETING_WAITS_S, paced=True)
        else:
            is_listening = self._greet(plan.greeting, _GREETING_WAITS_S) or self._try_pacing(plan)
        if not is_listening:
            raise self._why_silent()
        if self._keeps_one_stop_bit:
            self._slow_down(plan)

    def send_one(self, packet: Packet) -> None:
        if not any(
            self._exchange(packet, _ANSWER_WAIT_S) is PacketReply.GOOD for _ in range(_TRIES)
        ):
            raise self._fault(f"A packet failed {_TRIES} times running")

    def send(self, plan: Plan, progress: Progress) -> None:
        parcels = deque(plan.parcels)
        total_bytes = sum(parcel.size for parcel in parcels)
        limit_bytes, failures, successes = self._largest_bytes, 0, 0
        while parcels:
            progress(STAGE, max(0.0, 1 - sum(parcel.size for parcel in parcels) / total_bytes))
            packet, rest = parcels[0].cut(limit_bytes)
            answer = self._exchange(packet, _ANSWER_WAIT_S)
            if answer is PacketReply.BAD_MEMORY:
                raise bad_memory()
            if answer is PacketReply.GOOD:
                parcels.popleft()
                parcels.extendleft([rest] if rest else [])
                failures, successes = 0, successes + 1
                if successes % _CLEAN_PACKETS_TO_GROW == 0:
                    limit_bytes = min(2 * limit_bytes, self._largest_bytes)
                continue
            failures, successes = failures + 1, 0
            if failures == _TRIES:
                raise self._fault(f"A packet failed {_TRIES} times running")
            self._journal.note("load", "packet damaged" if answer else "packet not answered")
            limit_bytes = max(min(limit_bytes, packet.size) // 3, _SMALLEST_PACKET_BYTES)
        progress(STAGE, 1.0)

    @property
    def _largest_bytes(self) -> int:
        on_the_wire = int(_LONGEST_PACKET_S / self.settings.byte_s / (1 + self._kind.is_gapped))
        return self._kind.largest_packet_bytes or on_the_wire

    @property
    def _slow_baud(self) -> int:
        """The fastest rate that works through a cable that keeps one stop bit."""
        usual = self._configured.line_baud
        return min(self._kind.one_stop_bit_baud or usual, usual)

    def _use(self, settings: LoaderSettings) -> None:
        if settings != self.settings:
            self._port.baudrate = settings.line_baud
            self.settings = settings

    def _greet(self, greeting: Packet, waits_s: Sequence[float], paced: bool = False) -> bool:
        return any(
            self._exchange(greeting, wait_s, paced) is PacketReply.GOOD for wait_s in waits_s
        )

    def _try_pacing(self, plan: Plan) -> bool:
        """Greet a byte at a time. An old CH340 sends one stop bit, however many it is asked for."""
        if self._slow_baud == self.settings.line_baud:
            return False
        if not self._greet(plan.greeting, _PACED_GREETING_WAITS_S, paced=True):
            return False
        # The receiver may only have been late.
        self._keeps_one_stop_bit = not self._greet(plan.greeting, _PACED_GREETING_WAITS_S)
        return True

    def _slow_down(self, plan: Plan) -> None:
        """Send a slower listener, since the one on the card or the tape has its speed built in."""
        baud = self._slow_baud
        self._journal.note("load", f"the cable keeps one stop bit: slowing to {baud} baud")
        swap = swap_packet(plan.receiver.at_baud(baud))
        for _ in range(_TRIES):
            self._use(self._configured)
            self._exchange(swap, _PACED_GREETING_WAITS_S[0], paced=True)
            self._use(self._configured.model_copy(update={"baud": baud}))
            if self._greet(plan.greeting, _PACED_GREETING_WAITS_S):
                return
        raise self._fault("The receiver stopped answering")

    def _why_silent(self) -> LoadFault:
        border = self._border_after(self._clock.now_s())
        if border is Colour.MAGENTA:
            return self._fault("The receiver is running, but does not answer")
        if border is Colour.YELLOW and self.settings.boot_kind.from_card:
            return Refused()
        return no_receiver(self.settings)

    def _exchange(self, packet: Packet, wait_s: float, paced: bool = False) -> PacketReply | None:
        self._tag = (self._tag + _TAG_STEP) & 0xFF
        data = packet.encoded(self._tag)
        if self._kind.is_gapped:
            data = _with_gaps(data)
        wire_s = len(data) * self.settings.byte_s
        start_s = self._clock.now_s()
        if paced:
            for value in data:
                self._port.write(bytes([value]))
                self._clock.sleep(_PACE_S)
        else:
            self._port.write(data)
        self.bytes_sent += len(data)
        # No answer can come sooner, and one long sleep is cheaper than many polls.
        self._clock.sleep(max(0.0, start_s + wire_s / _SLOW_LINE - self._clock.now_s()))
        sent_s = max(start_s + wire_s * _SLOW_LINE, self._clock.now_s())
        return self._await_answer(sent_s + packet.busy_s + wait_s)

    def _await_answer(self, deadline_s: float) -> PacketReply | None:
        answers = {bytes([answer, self._tag]): answer for answer in PacketReply}
        heard = b""
        while heard not in answers and (left_s := deadline_s - self._clock.now_s()) > 1e-6:
            self._port.timeout = left_s
            heard = heard[-1:] + self._port.read(1)
        return answers.get(heard)

    def _fault(self, what: str) -> LoadFault:
        settings = self.settings
        cure = f"try {self._kind.slower}"
        if settings.boot_kind.from_card:
            cure += ", and run `rig card` after any change"
        return LoadFault(
            "link",
            f"{what} on the `{settings.link}` link at {settings.line_baud} baud. "
            f"Check the cable and loader.port, or {cure}.",
        )


def _with_gaps(data: bytes) -> bytes:
    """Put an idle byte after each byte, to pass while the ZX-Uno's UART is deaf."""
    gapped = bytearray(IDLE * (2 * len(data)))
    gapped[::2] = data
    return bytes(gapped)
