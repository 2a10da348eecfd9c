"""What was read from one picture: pixels, 24 x 32 cells and a border. Any may be unknown."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import compress
from operator import not_
from pathlib import Path
from typing import NamedTuple, Self, cast

import numpy as np
from numpy.typing import NDArray

from rig.errors import UsageError
from rig.screen.bitmap import UNSEEN, Bitmap
from rig.screen.font import UNKNOWN_SHAPE, Font
from rig.screen.lettering.faces import faces_of
from rig.screen.lettering.ink import ink_of
from rig.screen.lettering.lines import Line
from rig.screen.lettering.reading import RegionText, read_text
from rig.screen.shapes import character_of, starts_of
from rig.spectrum.cells import CELL, COLUMNS, ROWS, WHOLE_SCREEN, WIDTH, Flags, Region, is_on_screen
from rig.spectrum.display import Colour

__all__ = ["COLUMNS", "ROWS", "UNKNOWN", "UNKNOWN_SHAPE", "Cell", "Colour", "Screen"]

UNKNOWN = "?"


class Cell(NamedTuple):
    """One character cell. None is unknown; a blank cell shows no ink, so its ink is unknown."""

    character: str | None
    paper: Colour | None
    ink: Colour | None
    bright: bool | None


_COLOURS = {str(colour.value): colour for colour in Colour}
_BRIGHTS = {"0": False, "1": True}


@dataclass(frozen=True, eq=False, repr=False)
class Screen:
    """What was read from one picture: its text, colours, border and pixels.

    Each layer is 24 strings of 32 characters, as in the result format. Colours are the digits 0-7
    and BRIGHT is 0 or 1, with `?` for unknown. In `text` a blank cell is a space and an unknown
    shape U+FFFD. Paper is the colour behind the character. A row of narrow text is longer in
    `text`: it has one entry for each of its characters.

    Two screens are equal if their fields are, and no pixel that is known in both differs.

    This class answers from what was read. A test is given a StrictScreen, which also heeds what
    was not.
    """

    border: Colour | None
    text: tuple[str, ...]
    paper: tuple[str, ...]
    ink: tuple[str, ...]
    bright: tuple[str, ...]

    # These are the rig's own, and not fields: the fields are what run folders store.
    bitmap = UNSEEN
    meanings = cast(Sequence[Sequence[str]], ())
    fonts = cast(tuple[Font, ...], ())

    @classmethod
    def of_pixels(
        cls,
        bitmap: Bitmap,
        border: Colour | None,
        meanings: Sequence[Sequence[str]],
        *colours: tuple[str, ...],
        fonts: tuple[Font, ...] = (),
    ) -> Self:
        """Make a Screen that has pixels. `meanings` are the characters that each shape may be."""
        text = tuple(_text_of(tuple(row)) for row in meanings)
        screen = cls(border, text, *colours)
        vars(screen).update(bitmap=bitmap, meanings=meanings, fonts=fonts)
        return screen

    @property
    def pixels(self) -> NDArray[np.int8]:
        """A read-only 192 x 256 array of the colours 0-7, with -1 for unknown."""
        return self.bitmap.pixels

    def as_read(self) -> "Screen":
        """For the rig's own use: this screen, with plain strings and answers that never raise."""
        return self

    @cached_property
    def unread_cells(self) -> Flags:
        """For the rig's own use: the cells that hold a shape that was not read as a character."""
        unread = np.zeros((ROWS, COLUMNS), np.bool_)
        for number, row in enumerate(self.meanings):
            if len(row) == COLUMNS and "" in row:
                unread[number] = np.frombuffer(bytes(map(not_, row)), np.bool_)
            elif "" in row:
                unread[number, list(compress(cells_under(0, len(row)), map(not_, row)))] = True
        return unread.ravel()

    def differences(self, other: "Screen") -> list[tuple[int, int]]:
        """The pixels that are known in both screens and differ, as (x, y), line by line."""
        return [(x, y) for y, x in np.argwhere(self.bitmap.differs_from(other.bitmap)).tolist()]

    def find_sprite(
        self,
        file: str | os.PathLike[str],
        zoom: int | None = None,
        *,
        size: tuple[int, int] | None = None,
        frames: Sequence[int] | None = None,
        whole: bool = False,
    ) -> list[tuple[int, int]]:
        """Each (x, y) of a PNG's top left at which its shape stands, in any colours.

        `zoom` is how many of the PNG's pixels lie along one of the Spectrum's. With `size`, the PNG
        is a sheet of frames of that width and height, and any will do, or any of `frames`. With
        `whole`, none of the sprite may be hidden or off the paper.
        """
        from rig.screen.sprites import find_sprite  # OpenCV is slow to import.

        return find_sprite(self.bitmap, Path(file), zoom, size, frames, whole)[0]

    def cell(self, row: int, column: int) -> Cell:
        line = self.text[row]
        character = line[column] if len(line) == COLUMNS else UNKNOWN_SHAPE
        return Cell(
            None if character == UNKNOWN_SHAPE else character,
            _COLOURS.get(self.paper[row][column]),
            _COLOURS.get(self.ink[row][column]),
            _BRIGHTS.get(self.bright[row][column]),
        )

    def find(self, text: str) -> tuple[int, int] | None:
        """The row and column where `text` first stands, within one row."""
        for row, line in enumerate(self.text):
            if text in line:
                return row, line.index(text)
        # Where a font draws O and 0 alike, the text shows neither, but both are found.
        for row, meanings in enumerate(self.meanings):
            if max(map(len, meanings)) > 1:
                for column, _ in starts_of(text, meanings):
                    return row, column
        return None

    def read(self, region: Region = WHOLE_SCREEN) -> str:
        """The text in a (row, column, rows, columns), wherever it stands and however it is drawn.

        Each line of it is a line of the result, with no spaces at its ends. A shape that is no
        character is U+FFFD.
        """
        __tracebackhide__ = True
        if self.bitmap is not UNSEEN:
            return region_text(self, region).text
        row, column, rows, columns = _checked(region)
        lines = (
            line[column * len(line) // COLUMNS : (column + columns) * len(line) // COLUMNS].strip()
            for line in self.text[row : row + rows]
        )
        return "\n".join(filter(None, lines))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Screen):
            return NotImplemented
        return self._fields() == other.as_read()._fields() and (
            self.bitmap is other.bitmap or not self.bitmap.differs_from(other.bitmap).any()
        )

    def __hash__(self) -> int:
        return hash(self._fields())

    def _fields(self) -> tuple[object, ...]:
        return self.border, self.text, self.paper, self.ink, self.bright

    def __contains__(self, text: str) -> bool:
        return self.find(text) is not None

    def __str__(self) -> str:
        return "\n".join(line.rstrip() for line in self.text).strip("\n")

    def __repr__(self) -> str:
        rows = (" ".join(line.split()) for line in self.text)
        return f"<Screen {' / '.join(filter(None, rows))!r}, border {self.to_json()['border']}>"

    def to_json(self) -> dict[str, object]:
        return {
            "border": UNKNOWN if self.border is None else str(self.border),
            "text": list(self.text),
            "paper": list(self.paper),
            "ink": list(self.ink),
            "bright": list(self.bright),
        }


@cache
def cells_under(row: int, length: int) -> list[int]:
    """The cell under the middle of each character, in a row of so many."""
    width = WIDTH // length
    middles = (column * width + width // 2 for column in range(length))
    return [row * COLUMNS + min(middle // CELL, COLUMNS - 1) for middle in middles]


def region_text(screen: Screen, region: Region = WHOLE_SCREEN) -> RegionText:
    __tracebackhide__ = True
    top, left, height, width = (CELL * each for each in _checked(region))
    lines, columns = range(top, top + height), range(left, left + width)
    return read_text(ink_of(screen.bitmap), faces_of(screen.fonts), lines, columns)


def _checked(region: Region) -> Region:
    __tracebackhide__ = True
    if not is_on_screen(region):
        raise UsageError(
            f"Cannot read {region!r:.60}. Give (row, column, rows, columns), within the "
            f"{ROWS} rows and {COLUMNS} columns."
        )
    return region


def lines_off_the_grid(screen: Screen) -> list[Line]:
    """Each line of text whose words `text` does not show."""
    screen = screen.as_read()
    if screen.bitmap is UNSEEN or UNKNOWN_SHAPE not in "".join(screen.text):
        return []
    return [
        line
        for line in region_text(screen).lines
        if not all(word in screen.text[line.row] for word in re.findall(r"\w\w+", line.text))
    ]


def rows_off_the_grid(screen: Screen) -> list[str]:
    """The same lines, as messages show them after the grid's."""
    rows = [f"{line.row:2} | {line.text}" for line in lines_off_the_grid(screen)]
    return ["Off the grid:", *rows] if rows else []


def described(screen: Screen) -> str:
    """All of a screen's text, for the message of a failure."""
    return "\n".join([numbered_rows(screen), *rows_off_the_grid(screen)])


def numbered_rows(screen: Screen) -> str:
    """The rows that have any text, each after its number, as messages and reports show them."""
    text = screen.as_read().text
    rows = (f"{row:2} | {line.rstrip()}" for row, line in enumerate(text) if line.strip())
    return "\n".join(rows) or "(no text)"


@lru_cache(maxsize=256)
def _text_of(meanings: tuple[str, ...]) -> str:
    """It is cached, as most of a frame's rows are the last one's."""
    return "".join(map(character_of, meanings))
