"""What one picture says of a text or a region: the answer, and the doubt that could overturn it.

Both the character grid and the pixels are asked. The grid finds a text that mixes fonts, and shows
which cells hold nothing else. The pixels find all that keeps to no grid.
"""

from functools import lru_cache
from typing import TypeAlias

import numpy as np

from rig.screen.bitmap import UNSEEN, Bitmap
from rig.screen.font import Font
from rig.screen.lettering.faces import PLAIN, faces_of
from rig.screen.lettering.ink import EXACT, ink_of
from rig.screen.lettering.judging import Fit
from rig.screen.lettering.searching import ANYWHERE, Found, Search
from rig.screen.screen import Screen, reading_of
from rig.screen.unread_text import doubt_about_text, firmly_read, unsettled_cells
from rig.screen.unreadable import Doubt, evidence
from rig.spectrum.cells import CELL, COLUMNS, ROWS, WIDTH, Flags, Region, cells_of

Place: TypeAlias = tuple[int, int]
"""A row of the screen, and a column as that row of `text` counts them."""


def find_text(screen: Screen, text: str, must_be_first: bool) -> tuple[Place | None, Doubt | None]:
    """Where the text stands. If it `must_be_first`, the doubt is whether it stands earlier too."""
    on_grid = Screen.find(screen, text)
    if screen.bitmap is UNSEEN or (on_grid and not must_be_first):
        return on_grid, None
    screen = firmly_read(screen)
    sure, unsure = look_off_the_grid(screen, text, every=must_be_first)
    places = [_place_of(screen, found) for found in sure]
    if on_grid and len(screen.text[on_grid[0]]) != COLUMNS:
        # In a row of narrow text, only the grid knows its columns.
        places = [place for place in places if place[0] != on_grid[0]]
    place = min(filter(None, [on_grid, *places]), default=None)
    if place and not must_be_first:
        return place, None
    earlier = [found for found in unsure if not place or _is_before(screen, found, place)]
    doubts = doubt_about_text(screen, text, before=place), doubt_of(screen, earlier)
    return place, _joined(*doubts)


def look_off_the_grid(screen: Screen, text: str, every: bool) -> tuple[list[Found], list[Found]]:
    """The places that surely hold a text, and those that may. Unless `every`, one sure will do."""
    # If every cell was read, then no letter is bold or enlarged.
    found = _search(screen.bitmap, screen.fonts, text, unsettled_cells(screen).any(), every)
    return [f for f in found if f.fit >= Fit.STARRED], [f for f in found if f.fit < Fit.STARRED]


def doubt_of(screen: Screen, unsure: list[Found]) -> Doubt | None:
    """The doubt that these places leave, if their cells were not read as something else."""
    if not unsure:
        return None
    is_unclear = unsettled_cells(screen) & (np.abs(evidence(screen.bitmap)).min(axis=0) < EXACT)
    doubts = []
    for found in unsure:
        about = is_unclear if found is ANYWHERE else _cells_under(found)
        if (about & is_unclear).any():
            doubts.append(Doubt(about & is_unclear, about))
        elif found.fit is Fit.MARRED and (about & unsettled_cells(screen)).any():
            doubts.append(Doubt(about & unsettled_cells(screen), about, is_marred=True))
    return _joined(*doubts)


def read_region(screen: Screen, region: Region) -> tuple[str, Doubt | None]:
    text, reading = Screen.read(screen, region), reading_of(screen, region)
    unreadable = reading.unclear | reading.faint & unsettled_cells(firmly_read(screen))
    if not unreadable.any():
        return text, None
    is_marred = np.abs(evidence(screen.bitmap)[:, unreadable]).min() >= EXACT
    return text, Doubt(unreadable, unreadable | cells_of(region).ravel(), bool(is_marred))


@lru_cache(maxsize=32)
def _search(
    bitmap: Bitmap, fonts: tuple[Font, ...], text: str, in_any_style: bool, every: bool
) -> tuple[Found, ...]:
    """It is cached, as a wait sees one picture many times."""
    faces = [face for face in faces_of(fonts) if in_any_style or face.style == PLAIN]
    places = []
    for found in Search(ink_of(bitmap), text, faces):
        places.append(found)
        if found.fit >= Fit.STARRED and not every:
            break
    return tuple(places)


def _place_of(screen: Screen, found: Found) -> Place:
    row = max(found.y, 0) // CELL
    return row, max(found.x, 0) // (WIDTH // len(screen.text[row]))


def _is_before(screen: Screen, found: Found, place: Place) -> bool:
    """Whether it is at an earlier place, and is not the same letters seen a little askew."""
    row, column = place
    x = column * (WIDTH // len(screen.text[row]))
    is_same = abs(found.y - row * CELL) < CELL // 2 and abs(found.x - x) < CELL
    return found is ANYWHERE or (_place_of(screen, found) < place and not is_same)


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
        all(doubt.is_marred for doubt in some),
    )
