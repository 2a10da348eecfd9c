"""Reads an .rzx recording: snapshots, and for each frame what the Z80 fetched and read."""

import math
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from rig.programs.formats.decoding import Unusable
from rig.programs.presses_file import MOST_FRAMES

SIGNATURE = b"RZX!"
_HEADER_BYTES = 10
_BLOCK = struct.Struct("<BI")
_SNAPSHOT_ID, _INPUT_ID = 0x30, 0x80
_SNAPSHOT = struct.Struct("<I4sI")
"""Flags, the file name's suffix, and the unpacked length."""
_INPUT = struct.Struct("<IxII")
"""The number of frames, the T-state at which the first begins, and flags."""
_FRAME = struct.Struct("<HH")
_EXTERNAL = _ENCRYPTED = 0x01
_PACKED = 0x02
_AS_BEFORE = 0xFFFF
_MOST_UNPACKED_BYTES = 64 << 20
_MOST_BLOCKS = 5000
_FRAMES_PER_MINUTE = 3000


class RzxFrame(NamedTuple):
    """All that the Z80 did from one interrupt to the next."""

    fetches: int
    """How many opcodes and prefixes: the increments of R, but for the interrupt's own."""
    readings: bytes
    """What each IN returned."""


class RzxSnapshot(NamedTuple):
    data: bytes
    suffix: str


@dataclass(frozen=True, eq=False)
class RzxPart:
    """Frames that were recorded without a break."""

    snapshot: RzxSnapshot | None
    """The state at their start, or None if they go on from the part before."""
    start_t: int
    frame_count: int
    data: bytes

    def frames(self) -> Iterator[RzxFrame]:
        end, readings = 0, b""
        for _ in range(self.frame_count):
            if end + _FRAME.size > len(self.data):
                raise damaged("it has fewer frames than it says")
            fetches, count = _FRAME.unpack_from(self.data, end)
            end += _FRAME.size
            if count != _AS_BEFORE:
                readings, end = self.data[end : end + count], end + count
                if len(readings) < count:
                    raise damaged("it ends within a frame")
            yield RzxFrame(fetches, readings)


@dataclass(frozen=True, eq=False)
class Rzx:
    first_snapshot: RzxSnapshot
    parts: tuple[RzxPart, ...]
    """Each has frames. The first has no snapshot of its own."""

    @property
    def frame_count(self) -> int:
        return sum(part.frame_count for part in self.parts)


def read_rzx(data: bytes) -> Rzx:
    """Check a whole file, short of playing it. A signature in it is ignored. Raises Unusable."""
    if len(data) < _HEADER_BYTES:
        raise damaged("it ends within its header")
    if major := data[len(SIGNATURE)]:
        raise Unusable(f"is an .rzx recording of version {major}, which the rig does not know.")
    blocks = list(_blocks(data))
    frames = sum(_fields(_INPUT, body)[0] for kind, body in blocks if kind == _INPUT_ID)
    if frames > MOST_FRAMES:
        raise over_long(f"{math.ceil(frames / _FRAMES_PER_MINUTE):,} minutes")
    first, snapshot, parts, room = None, None, list[RzxPart](), _MOST_UNPACKED_BYTES
    for kind, body in blocks:
        if kind == _SNAPSHOT_ID:
            snapshot = _snapshot(body, room) or snapshot
            room -= len(snapshot.data) if snapshot else 0
        elif kind == _INPUT_ID and _fields(_INPUT, body)[0]:
            if first is None:
                first, snapshot = _required(snapshot), None
            parts.append(_part(body, snapshot, room))
            snapshot, room = None, room - len(parts[-1].data)
    if first is None or not any(frame.fetches for part in parts for frame in part.frames()):
        raise Unusable("is an .rzx recording with no frames in it. Record it again.")
    return Rzx(first, tuple(parts))


def damaged(how: str) -> Unusable:
    return Unusable(f"is a damaged .rzx recording: {how}. Copy it again.")


def over_long(length: str) -> Unusable:
    limit = MOST_FRAMES // _FRAMES_PER_MINUTE
    return Unusable(f"is a recording of {length}, and the limit is {limit} minutes.")


def _blocks(data: bytes) -> Iterator[tuple[int, bytes]]:
    start = _HEADER_BYTES
    for _ in range(_MOST_BLOCKS):
        if start == len(data):
            return
        kind, length = _BLOCK.unpack(data[start : start + _BLOCK.size].ljust(_BLOCK.size, b"\xff"))
        if not _BLOCK.size <= length <= len(data) - start:
            raise damaged("it ends within a block")
        yield kind, data[start + _BLOCK.size : start + length]
        start += length
    raise Unusable(f"has over the limit of {_MOST_BLOCKS:,} blocks. Is it the right file?")


def _fields(layout: struct.Struct, body: bytes) -> tuple[int, ...]:
    if len(body) < layout.size:
        raise damaged("a block is too short")
    return layout.unpack_from(body)


def _snapshot(body: bytes, room: int) -> RzxSnapshot | None:
    """Read a snapshot's block. None if it only names a file."""
    flags, _, length = _fields(_SNAPSHOT, body)
    if flags & _EXTERNAL:
        return None
    data = body[_SNAPSHOT.size :]
    data = _unpacked(data, room) if flags & _PACKED else data
    if len(data) != length:
        raise damaged("a snapshot is not as long as it says")
    return RzxSnapshot(data, "." + body[4:8].partition(b"\0")[0].decode("latin-1").lower())


def _required(snapshot: RzxSnapshot | None) -> RzxSnapshot:
    if snapshot is None:
        raise Unusable(
            "does not hold the snapshot that it starts from. Record it with the snapshot embedded."
        )
    return snapshot


def _part(body: bytes, snapshot: RzxSnapshot | None, room: int) -> RzxPart:
    frame_count, start_t, flags = _fields(_INPUT, body)
    if flags & _ENCRYPTED:
        raise Unusable("is an encrypted recording, whose keys the rig cannot read. Use another.")
    data = body[_INPUT.size :]
    part = RzxPart(
        snapshot, start_t, frame_count, _unpacked(data, room) if flags & _PACKED else data
    )
    if any(len(frame.readings) > frame.fetches for frame in part.frames()):
        raise damaged("a frame has more readings of ports than it has instructions")
    return part


def _unpacked(packed: bytes, room: int) -> bytes:
    unpacker = zlib.decompressobj()
    try:
        data = unpacker.decompress(packed, max(room, 0) + 1)
    except zlib.error:
        raise damaged("a block does not unpack") from None
    if len(data) > room:
        raise Unusable(f"unpacks to over the limit of {_MOST_UNPACKED_BYTES >> 20} MB.")
    if not unpacker.eof:
        raise damaged("a packed block breaks off")
    return data
