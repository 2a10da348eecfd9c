"""Snapshots whose memory is full, but for a blank screen and an empty map."""

import re

import pytest
from skoolkit.snapshot import write_snapshot
from skoolkit.z80 import Assembler

from rig.spectrum.keys import parse_key
from rig.spectrum.snapshot import Registers, Snapshot
from tests.support.snapshots import noise, random_snapshot

MAP = range(0xA000, 0xA300)
PIXELS = set(range(0x4000, 0x5800))


def assembled(code):
    """The bytes of code that runs at 8000, and has a bar between its lines."""
    data = b""
    for line in code.split("|"):
        here = 0x8000 + len(data)
        line = re.sub(r"\$([+-]\d+)?", lambda at: str(here + int(at[1] or 0)), line)  # noqa: B023
        data += bytes(Assembler().assemble(line, here)) or pytest.fail(line)
    return data


def save_z80(snapshot, path):
    """Unlike a .sna, it has no PC under its stack."""
    registers = [f"pc={snapshot.registers.pc}", f"sp={snapshot.registers.sp}"]
    write_snapshot(str(path), list(snapshot.ram), registers, ["iff=0", "border=7"])
    return path


def crowded(code, **registers):
    ram = bytearray(random_snapshot(1, noise).ram)
    ram[:0x1B00] = bytes(0x1800) + b"\x38" * 0x300
    ram[MAP.start - 0x4000 : MAP.stop - 0x4000] = bytes(len(MAP))
    data = assembled(code)
    ram[0x4000 : 0x4000 + len(data)] = data
    return Snapshot.of_48k(Registers(**{"pc": 0x8000, "sp": 0xF000, **registers}), ram)


def sums(addresses, after="", right=0):
    """Code that waits for these keys in turn, adds up memory, and colours the border by the sum."""
    lines = []
    for key in map(parse_key, after.split()):
        test = f"ld a,{255 - (1 << key.half_row)}|in a,(254)|bit {key.bit},a"
        lines += [test, "jr nz,$-6", test, "jr z,$-6"]
    lines += [f"ld hl,{addresses.start}", f"ld bc,{len(addresses)}", "xor a"]
    lines += ["add a,(hl)", "cpi", "jp pe,$-3"]
    lines += [f"cp {right}", "ld a,4", "jr z,$+4", "ld a,2", "out (254),a", "jr $"]
    return "|".join(lines)
