"""The adapter's protocol, on which the host, the firmware and its twin agree.

Messages travel in frames, each with a CRC-32, between the delimiters of SLIP (RFC 1055). DATA
messages carry a stream of steps, which the adapter queues and times. firmware/protocol.h holds the
same numbers, and explains them.
"""

import struct
import zlib
from enum import Enum, IntEnum
from typing import NamedTuple, Self

BAUD = 500_000
NAME = "spectrum-rig adapter"
VERSION = 4
VERSION_WITHOUT_FRAMES = 3
"""The same protocol without the frame wire. It still serves a bench that has none."""

QUEUE_BYTES = 1024
"""The host may have this many bytes of steps sent but not yet taken from the queue."""
REPORT_EVERY_BYTES = 128
"""The adapter renews the host's credit, unasked, whenever it has taken this many."""
SILENCE_S = 4.0
"""After this long without a good frame, the adapter drops its work and lets go of everything."""
POSITIONS = 1 << 16
"""Positions in the stream of steps wrap round at this."""
NO_SESSION = 0

TICKS_PER_S = 2_000_000
"""Tape pulses are counted in ticks of the adapter's timer."""
SHORTEST_PULSE_TICKS = 100
LONGEST_PULSE_TICKS = 30_000
TAPE_TAIL_MS = 1
"""From the edge that ends a block until EAR is at rest."""
KEY_SLOT_MS = 5
"""The time between the keys of a chord. It is long enough to send any PS/2 code."""
MOST_CHORD_KEYS = 40
HALF_ROWS = 8
CLOCK_BIT = 4
"""The column that clocks the nibble stream. The four below it carry the data."""
JOYSTICK_SWITCHES = 5
JOYSTICK_X, JOYSTICK_Y = 8, 5
"""The joystick's switch for bit n joins the MT8816's X(8+n) to Y5."""
GOES_DOWN = 0x80
"""Added to a key's number in a change or a move, if the key goes down."""
LARGEST_FIELD = 0xFFFF

SHORTEST_FRAME_TICKS = 39_600
LONGEST_FRAME_TICKS = 40_300
"""A 48K's frame and a 128's lie between these, even by a clock that is half a per cent out."""
STEADY_WITHIN_MS = 100
"""How long a step that needs the Spectrum's interrupts waits for them."""
PLAN_TICKS = 5000
"""A frame's moves must be in the adapter so long before its interrupt."""
MOVE_TICKS = 14
"""The longest that a move takes. If a frame has too many for the lead, they start sooner."""
FRAME_QUEUE_MOVES = 128
REPORT_EVERY_MOVES = 16
"""The adapter sends a Count, unasked, whenever it has made this many."""
NUMBERS = 1 << 8
"""Positions in the stream of moves, serial numbers and tags wrap round at this."""
LEAD_IN_FRAMES = 8
"""The adapter's count in a program's frame 0. The receiver falls into step in the frames before."""
NO_KEY = 0x7F
"""The key of a move that only lets frames pass."""

END = b"\xc0"
"""The delimiter of frames."""
_ESCAPE = b"\xdb"
_ESCAPED_END = b"\xdb\xdc"
_ESCAPED_ESCAPE = b"\xdb\xdd"
_CRC_BYTES = 4
_LONGEST_FRAME = 4096
"""Bounds what is kept of a device that never sends a delimiter."""


class MessageKind(IntEnum):
    """A message's first byte."""

    HELLO = 0x01
    OPEN = 0x02
    DATA = 0x03
    MOVES = 0x04
    LIVE = 0x05
    IDENTITY = 0x81
    STATUS = 0x82
    COUNT = 0x83


class AdapterState(IntEnum):
    """What the adapter is doing, as each Status reports it."""

    IDLE = 0
    BUSY = 1
    SILENCED = 2
    """Work was dropped because the host fell silent. Only a new session ends this."""
    REFUSED = 3
    """Work was dropped at a step that makes no sense. Only a new session ends this."""
    STARVED = 4
    """Work was dropped because the queue ran dry among pulses. Only a new session ends this."""
    NO_FRAMES = 5
    """Work was dropped because the frame wire was not pulsing. Only a new session ends this."""


class Counting(IntEnum):
    """How the count of the Spectrum's frames is going. A fault stays until the next COUNT step."""

    OFF = 0
    IN_STEP = 1
    MISSED = 2
    """An interrupt did not come when it should, or one came when it should not."""
    DRY = 3
    """A move reached the queue after its frame."""
    DROPPED = 4
    """The session's work was dropped while keys were down or queued."""


class Interface(Enum):
    """How the adapter reaches the keyboard."""

    MT8808 = "mt8808"
    MT8816 = "mt8816"
    PS2_NEXT = "ps2-next"
    PS2_UNO = "ps2-uno"

    @property
    def is_ps2(self) -> bool:
        return self in (Interface.PS2_NEXT, Interface.PS2_UNO)


INTERFACES = (Interface.MT8808, Interface.MT8816, Interface.PS2_NEXT, Interface.PS2_UNO)
"""The interfaces, in the order of their numbers on the wire."""

OPEN = struct.Struct("<BBB")
"""MessageKind, session, interface."""
DATA_HEAD = struct.Struct("<BBH")
"""MessageKind, session, and the position of the bytes that follow."""
KEYS_HEAD = struct.Struct("<BBBB")
"""MessageKind, session, the position of the MOVES that follow or a LIVE's serial, and a tag."""
MOVE = struct.Struct("<BB")
"""The frames since the move before, and the key."""
_STATUS = struct.Struct("<BBHHB")
_COUNT = struct.Struct("<BBBIHBBBBH")


class Identity(NamedTuple):
    name: str
    protocol: int

    def __str__(self) -> str:
        return f"{self.name}, protocol {self.protocol}"

    def packed(self) -> bytes:
        return bytes([MessageKind.IDENTITY, self.protocol]) + self.name.encode("ascii")

    @classmethod
    def parse(cls, message: bytes) -> Self | None:
        if len(message) < 2 or message[0] != MessageKind.IDENTITY:
            return None
        name = "".join(chr(byte) if 32 <= byte < 127 else "?" for byte in message[2:])
        return cls(name, message[1])


class Status(NamedTuple):
    session: int
    accepted: int
    """The position after the last byte put in the queue."""
    taken: int
    """The position after the last byte taken from it."""
    state: int

    def packed(self) -> bytes:
        return _STATUS.pack(MessageKind.STATUS, *self)

    @classmethod
    def parse(cls, message: bytes) -> Self | None:
        if len(message) != _STATUS.size or message[0] != MessageKind.STATUS:
            return None
        return cls(*_STATUS.unpack(message)[1:])


class Count(NamedTuple):
    """What the adapter says of the Spectrum's frames, and of the keys that go by them."""

    session: int
    tag: int
    """That of the latest MOVES or LIVE message that it heard."""
    frame: int
    age_ticks: int
    """The time since that frame's interrupt."""
    state: int
    accepted: int
    taken: int
    live_serial: int
    live_frame: int
    """The low 16 bits of the frame in which that LIVE message takes effect."""

    def packed(self) -> bytes:
        return _COUNT.pack(MessageKind.COUNT, *self)

    @classmethod
    def parse(cls, message: bytes) -> Self | None:
        if len(message) != _COUNT.size or message[0] != MessageKind.COUNT:
            return None
        return cls(*_COUNT.unpack(message)[1:])


KB2_PIN = (6, 3, 2, 1, 4, 5, 7, 8)
"""Each half-row's pin on the connector KB2. Its pin n goes to the chip's X(n-1).

Column `bit` is KB1's pin bit+1, and the chip's Y(bit).
"""


class StepKind(IntEnum):
    """A step's first byte."""

    WAIT = 1
    PRESS = 2
    RESET = 3
    POWER_OFF = 4
    TAPE = 5
    NIBBLES = 6
    PULSES = 7
    CHANGES = 8
    ON_EDGE = 9
    COUNT = 10


class RunKind(IntEnum):
    """The first byte of each run in a PULSES step."""

    END = 0
    TONE = 1
    BITS = 2


STEP_FIELDS = {
    StepKind.WAIT: struct.Struct("<H"),  # ms
    StepKind.PRESS: struct.Struct("<HHB"),  # hold ms, gap ms, count; then the keys
    StepKind.RESET: struct.Struct("<H"),  # ms
    StepKind.POWER_OFF: struct.Struct("<H"),  # ms
    StepKind.TAPE: struct.Struct("<7H"),  # leader pulses, five widths, count; then the bytes
    StepKind.NIBBLES: struct.Struct("<BBBH"),  # half-row, setup us, hold us, count; then the bytes
    StepKind.PULSES: struct.Struct("<B"),  # the first pulse's level; then the runs
    StepKind.CHANGES: struct.Struct("<B"),  # count; then the changes
    StepKind.ON_EDGE: struct.Struct("<B"),  # ticks before the interrupt
    StepKind.COUNT: struct.Struct("<B"),  # likewise
}
CHANGE = struct.Struct("<HB")
"""The ms since the change before, and the key."""
RUN_FIELDS = {
    RunKind.END: struct.Struct(""),
    RunKind.TONE: struct.Struct("<HH"),  # width, pulses
    RunKind.BITS: struct.Struct("<HHH"),  # widths of zero and one, bits; then the bytes
}


def encoded(step: StepKind, *fields: int) -> bytes:
    """Encode a step, without the keys or bytes that follow it."""
    return bytes([step]) + STEP_FIELDS[step].pack(*fields)


def framed(message: bytes) -> bytes:
    """Frame a message. It starts with an END too, which cuts off any noise before it."""
    body = message + _crc(message)
    return END + body.replace(_ESCAPE, _ESCAPED_ESCAPE).replace(END, _ESCAPED_END) + END


class Deframer:
    """Splits the bytes from a serial line into messages."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, data: bytes) -> list[bytes]:
        """The messages that `data` completes. Damaged ones are left out."""
        *frames, rest = (self._unfinished + data).split(END)
        self._unfinished = rest[:_LONGEST_FRAME]
        messages = []
        for frame in frames:
            body = frame.replace(_ESCAPED_END, END).replace(_ESCAPED_ESCAPE, _ESCAPE)
            message = body[:-_CRC_BYTES]
            if message and body[-_CRC_BYTES:] == _crc(message):
                messages.append(message)
        return messages


def _crc(message: bytes) -> bytes:
    return zlib.crc32(message).to_bytes(_CRC_BYTES, "little")
