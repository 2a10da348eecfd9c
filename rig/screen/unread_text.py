"""Works out which characters the unread shapes on a screen could be."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import numpy as np

from rig.screen.alphabet import alphabet_of_cells
from rig.screen.bitmap import SURE
from rig.screen.font import CHARACTERS, PROPORTIONAL
from rig.screen.screen import UNKNOWN_SHAPE, Screen, cells_under
from rig.screen.shapes import GRAPHICS, Shape, starts_of
from rig.screen.thresholds import CONVINCING, LEAD, MOST_AGAINST, RIVALS_LEAD
from rig.screen.unreadable import Doubt, dissent_from
from rig.spectrum.cells import CELL, CELLS, COLUMNS, Flags


def shapes_of(screen: Screen) -> list[Sequence[Shape]]:
    """The rows of a screen, with what each unread shape could be."""
    return _rows_with(screen, _could_be(screen))


def _could_be(screen: Screen) -> dict[int, Shape]:
    """By cell, the characters that an unread shape could be. Plain graphics are left out."""
    has_narrow = any(PROPORTIONAL < font.width < CELL for font in screen.fonts)
    # A shape that is sure of every pixel would have been read, unless narrow text took its row.
    is_open = (screen.bitmap.least_sure < MOST_AGAINST) | has_narrow
    cells = np.flatnonzero(screen.unread_cells & is_open)
    if not len(cells):
        return {}
    may_be_narrow = (screen.bitmap.least_sure[cells] < SURE) & has_narrow
    alphabet = alphabet_of_cells(screen.fonts)
    lightness = screen.bitmap.evidence.take(cells, axis=1)
    # The glyph that fits best rules out most cells, and is far quicker to find.
    near = np.flatnonzero(may_be_narrow | (alphabet.least_dissent(lightness) < MOST_AGAINST))
    if not len(near):
        return {}
    dissent, ruled_out = dissent_from(alphabet.signs, lightness[:, near].astype(np.float32))
    possible = ~ruled_out & (dissent < dissent.min(axis=0) + RIVALS_LEAD)
    could_be: dict[int, Shape] = {}
    for cell, glyphs, is_narrow in zip(
        cells[near].tolist(), possible.T, may_be_narrow[near], strict=True
    ):
        letters = "".join(alphabet.meanings[glyph] for glyph in np.flatnonzero(glyphs))
        if is_narrow:
            is_narrow_row = len(screen.meanings[cell // COLUMNS]) != COLUMNS
            letters += UNKNOWN_SHAPE + (CHARACTERS if is_narrow_row else "")
        if letters:
            could_be[cell] = frozenset(letters)
    return could_be


def _rows_with(screen: Screen, could_be: Mapping[int, Shape]) -> list[Sequence[Shape]]:
    rows: list[Sequence[Shape]] = list(screen.meanings)
    for number, row in enumerate(screen.meanings):
        if "" in row:
            places = zip(row, cells_under(number, len(row)), strict=True)
            rows[number] = [meaning or could_be.get(cell, GRAPHICS) for meaning, cell in places]
    return rows


def doubt_about_text(
    screen: Screen, text: str, before: tuple[int, int] | None = None
) -> Doubt | None:
    """Where the text could stand unread on the grid. With `before`, only ahead of that place."""
    could_be = _could_be(screen)
    if all(set(text).isdisjoint(shape) for shape in could_be.values()):
        return None
    end = CELLS
    if before:
        length = len(screen.text[before[0]])
        # Narrow text that was found may itself begin in the cell before.
        end = cells_under(before[0], length)[before[1]] - (length != COLUMNS)
    spans = _spans(text, _rows_with(screen, could_be))
    return _doubt_in([span for span, is_read in spans if not is_read and span.start < end], screen)


def on_grid_within(screen: Screen, text: str, cells: Flags) -> tuple[bool, Doubt | None]:
    """Whether the grid shows the text within these cells, and if not, where it could be unread."""
    spans = [each for each in _spans(text, shapes_of(screen)) if cells[each[0]].all()]
    if any(is_read for _, is_read in spans):
        return True, None
    return False, _doubt_in([span for span, _ in spans], screen)


def unreadable_cells(screen: Screen) -> Flags:
    """The cells whose shape was not read, and could be a character or a blank."""
    cells = np.zeros(CELLS, np.bool_)
    cells[list(_could_be(screen))] = True
    return cells


def gaps_in_words(screen: Screen, unreadable: Flags) -> Flags:
    """Those of the unreadable cells that stand beside a letter or digit, or that could be a word.

    Artwork on analogue video has the odd unreadable cell, but seldom one of these.
    """
    gaps = np.zeros(CELLS, np.bool_)
    for row, text in enumerate(screen.text):
        under = zip(cells_under(row, len(text)), text, strict=True)
        in_word = {cell: unreadable[cell] or shown.isalnum() for cell, shown in under}
        for is_word, run in groupby(in_word, key=in_word.get):
            cells = list(run)
            if is_word and (len(cells) >= CONVINCING or not unreadable[cells].all()):
                gaps[cells] = True
    return gaps & unreadable


def _spans(text: str, rows: Sequence[Sequence[Shape]]) -> Iterator[tuple[range, bool]]:
    """As `starts_of`, but by cells, in rows that each run on into the next, as the ROM's do."""
    cells = [cell for number, row in enumerate(rows) for cell in cells_under(number, len(row))]
    for start, is_read in starts_of(text, [shape for row in rows for shape in row]):
        yield range(cells[start], cells[start + len(text) - 1] + 1), is_read


def unsettled_cells(screen: Screen) -> Flags:
    """The cells that may hold text that the grid does not show: all but those read."""
    is_narrow: Flags = np.array([len(row) != COLUMNS for row in screen.text])
    return screen.unread_cells | is_narrow.repeat(COLUMNS)


def firmly_read(screen: Screen) -> Screen:
    """The screen without the characters and blanks that only narrowly beat another."""
    cells = np.flatnonzero(screen.bitmap.least_sure < LEAD)
    if not (len(cells) and screen.meanings):
        return screen
    lightness = screen.bitmap.evidence[:, cells].astype(np.float32)
    dissent, _ = dissent_from(alphabet_of_cells(screen.fonts).signs, lightness)
    rivals = (dissent < dissent.min(axis=0) + LEAD).sum(axis=0)
    if rivals.max() == 1:
        return screen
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
    return Doubt(about & screen.unread_cells, about)
