"""Turns a screen into the rows that a Printout follows, even if its text keeps to no grid."""

from collections.abc import Iterator
from typing import NamedTuple

from rig.screen.font import CHARACTERS, UNKNOWN_SHAPE, rom_font
from rig.screen.lettering.faces import PLAIN, faces_of
from rig.screen.lettering.ink import ink_of
from rig.screen.lettering.lines import Line
from rig.screen.lettering.reading import read_text
from rig.screen.lettering.searching import Found
from rig.screen.printout import PAGE_ROWS, Row, asks_to_scroll
from rig.screen.screen import Screen
from rig.screen.shapes import GRAPHICS, Shape
from rig.screen.unread_text import shapes_of
from rig.spectrum.cells import CELL, COLUMNS, HEIGHT, ROWS, WIDTH, Flags

_LONGEST_LINE = WIDTH // 2
_BLANK: Row = (" ",) * COLUMNS
_ON_THE_GRID = 0.75
"""If the grid shows this share of a line's characters, the line keeps to the grid."""
_FEWEST_LINES = 5


class PrintedRows(NamedTuple):
    rows: list[Row]
    page_rows: int = PAGE_ROWS
    """How many of them fill the screen."""
    is_grid: bool = True
    """If not, each line of text has a row, from the top, and blank lines have none."""


def printed_rows(screen: Screen) -> PrintedRows:
    grid = [tuple(row) for row in shapes_of(screen)]
    if not screen.fonts or all("" not in row for row in screen.meanings):
        return PrintedRows(grid)
    plain = tuple(face for face in faces_of(screen.fonts) if face.style == PLAIN)
    reading = read_text(ink_of(screen.bitmap), plain, range(HEIGHT), range(WIDTH))
    if all(_is_on_grid(line, screen) for line in reading.lines):
        return PrintedRows(grid)
    is_asking = asks_to_scroll(grid)
    lines = [line for line in reading.lines if not is_asking or line.row < PAGE_ROWS]
    rows = [
        grid[line.row]
        if _letters(line) and _is_on_grid(line, screen)
        else _as_row(line, screen, reading.unclear)
        for line in lines
    ]
    rows = [row for row in rows if set(row) != {" ", GRAPHICS}][-PAGE_ROWS:]
    page_rows = PAGE_ROWS
    if len(rows) >= _FEWEST_LINES:
        first, last = lines[0].body, lines[-1].body
        room = max(PAGE_ROWS * CELL - last.stop, 0) * (len(rows) - 1) // (last.start - first.start)
        page_rows = min(len(rows) + room, PAGE_ROWS)
    lower = grid[PAGE_ROWS:] if is_asking else [_BLANK] * (ROWS - PAGE_ROWS)
    return PrintedRows([*rows, *[_BLANK] * (PAGE_ROWS - len(rows)), *lower], page_rows, False)


def rows_holding(screen: Screen, found: Found) -> Iterator[Row]:
    """The whole of each line in which a text was found, in any face."""
    for lines, _ in found.boxes:
        reading = read_text(ink_of(screen.bitmap), faces_of(screen.fonts), lines, range(WIDTH))
        yield from (_as_row(line, screen, reading.unclear) for line in reading.lines)


def _letters(line: Line) -> int:
    return sum(each.meaning.isalnum() for each in line.characters)


def _is_on_grid(line: Line, screen: Screen) -> bool:
    return sum(map(str.isalnum, screen.meanings[line.row])) >= _ON_THE_GRID * _letters(line)


def _as_row(line: Line, screen: Screen, unclear: Flags) -> Row:
    unknown: Shape = GRAPHICS
    if unclear.reshape(ROWS, COLUMNS)[line.row].any():
        named = (font.characters.values() for font in (rom_font(), *screen.fonts))
        unknown = frozenset(CHARACTERS + UNKNOWN_SHAPE).union(*named)
    shapes = [each.meaning or unknown for each in line.characters]
    return (*shapes, *" " * (_LONGEST_LINE - len(shapes)))
