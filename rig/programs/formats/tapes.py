"""Reads .tap, .tzx and .pzx files. SkoolKit parses them, and we join their parts into a signal."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from rig.programs.formats.decoding import Unusable
from rig.programs.formats.generalised import Generalised, Start, TapeSymbol, read_generalised
from rig.spectrum.tape import (
    LEAST_LEADER_PULSES,
    T_STATES_PER_MS,
    Bits,
    Block,
    PulseRun,
    PureTone,
    Tape,
    TapeStop,
    rom_leader_pulses,
)

LONGEST_MINUTES = 60
MOST_PARTS = 20_000
"""The most blocks that a file may have, once its loops are unrolled."""
MOST_RUNS = 1_000_000
_SIGNATURES = {b"ZXTape!\x1a": "tzx", b"PZXT": "pzx"}
_PAUSE, _JUMP, _LOOP, _LOOP_END, _CALL, _STOP_48K, _LEVEL = 0x20, 0x23, 0x24, 0x25, 0x26, 0x2A, 0x2B
_STANDARD, _DIRECT, _GENERALISED, _HARDWARE = 0x10, 0x15, 0x19, 0x33
_NOT_ON_A_48K = "Name: ZX Spectrum 48K Plus\n  Info: Does not run on this machine"
_TZX_HEADER_BYTES = 10
_GUARD = b"\x22\0\0\0\0\0\0\0"
"""A block that is appended to each file, since SkoolKit does not notice a truncated last block."""
_tone = lru_cache(PureTone)
"""A direct recording has a few widths, each of them thousands of times."""


def tape_format(data: bytes, suffix: str = "") -> str | None:
    """Name the format: `tap`, `tzx` or `pzx`. A .tap is known by its name or its structure."""
    from skoolkit.tape import parse_tap

    for signature, name in _SIGNATURES.items():
        if data.startswith(signature):
            return name
    if suffix == ".tap" and data:
        return "tap"
    tap = parse_tap(data, stop=MOST_PARTS)
    is_usual = all(len(part.data) > 1 and part.data[0] in (0x00, 0xFF) for part in tap.blocks)
    return "tap" if tap.blocks and is_usual and not tap.warnings else None


def read_tape(data: bytes, kind: str) -> Tape:
    """Decode a file of that `tape_format`. Raises Unusable."""
    parts, signal = _parse(data, kind), _BlockBuilder()
    for part in _in_playing_order(parts):
        if part.block_id == _GENERALISED:
            _add_generalised(signal, part.block_data)
        else:
            _add(signal, part)
    blocks = signal.finish()
    if not blocks:
        raise Unusable("is a tape with nothing on it. Build or copy it again.")
    if sum(block.seconds for block in blocks) > 60 * LONGEST_MINUTES:
        raise _too_long(f"plays for over {LONGEST_MINUTES} minutes")
    hardware = ("\n".join(part.info) for part in parts if part.block_id == _HARDWARE)
    return Tape(blocks, kind != "tap", any(_NOT_ON_A_48K in text for text in hardware))


def _parse(data: bytes, kind: str) -> list[Any]:
    from skoolkit import SkoolKitError, tape

    limit = MOST_PARTS + 2
    try:
        if kind == "tap":
            parsed = tape.parse_tap(data, stop=limit)
            is_whole = not any(warning.startswith("Missing") for warning in parsed.warnings)
        elif kind == "tzx":
            _check_recordings(tape.parse_tzx(data, stop=limit, info=False).blocks, data)
            parsed = tape.parse_tzx(data + _GUARD[:1], stop=limit, timings=True)
            is_whole = bool(parsed.blocks) and parsed.blocks.pop().block_id == _GUARD[0]
        else:
            parsed = tape.parse_pzx(data + _GUARD, stop=limit)
            is_whole = parsed.blocks.pop().block_id == _GUARD[:4].decode()
    except SkoolKitError as error:
        raise _damaged(kind, str(error)) from None
    except (IndexError, ValueError):
        raise _damaged(kind, "it ends within a block") from None
    if len(parsed.blocks) >= MOST_PARTS:
        raise _too_long(f"has {MOST_PARTS:,} blocks or more")
    if not is_whole:
        raise _damaged(kind, "it ends within a block, so it could never finish loading")
    for part in parsed.blocks:
        # SkoolKit gives the long leader only to a flag of 0.
        if part.data and (kind == "tap" or part.block_id == _STANDARD):
            (_, leader_t), *syncs = part.timings.pulses
            part.timings.pulses = ((rom_leader_pulses(part.data[0]), leader_t), *syncs)
    if any(part.block_id == _GENERALISED for part in parsed.blocks):
        _decode_generalised(parsed.blocks, data)
    return list(parsed.blocks)


def _decode_generalised(parts: Sequence[Any], data: bytes) -> None:
    """Put each generalised block's contents in its `block_data`. SkoolKit keeps none of them."""
    from skoolkit.tape import _get_tzx_block

    start = _TZX_HEADER_BYTES
    for part in parts:
        end, _ = _get_tzx_block(data, start, part.number, False, False)
        if part.block_id == _GENERALISED:
            try:
                part.block_data = read_generalised(data[start:end])
            except (IndexError, struct.error):
                raise _damaged("tzx", f"block {part.number} does not hold what it says") from None
        start = end


def _check_recordings(parts: Sequence[Any], data: bytes) -> None:
    """Refuse a long direct recording before SkoolKit goes through it sample by sample."""
    if any(part.block_id == _DIRECT for part in parts):
        samples = np.unpackbits(np.frombuffer(data, np.uint8))
        if np.count_nonzero(samples[1:] != samples[:-1]) > MOST_RUNS:
            raise _too_long(f"has over {MOST_RUNS:,} separate pulses")


def _in_playing_order(parts: Sequence[Any]) -> Iterator[Any]:
    """Follow a .tzx's loops and jumps."""
    place, loop_start, turns_left = 0, 0, 0
    for _ in range(MOST_PARTS):
        if not 0 <= place < len(parts):
            return
        part, place = parts[place], place + 1
        if part.block_id == _JUMP:
            place = int(part.info[0].split()[-1]) - 1
        elif part.block_id == _LOOP:
            loop_start, turns_left = place, int.from_bytes(part.block_data, "little")
        elif part.block_id == _LOOP_END:
            turns_left -= 1
            place = loop_start if turns_left > 0 else place
        else:
            yield part
    raise _too_long(f"never ends, or has over {MOST_PARTS:,} blocks once its loops are followed")


def _add(signal: "_BlockBuilder", part: Any) -> None:
    timings = part.timings
    if part.block_id == _CALL or (timings and timings.error):
        raise Unusable(
            f"has a block of a kind that the rig cannot play: number {part.number}, "
            f"{part.name.lower()}. Load it in an emulator, and save a snapshot."
        )
    if part.block_id == "STOP":
        signal.stop(TapeStop.ON_A_48K if part.block_data[0] & 1 else TapeStop.ALWAYS)
    elif part.block_id == _STOP_48K:
        signal.stop(TapeStop.ON_A_48K)
    elif part.block_id == _PAUSE and not timings.pause:
        signal.stop(TapeStop.ALWAYS)
    elif part.block_id == _LEVEL:
        signal.set_level(int("high" in part.info[0]))
    elif timings:
        if part.block_id == _DIRECT or (timings.polarity is not None and not timings.pause):
            signal.set_level(timings.polarity or 0)
        for pulses, width_t in timings.pulses:
            signal.tone(pulses, width_t)
        if part.data:
            count = 8 * (len(part.data) - 1) + min(timings.used_bits, 8)
            signal.bits(bytes(part.data), count, timings.zero, timings.one)
        signal.tone(int(timings.tail > 0), timings.tail)
        signal.pause(timings.pause)


def _add_generalised(signal: "_BlockBuilder", block: Generalised) -> None:
    for symbol, repeats in block.leader:
        signal.symbol(symbol, repeats)
    if block.is_bits and all(symbol.widths_t for symbol in block.alphabet):
        signal.bits(block.data, block.length, *(symbol.widths_t for symbol in block.alphabet))
    elif block.length:
        signal.check_room(block.length)
        try:
            symbols = block.symbols()
        except IndexError:
            raise _damaged("tzx", "a block uses a symbol that it does not define") from None
        for symbol in symbols:
            signal.symbol(symbol, 1)
    signal.pause(block.pause_ms * T_STATES_PER_MS)


class _BlockBuilder:
    """Gathers pulses into blocks. A block ends at a pause, at a stop, or before a new leader."""

    def __init__(self) -> None:
        self._blocks: list[Block] = []
        self._runs: list[PulseRun] = []
        self._count = 0
        self._first_level = self._level = 0
        self._carried_t = 0
        """T-states to add to the next pulse, because the edge before it was removed."""

    def tone(self, pulses: int, width_t: int) -> None:
        if not width_t:
            self.set_level(self._level ^ pulses & 1)
            return
        if pulses and self._carried_t:
            carried_t, self._carried_t, pulses = self._carried_t, 0, pulses - 1
            self._append(PureTone(1, carried_t + width_t))
        if pulses >= LEAST_LEADER_PULSES and any(isinstance(run, Bits) for run in self._runs[-2:]):
            self._end_block()
        if pulses:
            self._append(_tone(pulses, width_t))

    def bits(self, data: bytes, count: int, zero_t: Sequence[int], one_t: Sequence[int]) -> None:
        are_pairs = all(len(t) == 2 and t[0] == t[1] > 0 for t in (zero_t, one_t))
        if are_pairs and count and not self._carried_t:
            self._append(Bits(data, count, zero_t[0], one_t[0]))
            return
        self.check_room(count * max(len(zero_t), len(one_t)))
        for bit in np.unpackbits(np.frombuffer(data, np.uint8), count=count).tolist():
            for width_t in one_t if bit else zero_t:
                self.tone(1, width_t)

    def symbol(self, symbol: TapeSymbol, repeats: int) -> None:
        start, widths_t = symbol
        if not (widths_t and repeats):
            self._count += 1
            self.check_room(0)
        elif start is Start.WITH_AN_EDGE and len(set(widths_t)) == 1:
            self.tone(repeats * len(widths_t), widths_t[0])
        else:
            self.check_room(repeats * len(widths_t))
            for _ in range(repeats):
                levels = {Start.WITH_NO_EDGE: 1 - self._level, Start.LOW: 0, Start.HIGH: 1}
                self.set_level(levels.get(start, self._level))
                for width_t in widths_t:
                    self.tone(1, width_t)

    def set_level(self, level: int) -> None:
        """Make the next pulse high or low. Straight after data, the last bit's edge comes first."""
        if level == self._level:
            return
        if self._carried_t:
            carried_t, self._carried_t = self._carried_t, 0
            self._append(PureTone(1, carried_t))
        elif not self._runs:
            self._first_level = self._level = level
        elif isinstance(last := self._runs[-1], PureTone):
            self._runs.pop()
            if last.pulses > 1:
                self._runs.append(PureTone(last.pulses - 1, last.width_t))
            self._carried_t, self._level = last.width_t, level

    def pause(self, length_t: int) -> None:
        if length_t:
            self._end_block()
            self._first_level = self._level = 0
            if self._blocks:
                last = self._blocks[-1]
                self._blocks[-1] = replace(last, pause_t=last.pause_t + length_t)

    def stop(self, when: TapeStop) -> None:
        self._end_block()
        if self._blocks and self._blocks[-1].stop is not TapeStop.ALWAYS:
            self._blocks[-1] = replace(self._blocks[-1], stop=when)

    def finish(self) -> tuple[Block, ...]:
        self._end_block()
        return tuple(self._blocks)

    def _append(self, run: PulseRun) -> None:
        self._count += 1
        self.check_room(0)
        self._runs.append(run)
        self._level ^= run.pulses & 1

    def check_room(self, more_runs: int) -> None:
        if self._count + more_runs > MOST_RUNS:
            raise _too_long(f"has over {MOST_RUNS:,} separate pulses")

    def _end_block(self) -> None:
        if self._carried_t:
            self.set_level(1 - self._level)
        if self._runs:
            self._blocks.append(Block(tuple(self._runs), level=self._first_level))
        self._runs, self._first_level = [], self._level


def _damaged(kind: str, how: str) -> Unusable:
    return Unusable(f"is a damaged .{kind} tape: {how}. Build or copy it again.")


def _too_long(how: str) -> Unusable:
    return Unusable(f"is too long a tape: it {how}. Keep only the part that is to be tested.")
