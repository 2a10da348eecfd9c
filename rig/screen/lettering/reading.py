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
from rig.screen.lettering.faces import PLAIN, Face, Fixed, Letter
from rig.screen.lettering.finding import finder_of
from rig.screen.lettering.ink import (
    Ink,
    Places,
    box_of,
    lone_crosses,
    lone_dots,
    overlap,
    place_of,
    plane_line_and_column,
)
from rig.screen.lettering.judging import MOST_STARS, LetterFit, judge
from rig.screen.lettering.lines import Line, lines_of
from rig.screen.lettering.runs import (
    LetterRun,
    Placed,
    is_on_pitch,
    middle,
    runs_in_step,
    runs_of_letters,
    suitability,
)
from rig.screen.lettering.surroundings import Surroundings
from rig.screen.thresholds import VETO
from rig.spectrum.cells import CELL, HEIGHT, WIDTH, Flags, cells_with, pixels_in

_BLOT = 0.75
"""A bold letter that fills more of its box than this fits into any patch of ink."""


class RegionText(NamedTuple):
    lines: tuple[Line, ...]
    unclear: Flags
    """The cells with ink that the video shows too poorly to read, or to call an unknown shape."""
    faint: Flags
    """The cells that seem blank, but not surely."""

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)


@lru_cache(maxsize=32)
def read_text(ink: Ink, faces: tuple[Face, ...], lines: range, columns: range) -> RegionText:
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
    """The runs that have been read so far, and the ink that they explain."""

    def __init__(self, ink: Ink, lines: range, columns: range) -> None:
        self._ink, self._finder = ink, finder_of(ink)
        self._lines, self._columns = lines, columns
        self._wanted = np.zeros((HEIGHT, WIDTH), np.bool_)
        self._wanted[box_of(lines, columns)] = True
        self._runs: list[LetterRun] = []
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
        for letter in _distinct(face, anchors=True):
            places = self._finder.anywhere(face, letter, lines)
            for cost, place in self._seen_at(face, letter, places):
                plane, y, x = plane_line_and_column(place)
                found[plane, y].append((cost, Placed(letter, x)))
        return (_Candidates(face, plane, y, letters) for (plane, y), letters in found.items())

    def may_hold_text(self, line: _Candidates) -> bool:
        face, plane, y, letters = line
        free = (each for _, each in letters if self._is_free(y, each))
        return any(
            any(judge(self._ink, LetterRun(face, face.spacings[0], plane, y, (e,)))) for e in free
        )

    def read(self, line: _Candidates, is_last_try: bool) -> None:
        face, plane, y, letters = line
        if not (letters := [each for each in letters if self._is_free(y, each[1])]):
            return
        if (face, plane, y) not in self._marks_by_line:
            places = place_of(plane, y, np.arange(WIDTH))
            self._marks_by_line[face, plane, y] = list(self._marks(face, places))
        chosen = self._chosen(face, y, [*letters, *self._marks_by_line[face, plane, y]])
        runs = list(runs_of_letters(face, plane, y, chosen))
        read = [run for run in runs if run.solid and self._take(run, is_last_try)]
        # A cursor or a dash that stands apart is text if it keeps in step with the rest.
        for run in (run for run in runs if not run.solid and isinstance(run.spacing, Fixed)):
            if any(is_on_pitch(face, [*run.letters, *other.letters]) for other in read):
                self._take(run, is_last_try)

    def read_marks_in_cells(self, face: Face) -> None:
        for row in np.flatnonzero(cells_with(self._left_over()).any(axis=1)).tolist():
            for plane in range(len(self._ink.planes)):
                y, pens = row * CELL, place_of(plane, row * CELL, np.arange(0, WIDTH, CELL))
                marks = self._chosen(face, y, self._marks(face, pens, by_pen=True))
                for each in runs_in_step(face, face.spacings[0], plane, y, marks):
                    self._take(each, is_last_try=True)

    def reading(self) -> RegionText:
        left_over = self._left_over()
        left_over &= ~lone_crosses(left_over)
        lines = list(lines_of(self._runs, left_over, self._lines, self._columns))
        is_open = self._wanted & ~self._explained
        sureness = np.abs(self._seen)
        unclear = cells_with(left_over) & cells_with(is_open & (sureness < VETO))
        unclear |= cells_with(self._doubtful & is_open)
        faint = (is_open & (sureness < SURE)).reshape(-1, CELL, WIDTH // CELL, CELL).sum((1, 3))
        return RegionText(tuple(lines), unclear.ravel(), faint.ravel() > MOST_STARS)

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
        for letter in _distinct(face, anchors=False):
            at = places + letter.bearing if by_pen else places
            for cost, place in self._seen_at(face, letter, at):
                yield cost, Placed(letter, plane_line_and_column(place)[2])

    def _is_free(self, y: int, placed: Placed) -> bool:
        """Whether a letter's ink is neither another's, nor the paper of any that was read."""
        letter, box = placed.letter, placed.box(y)
        if y + letter.top < 0 or y + letter.bottom > HEIGHT:
            return False
        is_paper = self._settled[box] & (self._seen[box] <= -VETO)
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

    def _take(self, run: LetterRun, is_last_try: bool) -> bool:
        """Keep the letters of a run that fit, if they are enough to be text."""
        fits = list(judge(self._ink, run))
        for number, (each, after) in enumerate(zip_longest(run.letters, run.letters[1:])):
            is_a_word = (each.spaces or not number) and (after is None or after.spaces)
            if is_a_word and len(fits) > 1 and self._round(run, [each]).has_ink_beside:
                fits[number] = LetterFit.NO
        likely = [each for each, fit in zip(run.letters, fits, strict=True) if fit]
        if not likely or (run.solid and not any(each.letter.is_solid for each in likely)):
            return False
        surroundings = self._round(run, likely)
        if not surroundings.is_plainly_text(fits) and not (
            is_last_try and surroundings.is_likely_text(fits) and not self._is_in_a_large_run(run)
        ):
            return False
        read = [
            each for each, fit in zip(run.letters, fits, strict=True) if fit >= LetterFit.STARRED
        ]
        for each in set(likely) - set(read):
            self._doubtful[each.box(run.y)] = True
        if read:
            self._explain(run._replace(letters=tuple(read)))
        return bool(read)

    def _round(self, run: LetterRun, letters: Sequence[Placed]) -> Surroundings:
        return Surroundings(self._ink, self._taken, run._replace(letters=tuple(letters)))

    def _is_in_a_large_run(self, run: LetterRun) -> bool:
        """Whether it is part of a large letter that could not be read."""
        return any(
            len(other.body) > len(run.body)
            and middle(run.body) in other.body
            and middle(run.columns) in other.columns
            for other in self._runs
        )

    def _explain(self, run: LetterRun) -> None:
        explained, body = np.zeros((HEIGHT, WIDTH), np.bool_), run.face.body
        for each in run.letters:
            letter = each.letter
            self._taken[each.box(run.y)] |= letter.ink
            explained[each.box(run.y)] |= letter.ink
            top, bottom = min(letter.top, body.start), max(letter.bottom, body.stop)
            lines = range(run.y + top, run.y + bottom)
            on_screen, within = overlap(lines, range(each.x - 1, each.right + 1))
            explained[on_screen] |= run.face.room(letter)[top:bottom][within]
        settled = pixels_in(cells_with(explained))
        plane = self._ink.window(run.plane, range(HEIGHT), range(WIDTH))
        np.copyto(self._seen, plane, where=settled)
        self._explained |= explained
        self._settled |= settled
        self._runs.append(run)


@lru_cache(maxsize=256)
def _distinct(face: Face, anchors: bool) -> list[Letter]:
    """One letter of each shape: those by which lines are found, or the dots, bars and blots."""

    def is_anchor(letter: Letter) -> bool:
        is_blot = face.style.smear and letter.ink.mean() > _BLOT and not letter.character.isdigit()
        return letter.is_solid and not is_blot

    by_shape = {each.shape: each for each in sorted(face.letters, key=is_anchor)}
    return [letter for letter in by_shape.values() if is_anchor(letter) == anchors]
