"""Proves quickly that a letter is nowhere in a picture, so that a search can skip a whole face.

Pixels are packed eight to a byte, and every place is tested at once. A letter survives one missing
pixel and MOST_STRAY stray ones. So if its pixels are dealt into groups, a place that could hold it
has at most one group of ink with a fault, and at least one of MOST_STRAY + 1 groups of paper with
none.
"""

from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rig.screen.bitmap import EXACT
from rig.screen.lettering.faces import Face, Letter
from rig.screen.lettering.finding import finder_of, probes_of, scattered
from rig.screen.lettering.ink import MARGIN, PLANE_SIZE, STRIDE, Ink, Places
from rig.screen.lettering.judging import MOST_STRAY
from rig.screen.thresholds import MOST_AGAINST
from rig.spectrum.cells import Flags

_Bits: TypeAlias = NDArray[np.uint8]

_BYTE = 8
_INK_GROUPS, _PAPER_GROUPS = 4, MOST_STRAY + 1
_MOST_INK_IN_GROUP, _MOST_PAPER_IN_GROUP = 8, 4
_OVERHANG = 2
"""The lines by which a letter may reach beyond all ink, if a pixel of it has been rubbed out."""
_MOST_LEFT = 4000
"""If more bytes of places than this are left, the search itself rules them out sooner."""
_LEAST_EXACT = 0.9


class _Groups(NamedTuple):
    """Groups x pixels: offsets from the column before a letter, in its first line of ink."""

    ink: list[list[tuple[int, int]]]
    """Each as bytes and bits."""
    paper: Places


class Sieve:
    """Rules letters out of one picture."""

    def __init__(self, ink: Ink) -> None:
        self._finder, busy = finder_of(ink), ink.busy_lines
        self._first_line = MARGIN + busy.start - _OVERHANG
        planes = ink.planes[:, self._first_line : MARGIN + busy.stop + _OVERHANG]
        self._plane_size = planes[0].size
        self._length = planes.size // _BYTE
        self._holes = list(_shifted(planes <= -MOST_AGAINST // 2, beyond=True))
        self._stars = _shifted(planes >= EXACT, beyond=False)
        self._answers: dict[Letter, bool] = {}

    def rules_out(self, face: Face, letter: Letter) -> bool:
        """Whether the letter is surely nowhere."""
        if letter not in self._answers:
            self._answers[letter] = self._rules_out(face, letter)
        return self._answers[letter]

    def _rules_out(self, face: Face, letter: Letter) -> bool:
        if not (groups := _groups_of(face, letter)):
            return False
        a, b, c, d = (self._places_with_hole(group) for group in groups.ink)
        is_out = a & b | c & d | (a | b) & (c | d)
        # Few bytes are left, so the paper is tested at those alone.
        left = np.flatnonzero(is_out != 0xFF)
        if not 0 < len(left) <= _MOST_LEFT:
            return not len(left)
        starts = groups.paper % _BYTE * self._stars.shape[1] + groups.paper // _BYTE
        stars = np.bitwise_or.reduce(self._stars.take(starts[..., None] + left), axis=1)
        is_out = is_out[left] | np.bitwise_and.reduce(stars)
        if is_out.min() == 0xFF:
            return True
        byte, bit = np.divmod(np.flatnonzero(np.unpackbits(~is_out).view(np.bool_)), _BYTE)
        plane, at = np.divmod(left[byte] * _BYTE + bit, self._plane_size)
        places = plane * PLANE_SIZE + (self._first_line - letter.top) * STRIDE + at
        return not self._finder.is_at_any(face, letter, places)

    def _places_with_hole(self, offsets: list[tuple[int, int]]) -> _Bits:
        places, length = np.zeros(self._length, np.uint8), self._length
        for byte, bit in offsets:
            places |= self._holes[bit][byte : byte + length]
        return places


@lru_cache(maxsize=2)
def sieve_of(ink: Ink) -> Sieve | None:
    """None for a noisy picture, which would leave so many places that sieving saves no time."""
    exact = np.count_nonzero(np.abs(ink.bitmap.evidence) >= EXACT)
    return Sieve(ink) if exact >= _LEAST_EXACT * ink.bitmap.evidence.size else None


def _shifted(flags: Flags, beyond: bool) -> _Bits:
    """Pack the flags once from each of the first eight, with a column of `beyond` before them."""
    padded = np.full(flags.size + (MARGIN + 1) * STRIDE, beyond)
    padded[1 : 1 + flags.size] = flags.ravel()
    return np.array([np.packbits(padded[shift : shift - _BYTE]) for shift in range(_BYTE)])


@lru_cache(maxsize=1024)
def _groups_of(face: Face, letter: Letter) -> _Groups | None:
    """None for a letter with too few pixels to fill them."""
    probes, corner = probes_of(face, letter), letter.top * STRIDE - 1
    ink, paper = np.unique(probes.ink) - corner, probes.paper - corner
    paper = paper[(paper >= 0) & (paper < len(letter.ink) * STRIDE)]
    if len(ink) < _INK_GROUPS or len(paper) < _PAPER_GROUPS:
        return None
    ink_groups = _dealt(ink, _INK_GROUPS, _MOST_INK_IN_GROUP).tolist()
    return _Groups(
        [[divmod(offset, _BYTE) for offset in group] for group in ink_groups],
        _dealt(paper, _PAPER_GROUPS, _MOST_PAPER_IN_GROUP),
    )


def _dealt(offsets: Places, groups: int, most: int) -> Places:
    size = min(len(offsets) // groups, most)
    return np.reshape(scattered(offsets)[: groups * size], (groups, size))
