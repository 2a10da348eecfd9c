"""A tape as the signal on it, whatever file format it came from. Each pulse ends with an edge."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from enum import Enum, auto
from itertools import groupby
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rig.spectrum.models import Model
from rig.spectrum.tape import ROM_PULSES, T_STATES_PER_S, PlainBlock, Pulses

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


class Stop(Enum):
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
    """That of the first pulse."""
    stop: Stop = Stop.NEVER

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
        return self.stop is Stop.ALWAYS or (self.stop is Stop.ON_A_48K and not model.has_paging)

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


def without_last_pause(blocks: Sequence[Block]) -> tuple[Block, ...]:
    """The blocks, ending as soon as the last edge has settled, when a program may be starting."""
    return (*blocks[:-1], replace(blocks[-1], pause_t=SETTLING_T))
