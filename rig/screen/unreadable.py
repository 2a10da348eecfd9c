"""Works out what the pixels that were not read could be.

A shape that is no character is unknown in a Screen's text, however clear it is. It is *unreadable*
only if the video shows it too poorly to rule out what a test is looking for.
"""

from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rig.errors import BenchFault
from rig.screen.bitmap import SPECKS, SURE, Bitmap
from rig.spectrum.cells import COLUMNS, Flags, by_cell
from rig.wording import cells_at

BETTER_VIDEO = (
    "Faint colours and things that move need better video, such as HDMI. `rig calibrate` checks "
    "the picture."
)

_Floats: TypeAlias = NDArray[np.float32]
_LEAST_DISSENT, _DISSENTING_SHARE, _MOST_DISSENT = 3 * SURE, 0.25, 10 * SURE
"""What it takes to rule a shape out of a cell. Blur misleads neighbouring pixels together, so that
is far more than their odds alone would say, but less than one pixel that is certain."""


class Doubt(NamedTuple):
    """Why one frame cannot answer a question. Each array has a flag for every cell."""

    unreadable: Flags
    about: Flags
    """All the cells that the answer rests on. It includes the unreadable ones."""
    is_marred: bool = False
    """Whether the video is clear, and the trouble is that something is drawn over the letters."""


class Unreadable(BenchFault):
    """A screen could not answer a question, because the video was not clear enough."""

    def __init__(self, question: str, doubt: Doubt, cure: str = "") -> None:
        places = [divmod(cell, COLUMNS) for cell in np.flatnonzero(doubt.unreadable).tolist()]
        if doubt.is_marred:
            super().__init__(
                f"It cannot be told {question}: something is drawn over the letters in "
                f"{cells_at(places)}. If that is a character, name its shape with `characters`."
            )
        else:
            super().__init__(
                f"The video is not clear enough to tell {question}: {cells_at(places)} could not "
                f"be read. {cure}{BETTER_VIDEO}"
            )
        self.doubt = doubt


@lru_cache(maxsize=4)
def evidence(bitmap: Bitmap) -> _Floats:
    """A bitmap's lightness, with 0 wherever a cell only looks flat.

    Such a cell fits no colour, as when FLASH blends it with its inverse, or may hold faint marks.
    """
    lightness = bitmap.lightness
    is_void = (lightness.max(axis=0) <= 0) & (~bitmap.has_colours | (lightness > -SURE))
    return np.where(is_void, 0, lightness).astype(np.float32)


def dissent_from(
    shapes: _Floats, lightness: _Floats, sureness: _Floats | None = None
) -> tuple[_Floats, Flags]:
    """Shapes x cells: the evidence against each shape, and whether that rules it out.

    In a shape 1 is ink, -1 paper and 0 either. Its ink may be the light colour or the dark.
    `sureness` is the size of `lightness`, for a caller that has it already.
    """
    total = np.abs(shapes) @ (np.abs(lightness) if sureness is None else sureness)
    dissent = (total - np.abs(shapes @ lightness)) / 2
    return dissent, dissent >= np.minimum(_LEAST_DISSENT + _DISSENTING_SHARE * total, _MOST_DISSENT)


def show_the_same(one: Bitmap, other: Bitmap, cells: Flags) -> bool:
    """Whether nothing that is known of these cells in both differs, a few specks aside."""
    first, second = evidence(one)[:, cells], evidence(other)[:, cells]
    known = np.minimum(np.abs(first), np.abs(second)) >= SURE
    opposed = (known & (first * second < 0)).sum(axis=0)
    # Either may have taken the other colour for the light one.
    reshaped = np.minimum(opposed, known.sum(axis=0) - opposed)
    recoloured = by_cell(one.differs_from(other))[:, cells].sum(axis=0)
    return bool((np.maximum(reshaped, recoloured) <= SPECKS).all())
