"""Finds a program's fonts, by running it on an emulator of the host's own.

Memory is searched after each second of the run. The screens of the run then show which of the fonts
are in use, and how wide they are printed.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from rig.errors import UsageError
from rig.programs.emulating import RunState, each_second
from rig.programs.font_likeness import (
    CAPITALS,
    DIGITS,
    LETTERS,
    SMALL_LETTERS,
    could_be_letters,
    least_width,
    likeness,
    lines_of,
)
from rig.screen.bitmap import Bitmap
from rig.screen.font import (
    FONT_BYTES,
    FULL_SET_BYTES,
    PROPORTIONAL,
    UDG_BYTES,
    UNKNOWN_SHAPE,
    WIDTHS,
    Font,
    rom_font,
)
from rig.screen.fzx import END, ENTRY, FIRST_CODE, HEADER, OFFSET_MASK, read_fzx
from rig.screen.lettering.faces import Face, faces_of
from rig.screen.lettering.ink import Ink
from rig.screen.lettering.lines import Line
from rig.screen.lettering.reading import read_text
from rig.spectrum.cells import CELL, CELLS, HEIGHT, WIDTH, by_cell
from rig.spectrum.display import DISPLAY_BYTES, PIXEL_BYTES, shades_of
from rig.spectrum.keys import Chord
from rig.spectrum.snapshot import RAM_START, Snapshot, banks_in_view

_CHARS, _UDG = 23606, 23675
"""System variables: the address of the ROM's font or its stand-in, less 256; and of the UDGs."""
_CHANS, _USUAL_CHANS = 23631, range(23734, 23900)
"""A system variable whose usual value shows that the program has not overwritten them all."""
_CONTROL_BYTES = CELL * FIRST_CODE
_LEAST_LIKENESS = 0.25
"""Of some thousand games' fonts, 97 in 100 score over 0.35. Pictures and code stay under 0.21."""
_LIKE_CAPITALS, _LIKE_DIGITS = 0.4, 0.55
"""Fewer shapes are more often alike by chance."""
_FEWEST_CAPITALS_SHOWN = 4
_CUT_COST = 0.004
_FEWEST_EXTRAS = 3
_FEWEST_FZX_CHARACTERS = 10
_MOST_SCREENS = 6
_MOST_COPIES = 4
_WORD = re.compile(r"\w{3}")


@dataclass(frozen=True)
class FoundFont:
    font: Font
    place: str
    """Where it was, in words."""
    sample: str = ""
    """The longest line that the program showed in it."""

    @property
    def description(self) -> str:
        words = [f"{self.place}."]
        if not self.font.characters:
            words.append("Name those that are letters by their codes.")
        elif self.font.width != PROPORTIONAL:
            words.append(f"It looks {self.font.width} pixels wide.")
        if self.sample:
            words.append(f"It shows: {self.sample}")
        return " ".join(words)

    def option(self, path: Path) -> str:
        """What `--font` takes to read it from this file."""
        if not self.font.characters:
            return f"{path}:CODE=CHARACTER"
        return f"{path}" if self.font.width in (CELL, PROPORTIONAL) else f"{path}:{self.font.width}"


@dataclass(frozen=True)
class _Area:
    """Some memory, and the address at which it begins."""

    data: bytes
    start: int = RAM_START
    bank: str = ""

    def take(self, offset: int, count: int) -> bytes:
        """Pad with zeros, as a font that lacks small letters may run off the top of memory."""
        taken = bytes(max(-offset, 0)) + self.data[max(offset, 0) : offset + count]
        return taken.ljust(count, b"\0")

    def place(self, offset: int) -> str:
        return f"{self.start + offset}{self.bank}"


def find_fonts(snapshot: Snapshot, keys: Sequence[Chord] = ()) -> list[FoundFont]:
    """Every font but the ROM's: first any that the ROM is given, then those that are most used."""
    moments = each_second(snapshot, keys)
    screens = _Screens(moments)
    states = [moment.state for moment in reversed(moments)]
    given = [screens.tried(*found) for found in _distinct(map(_given_to_the_rom, states))]
    areas = list(dict.fromkeys(a for moment in reversed(moments) for a in _areas(moment)))
    kept = _distinct(found for area in areas for found in _in_ascii_order(area))
    others = [screens.tried(*found) for found in kept]
    others += [screens.sampled(f) for f in {f.font: f for a in areas for f in _fzx_in(a)}.values()]
    whole = [each.font for each in (*given, *others)]
    others += [screens.sampled(found) for found in _runs_of_letters(moments, whole)]
    others.sort(key=lambda each: -len(each.sample))
    graphics = next(filter(None, map(_graphics, reversed(moments))), None)
    found: list[FoundFont] = []
    for each in (*given, *others):
        if not any(_is_part_of(each.font, other.font) for other in found):
            found.append(each)
    return [*found, graphics] if graphics else found


def font_at(snapshot: Snapshot, address: int, keys: Sequence[Chord] = ()) -> FoundFont:
    """The font that begins at an address: after the program has run, if it is still there."""
    if not RAM_START <= address < 0x10000:
        raise UsageError(f"A font is in RAM, from {RAM_START} to 65535, and not at {address}.")
    moments, offset = each_second(snapshot, keys), address - RAM_START
    areas, screens = [_Area(moment.state.ram) for moment in reversed(moments)], _Screens(moments)
    place = f"The font at {address}"
    if fzx := next(filter(None, (_fzx_at(area, offset) for area in areas)), None):
        return screens.sampled(FoundFont(fzx, place))
    filled = [area for area in areas if any(area.take(offset, FONT_BYTES))]
    if not filled:
        raise UsageError(f"There is no font at {address}: the memory there is all zeros.")
    area = next((each for each in filled if _is_font(each.take(offset, FONT_BYTES))), filled[0])
    return screens.sampled(FoundFont(_sized(area.take(offset, FONT_BYTES)), place))


_Place = tuple[_Area, int, str]
"""An area, the offset of a font's space in it, and how that is told, with {} for the address."""


class _Screens:
    """What a program showed as it ran."""

    def __init__(self, moments: Sequence[RunState]) -> None:
        ordered = sorted(moments, key=lambda moment: moment.is_last)[::-1]
        shown = list(dict.fromkeys(moment.display for moment in ordered))[:_MOST_SCREENS]
        self._inks = [Ink(Bitmap.of_shades(shades_of(display))) for display in shown]

    def tried(self, area: _Area, offset: int, place: str) -> FoundFont:
        """Take a font from memory. One with blank lines looks the same a few bytes out of place."""
        font = _sized(area.take(offset, FONT_BYTES))
        lines = self._lines(font)
        top = _face(font).body.start
        [(down, _)] = Counter((each.body.start - top) % CELL for each in lines).most_common(1) or [
            (0, 0)
        ]
        for moved in (offset - down, offset - down + CELL) if down else ():
            other = _sized(area.take(moved, FONT_BYTES))
            if _trimmed(other) == _trimmed(font):
                offset = moved
                break
        return self.sampled(FoundFont(_whole_set(area, offset), place.format(area.place(offset))))

    def sampled(self, found: FoundFont) -> FoundFont:
        """Give a font its sample, and the width at which it is printed."""
        font, lines = found.font, self._lines(found.font)
        if font.width != PROPORTIONAL:
            steps = Counter(step for line in lines for step in _steps(line, font))
            for step, count in steps.most_common(1):
                if step in WIDTHS and step > font.width and 2 * count > steps.total():
                    font = replace(font, width=step)
                    lines = self._lines(font)
        parts = (" ".join(p.split()) for line in lines for p in line.text.split(UNKNOWN_SHAPE))
        longest = max((part for part in parts if _WORD.search(part)), key=len, default="")
        return replace(found, font=font, sample=longest)

    def _lines(self, font: Font) -> list[Line]:
        readings = (
            read_text(ink, (_face(font),), range(HEIGHT), range(WIDTH)) for ink in self._inks
        )
        return [line for reading in readings for line in reading.lines if _letters_in(line) > 1]


def _face(font: Font) -> Face:
    return faces_of((font,))[0]


def _letters_in(line: Line) -> int:
    return sum(each.meaning[:1].isalnum() for each in line.characters)


def _steps(line: Line, font: Font) -> Iterator[int]:
    """From each letter's pen to the next's."""
    letters = (each for each in line.characters if each.meaning.strip())
    pens = (each.x - _face(font).letters_for(each.meaning[0])[0].bearing for each in letters)
    return (other - one for one, other in pairwise(pens))


def _trimmed(font: Font) -> dict[str, bytes]:
    """The ink of each letter and digit."""
    letters = (each for each in _face(font).letters if each.character.isalnum())
    return {each.character: each.ink.tobytes() for each in letters}


def _is_part_of(font: Font, other: Font) -> bool:
    return _trimmed(font).items() <= _trimmed(other).items()


def _given_to_the_rom(state: Snapshot) -> _Place | None:
    area, offset = _Area(state.ram), state.word_at(_CHARS) + _CONTROL_BYTES - RAM_START
    data = area.take(offset, FONT_BYTES) if offset >= 0 else b""
    # A program that does without the ROM may keep anything in the system variables.
    trusted = state.word_at(_CHANS) in _USUAL_CHANS and data != rom_font().data
    if any(data) and (trusted or _is_font(data)):
        return area, offset, "The program gives the ROM a font at {}"
    return None


def _graphics(moment: RunState) -> FoundFont | None:
    """The user-defined graphics, without those that are still the ROM's capitals."""
    state = moment.state
    address = state.word_at(_UDG)
    if state.word_at(_CHANS) not in _USUAL_CHANS or address < RAM_START:
        return None
    shapes = lines_of(_Area(state.ram).take(address - RAM_START, UDG_BYTES))
    is_capital = (shapes == lines_of(rom_font().data)[CAPITALS[: len(shapes)]]).all(axis=1)
    shapes = shapes * ~is_capital[:, None]
    # Code and stacks often lie there too. They are never shown, and seldom stop short of the end.
    defined = {shape.tobytes() for shape in shapes if len(set(shape)) > 1}
    if defined & _cells_in(moment.display) or (defined and is_capital[-1] and not is_capital[0]):
        return FoundFont(Font(shapes.tobytes()), f"User-defined graphics are at {address}")
    return None


def _cells_in(display: bytes) -> set[bytes]:
    ink = shades_of(display[:PIXEL_BYTES] + bytes([1]) * CELLS)
    return {cell.tobytes() for cell in np.packbits(by_cell(ink), axis=0).T}


def _areas(moment: RunState) -> Iterator[_Area]:
    """The memory to search. For speed, that is only at the start, each key and the end."""
    if moment.is_last:
        state = moment.state
        yield _Area(state.ram[DISPLAY_BYTES:], RAM_START + DISPLAY_BYTES)
        for number, bank in state.banks.items():
            if number not in banks_in_view(state.port_7ffd) and any(bank):
                yield _Area(bank, 0xC000, f" in bank {number}")


def _distinct(places: Iterable[_Place | None]) -> list[_Place]:
    by_letters: dict[bytes, _Place] = {}
    for place in filter(None, places):
        by_letters.setdefault(
            lines_of(place[0].take(place[1], FONT_BYTES))[LETTERS].tobytes(), place
        )
    return list(by_letters.values())


def _in_ascii_order(area: _Area) -> Iterator[_Place]:
    padded = np.frombuffer(area.data + bytes(2 * CELL), np.uint8)
    is_blank = sliding_window_view(padded, CELL).max(axis=1) == 0
    # It starts with a blank space, and then an exclamation mark.
    starts = np.flatnonzero(is_blank[:-CELL] & ~is_blank[CELL:]).tolist()
    ranks = {
        offset: _rank(data, area.start + offset)
        for offset in starts
        if _looks_like_letters(data := area.take(offset, FONT_BYTES))
    }
    taken: list[int] = []
    for offset in sorted(ranks, key=lambda offset: -ranks[offset]):
        if all(abs(offset - other) > CELL * np.ptp(LETTERS) for other in taken):
            taken.append(offset)
            if area.take(offset, FONT_BYTES) != rom_font().data:
                yield area, offset, "There is a font at {}"


def _rank(data: bytes, address: int) -> float:
    """Score a font.

    Characters that are cut off count against it, because a font that is read one line out of place
    looks just as much like a font.
    """
    shapes = lines_of(data)
    cuts = np.count_nonzero(shapes[:-1, -1] & shapes[1:, 0])
    return likeness(shapes[LETTERS], LETTERS) - _CUT_COST * (cuts + (address % CELL != 0) / 2)


def _looks_like_letters(data: bytes) -> bool:
    return likeness(lines_of(data)[LETTERS], LETTERS) >= _LEAST_LIKENESS


def _is_font(data: bytes) -> bool:
    return data != rom_font().data and _looks_like_letters(data)


def _sized(data: bytes) -> Font:
    return Font(data, least_width(lines_of(data)[LETTERS]))


def _whole_set(area: _Area, offset: int) -> Font:
    """A font without the tiles that follow a short one, but with any more letters on each side."""
    shapes = lines_of(area.take(offset - _CONTROL_BYTES, FULL_SET_BYTES)).copy()
    usual = shapes[FIRST_CODE:][: FONT_BYTES // CELL]
    letters, small = usual[LETTERS], usual[SMALL_LETTERS]
    is_alike = max(likeness(small, SMALL_LETTERS), likeness(small, CAPITALS)) >= _LEAST_LIKENESS
    before, after = shapes[:FIRST_CODE][::-1], shapes[FIRST_CODE + len(usual) :]
    if not is_alike and could_be_letters(small, letters).mean() < 0.8 and _is_font(usual.tobytes()):
        usual[SMALL_LETTERS[0] - 1 :] = after[:] = 0
    for extras in (before, after):
        extras[np.append(could_be_letters(extras, letters), False).argmin() :] = 0
        if extras.any(axis=1).sum() < _FEWEST_EXTRAS:
            extras[:] = 0
    data = shapes if before.any() or after.any() else usual
    return Font(data.tobytes(), least_width(letters))


def _fzx_in(area: _Area) -> Iterator[FoundFont]:
    memory = np.frombuffer(area.data, np.uint8).astype(np.intp)
    _, _, last_code, low, high = sliding_window_view(memory, HEADER.size + END.size).T
    # The first character's lines come straight after the table.
    table_bytes = ENTRY.size * (last_code + 1 - FIRST_CODE) + END.size
    is_header = (last_code > FIRST_CODE) & ((high << 8 | low) & OFFSET_MASK == table_bytes)
    for offset in np.flatnonzero(is_header).tolist():
        if font := _fzx_at(area, offset):
            yield FoundFont(font, f"There is an FZX font at {area.place(offset)}")


def _fzx_at(area: _Area, offset: int) -> Font | None:
    with suppress(ValueError):
        data = area.data[offset:]
        font = Font(data[: read_fzx(data)[1]], PROPORTIONAL)
        return font if len(font.characters) >= _FEWEST_FZX_CHARACTERS else None
    return None


def _runs_of_letters(moments: Sequence[RunState], known: Sequence[Font]) -> Iterator[FoundFont]:
    """Fonts of only A to Z or 0 to 9. With no space to mark them, their cells on a screen do."""
    seen = {
        shape.tobytes()
        for font in (rom_font(), *known)
        if font.width != PROPORTIONAL
        for shape in lines_of(font.data)
    }
    for moment in (moment for moment in moments if moment.is_last):
        cells = _cells_in(moment.display) - seen
        for area in _areas(moment):
            places = [place for cell in sorted(cells) for place in _places_of(cell, area.data)]
            capitals = _best_run(area, places, CAPITALS, _FEWEST_CAPITALS_SHOWN, _LIKE_CAPITALS)
            if capitals is not None:
                places += [
                    capitals + CELL * n for n in (DIGITS[0] - CAPITALS[0], -1, len(CAPITALS))
                ]
            runs = {
                "capitals": capitals,
                "digits": _best_run(area, places, DIGITS, 1, _LIKE_DIGITS),
            }
            shapes, words = np.zeros_like(lines_of(rom_font().data)), []
            for (name, offset), codes in zip(runs.items(), (CAPITALS, DIGITS), strict=True):
                if offset is not None:
                    shapes[codes] = lines_of(area.take(offset, CELL * len(codes)))
                    words.append(f"{name} at {area.place(offset)}")
            if words:
                seen.update(shape.tobytes() for shape in shapes)
                yield FoundFont(Font(shapes.tobytes()), f"There are {' and '.join(words)}")


def _places_of(cell: bytes, memory: bytes) -> list[int]:
    """Where a shape is in memory, unless it is so plain that it is all over it."""
    places = [each.start() for each in re.finditer(re.escape(cell), memory)]
    return places if len(places) <= _MOST_COPIES else []


def _best_run(
    area: _Area, places: Sequence[int], codes: NDArray[np.intp], fewest: int, least: float
) -> int | None:
    """The offset of the shapes that are most like these characters, among which are some places."""
    votes = Counter(place - CELL * number for place in places for number in range(len(codes)))
    scores = {
        offset: likeness(lines_of(area.take(offset, CELL * len(codes))), codes)
        for offset, count in votes.items()
        if count >= fewest
    }
    best = max(scores, key=scores.__getitem__, default=None)
    return best if best is not None and scores[best] >= least else None
