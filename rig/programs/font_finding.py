"""Finds a program's font, by running it on an emulator of the host's own."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from rig.errors import UsageError
from rig.programs.emulating import memory_each_second
from rig.screen.font import CHARACTERS, FONT_BYTES, WIDTHS, Font, glyphs, rom_font
from rig.spectrum.cells import CELL
from rig.spectrum.snapshot import RAM_START, Snapshot, banks_in_view

_CHARS = 23606
"""The system variable that holds the address of the ROM's font, or its stand-in, less 256."""
_CHARS_OFFSET = 256
_CHANS, _USUAL_CHANS = 23631, range(23734, 23900)
"""A system variable whose usual value shows that the program has not overwritten them all."""
_SECONDS = 5
_LETTERS = np.array([n for n, c in enumerate(CHARACTERS) if c.isupper() or c.isdigit()])
_LEAST_LIKENESS = 0.25
"""Of some thousand games' fonts, 97 in 100 score over 0.35. Pictures and code stay under 0.21."""
_CUT_COST = 0.004
_MOST_BLANK_LETTERS = 10
_NEARLY_ALL_INK = 0.97
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1).astype(np.float32)


@dataclass(frozen=True)
class FoundFont:
    font: Font
    place: str
    """Where it was, in words."""


class _FontCandidate(NamedTuple):
    rank: float
    found: FoundFont


def find_font(snapshot: Snapshot) -> FoundFont | None:
    """The font that the program gives the ROM; or else what in its memory is most like a font."""
    states = [snapshot, *memory_each_second(snapshot, _SECONDS)]
    for state in reversed(states):
        address = _word(state, _CHARS) + _CHARS_OFFSET
        data = _font_bytes(state, address) if address >= RAM_START else b""
        # A program that does without the ROM may keep anything in the system variables.
        trusted = _word(state, _CHANS) in _USUAL_CHANS and data != rom_font().data
        if any(data) and (trusted or _is_font(data)):
            return FoundFont(_sized(data), f"The program gives the ROM a font at {address}")
    candidates = (each for state in (states[-1], snapshot) for each in _candidates(state))
    best = max(candidates, key=lambda each: each.rank, default=None)
    return best and best.found


def font_at(snapshot: Snapshot, address: int) -> FoundFont:
    """The font whose space is at an address: after the program has run, if it is still there."""
    if not RAM_START <= address < 0x10000:
        raise UsageError(f"A font is in RAM, from {RAM_START} to 65535, and not at {address}.")
    states = [*memory_each_second(snapshot, _SECONDS)][::-1]
    seen = [_font_bytes(state, address) for state in (*states, snapshot)]
    data = next(filter(_is_font, seen), None) or next(filter(any, seen), None)
    if data is None:
        raise UsageError(f"There is no font at {address}: the memory there is all zeros.")
    return FoundFont(_sized(data), f"The font at {address}")


def _word(state: Snapshot, address: int) -> int:
    return int.from_bytes(state.ram[address - RAM_START :][:2], "little")


def _font_bytes(state: Snapshot, address: int) -> bytes:
    """Read a font, and pad one that lacks small letters and so runs off the top of memory."""
    return state.ram[address - RAM_START :][:FONT_BYTES].ljust(FONT_BYTES, b"\0")


def _candidates(state: Snapshot) -> Iterator[_FontCandidate]:
    in_view = banks_in_view(state.port_7ffd)
    areas: Mapping[str, tuple[int, bytes]] = {
        "": (RAM_START, state.ram),
        **{f" in bank {n}": (0xC000, b) for n, b in state.banks.items() if n not in in_view},
    }
    for name, (start, memory) in areas.items():
        fonts = sliding_window_view(np.frombuffer(memory + bytes(FONT_BYTES), np.uint8), FONT_BYTES)
        # It starts with a blank space, and then an exclamation mark.
        starts = np.flatnonzero(
            ~fonts[:, :CELL].any(axis=1) & fonts[:, CELL : 2 * CELL].any(axis=1)
        )
        for offset in starts.tolist():
            if _is_font(data := fonts[offset].tobytes()):
                place = f"What is most like a font is at {start + offset}{name}"
                yield _FontCandidate(_rank(data, start + offset), FoundFont(_sized(data), place))


def _rank(data: bytes, address: int) -> float:
    """Score a font.

    Characters that are cut off count against it, because a font that is read one line out of place
    looks just as much like a font.
    """
    shapes = np.frombuffer(data, np.uint8).reshape(-1, CELL)
    cuts = np.count_nonzero(shapes[:-1, -1] & shapes[1:, 0])
    return _likeness(data) - _CUT_COST * (cuts + (address % CELL != 0) / 2)


def _is_font(data: bytes) -> bool:
    return data != rom_font().data and _likeness(data) >= _LEAST_LIKENESS


def _likeness(data: bytes) -> float:
    """How far capitals and digits differ from each other as the ROM's do, up to 1.

    Each is judged by a coarse grid, so that its width and weight hardly matter.
    """
    lines = np.frombuffer(data, np.uint8).reshape(-1, CELL)[_LETTERS]
    if np.count_nonzero(~lines.any(axis=1)) > _MOST_BLANK_LETTERS:
        return 0.0
    own, roms = _traits(_BITS[lines]), _traits(glyphs()[_LETTERS].astype(np.float32))
    return float((own * roms).sum() / (np.linalg.norm(own) * np.linalg.norm(roms) + 1e-6))


def _traits(shapes: NDArray[np.float32]) -> NDArray[np.float32]:
    """Letters x 5 x 3: ink in a grid over the box that most of them fill, less its mean."""
    for axis, parts in ((1, 5), (2, 3)):
        ink = shapes.sum(axis=(0, 3 - axis))
        used = np.flatnonzero(ink >= ink.max() / 4)
        edges = np.linspace(used[0], used[-1] + 1, parts + 1)
        shares = np.diff((edges[:, None] - np.arange(CELL)).clip(0, 1), axis=0).astype(np.float32)
        shapes = shares @ shapes if axis == 1 else shapes @ shares.T
    traits: NDArray[np.float32] = shapes - shapes.mean(axis=0)
    return traits


def _sized(data: bytes) -> Font:
    """Give a font the least width that fits its capitals and a gap.

    If each byte holds the character twice, that is the width of one copy.
    """
    letters = np.frombuffer(data, np.uint8).reshape(-1, CELL)[_LETTERS]
    if np.array_equal(letters >> 4, letters & 15):
        return Font(data, 4)
    ink = _BITS[letters].sum(axis=(0, 1))
    for width in WIDTHS[:-1]:
        if sliding_window_view(ink, width - 1).sum(axis=1).max() >= _NEARLY_ALL_INK * ink.sum():
            return Font(data, width)
    return Font(data)
