"""Works out which characters the unread shapes on a screen could be."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TypeAlias

import numpy as np

from rig.screen.bitmap import SURE
from rig.screen.font import CHARACTERS, PROPORTIONAL, Font, rom_font
from rig.screen.layers import Alphabet, alphabet_of
from rig.screen.screen import UNKNOWN_SHAPE, Screen
from rig.screen.unreadable import Doubt, dissent_from, evidence
from rig.spectrum.cells import CELL, CELLS, COLUMNS, ROWS, WIDTH, Flags

Shape: TypeAlias = str | frozenset[str]
"""One place in a row of text. If it was read, the characters that have its glyph. If not, the set
of those it could be, which is empty for graphics. UNKNOWN_SHAPE in it is any narrow text."""
GRAPHICS: Shape = frozenset()

_RIVALS_LEAD = 6 * SURE
"""A character is ruled out if another fits better by so much."""
_FIRM_LEAD = 2 * SURE
"""A character that was read by a smaller lead is too often wrong to show that a text is absent."""


def shapes_of(screen: Screen) -> list[Sequence[Shape]]:
    """The rows of a screen, with what each unread shape could be."""
    rows: list[Sequence[Shape]] = list(screen.meanings)
    fonts = screen.fonts
    unread = _unread_cells(screen)
    if not unread.any():
        return rows
    lightness = evidence(screen.bitmap)[:, unread]
    alphabet = _in_cells(fonts)
    dissent, ruled_out = dissent_from(2 * alphabet.masks - 1, lightness)
    possible = ~ruled_out & (dissent < dissent.min(axis=0) + _RIVALS_LEAD)
    has_narrow = any(PROPORTIONAL < font.width < CELL for font in fonts)
    may_be_narrow = (np.abs(lightness).min(axis=0) < SURE) & has_narrow
    could_be = [GRAPHICS] * CELLS
    cells = np.flatnonzero(unread)
    for each in np.flatnonzero(possible.any(axis=0) | may_be_narrow):
        letters = "".join(alphabet.meanings[glyph] for glyph in np.flatnonzero(possible[:, each]))
        if may_be_narrow[each]:
            is_narrow_row = len(rows[cells[each] // COLUMNS]) != COLUMNS
            letters += UNKNOWN_SHAPE + (CHARACTERS if is_narrow_row else "")
        could_be[cells[each]] = frozenset(letters)
    for row in np.flatnonzero(unread.reshape(ROWS, COLUMNS).any(axis=1)).tolist():
        places = zip(rows[row], _cells_of(row, len(rows[row])), strict=True)
        rows[row] = [meaning or could_be[cell] for meaning, cell in places]
    return rows


def starts_of(text: str, shapes: Sequence[Shape]) -> Iterator[tuple[int, bool]]:
    """Each place at which the text could start, and whether all of it was read there."""
    for start in range(len(shapes) - len(text) + 1):
        if text[0] in shapes[start]:
            span = shapes[start : start + len(text)]
            if all(letter in shape for letter, shape in zip(text, span, strict=True)):
                yield start, all(isinstance(shape, str) for shape in span)


def doubt_about_text(
    screen: Screen, text: str, before: tuple[int, int] | None = None
) -> Doubt | None:
    """Where the text could stand unread on the grid. With `before`, only ahead of that place."""
    if not _unread_cells(screen).any():
        return None
    # Each row runs on into the next, as the ROM's do.
    rows = shapes_of(screen)
    cells = [cell for number, row in enumerate(rows) for cell in _cells_of(number, len(row))]
    spans = [
        range(cells[start], cells[start + len(text) - 1] + 1)
        for start, is_read in starts_of(text, [shape for row in rows for shape in row])
        if not is_read
    ]
    end = CELLS
    if before:
        length = len(screen.text[before[0]])
        # Narrow text that was found may itself begin in the cell before.
        end = _cell_of(*before, length) - (length != COLUMNS)
    return _doubt_in([span for span in spans if span.start < end], screen)


def unsettled_cells(screen: Screen) -> Flags:
    """The cells that may hold text that the grid does not show: all but those read."""
    is_narrow: Flags = np.array([len(row) != COLUMNS for row in screen.text])
    return _unread_cells(screen) | is_narrow.repeat(COLUMNS)


def _in_cells(fonts: tuple[Font, ...]) -> Alphabet:
    return alphabet_of((rom_font(), *(font for font in fonts if font.width == CELL)))


def firmly_read(screen: Screen) -> Screen:
    """The screen without the characters and blanks that only narrowly beat another."""
    lightness = evidence(screen.bitmap)
    cells = np.flatnonzero(np.abs(lightness).min(axis=0) < _FIRM_LEAD)
    if not (len(cells) and screen.meanings):
        return screen
    dissent, _ = dissent_from(2 * _in_cells(screen.fonts).masks - 1, lightness[:, cells])
    rivals = (dissent < dissent.min(axis=0) + _FIRM_LEAD).sum(axis=0)
    meanings = [list(row) for row in screen.meanings]
    for row, column in (divmod(cell, COLUMNS) for cell in cells[rivals > 1].tolist()):
        if len(meanings[row]) == COLUMNS:
            meanings[row][column] = ""
    colours = screen.paper, screen.ink, screen.bright
    return Screen.of_pixels(screen.bitmap, screen.border, meanings, *colours, fonts=screen.fonts)


def _doubt_in(spans: Sequence[range], screen: Screen) -> Doubt | None:
    if not spans:
        return None
    about = np.zeros(CELLS, np.bool_)
    for span in spans:
        about[span.start : span.stop] = True
    return Doubt(about & _unread_cells(screen), about)


def _unread_cells(screen: Screen) -> Flags:
    unread = np.zeros(CELLS, np.bool_)
    for row, meanings in enumerate(screen.meanings):
        if len(meanings) == COLUMNS and "" in meanings:
            unread[row * COLUMNS : (row + 1) * COLUMNS] = [not meaning for meaning in meanings]
        elif "" in meanings:
            places = [column for column, meaning in enumerate(meanings) if not meaning]
            unread[[_cell_of(row, column, len(meanings)) for column in places]] = True
    return unread


@cache
def _cells_of(row: int, length: int) -> list[int]:
    return [_cell_of(row, column, length) for column in range(length)]


def _cell_of(row: int, column: int, length: int) -> int:
    """The cell under the middle of one character in a row of so many."""
    width = WIDTH // length
    return row * COLUMNS + min((column * width + width // 2) // CELL, COLUMNS - 1)
