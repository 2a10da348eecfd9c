"""Tells letters from the graphics that are like them by chance.

Several different letters in a row are text. One or two are text only with paper all round.
"""

from collections.abc import Sequence
from functools import cached_property
from string import digits

from rig.screen.bitmap import SURE
from rig.screen.lettering.faces import PLAIN
from rig.screen.lettering.ink import Ink, box_of, lone_dots, overlap
from rig.screen.lettering.judging import MOST_STARS, MOST_STRAY, LetterFit
from rig.screen.lettering.runs import LetterRun
from rig.screen.thresholds import CONVINCING
from rig.spectrum.cells import CELL, Flags

_CORNERS = frozenset("LTIJijl17rt")
"""Letters that the edges and corners of graphics are easily taken for."""
_MOSTLY = 0.7
_INK_PER_STRAY, _INK_PER_STAR = 4, 8
_PIXELS_PER_STAR = 32
"""Dots that are closer together than this are a pattern."""
_MOST_INK = 0.6
"""Of the cells that hold some letters. With more, they are the holes in other shapes."""


class Surroundings:
    """The ink round a run of letters, but for that of letters which are already `taken`."""

    def __init__(self, ink: Ink, taken: Flags, run: LetterRun) -> None:
        self._ink, self._run = ink, run
        self._characters = {each.letter.character for each in run.letters if each.letter.is_solid}
        self._telling = self._characters - _CORNERS
        self._pixels = sum(each.letter.pixels for each in run.letters)
        top = min(run.body.start, *(run.y + each.letter.top for each in run.letters))
        bottom = max(run.body.stop, *(run.y + each.letter.bottom for each in run.letters))
        down, across = run.face.style.down, 2 * run.face.style.across
        lines = range(top - down, bottom + down)
        columns = range(run.columns.start - across, run.columns.stop + across)
        stray = _without_stars(ink, run.plane, lines, columns)
        on_screen, within = overlap(lines, columns)
        stray[within] &= ~taken[on_screen]
        for each in run.letters:
            stray[
                each._replace(x=each.x - columns.start).box(run.y - lines.start)
            ] &= ~each.letter.ink
        between, beside = stray[:, across:-across], stray[down:-down].T
        self._inside = int(between[down:-down].sum())
        self._left_and_right = [beside[across - 1 :: -1], beside[-across:]]
        self._sides = [between[down - 1 :: -1], between[-down:], *self._left_and_right]
        """Each is a few lines or columns, the nearest first."""

    @property
    def has_ink_beside(self) -> bool:
        """Whether a character that stands between spaces may be only a part of some shape."""
        dots = sum(int(side.sum()) for side in self._left_and_right if not side[0].all())
        return dots > (MOST_STARS if self._characters else 1)

    @property
    def is_hemmed_in(self) -> bool:
        """Whether ink comes so close above or below that the run cannot be in a line of text."""
        dots = sum(int(side[0].sum()) for side in self._sides[:2] if not side[0].all())
        return (
            dots > MOST_STARS * len(self._run.letters) or self._is_a_hole
        ) and not self._fills_cells

    @property
    def is_speckled(self) -> bool:
        """Whether all that spoils it is a few dots, which may be stars."""
        dots = self._inside + sum(int(side.sum()) for side in self._sides)
        return self._could_stand_alone and 0 < dots <= min(
            MOST_STRAY, self._pixels // _INK_PER_STRAY
        )

    def is_plainly_text(self, fits: Sequence[LetterFit]) -> bool:
        """Whether it is text, and no part of any larger letter."""
        if self._is_convincing(fits):
            return _INK_PER_STRAY * self._inside < self._pixels
        is_clear = not (self._inside or any(side.any() for side in self._sides))
        return is_clear and self._could_stand_alone and not self._is_a_hole

    def is_likely_text(self, fits: Sequence[LetterFit]) -> bool:
        """Whether it is text, now that no larger letters have been found there."""
        if self._is_convincing(fits) or self.is_plainly_text(fits):
            return True
        if not (self._characters and self._could_stand_alone):
            return False
        if self._fills_cells and LetterFit.STARRED not in fits:
            return True
        # It may have a star or two on it, or stand against a straight edge.
        loose = [side for side in self._sides if not side[0].all()]
        outside = sum(int(side.sum()) for side in loose)
        dots = self._inside + outside
        is_number = self._characters <= set(digits)
        most_edges = 2 if self._telling and (is_number or self._run.solid > 1) else 0
        return (
            len(self._sides) - len(loose) <= most_edges
            and outside <= 1
            and self._pixels >= _INK_PER_STAR * dots
            and not self._is_a_hole
        )

    def _is_convincing(self, fits: Sequence[LetterFit]) -> bool:
        """`fits` may also hold a NO for each letter that was dropped from the run."""
        pairs = zip(self._run.letters, filter(None, fits), strict=True)
        unspoilt = [each.letter for each, fit in pairs if fit is not LetterFit.MARRED]
        solid = [letter.character for letter in unspoilt if letter.is_solid]
        telling = len(set(solid) - _CORNERS)
        if not telling or len(solid) < CONVINCING + (telling == 1):
            return False
        # Tiles repeat one or two shapes, and go on above and below.
        if len(unspoilt) <= _MOSTLY * len(fits) or (telling < CONVINCING and self.is_hemmed_in):
            return False
        return not self._is_a_hole or (telling >= CONVINCING and not self._inside)

    @property
    def _could_stand_alone(self) -> bool:
        """A large L or T is far more often a corner of some graphics."""
        is_plain, is_long = self._run.face.style == PLAIN, self._run.solid >= CONVINCING
        return is_plain or is_long or bool(self._telling or self._characters & set(digits))

    @property
    def _fills_cells(self) -> bool:
        face, pens = self._run.face, [self._run.y, *(each.pen for each in self._run.letters)]
        return face.style == PLAIN and face.font.width == CELL and not any(n % CELL for n in pens)

    @cached_property
    def _is_a_hole(self) -> bool:
        """Whether the run's ink is more likely the paper round other shapes."""
        run = self._run
        if self._ink.is_flat[box_of(run.body, run.columns)].mean() > _MOST_INK:
            return True
        lines, columns = (
            range(span.start // CELL * CELL, span.stop + -span.stop % CELL)
            for span in (run.body, run.columns)
        )
        return bool((self._ink.window(run.plane, lines, columns) > 0).mean() > _MOST_INK)


def _without_stars(ink: Ink, plane: int, lines: range, columns: range) -> Flags:
    wider = (range(span.start - 1, span.stop + 1) for span in (lines, columns))
    inked = ink.window(plane, *wider) >= SURE
    stars, inked = lone_dots(inked)[1:-1, 1:-1], inked[1:-1, 1:-1]
    return inked & ~stars if stars.sum() <= MOST_STARS + stars.size // _PIXELS_PER_STAR else inked
