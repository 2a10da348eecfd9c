"""Makes RZX recordings as an emulator would, with SkoolKit's Z80 and none of the rig's player."""

import struct
import zlib
from dataclasses import dataclass
from types import SimpleNamespace

from skoolkit import CCMIOSimulator
from skoolkit import simutils as index

from rig.programs.emulating import registers_of, set_registers
from rig.programs.presses_file import presses_of
from rig.spectrum.keys import Joy, Key
from rig.spectrum.models import ZX48, roms_of
from rig.spectrum.snapshot import Snapshot
from tests.support.snapshot_files import szx_bytes

HEADER = b"RZX!\0\x0d\0\0\0\0"


@dataclass
class Recorded:
    frames: list
    """Each frame's count of fetches, and its readings."""
    states: list
    """The Snapshot at the start, and then at each frame's end, before its interrupt."""
    start_t: int

    def file(self, **options):
        first = snapshot_block(self.states[0])
        return HEADER + first + input_block(self.frames, self.start_t, **options)

    @property
    def last_display(self):
        return self.states[-1].ram[:6912]


def record(snapshot, presses, frames, *, start_t=0, kempston=False, keys_change_t=0, ear=None):
    """Record on a 48K. Keys change at `keys_change_t` in their frame. `ear` is EAR by the time."""
    memory = bytearray(roms_of(ZX48)[0] + snapshot.ram)
    z80 = index.from_memory(CCMIOSimulator, memory, config={"int_active": 0})
    state, keys, readings = z80.registers, presses_of(presses), bytearray()

    def read_port(_, port):
        is_late = state[index.T] - frame * ZX48.frame_t >= keys_change_t
        down = keys.down_in(frame if is_late else frame - 1)
        if port & 1:
            switches = sum(1 << key.bit for key in down if isinstance(key, Joy))
            readings.append(switches if kempston else 0xFF)
        else:
            closed = {k.bit for k in down if isinstance(k, Key) and not port >> 8 + k.half_row & 1}
            level = ear(state[index.T]) if ear else 0
            readings.append(0xBF - sum(1 << bit for bit in closed) + 0x40 * level)
        return readings[-1]

    z80.set_tracer(SimpleNamespace(read_port=read_port, write_port=lambda *_: None, border=0))
    set_registers(state, snapshot.registers)
    state[index.T] = start_t
    recorded = Recorded([], [snapshot], start_t)
    for frame in range(frames):
        fetches, end_t = 0, (frame + 1) * ZX48.frame_t
        while state[index.T] < end_t:
            # R counts the fetches, but only as far as 127.
            before = state[index.R]
            z80.trace(None, None, 60, end_t, False, None, None, None, None, None)
            fetches += (state[index.R] - before) % 128
        recorded.frames.append((fetches, bytes(readings)))
        recorded.states.append(Snapshot.of_48k(registers_of(state), z80.memory[0x4000:]))
        readings.clear()
        if state[index.IFF]:
            state[index.PC] += state[index.HALT]
            z80.accept_interrupt(state, z80.memory, 0)
    return recorded


def block(kind, body):
    return struct.pack("<BI", kind, 5 + len(body)) + body


def snapshot_block(snapshot, packed=True):
    data = szx_bytes(snapshot)
    head = struct.pack("<I4sI", 2 if packed else 0, b"szx", len(data))
    return block(0x30, head + (zlib.compress(data) if packed else data))


def input_block(frames, start_t=0, packed=True, flags=0, count=None):
    """A frame whose readings are those of the one before is written as a repeat."""
    data, before = bytearray(), None
    for fetches, readings in frames:
        is_repeat, before = readings == before, readings
        data += struct.pack("<HH", fetches, 0xFFFF if is_repeat else len(readings))
        data += b"" if is_repeat else readings
    head = struct.pack("<IxII", count or len(frames), start_t, flags | (2 if packed else 0))
    return block(0x80, head + (zlib.compress(data) if packed else data))
