"""Runs of letters, and how letters that were found on one line are joined into them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from rig.screen.lettering.faces import LARGEST_MARK, WIDEST_GAP, Face, Fixed, Letter, Spacing

_DOT = 2
"""A mark that is no more pixels than this each way looks like a star."""


class Placed(NamedTuple):
    letter: Letter
    x: int
    spaces: int = 0
    """Between it and the letter before."""

    @property
    def right(self) -> int:
        return self.x + self.letter.width

    @property
    def pen(self) -> int:
        """Where the pen was. Kerning may put a letter's ink before that of the one before."""
        return self.x - self.letter.bearing

    def box(self, y: int) -> tuple[slice, slice]:
        """Of its ink, if its line begins at `y`."""
        return slice(y + self.letter.top, y + self.letter.bottom), slice(self.x, self.right)


class LetterRun(NamedTuple):
    """Letters that follow each other on one line."""

    face: Face
    spacing: Spacing
    plane: int
    y: int
    letters: tuple[Placed, ...]

    @property
    def columns(self) -> range:
        return range(min(each.x for each in self.letters), max(each.right for each in self.letters))

    @property
    def body(self) -> range:
        return range(self.y + self.face.body.start, self.y + self.face.body.stop)

    @property
    def solid(self) -> int:
        """How many of its characters are more than dots and bars."""
        return sum(each.letter.is_solid for each in self.letters)


def middle(span: range) -> int:
    return (span.start + span.stop - 1) // 2


def is_on_pitch(face: Face, letters: Sequence[Placed]) -> bool:
    """Whether the letters stand as the font's own width would put them."""
    pitch = face.spacings[0].space
    return len({each.pen % pitch for each in letters}) == 1


def runs_of_letters(
    face: Face, plane: int, y: int, letters: Sequence[Placed]
) -> Iterator[LetterRun]:
    """Cut a line's letters into runs, each with the spacing that suits it best."""
    widest_gap = WIDEST_GAP * face.spacings[0].space
    cuts = [n for n, (a, b) in enumerate(pairwise(letters), 1) if b.x - a.right > widest_gap]
    for start, stop in pairwise([0, *cuts, len(letters)] if letters else []):
        part = letters[start:stop]
        spacing = face.spacings[0]
        if not is_on_pitch(face, [each for each in part if each.letter.is_solid]):
            spacing = max(face.spacings, key=lambda each: suitability(each, part))
        yield from runs_in_step(
            face, spacing, plane, y, _without_strays(spacing, _in_step(face, spacing, part))
        )


def spaces_between(spacing: Spacing, before: Placed, after: Placed) -> int | None:
    """How many spaces lie between two letters, or None if they are out of step."""
    for spaces in range(WIDEST_GAP):
        if after.x - before.x in spacing.steps(before.letter, after.letter, spaces):
            return spaces
    return None


def _in_step(face: Face, spacing: Spacing, letters: Sequence[Placed]) -> list[Placed]:
    """Of letters that look alike but differ in width, take those that suit their neighbours."""
    choices = [[Placed(twin, x) for twin in face.twins[letter.shape]] for letter, x, _ in letters]
    chosen: list[Placed] = []

    def merit(twin: Placed) -> int:
        following = choices[len(chosen) + 1] if len(chosen) + 1 < len(choices) else []
        ahead = max((suitability(spacing, [twin, each]) for each in following), default=0)
        return suitability(spacing, [*chosen[-1:], twin]) + ahead

    for twins in choices:
        chosen.append(max(twins, key=merit) if len(twins) > 1 else twins[0])
    return chosen


def suitability(spacing: Spacing, letters: Sequence[Placed]) -> int:
    """How many of the letters follow each other so, less those that are out of step."""
    spaces = [spaces_between(spacing, *pair) for pair in pairwise(letters)]
    return spaces.count(0) - spaces.count(None)


def _without_strays(spacing: Spacing, letters: Sequence[Placed]) -> list[Placed]:
    """Drop the dots that are out of step with the letters, as stars are."""
    kept = {each for each in letters if each.letter.pixels > LARGEST_MARK or each.letter.is_solid}

    def follows(before: Placed, after: Placed, dot: Letter) -> bool:
        spaces = spaces_between(spacing, before, after)
        if spaces and isinstance(spacing, Fixed):
            step = after.x - before.x - spacing.steps(before.letter, after.letter, 0)[0]
            return step % spacing.space == 0 and dot.pixels > 1
        return spaces == 0 or (spaces is not None and max(dot.ink.shape) > _DOT)

    for is_forwards in (True, False):
        last = None
        for each in letters if is_forwards else reversed(letters):
            if last and follows(*((last, each) if is_forwards else (each, last)), each.letter):
                kept.add(each)
            last = each if each in kept else last
    return [each for each in letters if each in kept]


def runs_in_step(
    face: Face, spacing: Spacing, plane: int, y: int, letters: Sequence[Placed]
) -> Iterator[LetterRun]:
    """Cut letters into runs, wherever one is out of step."""
    run: list[Placed] = []
    for each in letters:
        spaces = spaces_between(spacing, run[-1], each) if run else 0
        if spaces is None:
            yield LetterRun(face, spacing, plane, y, tuple(run))
            run = []
        run.append(each._replace(spaces=spaces or 0))
    if run:
        yield LetterRun(face, spacing, plane, y, tuple(run))
