"""Finds the Next's own opcodes in memory, since the Z80 would pass over them in silence."""

from collections.abc import Mapping

import numpy as np

from rig.spectrum.snapshot import RAM_START, banks_in_view

_PREFIX = 0xED
_IS_Z80N = np.zeros(256, np.bool_)
"""For each byte, whether it makes one of those opcodes after the prefix."""
_IS_Z80N[[0x23, 0x24, *range(0x27, 0x2D), *range(0x30, 0x37), 0x8A, *range(0x90, 0x96)]] = True
_IS_Z80N[[0x98, 0xA4, 0xA5, 0xAC, 0xB4, 0xB7, 0xBC]] = True


def is_z80n(opcode: bytes) -> bool:
    return len(opcode) == 2 and opcode[0] == _PREFIX and bool(_IS_Z80N[opcode[1]])


def z80n_addresses(banks: Mapping[int, bytes | memoryview], paging: int) -> set[int]:
    """Where in RAM there are bytes that would be one of those opcodes, if they were run."""
    ram = np.frombuffer(b"".join(banks[number] for number in banks_in_view(paging)), np.uint8)
    prefixes = np.flatnonzero(ram[:-1] == _PREFIX)
    return set((prefixes[_IS_Z80N[ram[prefixes + 1]]] + RAM_START).tolist())
