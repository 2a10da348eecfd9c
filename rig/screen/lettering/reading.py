"""Reads all the text in a part of the screen, whatever its face and wherever it stands.

Almost any scrap of graphics is some letter in some face. So each line of pixels is tried as a line
of text, and those that explain the most ink win. Dots and bars count only beside real letters, and
a letter or two only with paper all round. Any ink that is left over is an unknown shape.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise, zip_longest
from typing import NamedTuple

import numpy as np

from rig.screen.bitmap import SURE
from rig.screen.font import UNKNOWN_SHAPE, character_of
from rig.screen.lettering.faces import PLAIN, Face, Fixed, Letter, Spacing
from rig.screen.lettering.ink import Ink, place_of, plane_line_and_column
from rig.screen.lettering.matching import (
    CONVINCING,
    LARGEST_MARK,
    Fit,
    Placed,
    Places,
    Row,
    finder_of,
    is_on_pitch,
    judge,
)
from rig.spectrum.cells import CELL, HEIGHT, WIDTH, Flags, cells_with, pixels_in

_CORNERS = frozenset("LTIJil17rt")
"""Letters that the edges and corners of graphics are easily taken for."""
_MOST_SPACES = 3
_LEAST_SPACE = 4
_MOST_INK = 0.6
"""Of the cells that hold some letters. With more, they are the holes in other shapes."""
_LOWEST_SHAPE = 4
"""Ink that is no letter and has fewer lines than this, such as a rule, is not reported."""
_STARS = 2
_FIRM = 2 * SURE


class Character(NamedTuple):
    meaning: str
    """All the characters that it may be. Empty for an unknown shape."""
    x: int
    right: int


class Line(NamedTuple):
    body: range
    """The lines of pixels that its capitals fill."""
    characters: tuple[Character, ...]

    @property
    def row(self) -> int:
        """The row of cells that its middle is in."""
        return _middle(self.body) // CELL

    @property
    def text(self) -> str:
        words = groupby((each.meaning for each in self.characters), str.isspace)
        return "".join(_spelt(list(word)) for _, word in words)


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
    in_step = max(_suitability(spacing, letters) for spacing in line.face.spacings)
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
        self._wanted[_box(lines, columns)] = True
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
        rows = list(_rows(face, plane, y, chosen))
        read = [row for row in rows if _solid(row) and self._take(row, is_last_try)]
        # A cursor or a dash that stands apart is text if it keeps in step with the rest.
        for row in (row for row in rows if not _solid(row) and isinstance(row.spacing, Fixed)):
            if any(is_on_pitch(face, [*row.letters, *other.letters]) for other in read):
                self._take(row, is_last_try)

    def read_marks_in_cells(self, face: Face) -> None:
        for row in np.flatnonzero(cells_with(self._left_over()).any(axis=1)).tolist():
            for plane in range(len(self._ink.planes)):
                y, pens = row * CELL, place_of(plane, row * CELL, np.arange(0, WIDTH, CELL))
                marks = self._chosen(face, y, self._marks(face, pens, by_pen=True))
                for each in _runs(face, face.spacings[0], plane, y, marks):
                    self._take(each, is_last_try=True)

    def reading(self) -> Reading:
        left_over = self._left_over()
        lines = list(_lines(self._rows, left_over, self._lines, self._columns))
        is_open = self._wanted & ~self._explained
        sureness = np.abs(self._seen)
        unclear = cells_with(left_over) & cells_with(is_open & (sureness < _FIRM))
        unclear |= cells_with(self._doubtful & is_open)
        faint = (is_open & (sureness < SURE)).reshape(-1, CELL, WIDTH // CELL, CELL).sum((1, 3))
        return Reading(tuple(lines), unclear.ravel(), faint.ravel() > _STARS)

    def _left_over(self) -> Flags:
        """The ink that is wanted and is no letter that was read, nor a lone star."""
        ink = (self._seen >= SURE) & ~self._explained
        padded = np.pad(ink, 1).view(np.uint8)
        across = padded[:, :-2] + padded[:, 1:-1] + padded[:, 2:]
        return np.asarray(ink & self._wanted & (across[:-2] + across[1:-1] + across[2:] > 1))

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
        letter, box = placed.letter, _ink_box(y, placed)
        if y + letter.top < 0 or y + letter.bottom > HEIGHT:
            return False
        is_paper = self._settled[box] & (self._seen[box] <= -_FIRM)
        return not (self._taken[box] | is_paper)[letter.ink].any()

    def _chosen(self, face: Face, y: int, letters: Iterable[tuple[int, Placed]]) -> list[Placed]:
        """From left to right, the largest of the letters that share ink or room."""
        rooms, inks = np.zeros((2, face.height, WIDTH), np.bool_)
        chosen = []
        for _, each in sorted(letters, key=lambda each: (-each[1].letter.pixels, each[0])):
            letter, box = each.letter, _ink_box(0, each)
            # The letters of a script may share a little ink.
            shared = np.count_nonzero(inks[box] & letter.ink)
            if 2 * shared >= letter.pixels or (rooms[box] & letter.ink).any():
                continue
            if self._is_free(y, each):
                inks[box] |= letter.ink
                rooms[:, each.x : each.right] |= face.room(letter)[:, 1:-1]
                chosen.append(each)
        return sorted(chosen, key=lambda each: each.x)

    def _take(self, row: Row, is_last_try: bool) -> bool:
        """Keep the letters of a row that fit, if they are enough to be text."""
        fits = list(judge(self._ink, row))
        for number, (each, after) in enumerate(zip_longest(row.letters, row.letters[1:])):
            is_a_word = (each.spaces or not number) and (after is None or after.spaces)
            if is_a_word and len(row.letters) > 1 and self._has_ink_beside(row, each):
                fits[number] = Fit.NO
        read = [each for each, fit in zip(row.letters, fits, strict=True) if fit >= Fit.STARRED]
        likely = [each for each, fit in zip(row.letters, fits, strict=True) if fit]
        if not likely or (_solid(row) and not _solid(row._replace(letters=tuple(likely)))):
            return False
        if not self._is_text(row._replace(letters=tuple(likely)), fits, is_last_try):
            return False
        for each in likely:
            self._doubtful[_ink_box(row.y, each)] |= each not in read
        if not read:
            return False
        box = np.zeros((HEIGHT, WIDTH), np.bool_)
        for each in read:
            self._taken[_ink_box(row.y, each)] |= each.letter.ink
            box[_ink_box(row.y, each)] = True
            box[_box(row.body, range(each.x - 1, each.right + 1))] = True
        for each in set(row.letters) - set(read):
            box[_ink_box(row.y, each)] &= ~each.letter.ink
        self._explained |= box
        plane = self._ink.window(row.plane, range(HEIGHT), range(WIDTH))
        settled = pixels_in(cells_with(box))
        np.copyto(self._seen, plane, where=settled)
        self._settled |= settled
        self._rows.append(row._replace(letters=tuple(read)))
        return True

    def _is_text(self, row: Row, fits: Sequence[Fit], is_last_try: bool) -> bool:
        characters = {each.letter.character for each in row.letters if each.letter.is_solid}
        telling = characters - _CORNERS
        inside, sides = self._ink_round(row)
        own = sum(each.letter.pixels for each in row.letters)
        is_mostly_read = sum(fit >= Fit.STARRED or fit is Fit.UNCLEAR for fit in fits) > 0.7 * len(
            fits
        )
        is_enough = _solid(row) >= CONVINCING and len(telling) + _solid(row) > CONVINCING + 1
        if telling and is_enough and is_mostly_read and (is_last_try or 4 * inside < own):
            return not self._is_a_hole(row) or (len(telling) >= CONVINCING and not inside)
        is_plain = row.face.style == PLAIN
        if not (is_plain or telling or "1" in characters or _solid(row) >= CONVINCING):
            return False
        if not (inside or any(side.any() for side in sides) or self._is_a_hole(row)):
            return True
        if not is_last_try:
            return False
        pens = [row.y, *(x - letter.bearing for letter, x, _ in row.letters)]
        is_in_cells = is_plain and row.face.font.width == CELL and not any(n % CELL for n in pens)
        if is_in_cells and characters and Fit.STARRED not in fits and not self._is_in_a_row(row):
            return True
        # It may stand before a star or two, or against a straight edge.
        loose = [side for side in sides if not side[0].all()]
        dots = inside + sum(int(side[0].sum()) for side in loose)
        is_bold_enough = telling or own > 4 * dots
        has_room = len(loose) >= (2 if len(row.letters) > 1 else 3) and dots <= _STARS
        is_clear = has_room and (telling or len(loose) == len(sides)) and not self._runs_on(row)
        return bool(characters and is_bold_enough and is_clear and not self._is_a_hole(row))

    def _ink_round(self, row: Row) -> tuple[int, list[Flags]]:
        """The ink that is no letter's: how much is among a row, and each side's, nearest first."""
        top = min(row.body.start, *(row.y + each.letter.top for each in row.letters))
        bottom = max(row.body.stop, *(row.y + each.letter.bottom for each in row.letters))
        down, across = row.face.style.down, 2 * row.face.style.across
        lines = range(top - down, bottom + down)
        columns = range(row.columns.start - across, row.columns.stop + across)
        ink = self._ink.window(row.plane, lines, columns) >= SURE
        on_screen = _box(lines, columns)
        taken = self._taken[on_screen]
        y, x = on_screen[0].start - lines.start, on_screen[1].start - columns.start
        ink[y : y + len(taken), x : x + taken.shape[1]] &= ~taken
        for each in row.letters:
            box = _ink_box(row.y - lines.start, each._replace(x=each.x - columns.start))
            ink[box] &= ~each.letter.ink
        between, beside = ink[:, across:-across], ink[down:-down].T
        sides = [
            between[down - 1 :: -1],
            between[-down:],
            beside[across - 1 :: -1],
            beside[-across:],
        ]
        return int(between[down:-down].sum()), sides

    def _has_ink_beside(self, row: Row, placed: Placed) -> bool:
        """Whether a character that stands between spaces may be only a part of some shape."""
        _, (_, _, left, right) = self._ink_round(row._replace(letters=(placed,)))
        dots = sum(int(side.sum()) for side in (left, right) if not side[0].all())
        return dots > (_STARS if placed.letter.is_solid else 1)

    def _is_in_a_row(self, row: Row) -> bool:
        """Whether it is part of a larger letter that could not be read."""
        return any(
            other.face.style != PLAIN
            and _middle(row.body) in other.body
            and _middle(row.columns) in other.columns
            for other in self._rows
        )

    def _runs_on(self, row: Row) -> bool:
        """Whether a stroke goes on above or below the row, as it does in part of a larger shape."""
        for letter, x, _ in row.letters:
            columns = range(x, x + letter.width)
            for edge, line in ((0, letter.top - 1), (-1, letter.bottom)):
                [beyond] = self._ink.window(
                    row.plane, range(row.y + line, row.y + line + 1), columns
                )
                if (beyond >= SURE)[letter.ink[edge]].any() and (beyond < SURE).any():
                    return True
        return False

    def _is_a_hole(self, row: Row) -> bool:
        """Whether the row's ink is more likely the paper round other shapes."""
        if self._ink.is_flat[_box(row.body, row.columns)].mean() > _MOST_INK:
            return True
        lines, columns = (
            range(span.start // CELL * CELL, span.stop + -span.stop % CELL)
            for span in (row.body, row.columns)
        )
        return bool((self._ink.window(row.plane, lines, columns) > 0).mean() > _MOST_INK)


def _box(lines: range, columns: range) -> tuple[slice, slice]:
    return (
        slice(max(lines.start, 0), max(lines.stop, 0)),
        slice(max(columns.start, 0), max(columns.stop, 0)),
    )


def _ink_box(y: int, placed: Placed) -> tuple[slice, slice]:
    return slice(y + placed.letter.top, y + placed.letter.bottom), slice(placed.x, placed.right)


def _solid(row: Row) -> int:
    return sum(each.letter.is_solid for each in row.letters)


@lru_cache(maxsize=256)
def _distinct(face: Face, solid: bool) -> list[Letter]:
    """One letter of each shape: the solid ones, or the dots, bars and other marks."""
    by_shape = {each.shape: each for each in sorted(face.letters, key=lambda each: each.is_solid)}
    return [letter for letter in by_shape.values() if letter.is_solid == solid]


def _rows(face: Face, plane: int, y: int, letters: Sequence[Placed]) -> Iterator[Row]:
    """Cut a line's letters into rows, each with the spacing that suits it best."""
    widest_gap = (_MOST_SPACES + 1) * face.spacings[0].space
    cuts = [n for n, (a, b) in enumerate(pairwise(letters), 1) if b.x - a.right > widest_gap]
    for start, stop in pairwise([0, *cuts, len(letters)] if letters else []):
        part = letters[start:stop]
        spacing = face.spacings[0]
        if not is_on_pitch(face, [each for each in part if each.letter.is_solid]):
            spacing = max(
                face.spacings,
                key=lambda each: _suitability(each, part),
            )
        yield from _runs(
            face, spacing, plane, y, _without_strays(spacing, _in_step(face, spacing, part))
        )


def _spaces(spacing: Spacing, before: Placed, after: Placed) -> int | None:
    """How many spaces lie between two letters, or None if they are out of step."""
    for spaces in range(_MOST_SPACES + 1):
        if after.x - before.x in spacing.steps(before.letter, after.letter, spaces):
            return spaces
    return None


def _in_step(face: Face, spacing: Spacing, letters: Sequence[Placed]) -> list[Placed]:
    """Of letters that look alike but differ in width, take those that suit their neighbours."""
    choices = [[Placed(twin, x) for twin in face.twins[letter.shape]] for letter, x, _ in letters]
    chosen: list[Placed] = []
    for twins, following in zip(choices, [*choices[1:], []], strict=True):
        merits = (
            [
                max(
                    _suitability(spacing, [*chosen[-1:], twin, *after])
                    for after in [[], *zip(following)]
                )
                for twin in twins
            ]
            if len(twins) > 1
            else [0]
        )
        chosen.append(twins[merits.index(max(merits))])
    return chosen


def _suitability(spacing: Spacing, letters: Sequence[Placed]) -> int:
    spaces = [_spaces(spacing, *pair) for pair in pairwise(letters)]
    return spaces.count(0) - spaces.count(None)


def _without_strays(spacing: Spacing, letters: Sequence[Placed]) -> list[Placed]:
    """Drop the dots that are out of step with the letters, as stars are."""
    kept = {each for each in letters if each.letter.pixels > LARGEST_MARK or each.letter.is_solid}

    def follows(before: Placed, after: Placed, dot: Letter) -> bool:
        spaces = _spaces(spacing, before, after)
        if spaces and isinstance(spacing, Fixed):
            step = after.x - before.x - spacing.steps(before.letter, after.letter, 0).start
            return step % spacing.space == 0 and dot.pixels > 1
        return spaces == 0 or (spaces is not None and max(dot.ink.shape) > _STARS)

    for is_forwards in (True, False):
        last = None
        for each in letters if is_forwards else reversed(letters):
            if last and follows(*((last, each) if is_forwards else (each, last)), each.letter):
                kept.add(each)
            last = each if each in kept else last
    return [each for each in letters if each in kept]


def _runs(
    face: Face, spacing: Spacing, plane: int, y: int, letters: Sequence[Placed]
) -> Iterator[Row]:
    run: list[Placed] = []
    for each in letters:
        spaces = _spaces(spacing, run[-1], each) if run else 0
        if spaces is None:
            yield Row(face, spacing, plane, y, tuple(run))
            run = []
        run.append(each._replace(spaces=spaces or 0))
    if run:
        yield Row(face, spacing, plane, y, tuple(run))


def _lines(rows: Sequence[Row], left_over: Flags, lines: range, columns: range) -> Iterator[Line]:
    """Put rows that stand side by side on one line, with the unknown shapes between them."""
    groups: list[list[Row]] = []
    for row in sorted(rows, key=lambda row: _middle(row.body)):
        letters = [each for each in row.letters if _middle(range(each.x, each.right)) in columns]
        if letters and _middle(row.body) in lines:
            if not groups or _middle(row.body) >= groups[-1][0].body.stop:
                groups.append([])
            groups[-1].append(row._replace(letters=tuple(letters)))
    found, is_alone = [], np.any(left_over, axis=1)
    for group in groups:
        body = range(min(r.body.start for r in group), max(r.body.stop for r in group))
        band = _box(body, columns)[0]
        found.append(Line(body, tuple(_characters(group, np.any(left_over[band], axis=0)))))
        is_alone[band] = False
    for body in _stretches(is_alone):
        if len(body) >= _LOWEST_SHAPE:
            inked = np.any(left_over[body.start : body.stop], axis=0)
            found.append(Line(body, tuple(_characters([], inked))))
    yield from sorted(found, key=lambda line: line.body.start)


def _characters(rows: Sequence[Row], unknown: Flags) -> Iterator[Character]:
    """From left to right: the rows' letters, the unknown shapes and the spaces."""
    space = min((row.spacing.space for row in rows), default=CELL)
    items: list[tuple[Character, Row | None, Placed | None]] = [
        (Character(_meaning(row, each.letter), each.x, each.right), row, each)
        for row in rows
        for each in row.letters
    ]
    for ink in _stretches(unknown, bridging=1):
        edges = np.linspace(ink.start, ink.stop, max(round(len(ink) / space), 1) + 1).astype(int)
        items += [(Character("", *ends), None, None) for ends in pairwise(edges.tolist())]
    items.sort(key=lambda item: item[0].x)
    yield items[0][0]
    for (one, _, before), (other, row, after) in pairwise(items):
        spaces = _spaces(row.spacing, before, after) if row and before and after else None
        if spaces is None:
            width = row.spacing.space if row else space
            gap = other.x - one.right
            spaces = max(gap + width // 4, 0) // width
            if row and before and gap >= _LEAST_SPACE * row.face.style.across:
                spaces = max(spaces, 1)
        yield from [Character(" ", one.right, other.x)] * spaces
        yield other


def _meaning(row: Row, letter: Letter) -> str:
    meaning = "".join(each.character for each in row.face.twins[letter.shape])
    if len(row.letters) == 1 and row.y % CELL:
        # With nothing to show where the line is, a p may be a P that stands lower.
        twins = (each for each in row.face.letters if np.array_equal(each.ink, letter.ink))
        if others := "".join(each.character for each in twins if each.top != letter.top):
            return meaning + others + UNKNOWN_SHAPE
    return meaning


def _middle(span: range) -> int:
    return (span.start + span.stop - 1) // 2


def _stretches(flags: Flags, bridging: int = 0) -> Iterator[range]:
    """Each run of flags that are set, across gaps of up to `bridging`."""
    places = np.flatnonzero(flags)
    for run in np.split(places, np.flatnonzero(np.diff(places) > bridging + 1) + 1):
        if len(run):
            yield range(run[0], run[-1] + 1)


def _spelt(word: Sequence[str]) -> str:
    """Where a font draws O and 0 alike, a number has the digit and a word has the letter."""
    shown = [character_of(meaning) if meaning else UNKNOWN_SHAPE for meaning in word]
    for is_alnum, group in groupby(range(len(word)), lambda n: any(map(str.isalnum, word[n]))):
        places = list(group)
        known = [shown[n] for n in places if shown[n] != UNKNOWN_SHAPE]
        unknown = [n for n in places if is_alnum and shown[n] == UNKNOWN_SHAPE]
        if len(places) > 1 and all(map(str.isdigit, known)):
            kind = str.isdigit
        elif known and all(map(str.isalpha, known)) and len(unknown) <= min(len(known), 2):
            kind = str.isupper if all(map(str.isupper, known)) else str.islower
        else:
            continue
        for n in unknown:
            # The first letter of a word may be a capital or not.
            is_free = n == places[0] and kind is str.islower
            fitting = "".join(filter(str.isalpha if is_free else kind, word[n]))
            shown[n] = character_of(fitting) if fitting else UNKNOWN_SHAPE
    return "".join(shown)
