"""Works out what the pixels that were not read could be.

A shape that is no character is unknown in a Screen's text, however clear it is. It is *unreadable*
only if the video shows it too poorly to rule out what a test is looking for.
"""

from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rig.errors import BenchFault
from rig.screen.bitmap import SPECKS, SURE, Bitmap
from rig.screen.thresholds import LEAST_AGAINST, MOST_AGAINST, SHARE_AGAINST
from rig.spectrum.cells import COLUMNS, Flags, by_cell
from rig.wording import cells_at

BETTER_VIDEO = (
    "Faint colours and things that move need better video, such as HDMI. `rig calibrate` checks "
    "the picture."
)

_Floats: TypeAlias = NDArray[np.float32]


class Obstacle(Enum):
    """What keeps some cells from being read."""

    VIDEO = auto()
    MARKS = auto()
    """Something is drawn over the letters."""
    UNNAMED_FONT = auto()
    SCENERY = auto()
    """It touches a sprite, and may or may not hide a part of it."""


_MESSAGES = {
    Obstacle.VIDEO: "The video is not clear enough to tell {question}: {part} could not be read. "
    "{cure}" + BETTER_VIDEO,
    Obstacle.MARKS: "It cannot be told {question}: something is drawn over the letters in {part}. "
    "If that is a character, name its shape with `characters`.",
    Obstacle.UNNAMED_FONT: "It cannot be told {question}: the shapes in {part} could be that text, "
    "in a font that the test has not named. `rig font` saves a program's fonts, and `use_font` or "
    "`--font` names one.",
    Obstacle.SCENERY: "It cannot be told {question}: the shape in {part} may be that sprite, "
    "partly hidden, or a similar one that something touches. Give a sheet of all its frames, "
    "or `whole=True`.",
}


class Doubt(NamedTuple):
    """Why one frame cannot answer a question. Each array has a flag for every cell."""

    unreadable: Flags
    """With none set, it is the border that could not be read."""
    about: Flags
    """All the cells that the answer rests on. It includes the unreadable ones."""
    obstacle: Obstacle = Obstacle.VIDEO


class Unreadable(BenchFault):
    """A screen could not answer a question, because the video was not clear enough."""

    def __init__(self, question: str, doubt: Doubt, cure: str = "") -> None:
        places = [divmod(cell, COLUMNS) for cell in np.flatnonzero(doubt.unreadable).tolist()]
        part = cells_at(places) if places else "the border"
        super().__init__(_MESSAGES[doubt.obstacle].format(question=question, part=part, cure=cure))
        self.doubt = doubt


@lru_cache(maxsize=4)
def evidence(bitmap: Bitmap) -> _Floats:
    """A bitmap's evidence as floats, which multiply quickly and do not overflow."""
    return bitmap.evidence.astype(np.float32)


def dissent_from(
    shapes: _Floats, lightness: _Floats, sureness: _Floats | None = None
) -> tuple[_Floats, Flags]:
    """Shapes x cells: the evidence against each shape, and whether that rules it out.

    In a shape 1 is ink, -1 paper and 0 either. Its ink may be the light colour or the dark.
    `sureness` is the size of `lightness`, for a caller that has it already.
    """
    total = np.abs(shapes) @ (np.abs(lightness) if sureness is None else sureness)
    dissent = (total - np.abs(shapes @ lightness)) / 2
    return dissent, dissent >= np.minimum(LEAST_AGAINST + SHARE_AGAINST * total, MOST_AGAINST)


def show_the_same(one: Bitmap, other: Bitmap, cells: Flags) -> bool:
    """Whether nothing that is known of these cells in both differs, a few specks aside."""
    first, second = evidence(one)[:, cells], evidence(other)[:, cells]
    known = np.minimum(np.abs(first), np.abs(second)) >= SURE
    opposed = (known & (first * second < 0)).sum(axis=0)
    # Either may have taken the other colour for the light one.
    reshaped = np.minimum(opposed, known.sum(axis=0) - opposed)
    recoloured = by_cell(one.differs_from(other))[:, cells].sum(axis=0)
    return bool((np.maximum(reshaped, recoloured) <= SPECKS).all())
