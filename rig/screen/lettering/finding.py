"""Finds the places at which a letter could stand.

It is quick and generous: it drops only the places that judging would rule out.
"""

from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rig.screen.bitmap import EXACT, SURE
from rig.screen.lettering.faces import Face, Letter
from rig.screen.lettering.ink import MARGIN, PLANE_SIZE, STRIDE, Ink, Places
from rig.screen.lettering.judging import LEAST_INK_WITH_HOLE, MOST_STARS, MOST_STRAY
from rig.screen.thresholds import INK_AGREEING, MOST_AGAINST, MOST_DISSENT, SHARE_AGAINST, VETO
from rig.spectrum.cells import WIDTH, Flags

_Costs: TypeAlias = NDArray[np.uint8]

_COST_BITS = 2
"""A cost is a sureness less so many bits, so that their sums fit in a byte."""
_HOLE, _SPECK, _RULED_OUT = 15, 8, 24
"""The most that one pixel costs, as missing ink and as stray ink; and what rules a letter out."""
_INK_PROBES, _PAPER_PROBES = 11, 11


class Weighed(NamedTuple):
    """How a letter stands at each of some places."""

    costs: NDArray[np.intp]
    is_possible: Flags
    is_shown: Flags
    """Whether its ink is seen there, and not just left possible."""


class Probes(NamedTuple):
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
        stride, probes = STRIDE // across, probes_of(face, letter)
        start, stop = (stride * -(-(MARGIN + line) // down) for line in (top, bottom + down - 1))
        costs = np.zeros((len(not_ink), stop - start), np.uint8)
        for offset in probes.first_ink:
            costs += not_ink[:, start + offset : stop + offset]
        for offset in probes.first_paper:
            costs += not_paper[:, start + offset : stop + offset]
        if costs.min() >= _RULED_OUT:
            return np.zeros(0, np.intp)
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
        probes, planes = probes_of(face, letter), self.ink.planes
        ink = planes.take(probes.ink[:, None] + places, mode="clip")
        paper = np.maximum(planes.take(probes.paper[:, None] + places, mode="clip"), 0)
        missing = -np.maximum(np.minimum(ink, 0), -MOST_DISSENT).sum(axis=0, dtype=np.intp)
        is_exact = paper >= EXACT
        stars, paper = is_exact.sum(axis=0), paper * ~is_exact
        specks = paper.sum(axis=0, dtype=np.intp)
        brightest = paper.max(axis=0, initial=0).astype(np.intp)
        dissent = missing + np.maximum(specks - MOST_STARS * brightest * (brightest >= SURE), 0)
        is_possible = (dissent < MOST_AGAINST) & (stars <= MOST_STRAY)
        is_possible &= places % STRIDE + letter.width <= WIDTH
        is_shown = (ink > 0).sum(axis=0) >= INK_AGREEING * len(probes.ink)
        total = np.abs(ink).sum(axis=0, dtype=np.intp)
        is_shown &= dissent <= np.minimum(MOST_DISSENT, SHARE_AGAINST * total)
        return Weighed((missing + specks >> _COST_BITS) + _SPECK * stars, is_possible, is_shown)

    def is_at_any(self, face: Face, letter: Letter, places: Places) -> bool:
        """Whether any of these places could hold the letter."""
        places = self._without_much_stray_ink(face, letter, places)
        return bool(len(places) and self.weigh(face, letter, places).is_possible.any())

    def _without_much_stray_ink(self, face: Face, letter: Letter, places: Places) -> Places:
        paper = self.ink.planes.take(probes_of(face, letter).paper[:, None] + places, mode="clip")
        return np.asarray(places[(paper >= EXACT).sum(axis=0) <= MOST_STRAY])

    def may_hold(self, face: Face, letter: Letter, places: Places) -> Flags:
        """A first look, which rules out the places that lack much of the letter's ink."""
        not_ink, _ = self._thinned(1, 1)
        costs = not_ink.take(probes_of(face, letter).ink[:, None] + places, mode="clip")
        return np.asarray(costs.sum(axis=0) <= MOST_AGAINST >> _COST_BITS)

    def has_some_ink(self, face: Face, letter: Letter, places: Places) -> Flags:
        """A first look for any sign of the letter, among very many places."""
        offsets = probes_of(face, letter).ink
        few = offsets[:: len(offsets) // _INK_PROBES + 1]
        return np.asarray(self.ink.planes.take(few[:, None] + places, mode="clip").sum(axis=0) > 0)

    def seen(self, face: Face, letter: Letter, places: Places) -> tuple[NDArray[np.intp], Places]:
        """The costs and the places at which it is seen, with no ink missing and little more."""
        ink = self.ink.planes.take(probes_of(face, letter).ink[:, None] + places, mode="clip")
        places = places[ink.min(axis=0) > -VETO]
        if len(places):
            places = self._without_much_stray_ink(face, letter, places)
        if not len(places):
            return places, places
        costs, is_possible, is_shown = self.weigh(face, letter, places)
        is_seen = is_possible & is_shown & (costs < _RULED_OUT)
        return costs[is_seen], places[is_seen]


@lru_cache(maxsize=2)
def finder_of(ink: Ink) -> Finder:
    return Finder(ink)


@lru_cache(maxsize=8192)
def probes_of(face: Face, letter: Letter) -> Probes:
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
    times = 2 if letter.pixels < LEAST_INK_WITH_HOLE else 1
    return Probes(
        np.tile(offsets[ink], times),
        offsets[paper],
        (scattered(blocks[ink & is_corner]) * times)[:_INK_PROBES],
        scattered(blocks[paper & is_corner])[:_PAPER_PROBES],
    )


def scattered(offsets: Places) -> list[int]:
    """Reorder them so that the first few lie far apart."""
    golden_ratio = 0.618034
    return list(offsets[np.argsort(np.arange(len(offsets)) * golden_ratio % 1)].tolist())
