"""Sets the runs of letters that were read into lines of text, and spells them."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from rig.screen.font import UNKNOWN_SHAPE
from rig.screen.lettering.faces import Letter
from rig.screen.lettering.ink import box_of
from rig.screen.lettering.runs import LetterRun, Placed, middle, spaces_between
from rig.screen.shapes import character_of, starts_of
from rig.spectrum.cells import CELL, Flags

_MOST_ALIKE = 2
_LEAST_SPACE = 4
"""In pixels, between letters that are out of step."""
_LOWEST_SHAPE = 4
"""Ink that is no letter and has fewer lines than this, such as a rule, is not reported."""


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
        return middle(self.body) // CELL

    @property
    def text(self) -> str:
        words = groupby((each.meaning for each in self.characters), str.isspace)
        return "".join(_spelt(list(word)) for _, word in words)

    def places_of(self, text: str) -> Iterator[range]:
        """The columns of pixels of each place at which it holds the text."""
        for start, _ in starts_of(text, [each.meaning for each in self.characters]):
            yield range(self.characters[start].x, self.characters[start + len(text) - 1].right)

    def with_single_spaces(self) -> "Line":
        kept = (b for a, b in pairwise(self.characters) if (a.meaning, b.meaning) != (" ", " "))
        return Line(self.body, (self.characters[0], *kept))


def lines_of(
    runs: Sequence[LetterRun], left_over: Flags, lines: range, columns: range
) -> Iterator[Line]:
    """Put runs that stand side by side on one line, with the unknown shapes between them."""
    groups: list[list[LetterRun]] = []
    for run in sorted(runs, key=lambda run: middle(run.body)):
        letters = [each for each in run.letters if middle(range(each.x, each.right)) in columns]
        if letters and middle(run.body) in lines:
            if not groups or middle(run.body) >= groups[-1][0].body.stop:
                groups.append([])
            groups[-1].append(run._replace(letters=tuple(letters)))
    found, is_alone = [], np.any(left_over, axis=1)
    for group in groups:
        body = range(min(r.body.start for r in group), max(r.body.stop for r in group))
        band = box_of(body, columns)[0]
        found.append(Line(body, tuple(_characters(group, np.any(left_over[band], axis=0)))))
        is_alone[band] = False
    for body in _stretches(is_alone):
        if len(body) >= _LOWEST_SHAPE:
            inked = np.any(left_over[body.start : body.stop], axis=0)
            found.append(Line(body, tuple(_characters([], inked))))
    yield from sorted(found, key=lambda line: line.body.start)


def _characters(runs: Sequence[LetterRun], unknown: Flags) -> Iterator[Character]:
    """From left to right: the runs' letters, the unknown shapes and the spaces."""
    space = min((run.spacing.space for run in runs), default=CELL)
    items: list[tuple[Character, LetterRun | None, Placed | None]] = [
        (Character(_meaning(run, each.letter), each.x, each.right), run, each)
        for run in runs
        for each in run.letters
    ]
    for ink in _stretches(unknown, bridging=1):
        edges = np.linspace(ink.start, ink.stop, max(round(len(ink) / space), 1) + 1).astype(int)
        items += [(Character("", *ends), None, None) for ends in pairwise(edges.tolist())]
    items.sort(key=lambda item: item[2].pen if item[2] else item[0].x)
    yield items[0][0]
    for (one, _, before), (other, run, after) in pairwise(items):
        spaces = spaces_between(run.spacing, before, after) if run and before and after else None
        if spaces is None:
            width = run.spacing.space if run else space
            gap = other.x - one.right
            spaces = max(gap + width // 4, 0) // width
            if run and before and gap >= _LEAST_SPACE * run.face.style.across:
                spaces = max(spaces, 1)
        yield from [Character(" ", one.right, other.x)] * spaces
        yield other


def _meaning(run: LetterRun, letter: Letter) -> str:
    meaning = "".join(each.character for each in run.face.twins[letter.shape])
    if len(run.letters) == 1 and run.y % CELL:
        # With nothing to show where the line is, a p may be a P that stands lower.
        twins = (each for each in run.face.letters if np.array_equal(each.ink, letter.ink))
        if others := "".join(each.character for each in twins if each.top != letter.top):
            return meaning + others + UNKNOWN_SHAPE
    return meaning


def _stretches(flags: Flags, bridging: int = 0) -> Iterator[range]:
    """Each run of flags that are set, across gaps of up to `bridging`."""
    places = np.flatnonzero(flags)
    for run in np.split(places, np.flatnonzero(np.diff(places) > bridging + 1) + 1):
        if len(run):
            yield range(run[0], run[-1] + 1)


def _spelt(word: Sequence[str]) -> str:
    """Where a font draws O and 0 alike, a number has the digit and a word has the letter."""
    shown = [character_of(meaning) if meaning else UNKNOWN_SHAPE for meaning in word]
    for _, group in groupby(range(len(word)), lambda n: any(map(str.isalnum, word[n]))):
        places = list(group)
        unknown = [n for n in places if shown[n] == UNKNOWN_SHAPE]
        if kind := _kind_of([shown[n] for n in places if n not in unknown], len(unknown)):
            for n in unknown:
                # The first letter of a word may be a capital or not.
                is_free = n == places[0] and kind is str.islower
                fitting = "".join(filter(str.isalpha if is_free else kind, word[n]))
                shown[n] = character_of(fitting) if fitting else UNKNOWN_SHAPE
    return "".join(shown)


def _kind_of(known: Sequence[str], unknown: int) -> Callable[[str], bool] | None:
    """What the unknown characters of a word are, if the others show it. HI000 shows nothing."""
    if len(known) + unknown > 1 and all(map(str.isdigit, known)):
        return str.isdigit
    if not known or not all(map(str.isalpha, known)) or unknown > _MOST_ALIKE:
        return None
    if all(map(str.isupper, known)):
        return str.isupper if unknown <= len(known) else None
    return str.islower
