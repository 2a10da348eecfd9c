"""Names the character that a box of pixels holds."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rig.screen.bitmap import SURE, UNREAD
from rig.screen.font import CHARACTERS, Font
from rig.spectrum.cells import Flags

SPACE = 0
"""The first glyph of every Alphabet."""

_DISSENTING_SHARE, _INK_AGREEING = 0.08, 0.7
_VETO, _MOST_DISSENT = 2 * SURE, 6 * SURE
"""How surely one pixel may disagree with a glyph, and all together. Glyphs are far commoner than
the shapes that are a pixel away from them."""


class Glyphs(NamedTuple):
    """One entry for each box."""

    glyph: NDArray[np.intp]
    """An index into the Alphabet, or UNREAD."""
    light_ink: Flags


@dataclass(frozen=True, eq=False)
class Alphabet:
    """The distinct glyphs of some fonts of one width."""

    masks: NDArray[np.float32]
    """Glyphs x pixels: 1 is ink."""
    meanings: tuple[str, ...]
    """All the characters that have each glyph: a small font may draw O and 0 alike."""

    def match(self, lightness: NDArray[np.int8]) -> Glyphs:
        """Match boxes, pixels x boxes, against every glyph in light ink and in dark.

        A glyph must agree with every pixel that is beyond doubt, and clearly beat all the others.
        """
        leaning, signs = lightness.astype(np.float32), 2 * self.masks.T - 1
        total = np.abs(leaning).sum(axis=0)
        agreement = leaning.T @ signs
        merits, boxes = np.abs(agreement), np.arange(len(total))
        best = merits.argmax(axis=1)
        merit, light_ink = merits[boxes, best], agreement[boxes, best] > 0
        merits[boxes, best] = 0
        rival = merits[boxes, merits.argmax(axis=1)]
        agreeing = lightness * signs.astype(np.int8).take(best, axis=1)
        contradicted = np.where(light_ink, agreeing.min(axis=0), -agreeing.max(axis=0)) <= -_VETO
        # A pixel that changes sides changes the agreement by twice its sureness.
        dissent = (total - merit) / 2
        agrees = (dissent <= np.minimum(_MOST_DISSENT, _DISSENTING_SHARE * total)) & ~contradicted
        # Paper agrees with any small glyph, so the ink must also agree by itself.
        inexact = np.flatnonzero(dissent > 0)
        ink = leaning.T[inexact] * self.masks[best[inexact]]
        agrees[inexact] &= np.abs(ink.sum(axis=1)) >= _INK_AGREEING * np.abs(ink).sum(axis=1)
        # Nor may a few strong pixels make a stroke of what is only a row of dots.
        inked = (ink * np.sign(ink.sum(axis=1, keepdims=True)) > 0).sum(axis=1)
        agrees[inexact] &= inked >= _INK_AGREEING * self.masks[best[inexact]].sum(axis=1)
        sure = agrees & (merit - rival >= 2 * SURE)
        return Glyphs(np.where(sure, best, UNREAD), light_ink)


@lru_cache(maxsize=16)
def alphabet_of(fonts: tuple[Font, ...]) -> Alphabet:
    """Gather the glyphs of fonts of one width. A glyph and its inverse count as one."""
    shapes = [font.glyphs.reshape(len(CHARACTERS), -1) for font in fonts]
    blank = np.zeros_like(shapes[0][0])
    masks = {blank.tobytes(): blank}
    meanings: dict[bytes, str] = defaultdict(str)
    for font in shapes:
        for character, shape in zip(CHARACTERS, font, strict=True):
            key = (shape ^ shape[0]).tobytes()
            masks.setdefault(key, shape)
            meanings[key] += character * (character not in meanings[key])
    # A font leaves blank the characters that it lacks.
    meanings[blank.tobytes()] = " "
    return Alphabet(
        np.array([*masks.values()], np.float32), tuple(map(meanings.__getitem__, masks))
    )
