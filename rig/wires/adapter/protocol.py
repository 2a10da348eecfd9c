"""The messages between the host and the adapter. firmware/protocol.h holds the same numbers."""

import struct
from enum import Enum, IntEnum
from typing import NamedTuple, Self

BAUD = 500_000
NAME = "spectrum-rig adapter"
VERSION = 3

QUEUE_BYTES = 1024
"""The host may have this many bytes of steps sent but not yet taken from the queue."""
REPORT_EVERY_BYTES = 128
"""The adapter renews the host's credit, unasked, whenever it has taken this many."""
SILENCE_S = 4.0
"""After this long without a good frame, the adapter drops its work and lets go of everything."""
POSITIONS = 1 << 16
"""Positions in the stream of steps wrap round at this."""
NO_SESSION = 0


class MessageKind(IntEnum):
    """A message's first byte."""

    HELLO = 0x01
    OPEN = 0x02
    DATA = 0x03
    IDENTITY = 0x81
    STATUS = 0x82


class State(IntEnum):
    IDLE = 0
    BUSY = 1
    SILENCED = 2
    """Work was dropped because the host fell silent. Only a new session ends this."""
    REFUSED = 3
    """Work was dropped at a step that makes no sense. Only a new session ends this."""
    STARVED = 4
    """Work was dropped because the queue ran dry among pulses. Only a new session ends this."""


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
"""By their numbers on the wire."""

OPEN = struct.Struct("<BBB")
"""MessageKind, session, interface."""
DATA_HEAD = struct.Struct("<BBH")
"""MessageKind, session, and the position of the bytes that follow."""
_STATUS = struct.Struct("<BBHHB")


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


KB2_PIN = (6, 3, 2, 1, 4, 5, 7, 8)
"""By half-row: the connector is not in address order. KB2's pin n goes to the chip's X(n-1).

Column `bit` is KB1's pin bit+1, and the chip's Y(bit).
"""
