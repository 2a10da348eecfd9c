"""Packets as they go down a link. asm/receiver/listener.asm is the other end."""

import struct
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Protocol

SYNC = 0xB1
IDLE = b"\xff"
"""On a serial line, a start bit and nothing else, so a receiver that is out of step recovers."""
_POLYNOMIAL = 0x1002D
_HEADER = struct.Struct("<HHHB")
_LEAD_IN = IDLE * 12
"""Enough to see out a false header that the receiver may have begun."""
_BETWEEN_PARTS = IDLE * 2


class PacketReply(IntEnum):
    """The byte with which the receiver answers a packet on a serial link."""

    GOOD = 0x95
    DAMAGED = 0x5A
    BAD_MEMORY = 0x26


class Parcel(Protocol):
    """Something to send, which can be cut into packets as small as the line needs."""

    @property
    def size(self) -> int: ...

    def cut(self, limit_bytes: int) -> "tuple[Packet, Parcel | None]":
        """The first packet, and what is left."""
        ...


@dataclass(frozen=True)
class Packet:
    """Bytes to store and an address to run. Taking one twice does no harm, so it may be resent."""

    address: int
    payload: bytes
    run: int
    """What the receiver runs once the payload is stored."""
    only_store: int
    """The value of `run` that does nothing."""
    busy_s: float = 0.0
    """The longest that `run` can take."""

    @property
    def size(self) -> int:
        return len(self.payload)

    def cut(self, limit_bytes: int) -> "tuple[Packet, Packet | None]":
        if self.size <= limit_bytes:
            return self, None
        first = replace(self, payload=self.payload[:limit_bytes], run=self.only_store, busy_s=0.0)
        rest = replace(self, address=self.address + limit_bytes, payload=self.payload[limit_bytes:])
        return first, rest

    def encoded(self, tag: int) -> bytes:
        header = _HEADER.pack(self.address, self.size, self.run, tag)
        return _LEAD_IN + _checked(header) + _BETWEEN_PARTS + _checked(self.payload)


def _checked(data: bytes) -> bytes:
    """SYNC, the data, and a check that the Z80 can keep up with between two bytes.

    The parity of each bit column finds any odd number of wrong bits. Two in one column leave a
    remainder, since the polynomial is primitive.
    """
    part = bytes([SYNC]) + data
    parity, remainder = SYNC, SYNC << 8 | SYNC
    for value in part:
        parity ^= value
        remainder = remainder << 1 ^ value
        if remainder > 0xFFFF:
            remainder ^= _POLYNOMIAL
    return part + struct.pack("<BH", parity, remainder)
