"""What one picture says of a text or a region: the answer, and the doubt that could overturn it.

Both the character grid and the pixels are asked. The grid finds a text that mixes fonts, and shows
which cells hold nothing else. The pixels find all that keeps to no grid.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain
from string import digits
from typing import TypeAlias

import numpy as np

from rig.screen.bitmap import EXACT, UNSEEN, Bitmap
from rig.screen.font import Font
from rig.screen.lettering.faces import PLAIN, faces_of
from rig.screen.lettering.ink import ink_of
from rig.screen.lettering.judging import LetterFit
from rig.screen.lettering.lines import Line
from rig.screen.lettering.mixing import search_mixed_faces
from rig.screen.lettering.reading import read_text
from rig.screen.lettering.runs import middle
from rig.screen.lettering.searching import ANYWHERE, Found, PhraseSearch
from rig.screen.numbers import ends_in_a_number, runs_on
from rig.screen.screen import Screen, region_text
from rig.screen.shapes import GRAPHICS, starts_of
from rig.screen.thresholds import CONVINCING
from rig.screen.unread_text import (
    doubt_about_text,
    firmly_read,
    on_grid_within,
    shapes_of,
    unreadable_cells,
    unsettled_cells,
)
from rig.screen.unreadable import Doubt, Obstacle
from rig.spectrum.cells import CELL, COLUMNS, ROWS, WIDTH, Flags, Region, cells_of

Position: TypeAlias = tuple[int, int]
"""A row of the screen, and a column as that row of `text` counts them."""


def find_text(
    screen: Screen, text: str, must_be_first: bool
) -> tuple[Position | None, Doubt | None]:
    """Where the text stands. If it `must_be_first`, the doubt is whether it stands earlier too."""
    on_grid, grid_doubt = _first_on_grid(screen, text)
    if screen.bitmap is UNSEEN or (on_grid and not must_be_first):
        return on_grid, None
    as_read, screen = screen, firmly_read(screen)
    has_number = ends_in_a_number(text)
    sure, unsure = look_off_the_grid(screen, text, every=must_be_first or has_number)
    number_doubts = [grid_doubt]
    if has_number:
        # Where the grid shows the text, it has judged the number too.
        judged = {place for place, _ in _places_on_grid(as_read, text)}
        sure, unsure = (
            [found for found in each if not any(_is_at(as_read, found, at) for at in judged)]
            for each in (sure, unsure)
        )
        answers = [_is_whole_number(screen, text, found) for found in sure]
        sure = [found for found, (is_whole, _) in zip(sure, answers, strict=True) if is_whole]
        number_doubts += [doubt for _, doubt in answers]
    places = [_position_of(screen, found) for found in sure]
    if on_grid and len(screen.text[on_grid[0]]) != COLUMNS:
        # In a row of narrow text, only the grid knows its columns.
        places = [place for place in places if place[0] != on_grid[0]]
    place = min(filter(None, [on_grid, *places]), default=None)
    if place and not must_be_first:
        return place, None
    earlier = [found for found in unsure if not place or _is_before(screen, found, place)]
    doubts = doubt_about_text(screen, text, before=place), doubt_of(screen, earlier)
    return place, _joined(*doubts, *([] if place else number_doubts))


def _first_on_grid(screen: Screen, text: str) -> tuple[Position | None, Doubt | None]:
    """Where the grid shows the text, or else the doubt whether its number runs on."""
    if (first := screen.find(text)) is None or not ends_in_a_number(text):
        return first, None
    places = list(_places_on_grid(screen, text))
    if whole := [place for place, is_longer in places if is_longer is False]:
        return whole[0], None
    about = np.zeros((ROWS, COLUMNS), np.bool_)
    about[[row for (row, _), is_longer in places if is_longer is None]] = True
    unreadable = about.ravel() & unreadable_cells(screen)
    return None, Doubt(unreadable, unreadable) if unreadable.any() else None


def _places_on_grid(screen: Screen, text: str) -> Iterator[tuple[Position, bool | None]]:
    """Each place at which the text was read, and whether its number runs on there."""
    if screen.find(text) is None:
        return
    for row, shapes in enumerate(shapes_of(screen) if screen.meanings else screen.text):
        for column, is_read in starts_of(text, shapes):
            if is_read:
                yield (row, column), runs_on(text, shapes[:column], shapes[column + len(text) :])


def _is_whole_number(screen: Screen, text: str, found: Found) -> tuple[bool, Doubt | None]:
    """Whether no digit stands beside a find off the grid, and the doubt if one may."""
    faces = (found.face,) if found.face else faces_of(screen.fonts)
    ink, beside, unclear = ink_of(screen.bitmap), [], []
    for lines, columns in (found.boxes[0], found.boxes[-1]):
        reading = read_text(ink, faces, lines, range(WIDTH))
        unread = frozenset(digits) if reading.unclear.any() else GRAPHICS
        shapes = [(c.x, c.meaning or unread) for line in reading.lines for c in line.characters]
        before = [shape for x, shape in shapes if x < columns.start - 1]
        beside.append((before, [shape for x, shape in shapes if x >= columns.stop - 1]))
        unclear.append(reading.unclear)
    is_longer, cells = runs_on(text, beside[0][0], beside[1][1]), unclear[0] | unclear[1]
    return is_longer is False, Doubt(cells, cells) if is_longer is None else None


def text_within(screen: Screen, text: str, cells: Flags) -> tuple[bool, Doubt | None]:
    """Whether the text stands within these cells."""
    is_there, doubt = on_grid_within(screen, text, cells)
    # One or two letters are in many pictures, and slow to rule out.
    if is_there or len(text.replace(" ", "")) < CONVINCING:
        return is_there, doubt
    sure, unsure = look_off_the_grid(screen, text, every=True)
    if any(_is_within(found, cells) for found in sure):
        return True, None
    unsure = [found for found in unsure if found is ANYWHERE or _is_within(found, cells)]
    return False, _joined(doubt, doubt_of(screen, unsure))


def look_off_the_grid(screen: Screen, text: str, every: bool) -> tuple[list[Found], list[Found]]:
    """The places that surely hold a text, and those that may. Unless `every`, one sure will do."""
    # If every cell was read, then no letter is bold or enlarged.
    found = _search(screen.bitmap, screen.fonts, text, unsettled_cells(screen).any(), every)
    return [f for f in found if f.fit >= LetterFit.STARRED], [
        f for f in found if f.fit < LetterFit.STARRED
    ]


def doubt_of(screen: Screen, unsure: list[Found]) -> Doubt | None:
    """The doubt that these places leave, if their cells were not read as something else."""
    if not unsure:
        return None
    is_unclear = unsettled_cells(screen) & (screen.bitmap.least_sure < EXACT)
    doubts = []
    for found in unsure:
        about = is_unclear if found is ANYWHERE else _cells_under(found)
        if (about & is_unclear).any():
            doubts.append(Doubt(about & is_unclear, about))
        elif found.fit is LetterFit.MARRED and (about & unsettled_cells(screen)).any():
            doubts.append(Doubt(about & unsettled_cells(screen), about, Obstacle.MARKS))
    return _joined(*doubts)


def read_region(screen: Screen, region: Region) -> tuple[Sequence[Line], Doubt | None]:
    reading = region_text(screen, region)
    unreadable = reading.unclear | reading.faint & unsettled_cells(firmly_read(screen))
    if not unreadable.any():
        return reading.lines, None
    is_marred = screen.bitmap.least_sure[unreadable].min() >= EXACT
    obstacle = Obstacle.MARKS if is_marred else Obstacle.VIDEO
    return reading.lines, Doubt(unreadable, unreadable | cells_of(region).ravel(), obstacle)


@lru_cache(maxsize=32)
def _search(
    bitmap: Bitmap, fonts: tuple[Font, ...], text: str, in_any_style: bool, every: bool
) -> tuple[Found, ...]:
    """It is cached, as a wait sees one picture many times."""
    faces = tuple(face for face in faces_of(fonts) if in_any_style or face.style == PLAIN)
    ink, places = ink_of(bitmap), []
    mixed = search_mixed_faces(ink, text, faces) if in_any_style else ()
    for found in chain(PhraseSearch(ink, text, faces), mixed):
        places.append(found)
        if found.fit >= LetterFit.STARRED and not every:
            break
    return tuple(places)


def _position_of(screen: Screen, found: Found) -> Position:
    row = max(found.y, 0) // CELL
    return row, max(found.x, 0) // (WIDTH // len(screen.text[row]))


def _is_before(screen: Screen, found: Found, place: Position) -> bool:
    is_earlier = _position_of(screen, found) < place and not _is_at(screen, found, place)
    return found is ANYWHERE or is_earlier


def _is_at(screen: Screen, found: Found, place: Position) -> bool:
    """Whether it is the letters at a place of the grid, perhaps seen a little askew."""
    row, column = place
    x = column * (WIDTH // len(screen.text[row]))
    is_near = abs(found.y - row * CELL) < CELL // 2 and abs(found.x - x) < CELL
    return is_near and found is not ANYWHERE


def _is_within(found: Found, cells: Flags) -> bool:
    """Whether it is on one line, and its first and last letters are in the cells."""
    (lines, columns), *wrapped = found.boxes
    inset = min(CELL // 2, len(columns) // 2)
    ends = [(columns.start + inset) // CELL, (columns.stop - 1 - inset) // CELL]
    return not wrapped and bool(cells.reshape(ROWS, COLUMNS)[middle(lines) // CELL, ends].all())


def _cells_under(found: Found) -> Flags:
    cells = np.zeros((ROWS, COLUMNS), np.bool_)
    for box in found.boxes:
        cells[*(slice(max(s.start, 0) // CELL, (s.stop - 1) // CELL + 1) for s in box)] = True
    return cells.ravel()


def _joined(*doubts: Doubt | None) -> Doubt | None:
    if not (some := [doubt for doubt in doubts if doubt]):
        return None
    return Doubt(
        np.any([doubt.unreadable for doubt in some], axis=0),
        np.any([doubt.about for doubt in some], axis=0),
        some[0].obstacle if len({doubt.obstacle for doubt in some}) == 1 else Obstacle.VIDEO,
    )
