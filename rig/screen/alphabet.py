"""Matches boxes of pixels against the glyphs of fonts whose characters all have one width."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rig.screen.bitmap import UNREAD
from rig.screen.font import Font, rom_font
from rig.screen.thresholds import DISSENTING_SHARE, INK_AGREEING, LEAD, MOST_DISSENT, VETO
from rig.spectrum.cells import (
    CELL,
    Flags,
)

SPACE = 0
"""The first glyph of every Alphabet."""


class BestGlyphs(NamedTuple):
    """The glyph that was read in each box, and whether its ink is the light colour."""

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

    @cached_property
    def signs(self) -> NDArray[np.float32]:
        """Glyphs x pixels: 1 is ink, and -1 paper."""
        return 2 * self.masks - 1

    def least_dissent(self, lightness: NDArray[np.int8]) -> NDArray[np.float32]:
        """For each box, the evidence against the glyph that fits it best."""
        leaning = lightness.astype(np.float32)
        best = np.abs(self.signs @ leaning).max(axis=0)
        return np.asarray((np.abs(leaning).sum(axis=0) - best) / 2)

    def match(self, lightness: NDArray[np.int8]) -> BestGlyphs:
        """Match boxes, pixels x boxes, against every glyph in light ink and in dark.

        A glyph must agree with every pixel that is beyond doubt, and clearly beat all the others.
        """
        leaning, signs = lightness.astype(np.float32), self.signs.T
        total = np.abs(leaning).sum(axis=0)
        agreement = leaning.T @ signs
        merits, boxes = np.abs(agreement), np.arange(len(total))
        best = merits.argmax(axis=1)
        merit, light_ink = merits[boxes, best], agreement[boxes, best] > 0
        merits[boxes, best] = 0
        rival = merits[boxes, merits.argmax(axis=1)]
        agreeing = lightness * signs.astype(np.int8).take(best, axis=1)
        contradicted = np.where(light_ink, agreeing.min(axis=0), -agreeing.max(axis=0)) <= -VETO
        # A pixel that changes sides changes the agreement by twice its sureness.
        dissent = (total - merit) / 2
        agrees = (dissent <= np.minimum(MOST_DISSENT, DISSENTING_SHARE * total)) & ~contradicted
        # Paper agrees with any small glyph, so the ink must also agree by itself.
        inexact = np.flatnonzero(agrees & (dissent > 0))
        ink = leaning.T[inexact] * self.masks[best[inexact]]
        agrees[inexact] &= np.abs(ink.sum(axis=1)) >= INK_AGREEING * np.abs(ink).sum(axis=1)
        # Nor may a few strong pixels make a stroke of what is only a row of dots.
        inked = (ink * np.sign(ink.sum(axis=1, keepdims=True)) > 0).sum(axis=1)
        agrees[inexact] &= inked >= INK_AGREEING * self.masks[best[inexact]].sum(axis=1)
        sure = agrees & (merit - rival >= LEAD)
        return BestGlyphs(np.where(sure, best, UNREAD), light_ink)


@lru_cache(maxsize=16)
def alphabet_of(fonts: tuple[Font, ...]) -> Alphabet:
    """Gather the glyphs of fonts of one width. A glyph and its inverse count as one."""
    blank = np.zeros(CELL * fonts[0].width, np.bool_)
    masks = {blank.tobytes(): blank}
    meanings: dict[bytes, str] = defaultdict(str)
    for font in fonts:
        for code, character in font.characters.items():
            shape = font.glyph_of(code).ravel()
            key = (shape ^ shape[0]).tobytes()
            masks.setdefault(key, shape)
            if character not in meanings[key]:
                meanings[key] += character
    meanings[blank.tobytes()] = " "
    return Alphabet(
        np.array([*masks.values()], np.float32), tuple(map(meanings.__getitem__, masks))
    )


def alphabet_of_cells(fonts: Sequence[Font]) -> Alphabet:
    """The glyphs of the ROM's font, and of those fonts that fill a cell as it does."""
    return alphabet_of((rom_font(), *(font for font in fonts if font.width == CELL)))
