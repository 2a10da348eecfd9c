"""Finds the places at which a letter could stand, and judges a row of letters.

Finding is quick and generous: it drops only the places that a few telling pixels rule out. Judging
weighs every pixel, and every other letter that could have been drawn there.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from rig.screen.bitmap import CERTAIN, SURE
from rig.screen.lettering.faces import Face, Letter, Spacing
from rig.screen.lettering.ink import EXACT, MARGIN, PLANE_SIZE, STRIDE, Ink
from rig.spectrum.cells import WIDTH, Flags

Places: TypeAlias = NDArray[np.intp]
_Costs: TypeAlias = NDArray[np.uint8]
_Floats: TypeAlias = NDArray[np.float32]

_COST_BITS = 2
"""A cost is a sureness less so many bits, so that their sums fit in a byte."""
_HOLE, _SPECK, _RULED_OUT = 15, 8, 24
"""The most that one pixel costs, as missing ink and as stray ink; and what rules a letter out."""
_INK_PROBES, _PAPER_PROBES = 11, 11
_LEAST_INK_WITH_HOLE = 8
_MOST_STRAY, _MOST_STARS = 5, 2
"""Pixels of stray ink on one letter: that it may be under, and that it is still read under."""

_VETO = 2 * SURE
_MOST_DISSENT, _DISSENTING_SHARE, _INK_AGREEING = 6 * SURE, 0.08, 0.7
_LEAST_AGAINST, _SHARE_AGAINST, _MOST_AGAINST = 3 * SURE, 0.25, 10 * SURE
_LEAD, _RIVALS_LEAD = 2 * SURE, 6 * SURE
"""By how much a letter must beat every other to be read, and be beaten to be ruled out."""
_HOLE_WEIGHT = 3
LARGEST_MARK = 6
"""In pixels: a dot or a comma, which a star could be taken for."""
CONVINCING = 3
"""So many letters in a row are text, and no chance likeness."""


class Fit(IntEnum):
    """How a letter fits a place. A row fits as its worst letter does."""

    NO = 0
    UNCLEAR = 1
    """The video does not show enough."""
    MARRED = 2
    """Something is drawn over it, or a pixel is rubbed out."""
    STARRED = 3
    """It is there, in front of a star or two."""
    CLEAN = 4


class Placed(NamedTuple):
    letter: Letter
    x: int
    spaces: int = 0
    """Between it and the letter before."""

    @property
    def right(self) -> int:
        return self.x + self.letter.width


class Row(NamedTuple):
    """Letters that follow each other on one line."""

    face: Face
    spacing: Spacing
    plane: int
    y: int
    letters: tuple[Placed, ...]

    @property
    def columns(self) -> range:
        return range(self.letters[0].x, max(each.right for each in self.letters))

    @property
    def body(self) -> range:
        return range(self.y + self.face.body.start, self.y + self.face.body.stop)


class Weighed(NamedTuple):
    """How a letter stands at each of some places."""

    costs: NDArray[np.intp]
    is_possible: Flags
    is_shown: Flags
    """Whether its ink is seen there, and not just left possible."""


class _Probes(NamedTuple):
    """Offsets from a letter's place to its pixels."""

    ink: Places
    paper: Places
    first_ink: list[int]
    first_paper: list[int]
    """A few that lie far apart, as offsets among the blocks of an enlarged letter."""


class Finder:
    """Finds letters in the planes of one picture."""

    def __init__(self, ink: Ink) -> None:
        self.ink = ink
        self._costs: dict[tuple[int, int], tuple[_Costs, _Costs]] = {}

    def anywhere(self, face: Face, letter: Letter, lines: range) -> Places:
        """Each place at which the letter could stand with ink in these lines."""
        busy = self.ink.busy_lines
        # Its first or last line may have been rubbed out.
        top = max(lines.start - letter.bottom + 1, busy.start - letter.top - 1)
        bottom = min(lines.stop - letter.top, busy.stop - letter.bottom + 2)
        if top >= bottom:
            return np.zeros(0, np.intp)
        # An enlarged letter is made of blocks, so one pixel of each will do for a first look.
        across, down, _ = face.style
        not_ink, not_paper = self._thinned(across, down)
        stride, probes = STRIDE // across, _probes(face, letter)
        start, stop = (stride * -(-(MARGIN + line) // down) for line in (top, bottom + down - 1))
        costs = np.zeros((len(not_ink), stop - start), np.uint8)
        for offset in probes.first_ink:
            costs += not_ink[:, start + offset : stop + offset]
        for offset in probes.first_paper:
            costs += not_paper[:, start + offset : stop + offset]
        planes, blocks = np.divmod(np.flatnonzero(costs < _RULED_OUT), stop - start)
        y, x = np.divmod(start + blocks, stride)
        corners = planes * PLANE_SIZE + y * down * STRIDE + x * across
        within = np.arange(down)[:, None] * STRIDE + np.arange(across)
        return np.asarray(corners[:, None] - within.ravel()).ravel()

    def _thinned(self, across: int, down: int) -> tuple[_Costs, _Costs]:
        """The costs of ink and of paper, at one pixel of each block of this size."""
        if (across, down) not in self._costs:
            planes = self.ink.planes[:, ::down, ::across].reshape(len(self.ink.planes), -1)
            units = planes >> _COST_BITS
            costs = (~units).clip(0, _HOLE).view(np.uint8), units.clip(0, _SPECK).view(np.uint8)
            self._costs[across, down] = costs
        return self._costs[across, down]

    def weigh(self, face: Face, letter: Letter, places: Places) -> Weighed:
        probes, planes = _probes(face, letter), self.ink.planes
        ink = planes.take(probes.ink[:, None] + places, mode="clip")
        paper = np.maximum(planes.take(probes.paper[:, None] + places, mode="clip"), 0)
        missing = -ink.clip(-_MOST_DISSENT, 0).sum(axis=0, dtype=np.intp)
        is_exact = paper >= EXACT
        stars, paper = is_exact.sum(axis=0), paper * ~is_exact
        specks = paper.sum(axis=0, dtype=np.intp)
        brightest = paper.max(axis=0, initial=0).astype(np.intp)
        dissent = missing + np.maximum(specks - _MOST_STARS * brightest * (brightest >= SURE), 0)
        is_possible = (dissent < _MOST_AGAINST) & (stars <= _MOST_STRAY)
        is_possible &= places % STRIDE + letter.width <= WIDTH
        is_shown = (ink > 0).sum(axis=0) >= _INK_AGREEING * len(probes.ink)
        total = np.abs(ink).sum(axis=0, dtype=np.intp)
        is_shown &= dissent <= np.minimum(_MOST_DISSENT, _SHARE_AGAINST * total)
        return Weighed((missing + specks >> _COST_BITS) + _SPECK * stars, is_possible, is_shown)

    def has_some_ink(self, face: Face, letter: Letter, places: Places) -> Flags:
        """A first look for any sign of the letter, among very many places."""
        offsets = _probes(face, letter).ink
        few = offsets[:: len(offsets) // _INK_PROBES + 1]
        return np.asarray(self.ink.planes.take(few[:, None] + places, mode="clip").sum(axis=0) > 0)

    def seen(self, face: Face, letter: Letter, places: Places) -> tuple[NDArray[np.intp], Places]:
        """The costs and the places at which it is seen, with no ink missing and little more."""
        ink = self.ink.planes.take(_probes(face, letter).ink[:, None] + places, mode="clip")
        places = places[ink.min(axis=0) > -_VETO]
        if not len(places):
            return places, places
        costs, is_possible, is_shown = self.weigh(face, letter, places)
        is_seen = is_possible & is_shown & (costs < _RULED_OUT)
        return costs[is_seen], places[is_seen]


@lru_cache(maxsize=2)
def finder_of(ink: Ink) -> Finder:
    return Finder(ink)


@lru_cache(maxsize=8192)
def _probes(face: Face, letter: Letter) -> _Probes:
    lines, columns = np.arange(face.height)[:, None], np.arange(-1, letter.width + 1)
    ink = np.zeros((face.height, letter.width + 2), np.bool_)
    ink[letter.top : letter.bottom, 1:-1] = letter.ink
    is_own_line = lines >= min(letter.top, face.body.start)
    is_own_line &= lines < max(letter.bottom, face.body.stop)
    paper = face.room(letter) & is_own_line & ~ink
    offsets = lines * STRIDE + columns
    across, down, _ = face.style
    is_corner = (lines % down == 0) & (columns % across == 0)
    blocks = lines // down * (STRIDE // across) + columns // across
    # A small letter with a pixel missing is nothing, so each of its pixels counts twice.
    times = 2 if letter.pixels < _LEAST_INK_WITH_HOLE else 1
    return _Probes(
        np.tile(offsets[ink], times),
        offsets[paper],
        (_scattered(blocks[ink & is_corner]) * times)[:_INK_PROBES],
        _scattered(blocks[paper & is_corner])[:_PAPER_PROBES],
    )


def _scattered(offsets: Places) -> list[int]:
    """Reorder them so that the first few lie far apart."""
    golden_ratio = 0.618034
    return list(offsets[np.argsort(np.arange(len(offsets)) * golden_ratio % 1)].tolist())


def judge(ink: Ink, row: Row) -> Iterator[Fit]:
    """How each letter fits."""
    face, letters = row.face, row.letters
    reach = face.rivals.inks.shape[2]
    left = row.columns.start - reach
    lines = range(row.y - 1, row.y + face.height + 1)
    seen = ink.window(row.plane, lines, range(left, row.columns.stop + reach))
    # Without the row's own ink, each letter is judged as if it stood alone.
    rest = seen.copy()
    for letter, x, _ in letters:
        part = rest[1 + letter.top : 1 + letter.bottom, x - left : x - left + letter.width]
        part[letter.ink] = -CERTAIN
    gaps = [None if b.spaces else min(b.x - a.right, reach) for a, b in pairwise(letters)]
    for (letter, x, _), before, after in zip(letters, [None, *gaps], [*gaps, None], strict=True):
        columns = slice(x - left - reach, x - left + letter.width + reach)
        window = rest[:, columns].copy()
        box = slice(1 + letter.top, 1 + letter.bottom), slice(reach, reach + letter.width)
        np.copyto(window[box], seen[:, columns][box], where=letter.ink)
        yield _fit(face, letter, before, after, window.tobytes())


@lru_cache(maxsize=4096)
def _fit(face: Face, letter: Letter, before: int | None, after: int | None, pixels: bytes) -> Fit:
    """Judge a letter by the pixels round it, given the gap to each neighbour that is known."""
    reach = face.rivals.inks.shape[2]
    window = np.frombuffer(pixels, np.int8).reshape(face.height + 2, -1).astype(np.float32)
    seen, right = window[1:-1], reach + letter.width
    own = np.zeros(seen.shape, np.bool_)
    own[letter.top : letter.bottom, reach : reach + letter.width] = letter.ink
    others = _ink_of_others(face, letter, window >= SURE, slice(reach - 1, right + 1))
    judged = np.zeros_like(own)
    judged[:, reach - 1 : right + 1] = face.room(letter, before is None, after is None)
    judged[:, reach - (before or 0) : reach] = judged[:, right : right + (after or 0)] = True
    judged = judged & ~others | own

    stray = judged & ~own & (seen >= SURE)
    fit = _fit_of_stray_ink(stray, own)
    if stray.any() and (stray & _with_neighbours(others)).any():
        fit = min(fit, Fit.MARRED)
    inked = seen[own]
    if letter.pixels >= _LEAST_INK_WITH_HOLE and inked.min() <= -EXACT:
        fit = min(fit, Fit.MARRED)
        inked = np.delete(inked, inked.argmin())
    paper = seen[judged & ~own & ~stray]
    dissent = paper.clip(min=0).sum() - inked.clip(max=0).sum()
    total = np.abs(paper).sum() + np.abs(inked).sum()
    if not fit or dissent >= min(_LEAST_AGAINST + _SHARE_AGAINST * total, _MOST_AGAINST):
        return Fit.NO
    is_seen = (
        dissent <= min(_MOST_DISSENT, _DISSENTING_SHARE * total)
        and inked.min() > -_VETO
        and inked.sum() >= _INK_AGREEING * np.abs(inked).sum()
        and min((inked > 0).mean(), (paper < 0).mean() if len(paper) else 1) >= _INK_AGREEING
    )
    if not is_seen and stray.sum() > _MOST_STARS and seen[stray].sum() >= _MOST_AGAINST:
        return Fit.NO
    lead = _lead_over_rivals(face, letter, seen, own, judged)
    if lead <= -_RIVALS_LEAD:
        return Fit.NO
    if is_seen and lead >= _LEAD:
        return fit
    return min(fit, Fit.MARRED if np.abs(seen[judged]).min() >= EXACT else Fit.UNCLEAR)


def _ink_of_others(face: Face, letter: Letter, inked: Flags, columns: slice) -> Flags:
    """Above and below the letter, the ink of a rule or of another line that reaches into its own.

    `inked` has one more line at the top and the foot than the face has.
    """
    fringe = inked.copy()
    fringe[1 + min(letter.top, face.body.start) : 1 + max(letter.bottom, face.body.stop)] = False
    if not fringe[1:-1].any():
        return fringe[1:-1]
    others = np.zeros_like(fringe)
    is_source = np.asarray(fringe[:, columns].all(axis=1))
    is_source[[0, -1]] = True
    grown = fringe & is_source[:, None]
    while (grown != others).any():
        others, grown = grown, _with_neighbours(grown) & fringe
    return others[1:-1]


def _with_neighbours(pixels: Flags) -> Flags:
    wide = pixels.copy()
    wide[:, 1:] |= pixels[:, :-1]
    wide[:, :-1] |= pixels[:, 1:]
    grown = wide.copy()
    grown[1:] |= wide[:-1]
    grown[:-1] |= wide[1:]
    return grown


def _fit_of_stray_ink(stray: Flags, own: Flags) -> Fit:
    """Tell stars from the marks that would make it another character, such as an accent."""
    lines, columns = np.nonzero(stray)
    if len(lines) <= 1:
        return Fit.STARRED if len(lines) else Fit.CLEAN
    own_lines, own_columns = np.nonzero(own)
    is_over = (
        (lines < own_lines[0]) & (columns >= own_columns.min()) & (columns <= own_columns.max())
    )
    is_square = len(lines) == 4 and np.ptp(lines) == np.ptp(columns) == 1
    if is_over.sum() > 1 and not is_square:
        height, width = np.ptp(lines[is_over]), np.ptp(columns[is_over])
        if height == 0 or max(height, width) < is_over.sum():
            return Fit.NO
    if len(lines) <= _MOST_STARS:
        return Fit.STARRED
    if len(lines) > _MOST_STRAY:
        return Fit.NO
    apart = np.maximum(abs(lines[:, None] - own_lines), abs(columns[:, None] - own_columns))
    return Fit.STARRED if apart.min() > 1 else Fit.MARRED


def _lead_over_rivals(
    face: Face, letter: Letter, seen: _Floats, own: Flags, judged: Flags
) -> float:
    """By how much the letter beats every other, at any pixel across. Negative if it is beaten."""
    rivals, inks = face.rivals
    reach = inks.shape[2]
    # Ink outside the letter's own room may be a neighbour's, so it is nothing in a rival's favour.
    counted = np.where(judged, seen, np.minimum(seen, 0))
    # Stars add ink, and seldom take it away.
    counted[seen <= -EXACT] *= _HOLE_WEIGHT
    shifted = sliding_window_view(counted, reach, axis=1).transpose(0, 2, 1)
    leads = counted[own].sum() - inks.reshape(len(inks), -1) @ shifted.reshape(inks[0].size, -1)
    lead = float(CERTAIN)
    for number, left in np.argwhere(leads < _LEAD).tolist():
        rival = rivals[number]
        if rival.character == letter.character or np.array_equal(rival.ink, letter.ink):
            continue
        box = slice(rival.top, rival.bottom), slice(left, left + rival.width)
        beyond = seen[box] * np.where(rival.ink, 1, -1)
        beyond = beyond[~judged[box]]
        if (beyond <= -SURE).sum() > _MOST_STARS:
            continue
        # The letter may be only a part of the rival, as n is of m.
        more = seen[box][rival.ink & ~judged[box]]
        has_more = len(more) > 0 and more.min() >= EXACT
        lead = min(lead, leads[number, left] - (CERTAIN if has_more else 0))
    return lead


def judge_spaces(ink: Ink, row: Row) -> Iterator[Fit]:
    """How each gap between words fits."""
    seen = ink.window(row.plane, range(row.y, row.y + row.face.height), row.columns)
    seen[(seen >= SURE).all(axis=1)] = -CERTAIN  # An underline.
    for before, after in pairwise(row.letters):
        if after.spaces:
            gap = seen[:, before.right - row.columns.start : after.x - row.columns.start]
            yield _fit_of_space(row, before.letter, gap)


def _fit_of_space(row: Row, before: Letter, seen: NDArray[np.int8]) -> Fit:
    """Judge the gap that follows a letter, in which a dot may be a star or a full stop."""
    if seen.size == 0 or seen.max() <= -SURE:
        return Fit.CLEAN
    fit = Fit.CLEAN
    for mark in (
        each for each in row.face.letters if each.pixels <= LARGEST_MARK or not each.is_solid
    ):
        for step in row.spacing.steps(before, mark, 0):
            left = step - before.width
            if 0 <= left <= seen.shape[1] - mark.width:
                dots = seen[mark.top : mark.bottom, left : left + mark.width][mark.ink]
                if dots.min() >= EXACT:
                    return Fit.NO
                if dots.sum() > -SURE and dots.min() > -_VETO:
                    fit = Fit.UNCLEAR
    body = seen[row.face.body.start : row.face.body.stop]
    if (stray := np.count_nonzero(body >= SURE)) > _MOST_STRAY:
        return Fit.NO
    if (body < 0).mean() < _INK_AGREEING:
        return min(fit, Fit.UNCLEAR if np.abs(body).min() < EXACT else Fit.MARRED)
    return min(fit, Fit.STARRED if stray else Fit.CLEAN)


def is_on_pitch(face: Face, letters: Sequence[Placed]) -> bool:
    """Whether the letters stand as the font's own width would put them."""
    pitch = face.spacings[0].space
    return len({(x - letter.bearing) % pitch for letter, x, _ in letters}) == 1
