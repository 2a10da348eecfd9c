"""The files on a tape, as the ROM saves them: a header block and a data block."""

import struct
from collections.abc import Iterator
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple

from rig.programs.tapes.signal import Block, Tape
from rig.spectrum.tape import PlainBlock

HEADER = struct.Struct("<B10sHHH")
"""The kind, the name, the length, the first line or the address, and a program's own length."""
HEADER_FLAG, DATA_FLAG = 0x00, 0xFF


class FileKind(IntEnum):
    PROGRAM = 0
    CODE = 3


class TapeFile(NamedTuple):
    kind: int
    start: int
    """A program's first line, or the address of code."""
    data: bytes


def is_header(block: Block) -> bool:
    data = block.rom_data() or b""
    return len(data) == HEADER.size + 2 and data[0] == HEADER_FLAG


def files_on(tape: Tape) -> Iterator[TapeFile]:
    for first, second in pairwise(tape.blocks):
        if is_header(first) and (header := first.rom_data()) and (data := second.rom_data()):
            kind, _, _, start, _ = HEADER.unpack(header[1:-1])
            yield TapeFile(kind, start, data[1:-1])


def program_tape(program: bytes, first_line: int, variables: bytes = b"") -> Tape:
    """A tape of one BASIC program, which runs itself from that line."""
    data = program + variables
    header = HEADER.pack(
        FileKind.PROGRAM, b"listing".ljust(10), len(data), first_line, len(program)
    )
    blocks = PlainBlock.of(HEADER_FLAG, header), PlainBlock.of(DATA_FLAG, data)
    return Tape(tuple(map(Block.of, blocks)), has_own_pauses=False)
