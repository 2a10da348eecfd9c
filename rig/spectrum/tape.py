"""Tapes: the ROM's pulses, a tape's signal whatever file it came from, and the files saved on it.

Each pulse ends with an edge. The ROM saves a file as a header block and a data block.
"""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from enum import Enum, IntEnum, auto
from functools import reduce
from itertools import groupby, pairwise
from operator import xor
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rig.spectrum.models import Model

T_STATES_PER_S = 3_500_000
"""Tape timings are quoted for the 48K. The 128's slightly faster clock accepts the same pulses."""

_HEADER_LEADER_PULSES = 8063
_DATA_LEADER_PULSES = 3223
_FIRST_DATA_FLAG = 0x80


def rom_leader_pulses(flag: int) -> int:
    """The length of the leader that the ROM saves before a block with that flag."""
    return _HEADER_LEADER_PULSES if flag < _FIRST_DATA_FLAG else _DATA_LEADER_PULSES


@dataclass(frozen=True)
class Pulses:
    """A tape's pulse lengths, in T-states from edge to edge. A bit is two equal pulses."""

    leader_t: int = 2168
    sync1_t: int = 667
    sync2_t: int = 735
    zero_t: int = 855
    one_t: int = 1710

    def seconds_of(self, data: bytes) -> float:
        ones = int.from_bytes(data).bit_count()
        zeros = 8 * len(data) - ones
        return 2 * (ones * self.one_t + zeros * self.zero_t) / T_STATES_PER_S


ROM_PULSES = Pulses()


@dataclass(frozen=True)
class PlainBlock:
    """A block of the ROM's form, at any speed: a leader, two sync pulses and whole bytes."""

    data: bytes
    """As on tape: the flag, the payload and the parity byte."""
    leader_pulses: int
    pause_ms: int = 1000
    pulses: Pulses = ROM_PULSES

    @classmethod
    def of(
        cls,
        flag: int,
        payload: bytes,
        *,
        leader_s: float | None = None,
        pause_ms: int = 1000,
        pulses: Pulses = ROM_PULSES,
    ) -> Self:
        """Add the flag and the parity. Without `leader_s`, the leader is the one the ROM saves."""
        if leader_s is not None:
            leader_pulses = round(leader_s * T_STATES_PER_S / pulses.leader_t)
        else:
            leader_pulses = rom_leader_pulses(flag)
        data = bytes([flag, *payload, reduce(xor, payload, flag)])
        return cls(data, leader_pulses, pause_ms, pulses)

    @property
    def lead_in_s(self) -> float:
        """The leader and the sync pulses."""
        pulses = self.pulses
        lead_in_t = self.leader_pulses * pulses.leader_t + pulses.sync1_t + pulses.sync2_t
        return lead_in_t / T_STATES_PER_S

    @property
    def seconds(self) -> float:
        return self.lead_in_s + self.pulses.seconds_of(self.data) + self.pause_ms / 1000


T_STATES_PER_MS = T_STATES_PER_S // 1000
SETTLING_T = T_STATES_PER_MS
"""For this much of a pause the level stays as the last edge left it. Then it is low."""
LEAST_LEADER_PULSES = 256
_ROM_TOLERANCE = 0.1


@dataclass(frozen=True)
class PureTone:
    pulses: int
    width_t: int

    @property
    def length_t(self) -> int:
        return self.pulses * self.width_t


@dataclass(frozen=True)
class Bits:
    """Data, highest bit first. A bit is two equal pulses."""

    data: bytes
    count: int
    zero_t: int
    one_t: int

    @property
    def pulses(self) -> int:
        return 2 * self.count

    @property
    def length_t(self) -> int:
        ones = (int.from_bytes(self.data) >> 8 * len(self.data) - self.count).bit_count()
        return 2 * (ones * self.one_t + (self.count - ones) * self.zero_t)

    def widths_t(self) -> NDArray[np.int64]:
        bits = np.unpackbits(np.frombuffer(self.data, np.uint8), count=self.count)
        return np.where(bits, self.one_t, self.zero_t).repeat(2)


PulseRun: TypeAlias = PureTone | Bits


class TapeStop(Enum):
    """When the tape is to be stopped after a block."""

    NEVER = auto()
    ON_A_48K = auto()
    ALWAYS = auto()


@dataclass(frozen=True)
class Block:
    """Pulses that follow one another with no break, and the pause after them."""

    runs: tuple[PulseRun, ...]
    pause_t: int = 0
    level: int = 0
    """The level of the first pulse."""
    stop: TapeStop = TapeStop.NEVER

    @classmethod
    def of(cls, plain: PlainBlock) -> Self:
        pulses = plain.pulses
        runs = (
            PureTone(plain.leader_pulses, pulses.leader_t),
            PureTone(1, pulses.sync1_t),
            PureTone(1, pulses.sync2_t),
            Bits(plain.data, 8 * len(plain.data), pulses.zero_t, pulses.one_t),
        )
        return cls(runs, plain.pause_ms * T_STATES_PER_MS)

    @property
    def seconds(self) -> float:
        return (sum(run.length_t for run in self.runs) + self.pause_t) / T_STATES_PER_S

    def widths_t(self) -> NDArray[np.int64]:
        """The width of every pulse.

        A direct recording has a PureTone for each, so for speed those are taken together.
        """
        pieces = []
        for _, group in groupby(self.runs, type):
            runs = list(group)
            tones = [run for run in runs if isinstance(run, PureTone)]
            widths_t = np.array([tone.width_t for tone in tones], np.int64)
            pieces.append(widths_t.repeat(np.array([tone.pulses for tone in tones], np.int64)))
            pieces += [run.widths_t() for run in runs if isinstance(run, Bits)]
        return np.concatenate(pieces)

    def stops(self, model: Model) -> bool:
        return self.stop is TapeStop.ALWAYS or (
            self.stop is TapeStop.ON_A_48K and not model.has_paging
        )

    def plain(self) -> PlainBlock | None:
        """The block as a leader, two sync pulses and whole bytes, if it is no more than that."""
        match self.runs:
            # A .pzx closes the data with a pulse of its own.
            case [
                PureTone() as leader,
                PureTone(1, sync1_t),
                PureTone(1, sync2_t),
                Bits() as bits,
                *tail,
            ] if bits.count == 8 * len(bits.data) and sum(run.pulses for run in tail) <= 1:
                pulses = Pulses(leader.width_t, sync1_t, sync2_t, bits.zero_t, bits.one_t)
                pause_ms = round(self.pause_t / T_STATES_PER_MS)
                return PlainBlock(bits.data, leader.pulses, pause_ms, pulses)
        return None

    def rom_data(self) -> bytes | None:
        """The flag, payload and parity, if the block is timed as the ROM saves one."""
        plain = self.plain()
        if plain is None or plain.leader_pulses < LEAST_LEADER_PULSES:
            return None
        is_usual = np.allclose(astuple(plain.pulses), astuple(ROM_PULSES), _ROM_TOLERANCE)
        return plain.data if is_usual else None


@dataclass(frozen=True)
class Tape:
    blocks: tuple[Block, ...]
    has_own_pauses: bool = True
    """A .tap holds only the bytes, so its pauses are ours to choose."""
    is_marked_128k: bool = False
    """Whether the file says that its program does not run on a 48K."""


def up_to_a_stop(blocks: Sequence[Block], model: Model) -> tuple[Block, ...]:
    """The blocks that play before the tape stops or ends."""
    stops = (number for number, block in enumerate(blocks, 1) if block.stops(model))
    return tuple(blocks[: next(stops, len(blocks))])


def levels_of(blocks: Sequence[Block]) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """The signal: the seconds from its start at which its level is set, and each level."""
    times_t, levels, start_t = [], [], 0
    for block in blocks:
        edges_t = start_t + np.concatenate([[0], block.widths_t().cumsum()])
        times_t.append(edges_t)
        levels.append((block.level + np.arange(len(edges_t))) % 2)
        start_t = int(edges_t[-1]) + block.pause_t
        if block.pause_t > SETTLING_T:
            times_t.append(edges_t[-1:] + SETTLING_T)
            levels.append(np.zeros(1, np.int64))
    return np.concatenate(times_t) / T_STATES_PER_S, np.concatenate(levels)


def without_last_pause(blocks: Sequence[Block]) -> tuple[Block, ...]:
    """The blocks, ending as soon as the last edge has settled, when a program may be starting."""
    return (*blocks[:-1], replace(blocks[-1], pause_t=SETTLING_T))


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
