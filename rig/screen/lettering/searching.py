"""Looks for a phrase: its first letter at every pixel, and then each of the others beside it."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rig.screen.bitmap import SURE
from rig.screen.lettering.faces import PLAIN, Face, Letter, Spacing, Style
from rig.screen.lettering.finding import finder_of
from rig.screen.lettering.ink import STRIDE, Ink, Places, place_of, plane_line_and_column
from rig.screen.lettering.judging import LetterFit, judge, judge_spaces
from rig.screen.lettering.reading import read_text
from rig.screen.lettering.runs import LetterRun, Placed, is_on_pitch
from rig.screen.lettering.sieve import sieve_of
from rig.screen.lettering.surroundings import Surroundings
from rig.screen.lettering.wrapping import NARROWEST_COLUMN, line_pitches, wraps
from rig.screen.thresholds import CONVINCING
from rig.spectrum.cells import HEIGHT, WIDTH

_ALL_LINES, _ALL_COLUMNS = range(HEIGHT), range(WIDTH)
_MOST_STARTS, _MOST_CHAINS, _MOST_UNSEEN_RUNS = 20_000, 4000, 1000
"""Where the video shows nothing, a phrase fits everywhere. These many places are enough to try."""
_NOTHING_TAKEN = np.zeros((HEIGHT, WIDTH), np.bool_)
_ENOUGH_DOUBTS, _MOST_BREAKS = 40, 200
_LEAST_INK = 16
"""Punctuation with less ink than this is in any picture."""
_STARRED_LETTERS, _STARRED_SHARE = 4, 0.25


class Found(NamedTuple):
    """A place that holds the phrase, or may."""

    fit: LetterFit
    boxes: tuple[tuple[range, range], ...]
    """The lines and columns that it takes, on each line of text."""
    x: int
    y: int
    """Of its first character's top left."""
    face: Face | None = None
    """If it is all in one."""


ANYWHERE = Found(LetterFit.UNCLEAR, ((_ALL_LINES, _ALL_COLUMNS),), 0, 0)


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


class PhraseSearch:
    """One phrase in one picture. Iterate over it for each place that does not rule it out."""

    def __init__(
        self, ink: Ink, text: str, faces: Sequence[Face], lines: range = _ALL_LINES
    ) -> None:
        """The phrase's first letter must have some ink in `lines`."""
        self._ink, self._finder, self._faces = ink, finder_of(ink), faces
        self._text, self._lines = text, lines
        tokens = re.findall("( *)([^ ])", text)
        self._characters = [character for _, character in tokens]
        self._spaces = [len(spaces) for spaces, _ in tokens]
        self._starts: dict[Letter, _Chains] = {}
        self._growths: dict[tuple[Face, Spacing, int], _Growth] = {}
        self._unseen_runs = self._breaks = 0
        self._gave_up = False

    def __iter__(self) -> Iterator[Found]:
        has_marks_only, sieve = False, sieve_of(self._ink)
        for face in self._faces:
            if not (phrase := _phrase_in(face, self._text)):
                continue
            if phrase.is_marks_only:
                has_marks_only |= face.style == PLAIN
            elif not (sieve and all(sieve.rules_out(face, each) for each in phrase.heaviest)):
                yield from self._in_face(face, is_short=0 < phrase.solid < CONVINCING)
        if has_marks_only:
            yield from self._marks()
        if self._gave_up:
            yield ANYWHERE

    def _in_face(self, face: Face, is_short: bool) -> Iterator[Found]:
        for runs in self._placings(face):
            fit = self._fit(runs)
            if fit and is_short:
                fit = self._as_read(runs, fit)
            if fit is LetterFit.UNCLEAR:
                self._unseen_runs += _MOST_UNSEEN_RUNS // _ENOUGH_DOUBTS
            if fit:
                first, indent = runs[0].letters[0], self._spaces[0] * runs[0].spacing.space
                x = first.x - max(first.letter.bearing, 0) - indent
                boxes = tuple((run.body, run.columns) for run in runs)
                yield Found(fit, boxes, x, runs[0].y, face)

    def _placings(self, face: Face) -> Iterator[tuple[LetterRun, ...]]:
        """Each way to lay the phrase out that a few pixels do not rule out."""
        first = face.letters_for(self._characters[0])
        if not any(len(self._start(face, letter).places) for letter in first):
            return
        tried = set()
        for spacing in face.spacings:
            for runs in self._layouts(face, spacing):
                if len(runs) > 1 and self._breaks > _MOST_BREAKS and self._gave_up:
                    break
                # Letters that keep to the font's own width are judged by that alone.
                is_own = spacing is face.spacings[0]
                if not is_own and all(is_on_pitch(face, run.letters) for run in runs):
                    continue
                if (key := tuple((run.plane, run.y, run.letters) for run in runs)) not in tried:
                    tried.add(key)
                    yield runs

    def _layouts(self, face: Face, spacing: Spacing) -> Iterator[tuple[LetterRun, ...]]:
        whole, broken = self._grow(face, spacing, 0)
        for chains in whole:
            yield from ((run,) for run in self._runs(chains, face, spacing))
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
    ) -> Iterator[tuple[LetterRun, ...]]:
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
                *((run,) for c in whole for run in self._runs(c.where(c.is_shown), face, spacing)),
                *self._wrapped([each for each in further if len(each.places)], face, spacing),
            ]
            for rest in rests:
                start = place_of(rest[0].plane, rest[0].y, np.array([rest[0].columns.start]))
                above = ends.where(_is_above(ends.places[:, -1], start, face))
                yield from ((run, *rest) for run in self._runs(above, face, spacing))
            for run, end in zip(self._runs(shown, face, spacing), shown.places[:, -1], strict=True):
                for chains in whole:
                    below = chains.where(
                        ~chains.is_shown & _is_above(end, chains.places[:, 0], face)
                    )
                    yield from ((run, rest) for rest in self._runs(below, face, spacing))

    def _start(self, face: Face, letter: Letter) -> _Chains:
        if letter not in self._starts:
            places = self._finder.anywhere(face, letter, self._lines)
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

    def _runs(self, chains: _Chains, face: Face, spacing: Spacing) -> Iterator[LetterRun]:
        spaces = [0, *self._spaces[chains.first + 1 :]]
        for places, is_shown in zip(chains.places.tolist(), chains.is_shown.tolist(), strict=True):
            self._unseen_runs += not is_shown
            if not is_shown and self._unseen_runs > _MOST_UNSEEN_RUNS:
                self._gave_up = True
                continue
            plane, y, _ = plane_line_and_column(places[0])
            columns = [place % STRIDE for place in places]
            yield LetterRun(
                face, spacing, plane, y, tuple(map(Placed, chains.letters, columns, spaces))
            )

    def _fit(self, runs: Sequence[LetterRun]) -> LetterFit:
        fits, number = [], 0
        self._breaks += len(runs) > 1
        for above, below in pairwise(runs):
            number += len(above.letters)
            fits.append(wraps(self._ink, above, below, at_space=self._spaces[number] > 0))
            if not fits[-1]:
                return LetterFit.NO
        if not self._has_its_outer_spaces(runs[0], runs[-1]):
            return LetterFit.NO
        for run in runs:
            for fit in chain(judge(self._ink, run), judge_spaces(self._ink, run)):
                if not fit:
                    return LetterFit.NO
                fits.append(fit)
        spoilt = sum(fit in (LetterFit.STARRED, LetterFit.MARRED) for fit in fits)
        if fits.count(LetterFit.MARRED) > max(len(fits) // CONVINCING, 1):
            return LetterFit.NO
        if spoilt > _STARRED_LETTERS + _STARRED_SHARE * len(fits):
            return min(*fits, LetterFit.MARRED)
        return min(fits)

    def _has_its_outer_spaces(self, first: LetterRun, last: LetterRun) -> bool:
        space = first.spacing.space
        before = self._spaces[0] * space
        after = (len(self._text) - len(self._text.rstrip(" "))) * space
        gaps = (
            (first, range(first.columns.start - before + space // 4, first.columns.start)),
            (last, range(last.columns.stop, last.columns.stop + after - space // 4)),
        )
        return all(
            np.count_nonzero(self._ink.window(run.plane, run.body, columns) >= SURE) <= 1
            for run, columns in gaps
            if columns
        )

    def _as_read(self, runs: Sequence[LetterRun], fit: LetterFit) -> LetterFit:
        """A letter or two may be part of anything, so the line must be read with them in it."""
        around = [Surroundings(self._ink, _NOTHING_TAKEN, run) for run in runs]
        if any(each.is_hemmed_in for each in around):
            return LetterFit.NO
        if fit <= LetterFit.UNCLEAR:
            return fit
        for run in runs:
            reading = read_text(self._ink, self._faces_in(run.face.style), run.body, run.columns)
            read = [each for line in reading.lines for each in line.characters]
            for letter, x, _ in run.letters:
                if not any(letter.character in c.meaning and abs(c.x - x) <= 1 for c in read):
                    may_be = reading.unclear.any() or all(each.is_speckled for each in around)
                    return min(fit, LetterFit.MARRED) if may_be else LetterFit.NO
        return max(fit, LetterFit.STARRED)

    def _faces_in(self, style: Style) -> tuple[Face, ...]:
        return tuple(face for face in self._faces if face.style == style)

    def _marks(self) -> Iterator[Found]:
        """Find dots and dashes among what is read, since they are text only beside letters."""
        for line in read_text(self._ink, self._faces_in(PLAIN), _ALL_LINES, _ALL_COLUMNS).lines:
            for columns in line.places_of(self._text):
                yield Found(
                    LetterFit.CLEAN, ((line.body, columns),), columns.start, line.body.start
                )


def words_of(text: str) -> list[str]:
    """Its runs of letters, and its runs of digits."""
    return re.findall(r"[^\W\d_]+|\d+", text)


def longest_word(text: str) -> str:
    return max(words_of(text), key=len, default="")


class _Phrase(NamedTuple):
    """What a text is like in one face."""

    solid: int
    """How many of its characters are more than dots and bars."""
    is_marks_only: bool
    """Whether it is so slight that any graphics may hold it."""
    heaviest: tuple[Letter, ...]
    """The shapes of a character with much ink, which graphics are unlikely to hold."""


@lru_cache(maxsize=1024)
def _phrase_in(face: Face, text: str) -> _Phrase | None:
    """None if the face lacks one of its characters."""
    choices = [face.letters_for(character) for character in text.replace(" ", "")]
    if not all(choices):
        return None
    letters = [each[0] for each in choices]
    solid = sum(letter.is_solid for letter in letters)
    is_bars = all(letter.ink.all() for letter in letters)
    least_ink = _LEAST_INK * face.style.across * face.style.down
    is_slight = is_bars or sum(letter.pixels for letter in letters) < least_ink
    # A search for the longest word alone can then use the sieve's answer again.
    in_word = [face.letters_for(character) for character in longest_word(text)]
    heaviest = max(in_word or choices, key=lambda each: each[0].pixels)
    return _Phrase(solid, not solid and is_slight, heaviest)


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
