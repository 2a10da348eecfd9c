"""Looks for a phrase: its first letter at every pixel, and then each of the others beside it."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rig.screen.bitmap import SURE
from rig.screen.lettering.chance import CONVINCING, Surroundings
from rig.screen.lettering.faces import PLAIN, Face, Letter, Spacing, Style
from rig.screen.lettering.finding import finder_of
from rig.screen.lettering.ink import STRIDE, Ink, Places, place_of, plane_line_and_column
from rig.screen.lettering.judging import Fit, judge, judge_spaces
from rig.screen.lettering.reading import read_text
from rig.screen.lettering.rows import (
    Placed,
    Row,
    is_on_pitch,
)
from rig.screen.lettering.wrapping import NARROWEST_COLUMN, line_pitches, wraps
from rig.spectrum.cells import HEIGHT, WIDTH

_ALL_LINES, _ALL_COLUMNS = range(HEIGHT), range(WIDTH)
_MOST_STARTS, _MOST_CHAINS, _MOST_UNSEEN_ROWS = 20_000, 4000, 1000
"""Where the video shows nothing, a phrase fits everywhere. These many places are enough to try."""
_NOTHING_TAKEN = np.zeros((HEIGHT, WIDTH), np.bool_)
_ENOUGH_DOUBTS, _MOST_BREAKS = 40, 200
_LEAST_INK = 16
"""Punctuation with less ink than this is in any picture."""
_STARRED_LETTERS, _STARRED_SHARE = 4, 0.25


class Found(NamedTuple):
    """A place that holds the phrase, or may."""

    fit: Fit
    boxes: tuple[tuple[range, range], ...]
    """The lines and columns that it takes, on each line of text."""
    x: int
    y: int
    """Of its first character's top left."""


ANYWHERE = Found(Fit.UNCLEAR, ((_ALL_LINES, _ALL_COLUMNS),), 0, 0)


class _Chains(NamedTuple):
    """The places at which some letters could follow each other."""

    first: int
    """The number of the first of them in the phrase."""
    letters: tuple[Letter, ...]
    places: Places
    """Chains x letters."""
    costs: NDArray[np.intp]
    is_shown: NDArray[np.bool_]
    """Whether each letter's ink is seen, and not just left possible."""

    def where(self, kept: NDArray[np.bool_] | Places) -> "_Chains":
        places, costs, is_shown = self.places[kept], self.costs[kept], self.is_shown[kept]
        return _Chains(self.first, self.letters, places, costs, is_shown)


class _Growth(NamedTuple):
    whole: list[_Chains]
    """Those that reach the end of the phrase."""
    broken: list[_Chains]
    """Those that stop short, and may go on in the next line."""


class Search:
    """One phrase in one picture. Iterate over it for each place that does not rule it out."""

    def __init__(self, ink: Ink, text: str, faces: Sequence[Face]) -> None:
        self._ink, self._finder, self._faces = ink, finder_of(ink), faces
        self._text = text
        tokens = re.findall("( *)([^ ])", text)
        self._characters = [character for _, character in tokens]
        self._spaces = [len(spaces) for spaces, _ in tokens]
        self._starts: dict[Letter, _Chains] = {}
        self._growths: dict[tuple[Face, Spacing, int], _Growth] = {}
        self._unseen_rows = self._breaks = 0
        self._gave_up = False

    def __iter__(self) -> Iterator[Found]:
        has_marks_only = False
        for face in self._faces:
            choices = [face.letters_for(character) for character in self._characters]
            if not all(choices):
                continue
            letters = [each[0] for each in choices]
            solid = sum(letter.is_solid for letter in letters)
            scale = face.style.across * face.style.down
            is_bars = all(letter.ink.all() for letter in letters)
            if not solid and (is_bars or sum(each.pixels for each in letters) < _LEAST_INK * scale):
                has_marks_only |= face.style == PLAIN
                continue
            for rows in self._placings(face):
                fit = self._fit(rows)
                if fit and 0 < solid < CONVINCING:
                    fit = self._as_read(rows, fit)
                if fit is Fit.UNCLEAR:
                    self._unseen_rows += _MOST_UNSEEN_ROWS // _ENOUGH_DOUBTS
                if fit:
                    first = rows[0].letters[0]
                    x = (
                        first.x
                        - max(first.letter.bearing, 0)
                        - self._spaces[0] * rows[0].spacing.space
                    )
                    yield Found(fit, tuple((row.body, row.columns) for row in rows), x, rows[0].y)
        if has_marks_only:
            yield from self._marks()
        if self._gave_up:
            yield ANYWHERE

    def _placings(self, face: Face) -> Iterator[tuple[Row, ...]]:
        """Each way to lay the phrase out that a few pixels do not rule out."""
        first = face.letters_for(self._characters[0])
        if not any(len(self._start(face, letter).places) for letter in first):
            return
        tried = set()
        for spacing in face.spacings:
            for rows in self._layouts(face, spacing):
                if len(rows) > 1 and self._breaks > _MOST_BREAKS and self._gave_up:
                    break
                # Letters that keep to the font's own width are judged by that alone.
                is_own = spacing is face.spacings[0]
                if not is_own and all(is_on_pitch(face, row.letters) for row in rows):
                    continue
                if (key := tuple((row.plane, row.y, row.letters) for row in rows)) not in tried:
                    tried.add(key)
                    yield rows

    def _layouts(self, face: Face, spacing: Spacing) -> Iterator[tuple[Row, ...]]:
        whole, broken = self._grow(face, spacing, 0)
        for chains in whole:
            yield from ((row,) for row in self._rows(chains, face, spacing))
        yield from self._wrapped(broken, face, spacing)

    def _grow(self, face: Face, spacing: Spacing, first: int) -> _Growth:
        """Lay out the phrase on one line, from this character on."""
        if (face, spacing, first) in self._growths:
            return self._growths[face, spacing, first]
        letters = face.letters_for(self._characters[first])
        growing, broken = [self._start(face, each)._replace(first=first) for each in letters], []
        for number in range(first + 1, len(self._characters)):
            grown = []
            for chains in (each for each in growing if len(each.places)):
                longer = [
                    self._grown(chains, face, spacing, letter, self._spaces[number])
                    for letter in face.letters_for(self._characters[number])
                ]
                broken.append(_line_ends(chains, longer, spacing))
                grown += longer
            if not (growing := grown):
                break
        growth = _Growth(growing, [each for each in broken if len(each.places)])
        self._growths[face, spacing, first] = growth
        return growth

    def _wrapped(
        self, broken: Sequence[_Chains], face: Face, spacing: Spacing
    ) -> Iterator[tuple[Row, ...]]:
        """Each way to finish these lines on the next.

        Only the first line or the last may be unseen. Where more is, the phrase fits unbroken too.
        """
        for ends in broken:
            number = ends.first + len(ends.letters)
            is_at_edge = ends.places[:, -1] % STRIDE >= WIDTH - 3 * spacing.space
            may_be_unseen = is_at_edge | (self._spaces[number] > 0)
            shown = ends.where(ends.is_shown & may_be_unseen)
            ends = ends.where(ends.is_shown | may_be_unseen)
            if not len(ends.places):
                continue
            whole, further = self._grow(face, spacing, number)
            further = [each.where(each.is_shown) for each in further]
            rests = [
                *((row,) for c in whole for row in self._rows(c.where(c.is_shown), face, spacing)),
                *self._wrapped([each for each in further if len(each.places)], face, spacing),
            ]
            for rest in rests:
                start = place_of(rest[0].plane, rest[0].y, np.array([rest[0].columns.start]))
                above = ends.where(_is_above(ends.places[:, -1], start, face))
                yield from ((row, *rest) for row in self._rows(above, face, spacing))
            for row, end in zip(self._rows(shown, face, spacing), shown.places[:, -1], strict=True):
                for chains in whole:
                    below = chains.where(
                        ~chains.is_shown & _is_above(end, chains.places[:, 0], face)
                    )
                    yield from ((row, rest) for rest in self._rows(below, face, spacing))

    def _start(self, face: Face, letter: Letter) -> _Chains:
        if letter not in self._starts:
            places = self._finder.anywhere(face, letter, _ALL_LINES)
            if len(places) > _MOST_STARTS:
                has_ink = self._finder.has_some_ink(face, letter, places)
                if self._gave_up or np.count_nonzero(~has_ink) > _MOST_STARTS:
                    self._gave_up, places = True, places[has_ink]
            chains = _Chains(0, (), places[:, None], np.zeros_like(places), places >= 0)
            self._starts[letter] = self._ending_in(chains, face, letter)
        return self._starts[letter]

    def _grown(
        self, chains: _Chains, face: Face, spacing: Spacing, letter: Letter, spaces: int
    ) -> _Chains:
        steps = np.array(spacing.steps(chains.letters[-1], letter, spaces))
        ends = chains.places[:, -1:]
        number, step = np.nonzero(ends % STRIDE + steps < WIDTH)
        chains = chains.where(number)
        places = np.column_stack([chains.places, chains.places[:, -1] + steps[step]])
        chains = self._ending_in(chains._replace(places=places), face, letter)
        if len(steps) == 1 or len(chains.places) < 2:
            return chains
        # Of the chains that have come to one place, the best will do.
        chains = chains.where(np.lexsort((chains.costs, ~chains.is_shown)))
        return chains.where(np.unique(chains.places[:, -1], return_index=True)[1])

    def _ending_in(self, chains: _Chains, face: Face, letter: Letter) -> _Chains:
        """Keep the chains whose last place could hold this letter."""
        chains = chains._replace(letters=(*chains.letters, letter))
        if not len(chains.places):
            return chains
        if len(chains.letters) > 1:
            chains = chains.where(self._finder.may_hold(face, letter, chains.places[:, -1]))
            if not len(chains.places):
                return chains
        costs, is_possible, is_shown = self._finder.weigh(face, letter, chains.places[:, -1])
        is_shown &= chains.is_shown
        if self._gave_up or np.count_nonzero(is_possible & ~is_shown) > _MOST_CHAINS:
            self._gave_up, is_possible = True, is_possible & is_shown
        return chains._replace(costs=chains.costs + costs, is_shown=is_shown).where(is_possible)

    def _rows(self, chains: _Chains, face: Face, spacing: Spacing) -> Iterator[Row]:
        spaces = [0, *self._spaces[chains.first + 1 :]]
        for places, is_shown in zip(chains.places.tolist(), chains.is_shown.tolist(), strict=True):
            self._unseen_rows += not is_shown
            if not is_shown and self._unseen_rows > _MOST_UNSEEN_ROWS:
                self._gave_up = True
                continue
            plane, y, _ = plane_line_and_column(places[0])
            columns = [place % STRIDE for place in places]
            yield Row(face, spacing, plane, y, tuple(map(Placed, chains.letters, columns, spaces)))

    def _fit(self, rows: Sequence[Row]) -> Fit:
        fits, number = [], 0
        self._breaks += len(rows) > 1
        for above, below in pairwise(rows):
            number += len(above.letters)
            fits.append(wraps(self._ink, above, below, at_space=self._spaces[number] > 0))
            if not fits[-1]:
                return Fit.NO
        if not self._has_its_outer_spaces(rows[0], rows[-1]):
            return Fit.NO
        for row in rows:
            for fit in chain(judge(self._ink, row), judge_spaces(self._ink, row)):
                if not fit:
                    return Fit.NO
                fits.append(fit)
        spoilt = sum(fit in (Fit.STARRED, Fit.MARRED) for fit in fits)
        if fits.count(Fit.MARRED) > max(len(fits) // CONVINCING, 1):
            return Fit.NO
        if spoilt > _STARRED_LETTERS + _STARRED_SHARE * len(fits):
            return min(*fits, Fit.MARRED)
        return min(fits)

    def _has_its_outer_spaces(self, first: Row, last: Row) -> bool:
        space = first.spacing.space
        before = self._spaces[0] * space
        after = (len(self._text) - len(self._text.rstrip(" "))) * space
        gaps = (
            (first, range(first.columns.start - before + space // 4, first.columns.start)),
            (last, range(last.columns.stop, last.columns.stop + after - space // 4)),
        )
        return all(
            np.count_nonzero(self._ink.window(row.plane, row.body, columns) >= SURE) <= 1
            for row, columns in gaps
            if columns
        )

    def _as_read(self, rows: Sequence[Row], fit: Fit) -> Fit:
        """A letter or two may be part of anything, so the line must be read with them in it."""
        around = [Surroundings(self._ink, _NOTHING_TAKEN, row) for row in rows]
        if any(each.is_hemmed_in for each in around):
            return Fit.NO
        if fit <= Fit.UNCLEAR:
            return fit
        for row in rows:
            reading = read_text(self._ink, self._faces_in(row.face.style), row.body, row.columns)
            read = [each for line in reading.lines for each in line.characters]
            for letter, x, _ in row.letters:
                if not any(letter.character in c.meaning and abs(c.x - x) <= 1 for c in read):
                    may_be = reading.unclear.any() or all(each.is_speckled for each in around)
                    return min(fit, Fit.MARRED) if may_be else Fit.NO
        return max(fit, Fit.STARRED)

    def _faces_in(self, style: Style) -> tuple[Face, ...]:
        return tuple(face for face in self._faces if face.style == style)

    def _marks(self) -> Iterator[Found]:
        """Find dots and dashes among what is read, since they are text only beside letters."""
        for line in read_text(self._ink, self._faces_in(PLAIN), _ALL_LINES, _ALL_COLUMNS).lines:
            for start in range(len(line.characters) - len(self._text) + 1):
                span = line.characters[start : start + len(self._text)]
                if all(c in each.meaning for c, each in zip(self._text, span, strict=True)):
                    columns = range(span[0].x, span[-1].right)
                    yield Found(Fit.CLEAN, ((line.body, columns),), span[0].x, line.body.start)


def _line_ends(chains: _Chains, longer: Sequence[_Chains], spacing: Spacing) -> _Chains:
    """The chains after which the line could break, since the next letter is not seen to follow."""
    ends = chains.places[:, -1]
    # Any line but the phrase's first is a whole one.
    lengths = ends - chains.places[:, 0] if chains.first else ends % STRIDE
    is_end = lengths >= NARROWEST_COLUMN // 2
    for each in longer:
        # After a wide gap, it may be in another column.
        gaps = each.places[:, -1] - each.places[:, -2] - each.letters[-2].width
        for place in each.places[each.is_shown & (gaps < 2 * spacing.space), -2].tolist():
            is_end &= ends != place
    return chains.where(is_end)


def _is_above(ends: Places, starts: Places, face: Face) -> NDArray[np.bool_]:
    """Whether a line ends in the one before another's start, and to the right of it."""
    down, pitches = starts // STRIDE - ends // STRIDE, line_pitches(face)
    return (down >= pitches.start) & (down < pitches.stop) & (ends % STRIDE > starts % STRIDE)
