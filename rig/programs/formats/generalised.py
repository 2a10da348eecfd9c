"""Decodes a .tzx's generalised data block, which SkoolKit passes over.

It has two streams of symbols, a leader's and the data's, each with its own alphabet of pulses.
"""

import struct
from enum import IntEnum
from itertools import takewhile
from typing import NamedTuple

import numpy as np

_HEAD = struct.Struct("<5xHIBBIBB")
"""The pause; then for each stream its length, a symbol's most pulses and the alphabet's size."""
_REPEATED = struct.Struct("<BH")


class Start(IntEnum):
    """How a symbol's first pulse begins."""

    WITH_AN_EDGE = 0
    WITH_NO_EDGE = 1
    LOW = 2
    HIGH = 3


class TapeSymbol(NamedTuple):
    start: Start
    widths_t: tuple[int, ...]


class Generalised(NamedTuple):
    leader: tuple[tuple[TapeSymbol, int], ...]
    """Each symbol, and how often it is repeated."""
    alphabet: tuple[TapeSymbol, ...]
    data: bytes
    length: int
    """How many symbols are packed into the data."""
    pause_ms: int

    @property
    def is_bits(self) -> bool:
        """Whether the data is plain 0s and 1s, each of which begins with an edge."""
        return [symbol.start for symbol in self.alphabet] == [Start.WITH_AN_EDGE] * 2

    def symbols(self) -> list[TapeSymbol]:
        """Unpack the data. Raises IndexError if it has a symbol that the alphabet lacks."""
        width = _bits_for(len(self.alphabet))
        bits = np.unpackbits(np.frombuffer(self.data, np.uint8), count=self.length * width)
        numbers = bits.reshape(self.length, width) @ (1 << np.arange(width)[::-1])
        return [self.alphabet[number] for number in numbers.tolist()]


def read_generalised(block: bytes) -> Generalised:
    """Decode a block, from its ID on. Raises IndexError or struct.error if it is damaged."""
    pause_ms, runs, leader_pulses, leader_size, count, pulses, size = _HEAD.unpack_from(block)
    rest = block[_HEAD.size :]
    symbols, rest = _alphabet(rest, leader_size, leader_pulses) if runs else ((), rest)
    stream, rest = _taken(rest, runs * _REPEATED.size)
    leader = tuple((symbols[number], repeats) for number, repeats in _REPEATED.iter_unpack(stream))
    alphabet, rest = _alphabet(rest, size, pulses) if count else ((), rest)
    data, _ = _taken(rest, (count * _bits_for(len(alphabet)) + 7) // 8)
    return Generalised(leader, alphabet, data, count, pause_ms)


def _alphabet(data: bytes, size: int, most_pulses: int) -> tuple[tuple[TapeSymbol, ...], bytes]:
    """Read an alphabet, in which a size of 0 means 256. Also give the bytes that follow it."""
    layout = struct.Struct(f"<B{most_pulses}H")
    table, rest = _taken(data, (size or 256) * layout.size)
    symbols = (
        TapeSymbol(Start(flags & 3), tuple(takewhile(bool, widths_t)))
        for flags, *widths_t in layout.iter_unpack(table)
    )
    return tuple(symbols), rest


def _taken(data: bytes, size: int) -> tuple[bytes, bytes]:
    if len(data) < size:
        raise IndexError
    return data[:size], data[size:]


def _bits_for(symbols: int) -> int:
    return max(symbols - 1, 0).bit_length()
