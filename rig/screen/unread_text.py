"""Works out which characters the unread shapes on a screen could be."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from rig.screen.bitmap import SURE
from rig.screen.font import CHARACTERS, Font, rom_font
from rig.screen.layers import Alphabet, alphabet_of
from rig.screen.screen import UNKNOWN_SHAPE, Screen
from rig.screen.unreadable import Doubt, dissent_from, evidence
from rig.spectrum.cells import CELL, CELL_PIXELS, CELLS, COLUMNS, ROWS, WIDTH, Flags

Shape: TypeAlias = str | frozenset[str]
"""One place in a row of text. If it was read, the characters that have its glyph. If not, the set
of those it could be, which is empty for graphics. UNKNOWN_SHAPE in it is any narrow text."""
GRAPHICS: Shape = frozenset()

_RIVALS_LEAD = 6 * SURE
"""A character is ruled out if another fits better by so much."""
_FIRM_LEAD = 2 * SURE
"""A character that was read by a smaller lead is too often wrong to show that a text is absent."""


def shapes_of(screen: Screen, fonts: tuple[Font, ...]) -> list[Sequence[Shape]]:
    """The rows of a screen that was read in these fonts, with what each unread shape could be."""
    rows: list[Sequence[Shape]] = list(screen.meanings)
    unread = _unread_cells(screen)
    if not unread.any():
        return rows
    lightness = evidence(screen.bitmap)[:, unread]
    alphabet = _in_cells(fonts)
    dissent, ruled_out = dissent_from(2 * alphabet.masks - 1, lightness)
    possible = ~ruled_out & (dissent < dissent.min(axis=0) + _RIVALS_LEAD)
    has_narrow = any(font.width < CELL for font in fonts)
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
        length = len(rows[row])
        rows[row] = [
            meaning or could_be[_cell_of(row, column, length)]
            for column, meaning in enumerate(rows[row])
        ]
    return rows


def starts_of(text: str, shapes: Sequence[Shape]) -> Iterator[tuple[int, bool]]:
    """Each place at which the text could start, and whether all of it was read there."""
    for start in range(len(shapes) - len(text) + 1):
        if text[0] in shapes[start]:
            span = shapes[start : start + len(text)]
            if all(letter in shape for letter, shape in zip(text, span, strict=True)):
                yield start, all(isinstance(shape, str) for shape in span)


def doubt_about_text(
    screen: Screen, text: str, fonts: tuple[Font, ...], before: tuple[int, int] | None = None
) -> Doubt | None:
    """Where the text could stand unread. With `before`, only ahead of that row and column."""
    screen = _firmly_read(screen, fonts)
    if not _unread_cells(screen).any():
        return None
    spans = list(_narrow_spans(screen, text, fonts))
    for row, shapes in enumerate(shapes_of(screen, fonts)):
        if shapes is not screen.meanings[row]:
            spans += [
                range(
                    _cell_of(row, start, len(shapes)),
                    _cell_of(row, start + len(text) - 1, len(shapes)) + 1,
                )
                for start, is_read in starts_of(text, shapes)
                if not is_read
            ]
    end = CELLS
    if before:
        length = len(screen.text[before[0]])
        # Narrow text that was found may itself begin in the cell before.
        end = _cell_of(*before, length) - (length != COLUMNS)
    return _doubt_in([span for span in spans if span.start < end], screen)


def doubt_about_narrow_text(screen: Screen, text: str, fonts: tuple[Font, ...]) -> Doubt | None:
    """Where the text could stand unread in a narrow font, whose letters keep to no cells."""
    return _doubt_in(list(_narrow_spans(screen, text, fonts)), screen)


def _in_cells(fonts: tuple[Font, ...]) -> Alphabet:
    return alphabet_of((rom_font(), *(font for font in fonts if font.width == CELL)))


def _firmly_read(screen: Screen, fonts: tuple[Font, ...]) -> Screen:
    """The screen without the characters and blanks that only narrowly beat another."""
    lightness = evidence(screen.bitmap)
    cells = np.flatnonzero(np.abs(lightness).min(axis=0) < _FIRM_LEAD)
    if not (len(cells) and screen.meanings):
        return screen
    dissent, _ = dissent_from(2 * _in_cells(fonts).masks - 1, lightness[:, cells])
    rivals = (dissent < dissent.min(axis=0) + _FIRM_LEAD).sum(axis=0)
    meanings = [list(row) for row in screen.meanings]
    for row, column in (divmod(cell, COLUMNS) for cell in cells[rivals > 1].tolist()):
        if len(meanings[row]) == COLUMNS:
            meanings[row][column] = ""
    colours = screen.paper, screen.ink, screen.bright
    return Screen.of_pixels(screen.bitmap, screen.border, meanings, *colours)


def _doubt_in(spans: Sequence[range], screen: Screen) -> Doubt | None:
    if not spans:
        return None
    about = np.zeros(CELLS, np.bool_)
    for span in spans:
        about[span.start : span.stop] = True
    return Doubt(about & _unread_cells(screen), about)


def _narrow_spans(screen: Screen, text: str, fonts: tuple[Font, ...]) -> Iterator[range]:
    """Each stretch of cells, some of them unread, that could hold the text in a narrow font."""
    narrow = [font for font in fonts if font.width < CELL]
    if not narrow or len(text) * min(font.width for font in narrow) > WIDTH:
        return
    unread = _unread_cells(screen).reshape(ROWS, COLUMNS)
    if len(text.strip()) == 1:
        # Scraps of graphics are often just like one narrow character.
        unread &= (np.abs(evidence(screen.bitmap)).min(axis=0) < SURE).reshape(ROWS, COLUMNS)
    rows = np.flatnonzero(unread.any(axis=1))
    lightness = evidence(screen.bitmap).reshape(CELL_PIXELS, ROWS, COLUMNS)[:, rows]
    for parts in (parts for font in narrow for parts in _drawn(text, font)):
        _, ruled_out = dissent_from(parts, lightness.reshape(CELL_PIXELS, -1))
        ruled_out = ruled_out.reshape(len(parts), len(rows), COLUMNS)
        starts = max(COLUMNS - len(parts) + 1, 0)
        wrong = np.any([part[:, n : n + starts] for n, part in enumerate(ruled_out)], axis=0)
        for number, column in np.argwhere(~wrong).tolist():
            if unread[rows[number], column : column + len(parts)].any():
                first = int(rows[number]) * COLUMNS + column
                yield range(first, first + len(parts))


@lru_cache(maxsize=64)
def _drawn(text: str, font: Font) -> list[NDArray[np.float32]]:
    """The text as cells x 64, for each pixel of a cell at which it may start."""
    if not set(text) <= set("".join(alphabet_of((font,)).meanings)):
        return []
    ink = np.hstack([font.glyphs[CHARACTERS.index(letter)] for letter in text])
    # The blank edge of a character may hang off the paper.
    first, last = np.flatnonzero(ink.any(axis=0))[[0, -1]]
    shape = np.where(ink[:, first : last + 1], 1, -1).astype(np.float32)
    placed = (np.pad(shape, ((0, 0), (x, -(x + shape.shape[1]) % CELL))) for x in range(CELL))
    return [each.reshape(CELL, -1, CELL).swapaxes(0, 1).reshape(-1, CELL_PIXELS) for each in placed]


def _unread_cells(screen: Screen) -> Flags:
    unread = np.zeros(CELLS, np.bool_)
    for row, meanings in enumerate(screen.meanings):
        if "" in meanings:
            places = [column for column, meaning in enumerate(meanings) if not meaning]
            unread[[_cell_of(row, column, len(meanings)) for column in places]] = True
    return unread


def _cell_of(row: int, column: int, length: int) -> int:
    """The cell under the middle of one character in a row of so many."""
    width = WIDTH // length
    return row * COLUMNS + min((column * width + width // 2) // CELL, COLUMNS - 1)
