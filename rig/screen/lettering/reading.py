"""Reads all the text in a part of the screen, whatever its face and wherever it stands.

Almost any scrap of graphics is some letter in some face. So each line of pixels is tried as a line
of text, and those that explain the most ink win. Dots and bars are sought only on the lines of real
letters, and in whole cells. Any ink that is left over is an unknown shape.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby, zip_longest
from typing import NamedTuple

import numpy as np

from rig.screen.bitmap import SURE
from rig.screen.lettering.chance import Surroundings
from rig.screen.lettering.faces import PLAIN, Face, Fixed, Letter
from rig.screen.lettering.finding import finder_of
from rig.screen.lettering.ink import (
    Ink,
    Places,
    box_of,
    lone_dots,
    overlap,
    place_of,
    plane_line_and_column,
)
from rig.screen.lettering.judging import MOST_STARS, Fit, judge
from rig.screen.lettering.lines import Line, lines_of
from rig.screen.lettering.rows import (
    Placed,
    Row,
    is_on_pitch,
    middle,
    rows_in_step,
    rows_of_letters,
    suitability,
)
from rig.spectrum.cells import CELL, HEIGHT, WIDTH, Flags, cells_with, pixels_in

_FIRM = 2 * SURE


class Reading(NamedTuple):
    lines: tuple[Line, ...]
    unclear: Flags
    """The cells with ink that the video shows too poorly to read, or to call an unknown shape."""
    faint: Flags
    """The cells that seem blank, but not surely."""

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)


@lru_cache(maxsize=32)
def read_text(ink: Ink, faces: tuple[Face, ...], lines: range, columns: range) -> Reading:
    """Read the letters whose middles are in these lines and columns of pixels."""
    page = _Page(ink, lines, columns)
    tried = []
    for _, alike in groupby(faces, lambda face: face.style):
        if not (unread := page.unread_lines()):
            break
        found = [line for face in alike for line in page.lines_of_letters(face, unread)]
        for line in sorted(found, key=_merit, reverse=True):
            if page.may_hold_text(line):
                page.read(line, is_last_try=False)
                tried.append(line)
    # What is less sure may have been part of a larger letter, so it has waited for every style.
    for line in sorted(tried, key=_merit, reverse=True):
        page.read(line, is_last_try=True)
    for face in faces:
        if face.style == PLAIN and face.font.width == CELL:
            page.read_marks_in_cells(face)
    return page.reading()


class _Candidates(NamedTuple):
    """Letters that are seen on one line, of which some may overlap."""

    face: Face
    plane: int
    y: int
    letters: list[tuple[int, Placed]]
    """Each after its cost."""


def _merit(line: _Candidates) -> tuple[int, bool]:
    """Mostly the ink that it explains. Of two fonts with the same shapes, the spacing decides."""
    best = {each.x: (cost, each) for cost, each in sorted(line.letters, key=_worth)}
    letters = [best[x][1] for x in sorted(best)]
    in_step = max(suitability(spacing, letters) for spacing in line.face.spacings)
    return sum(map(_worth, best.values())) + in_step, line.y % CELL == 0


def _worth(candidate: tuple[int, Placed]) -> int:
    cost, placed = candidate
    return 4 * placed.letter.pixels - cost


class _Page:
    """The rows that have been read so far, and the ink that they explain."""

    def __init__(self, ink: Ink, lines: range, columns: range) -> None:
        self._ink, self._finder = ink, finder_of(ink)
        self._lines, self._columns = lines, columns
        self._wanted = np.zeros((HEIGHT, WIDTH), np.bool_)
        self._wanted[box_of(lines, columns)] = True
        self._rows: list[Row] = []
        self._marks_by_line: dict[tuple[Face, int, int], list[tuple[int, Placed]]] = {}
        self._seen = ink.likeliest.copy()
        """The ink, with each cell's paper as the text in it shows."""
        self._taken = np.zeros((HEIGHT, WIDTH), np.bool_)
        """The ink of the letters that were read."""
        self._explained = np.zeros((HEIGHT, WIDTH), np.bool_)
        """Their paper too."""
        self._settled = np.zeros((HEIGHT, WIDTH), np.bool_)
        """The cells that hold them, whose paper is therefore known."""
        self._doubtful = np.zeros((HEIGHT, WIDTH), np.bool_)

    def unread_lines(self) -> range:
        lines = np.flatnonzero(self._left_over().any(axis=1))
        return range(lines[0], lines[-1] + 1) if len(lines) else range(0)

    def lines_of_letters(self, face: Face, lines: range) -> Iterator[_Candidates]:
        found = defaultdict(list)
        for letter in _distinct(face, solid=True):
            places = self._finder.anywhere(face, letter, lines)
            for cost, place in self._seen_at(face, letter, places):
                plane, y, x = plane_line_and_column(place)
                found[plane, y].append((cost, Placed(letter, x)))
        return (_Candidates(face, plane, y, letters) for (plane, y), letters in found.items())

    def may_hold_text(self, line: _Candidates) -> bool:
        face, plane, y, letters = line
        free = (each for _, each in letters if self._is_free(y, each))
        return any(any(judge(self._ink, Row(face, face.spacings[0], plane, y, (e,)))) for e in free)

    def read(self, line: _Candidates, is_last_try: bool) -> None:
        face, plane, y, letters = line
        if not (letters := [each for each in letters if self._is_free(y, each[1])]):
            return
        if (face, plane, y) not in self._marks_by_line:
            places = place_of(plane, y, np.arange(WIDTH))
            self._marks_by_line[face, plane, y] = list(self._marks(face, places))
        chosen = self._chosen(face, y, [*letters, *self._marks_by_line[face, plane, y]])
        rows = list(rows_of_letters(face, plane, y, chosen))
        read = [row for row in rows if row.solid and self._take(row, is_last_try)]
        # A cursor or a dash that stands apart is text if it keeps in step with the rest.
        for row in (row for row in rows if not row.solid and isinstance(row.spacing, Fixed)):
            if any(is_on_pitch(face, [*row.letters, *other.letters]) for other in read):
                self._take(row, is_last_try)

    def read_marks_in_cells(self, face: Face) -> None:
        for row in np.flatnonzero(cells_with(self._left_over()).any(axis=1)).tolist():
            for plane in range(len(self._ink.planes)):
                y, pens = row * CELL, place_of(plane, row * CELL, np.arange(0, WIDTH, CELL))
                marks = self._chosen(face, y, self._marks(face, pens, by_pen=True))
                for each in rows_in_step(face, face.spacings[0], plane, y, marks):
                    self._take(each, is_last_try=True)

    def reading(self) -> Reading:
        left_over = self._left_over()
        lines = list(lines_of(self._rows, left_over, self._lines, self._columns))
        is_open = self._wanted & ~self._explained
        sureness = np.abs(self._seen)
        unclear = cells_with(left_over) & cells_with(is_open & (sureness < _FIRM))
        unclear |= cells_with(self._doubtful & is_open)
        faint = (is_open & (sureness < SURE)).reshape(-1, CELL, WIDTH // CELL, CELL).sum((1, 3))
        return Reading(tuple(lines), unclear.ravel(), faint.ravel() > MOST_STARS)

    def _left_over(self) -> Flags:
        """The ink that is wanted and is no letter that was read, nor a lone star."""
        ink = (self._seen >= SURE) & ~self._explained
        return ink & self._wanted & ~lone_dots(ink)

    def _seen_at(self, face: Face, letter: Letter, places: Places) -> Iterable[tuple[int, int]]:
        if not len(places):
            return ()
        costs, places = self._finder.seen(face, letter, places)
        return zip(costs.tolist(), places.tolist(), strict=True)

    def _marks(
        self, face: Face, places: Places, by_pen: bool = False
    ) -> Iterator[tuple[int, Placed]]:
        for letter in _distinct(face, solid=False):
            at = places + letter.bearing if by_pen else places
            for cost, place in self._seen_at(face, letter, at):
                yield cost, Placed(letter, plane_line_and_column(place)[2])

    def _is_free(self, y: int, placed: Placed) -> bool:
        """Whether a letter's ink is neither another's, nor the paper of any that was read."""
        letter, box = placed.letter, placed.box(y)
        if y + letter.top < 0 or y + letter.bottom > HEIGHT:
            return False
        is_paper = self._settled[box] & (self._seen[box] <= -_FIRM)
        return not (self._taken[box] | is_paper)[letter.ink].any()

    def _chosen(self, face: Face, y: int, letters: Iterable[tuple[int, Placed]]) -> list[Placed]:
        """From left to right, the largest of the letters that share ink or room."""
        rooms, inks = np.zeros((2, face.height, WIDTH), np.bool_)
        chosen = []
        for _, each in sorted(letters, key=lambda each: (-each[1].letter.pixels, each[0])):
            letter, box = each.letter, each.box(0)
            # The letters of a script may share a little ink.
            shared = np.count_nonzero(inks[box] & letter.ink)
            if 2 * shared >= letter.pixels or (rooms[box] & letter.ink).any():
                continue
            if self._is_free(y, each):
                inks[box] |= letter.ink
                rooms[:, each.x : each.right] |= face.room(letter)[:, 1:-1]
                chosen.append(each)
        return sorted(chosen, key=lambda each: each.pen)

    def _take(self, row: Row, is_last_try: bool) -> bool:
        """Keep the letters of a row that fit, if they are enough to be text."""
        fits = list(judge(self._ink, row))
        for number, (each, after) in enumerate(zip_longest(row.letters, row.letters[1:])):
            is_a_word = (each.spaces or not number) and (after is None or after.spaces)
            if is_a_word and len(fits) > 1 and self._round(row, [each]).has_ink_beside:
                fits[number] = Fit.NO
        likely = [each for each, fit in zip(row.letters, fits, strict=True) if fit]
        if not likely or (row.solid and not any(each.letter.is_solid for each in likely)):
            return False
        surroundings = self._round(row, likely)
        if not surroundings.is_plainly_text(fits) and not (
            is_last_try and surroundings.is_likely_text(fits) and not self._is_in_a_large_row(row)
        ):
            return False
        read = [each for each, fit in zip(row.letters, fits, strict=True) if fit >= Fit.STARRED]
        for each in set(likely) - set(read):
            self._doubtful[each.box(row.y)] = True
        if read:
            self._explain(row._replace(letters=tuple(read)))
        return bool(read)

    def _round(self, row: Row, letters: Sequence[Placed]) -> Surroundings:
        return Surroundings(self._ink, self._taken, row._replace(letters=tuple(letters)))

    def _is_in_a_large_row(self, row: Row) -> bool:
        """Whether it is part of a large letter that could not be read."""
        return any(
            len(other.body) > len(row.body)
            and middle(row.body) in other.body
            and middle(row.columns) in other.columns
            for other in self._rows
        )

    def _explain(self, row: Row) -> None:
        explained, body = np.zeros((HEIGHT, WIDTH), np.bool_), row.face.body
        for each in row.letters:
            letter = each.letter
            self._taken[each.box(row.y)] |= letter.ink
            explained[each.box(row.y)] |= letter.ink
            top, bottom = min(letter.top, body.start), max(letter.bottom, body.stop)
            lines = range(row.y + top, row.y + bottom)
            on_screen, within = overlap(lines, range(each.x - 1, each.right + 1))
            explained[on_screen] |= row.face.room(letter)[top:bottom][within]
        settled = pixels_in(cells_with(explained))
        plane = self._ink.window(row.plane, range(HEIGHT), range(WIDTH))
        np.copyto(self._seen, plane, where=settled)
        self._explained |= explained
        self._settled |= settled
        self._rows.append(row)


@lru_cache(maxsize=256)
def _distinct(face: Face, solid: bool) -> list[Letter]:
    """One letter of each shape: the solid ones, or the dots, bars and other marks."""
    by_shape = {each.shape: each for each in sorted(face.letters, key=lambda each: each.is_solid)}
    return [letter for letter in by_shape.values() if letter.is_solid == solid]
