"""Small tapes, made on the spot."""

import struct

from rig.programs.basic_tokens import tokenise
from rig.spectrum.tape import HEADER, PlainBlock

STOP = b"\x20\0\0"


def _file(kind, data, start):
    header = HEADER.pack(kind, b"test".ljust(10), len(data), start, len(data))
    return [PlainBlock.of(0, header).data, PlainBlock.of(0xFF, data).data]


def program(text):
    line = b"".join(token.stored for token in tokenise(text)) + b"\r"
    return _file(0, b"\0\x0a" + struct.pack("<H", len(line)) + line, 10)


def code(address, data):
    return _file(3, data, address)


def tap(blocks):
    return b"".join(struct.pack("<H", len(block)) + block for block in blocks)


def tzx(*parts):
    return b"ZXTape!\x1a\x01\x14" + b"".join(parts)


def standard(blocks):
    return b"".join(struct.pack("<BHH", 0x10, 100, len(block)) + block for block in blocks)


def in_pieces(block):
    """A pure tone, a pulse sequence and pure data, too fast to pass for a standard block."""
    tone, syncs = struct.pack("<BHH", 0x12, 2168, 2500), struct.pack("<BBHH", 0x13, 2, 667, 735)
    return tone + syncs + struct.pack("<BHHBHHB", 0x14, 700, 1600, 8, 100, len(block), 0) + block
