"""Holds a border's bands to a golden screen's.

A border here is the colours of the whole picture, with UNREAD on the paper and where unknown.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rig.screen.bitmap import UNREAD
from rig.spectrum.cells import Flags
from rig.spectrum.display import PAPER_AREA, Shades

Border: TypeAlias = NDArray[np.int8]

_MOST_JITTER_PX = 48
"""An interrupt waits for the instruction under way, which takes at most 23 T-states."""


class BorderComparison(NamedTuple):
    """How one frame's border differs from a golden screen's. Each array is the whole picture."""

    seen: Border
    differing: Flags
    unreadable: Flags
    displaced: Flags
    """Where a band ends one step early or late on its line, as it may with no fault."""


def exact_border(shades: Shades) -> Border:
    border = shades.astype(np.int8)
    border[PAPER_AREA] = UNREAD
    return border


def compare_exact_borders(golden: Border, seen: Border) -> BorderComparison:
    differing = (golden != UNREAD) & (seen != golden)
    return BorderComparison(seen, differing, *np.zeros((2, *seen.shape), np.bool_))


def without_jitter(borders: Sequence[Border]) -> Border:
    """The first border, less the ends of bands that waver along their lines in the later ones."""
    first = borders[0]
    wavering = np.zeros(first.shape, np.bool_)
    for border in borders[1:]:
        wavering |= (border != first) & (border != UNREAD) & (first != UNREAD)
    wavering &= wavering.sum(axis=1, keepdims=True) <= _MOST_JITTER_PX
    return np.where(wavering, np.int8(UNREAD), first)
